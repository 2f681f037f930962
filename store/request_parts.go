package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/wire"
)

// partLife is how long a part waits for the rest of its request.
const partLife = 10 * time.Minute

// AddPart returns false if the agent has most parts waiting already.
func (q Queries) AddPart(ctx context.Context, agent string, part wire.Part, most int) (added bool, err error) {
	done, err := exec(ctx, q.db, `
		WITH abandoned AS (DELETE FROM request_parts WHERE agent = $1 AND created_at < now() - $6::interval)
		INSERT INTO request_parts (agent, request, number, data)
		SELECT $1, $2, $3, $4 WHERE (SELECT count(*) FROM request_parts WHERE agent = $1) < $5
		ON CONFLICT (agent, request, number) DO UPDATE SET data = excluded.data`,
		agent, part.Request, part.Number, part.Data, most, partLife)
	return done.RowsAffected() > 0, err
}

// TakePart removes a part and returns it, or returns ErrNotFound.
func (q Queries) TakePart(ctx context.Context, agent, request string, number int) ([]byte, error) {
	return one(ctx, q.db, pgx.RowTo[[]byte],
		`DELETE FROM request_parts WHERE agent = $1 AND request = $2 AND number = $3 RETURNING data`,
		agent, request, number)
}

// PruneParts removes the parts of requests that were never completed.
func (q Queries) PruneParts(ctx context.Context) error {
	_, err := exec(ctx, q.db, `DELETE FROM request_parts WHERE created_at < now() - $1::interval`, partLife)
	return err
}
