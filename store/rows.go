package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/brine-sh/brine/internal/data/value"
)

// many runs a query and scans each row.
func many[T any](ctx context.Context, db database, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return nil, markOutage(ctx, err)
	}
	found, err := pgx.CollectRows(rows, scan)
	return found, markOutage(ctx, err)
}

// one runs a query and scans its first row, or returns ErrNotFound.
func one[T any](ctx context.Context, db database, scan pgx.RowToFunc[T], sql string, args ...any) (found T, err error) {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return found, markOutage(ctx, err)
	}
	found, err = pgx.CollectOneRow(rows, scan)
	return found, notFound(markOutage(ctx, err))
}

// exec runs a statement that gives no rows.
func exec(ctx context.Context, db database, sql string, args ...any) (pgconn.CommandTag, error) {
	done, err := db.Exec(ctx, sql, args...)
	return done, markOutage(ctx, err)
}

func notFound(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// collect reads the answer to a statement of a pipeline.
func collect[T any](into *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, scan)
		return err
	}
}

// firstOfEach drops repeats, each of which would cost a round of its own.
func firstOfEach[T any, K comparable](items []T, key func(T) K) (firsts []T) {
	seen := make(map[K]bool, len(items))
	for _, item := range items {
		if !seen[key(item)] {
			firsts, seen[key(item)] = append(firsts, item), true
		}
	}
	return firsts
}

// Rounds splits items, in order, so that no round has a key twice.
func Rounds[T any, K comparable](items []T, key func(T) K) (rounds [][]T) {
	seen := make(map[K]int, len(items))
	for _, item := range items {
		round := seen[key(item)]
		seen[key(item)]++
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], item)
	}
	return rounds
}

// column gathers one field of each item, as a parameter for unnest.
func column[T, F any](items []T, field func(T) F) []F {
	fields := make([]F, len(items))
	for i, item := range items {
		fields[i] = field(item)
	}
	return fields
}

// decoded scans a column that value.Encode wrote. NULL leaves the target alone.
func decoded[T any](into *T) any {
	return decoder[T]{into}
}

type decoder[T any] struct{ into *T }

func (d decoder[T]) ScanBytes(data []byte) error {
	if data == nil {
		return nil
	}
	v, err := value.Decode(data)
	if err != nil || v == nil {
		return err
	}
	typed, ok := v.(T)
	if !ok {
		return fmt.Errorf("a stored %s is not a %T", value.TypeName(v), typed)
	}
	*d.into = typed
	return nil
}

// encoder encodes the values of one statement, and keeps the first error.
type encoder struct{ err error }

func (e *encoder) encode(v any) string {
	data, err := value.Encode(v)
	if e.err == nil {
		e.err = err
	}
	return string(data)
}

// CleanText replaces what a text column cannot hold.
func CleanText(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\ufffd"), "\ufffd")
}

var arrayEscapes = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`\`, `\\`, `"`, `\"`) })

// arrayLiteral writes a text[] as text, because unnest flattens an array of arrays.
func arrayLiteral(items []string) string {
	return "{" + strings.Join(column(items, func(item string) string {
		return `"` + arrayEscapes().Replace(CleanText(item)) + `"`
	}), ",") + "}"
}

// updates splits items among statements that find each row's values by the array_position of its key. That is far
// cheaper than a join with unnest, which is planned as a loop in a loop; but it finds only a key's first place, and it
// too slows down with the length of the array.
func updates[T any](items []T, key func(T) int64) (parts [][]T) {
	for _, round := range Rounds(items, key) {
		parts = slices.AppendSeq(parts, slices.Chunk(round, largestBatch))
	}
	return parts
}
