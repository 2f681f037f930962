package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/value"
)

// Key is what the server knows of the keys offered under one id.
type Key struct {
	Agent string
	// State is pending, accepted or rejected, or "" if there is no key.
	State     string
	PublicKey string
	// DeniedKey is another key that was offered under this id.
	DeniedKey string
}

// AgentRecord is an agent's key and grains. The grains are in the form of value.Encode, or nil if unknown.
type AgentRecord struct {
	Key
	Grains, TrustedGrains []byte
	Version               int64
}

// AgentsSince returns the agents that changed after a version, oldest change first.
func (q Queries) AgentsSince(ctx context.Context, version int64) ([]AgentRecord, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[AgentRecord], `
		SELECT id, key_state, public_key, denied_key, grains, trusted_grains, version
		FROM agents WHERE version > $1 ORDER BY version`, version)
}

// nextFleetVersion also orders all changes to agents, by the lock that it holds until the commit.
func (t *Tx) nextFleetVersion() {
	if !t.versioned {
		t.versioned = true
		t.queue(`UPDATE fleet_version SET version = version + 1`)
	}
}

// LockKeys returns the keys of these ids, which no other transaction can change until this one ends.
func (t *Tx) LockKeys(ctx context.Context, agents []string) (map[string]Key, error) {
	t.nextFleetVersion()
	found, err := many(ctx, t.db, pgx.RowToStructByPos[Key],
		`SELECT id, key_state, public_key, denied_key FROM agents WHERE id = ANY ($1)`, agents)
	keys := make(map[string]Key, len(agents))
	for _, agent := range agents {
		keys[agent] = Key{Agent: agent}
	}
	for _, key := range found {
		keys[key.Agent] = key
	}
	return keys, err
}

// SaveKey stores a key that LockKeys returned.
func (t *Tx) SaveKey(key Key) {
	t.queue(`
		INSERT INTO agents (id, key_state, public_key, denied_key, version) SELECT $1, $2, $3, $4, version FROM fleet_version
		ON CONFLICT (id) DO UPDATE SET key_state = $2, public_key = $3, denied_key = $4, version = excluded.version`,
		key.Agent, key.State, key.PublicKey, key.DeniedKey)
	t.Wake(TopicKeys, AgentTopic(key.Agent))
}

// PendingKeyCount counts the keys that wait for a decision.
func (q Queries) PendingKeyCount(ctx context.Context) (int, error) {
	return one(ctx, q.db, pgx.RowTo[int], `SELECT count(*) FROM agents WHERE key_state = 'pending'`)
}

// SetGrains stores the grains that an accepted agent reports. Nil makes them unknown.
func (t *Tx) SetGrains(agent string, grains *value.Dict) error {
	return t.setGrainsColumn("grains", agent, grains)
}

// SetTrustedGrain stores a grain that the server vouches for, and that replaces the agent's own of that name.
func (t *Tx) SetTrustedGrain(ctx context.Context, agent, name string, grain any) error {
	t.nextFleetVersion()
	grains := value.NewDict()
	scan := func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(decoded(&grains)) }
	if _, err := many(ctx, t.db, scan, `SELECT trusted_grains FROM agents WHERE id = $1`, agent); err != nil {
		return err
	}
	grains.Set(name, grain)
	return t.setGrainsColumn("trusted_grains", agent, grains)
}

func (t *Tx) setGrainsColumn(name, agent string, grains *value.Dict) error {
	var values encoder
	var encoded *string
	if grains != nil {
		encoded = new(values.encode(value.Unmark(grains)))
	}
	t.nextFleetVersion()
	t.queue(`
		UPDATE agents SET `+name+` = $2, version = (SELECT version FROM fleet_version)
		WHERE id = $1 AND key_state = 'accepted' AND `+name+` IS DISTINCT FROM $2`, agent, encoded)
	return values.err
}

// ForgetAgents removes all that is known of agents whose keys LockKeys returned, but those keys and the jobs.
func (t *Tx) ForgetAgents(agents []string) {
	t.queue(`
		UPDATE agents SET grains = NULL, trusted_grains = NULL, version = (SELECT version FROM fleet_version)
		WHERE id = ANY ($1)`, agents)
	t.queue(`DELETE FROM mine WHERE agent = ANY ($1)`, agents)
	t.queue(`DELETE FROM agent_releases WHERE agent = ANY ($1)`, agents)
	t.queue(`DELETE FROM drift WHERE agent = ANY ($1)`, agents)
	t.queue(`DELETE FROM state_changes WHERE agent = ANY ($1)`, agents)
	t.queue(`DELETE FROM presence WHERE agent = ANY ($1)`, agents)
}
