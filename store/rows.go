package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/value"
)

// many runs a query and scans each row.
func many[T any](ctx context.Context, db database, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, scan)
}

// one runs a query and scans its first row, or returns ErrNotFound.
func one[T any](ctx context.Context, db database, scan pgx.RowToFunc[T], sql string, args ...any) (found T, err error) {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return found, err
	}
	if found, err = pgx.CollectOneRow(rows, scan); errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return found, err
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

// arrayLiteral writes a text[] as text, because unnest flattens an array of arrays.
func arrayLiteral(items []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	return "{" + strings.Join(column(items, func(item string) string { return `"` + escape.Replace(CleanText(item)) + `"` }), ",") + "}"
}
