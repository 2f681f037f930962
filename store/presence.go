package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/wire"
)

// Presence is whether an agent is connected, and what it said of itself when it last started.
type Presence struct {
	Agent  string
	Online bool
	// Since is when it came, or when it was last heard from.
	Since      time.Time
	Session    string
	BootID     string
	Version    string
	Capability int
}

// Presences returns what is known of these agents, or of all if none is named.
func (q Queries) Presences(ctx context.Context, agents ...string) (map[string]Presence, error) {
	var where conditions
	if len(agents) > 0 {
		where.terms = []string{`agent = ANY (` + where.bind(column(agents, CleanText)) + `)`}
	}
	found, err := many(ctx, q.db, pgx.RowToStructByPos[Presence],
		`SELECT agent, online, since, session, boot_id, version, capability FROM presence`+where.clause(), where.args...)
	byAgent := make(map[string]Presence, len(found))
	for _, presence := range found {
		byAgent[presence.Agent] = presence
	}
	return byAgent, err
}

// Greeting is a Hello, and the agent that sent it.
type Greeting struct {
	Agent string
	wire.Hello
}

// OpenSessions records the starts of different agents, and returns the agents whose session is news. One that has
// been replaced is not.
func (t *Tx) OpenSessions(ctx context.Context, greetings []Greeting) ([]string, error) {
	return many(ctx, t.db, pgx.RowTo[string], `
		INSERT INTO presence (agent, server, online, since, session, boot_id, version, capability, replaced, replaced_at)
		SELECT agent, $1, false, now(), session, boot_id, version, capability, replaced::text[], now()
		FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::int[], $7::text[])
		     g (agent, session, boot_id, version, capability, replaced)
		ORDER BY agent
		ON CONFLICT (agent) DO UPDATE SET since = now(), silent_for = '0', session = excluded.session,
			boot_id = excluded.boot_id,
			version = excluded.version, capability = excluded.capability, replaced = excluded.replaced, replaced_at = now()
		WHERE presence.session <> excluded.session AND excluded.session <> ALL (presence.replaced)
		RETURNING agent`, t.store.ServerID,
		column(greetings, func(g Greeting) string { return g.Agent }),
		column(greetings, func(g Greeting) string { return g.Session }),
		column(greetings, func(g Greeting) string { return CleanText(g.BootID) }),
		column(greetings, func(g Greeting) string { return CleanText(g.Version) }),
		column(greetings, func(g Greeting) int { return g.Capability }),
		column(greetings, func(g Greeting) string { return arrayLiteral(g.Replaces) }))
}

// MarkOnline records that agents are connected to this server, and returns those that were offline.
func (t *Tx) MarkOnline(ctx context.Context, agents []string) ([]string, error) {
	changed, err := many(ctx, t.db, pgx.RowTo[string], `
		INSERT INTO presence (agent, server, online, since)
		SELECT agent, $2, true, now()
		FROM (SELECT unnest($1::text[]) EXCEPT SELECT agent FROM presence WHERE online AND server = $2) news (agent)
		ORDER BY agent
		ON CONFLICT (agent) DO UPDATE SET server = $2, online = true, silent_for = '0',
			since = CASE WHEN presence.online THEN presence.since ELSE now() END
		RETURNING CASE WHEN since = now() THEN agent ELSE '' END`, agents, t.store.ServerID)
	return slices.DeleteFunc(changed, func(agent string) bool { return agent == "" }), err
}

// MarkOffline records that agents have left this server, and returns those that no other server has taken over.
func (t *Tx) MarkOffline(ctx context.Context, agents []string) ([]string, error) {
	return many(ctx, t.db, pgx.RowTo[string], `
		UPDATE presence SET online = false, since = now() WHERE agent = ANY ($1) AND server = $2 AND online RETURNING agent`,
		agents, t.store.ServerID)
}
