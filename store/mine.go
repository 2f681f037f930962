package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/wire"
)

// MineRecord is one agent's value for one function.
type MineRecord struct {
	Agent string
	wire.MineEntry
}

// Mine returns agents' mine data, for some functions or, if none is named, for all.
func (q Queries) Mine(ctx context.Context, agents, functions []string) ([]MineRecord, error) {
	scan := func(row pgx.CollectableRow) (r MineRecord, err error) {
		err = row.Scan(&r.Agent, &r.Function, decoded(&r.Value.V), decoded(&r.AllowTarget.V), &r.AllowTargetType)
		return r, err
	}
	return many(ctx, q.db, scan, `
		SELECT agent, function, value, allow_target, allow_target_type FROM mine
		WHERE agent = ANY ($1) AND (cardinality($2::text[]) = 0 OR function = ANY ($2))
		ORDER BY agent COLLATE "C", function COLLATE "C"`, agents, column(functions, CleanText))
}

// UpdateMine changes one agent's mine data.
func (t *Tx) UpdateMine(agent string, update wire.MineUpdate) error {
	var values encoder
	if update.Clear || len(update.Delete) > 0 {
		t.queue(`DELETE FROM mine WHERE agent = $1 AND ($2 OR function = ANY ($3))`, agent, update.Clear,
			column(update.Delete, CleanText))
	}
	t.KeepFingerprints(update.Secrets)
	for _, entry := range update.Set {
		t.queue(`
			INSERT INTO mine VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (agent, function) DO UPDATE SET value = $3, allow_target = $4, allow_target_type = $5`,
			agent, CleanText(entry.Function), values.encode(entry.Value.V), values.encode(entry.AllowTarget.V),
			CleanText(entry.AllowTargetType))
	}
	return values.err
}
