package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/value"
)

// The limits of users' queues. All that one holds fits in a job's result.
const (
	MostQueues      = 1000
	MostQueuedItems = 100_000
	MostQueuedBytes = 8 << 20
)

// QueueNames lists users' queues, with those that have been emptied.
func (q Queries) QueueNames(ctx context.Context) ([]string, error) {
	return many(ctx, q.db, pgx.RowTo[string], `SELECT name FROM queues ORDER BY name COLLATE "C"`)
}

// QueueLength counts a queue's items.
func (q Queries) QueueLength(ctx context.Context, queue string) (int, error) {
	return one(ctx, q.db, pgx.RowTo[int], `SELECT coalesce(max(items), 0) FROM queues WHERE name = $1`, queue)
}

// QueueItems lists a queue's items, oldest first.
func (q Queries) QueueItems(ctx context.Context, queue string) ([]any, error) {
	return many(ctx, q.db, scanQueueItem, `SELECT item FROM queue_items WHERE queue = $1 ORDER BY id`, queue)
}

func scanQueueItem(row pgx.CollectableRow) (item any, err error) {
	err = row.Scan(decoded(&item))
	return item, err
}

func (e *encoder) digest(item any) []byte {
	digest := sha256.Sum256([]byte(e.encode(value.Unmark(item))))
	return digest[:]
}

// AddToQueue appends the items that a queue lacks, and returns how many. Past a limit it fails.
func (t *Tx) AddToQueue(ctx context.Context, queue string, items []any) (int, error) {
	var values encoder
	digests, encoded := column(items, values.digest), column(items, values.encode)
	if values.err != nil {
		return 0, values.err
	}
	t.queue(`INSERT INTO queues (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET items = queues.items`, queue)
	size, err := one(ctx, t.db, pgx.RowToStructByPos[struct{ Added, Items, Bytes, Queues int }], `
		WITH added AS (
			INSERT INTO queue_items (queue, digest, item)
			SELECT $1, digest, item FROM unnest($2::bytea[], $3::text[]) WITH ORDINALITY given (digest, item, place)
			ORDER BY place
			ON CONFLICT (queue, digest) DO NOTHING RETURNING octet_length(item) AS size),
		total AS (SELECT count(*) AS added, coalesce(sum(size), 0) AS size FROM added)
		UPDATE queues SET items = items + added, bytes = bytes + size FROM total WHERE name = $1
		RETURNING added, items, bytes, (SELECT count(*) FROM queues)`, queue, digests, encoded)
	switch {
	case err != nil:
		return 0, err
	case size.Items > MostQueuedItems || size.Bytes > MostQueuedBytes:
		return 0, fmt.Errorf("the queue '%s' is full: it may hold %d items and %d MiB", queue, MostQueuedItems,
			MostQueuedBytes>>20)
	case size.Queues > MostQueues && size.Items == size.Added:
		forgotten, err := exec(ctx, t.db, `DELETE FROM queues WHERE items = 0`)
		if err == nil && forgotten.RowsAffected() == 0 {
			err = fmt.Errorf("there may be no more than %d queues with items", MostQueues)
		}
		return size.Added, err
	}
	return size.Added, nil
}

// RemoveFromQueue deletes those of the items that a queue has.
func (t *Tx) RemoveFromQueue(ctx context.Context, queue string, items []any) error {
	var values encoder
	_, err := t.takeFromQueue(ctx, queue, `digest = ANY ($2)`, column(items, values.digest))
	return errors.Join(values.err, err)
}

// PopQueue deletes up to limit of a queue's oldest items, and returns them.
func (t *Tx) PopQueue(ctx context.Context, queue string, limit int) ([]any, error) {
	return t.takeFromQueue(ctx, queue, `id IN (SELECT id FROM queue_items WHERE queue = $1 ORDER BY id LIMIT $2)`, limit)
}

func (t *Tx) takeFromQueue(ctx context.Context, queue, condition string, parameter any) ([]any, error) {
	t.queue(`SELECT FROM queues WHERE name = $1 FOR UPDATE`, queue)
	return many(ctx, t.db, scanQueueItem, `
		WITH taken AS (DELETE FROM queue_items WHERE queue = $1 AND `+condition+` RETURNING id, item),
		counted AS (
			UPDATE queues SET items = items - (SELECT count(*) FROM taken),
			                  bytes = bytes - (SELECT coalesce(sum(octet_length(item)), 0) FROM taken)
			WHERE name = $1)
		SELECT item FROM taken ORDER BY id`, queue, parameter)
}
