package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/value"
)

// The phases of an instance.
const (
	// InstanceUnmanaged ran before its group was listed, and has no agent.
	InstanceUnmanaged   = "unmanaged"
	InstanceLaunching   = "launching"
	InstanceEnrolled    = "enrolled"
	InstanceConfiguring = "configuring"
	InstanceConfigured  = "configured"
	// InstanceFailed did not enrol in time, or its first job failed.
	InstanceFailed = "failed"
	// InstanceAdopted had an agent already, and gets no first job.
	InstanceAdopted    = "adopted"
	InstanceTerminated = "terminated"
)

// Instance is a member of an Auto Scaling group. The migration explains its fields.
type Instance struct {
	ID, Account, Region, Group string
	Agent                      string
	Phase                      string
	PhaseSince                 time.Time
	Problem                    string
	PublicKey, HostKey         string
	Grain                      *value.Dict
	JIDs                       []string
	Actions                    []LifecycleAction
	DrainJID                   string
	DrainSince                 *time.Time
	Gone                       bool
	LeavingSince, MissingSince *time.Time
	Turn                       int64
	Disk                       Disk
	Restarted, DrainFailed     bool
	Spot                       string
	SpotDeadline               *time.Time
}

// Disk is what is known of an instance's root volume.
type Disk struct {
	// Volume is the latest that EC2 has listed. Outdated says that its successor has enrolled before EC2 listed that.
	Volume   string    `json:"volume,omitempty"`
	Attached time.Time `json:"attached,omitzero"`
	Outdated bool      `json:"outdated,omitempty"`
	Doubt    *Doubt    `json:"doubt,omitempty"`
}

// Doubt is the wait for proof that an instance's key is on its present disk.
type Doubt struct {
	Since time.Time `json:"since"`
	// Replaced is who says that the disk is another, if anyone does.
	Replaced string `json:"replaced,omitempty"`
	// Probe is the job that waits for the agent's answer.
	Probe   string `json:"probe,omitempty"`
	Overdue bool   `json:"overdue,omitempty"`
}

// LifecycleAction is a lifecycle hook's hold on an instance.
type LifecycleAction struct {
	Hook        string `json:"hook"`
	Token       string `json:"token,omitempty"`
	Leaving     bool   `json:"leaving,omitempty"`
	Origin      string `json:"origin,omitempty"`
	Destination string `json:"destination,omitempty"`
	// Replacing says that the instance leaves for a new root volume, or comes back with one.
	Replacing bool `json:"replacing,omitempty"`
	// Heartbeat is when AWS last said that it is active. Until it has, the action is only a message's claim.
	Heartbeat time.Time `json:"heartbeat,omitzero"`
	// Every is the time from that to the next.
	Every time.Duration `json:"every,omitempty"`
}

const instanceColumns = `id, account, region, group_name, agent, phase, phase_since, problem, public_key, host_key,
	grain, jids,
	actions, drain_jid, drain_since, gone, leaving_since, missing_since, turn, disk, restarted, drain_failed, spot,
	spot_deadline`

func scanInstance(row pgx.CollectableRow) (i Instance, err error) {
	err = row.Scan(&i.ID, &i.Account, &i.Region, &i.Group, &i.Agent, &i.Phase, &i.PhaseSince, &i.Problem,
		&i.PublicKey, &i.HostKey,
		decoded(&i.Grain), &i.JIDs, &i.Actions, &i.DrainJID, &i.DrainSince, &i.Gone, &i.LeavingSince,
		&i.MissingSince, &i.Turn, &i.Disk, &i.Restarted, &i.DrainFailed, &i.Spot, &i.SpotDeadline)
	return i, err
}

// Instance returns the instance with that id.
func (q Queries) Instance(ctx context.Context, id string) (Instance, error) {
	return one(ctx, q.db, scanInstance, `SELECT `+instanceColumns+` FROM instances WHERE id = $1`, CleanText(id))
}

// InstanceNamed returns the live instance whose agent has that id.
func (q Queries) InstanceNamed(ctx context.Context, agent string) (Instance, error) {
	return one(ctx, q.db, scanInstance,
		`SELECT `+instanceColumns+` FROM instances WHERE agent = $1 AND phase <> 'terminated'`, agent)
}

// LiveInstances returns the instances that are not terminated, by group and id.
func (q Queries) LiveInstances(ctx context.Context) ([]Instance, error) {
	return many(ctx, q.db, scanInstance,
		`SELECT `+instanceColumns+` FROM instances WHERE phase <> 'terminated' ORDER BY group_name, id`)
}

// InstancesOfJob returns the ids of the live instances whose first job, probe or drain this is.
func (q Queries) InstancesOfJob(ctx context.Context, jid string) ([]string, error) {
	return many(ctx, q.db, pgx.RowTo[string], `
		SELECT id FROM instances
		WHERE phase <> 'terminated' AND (drain_jid = $1 OR $1 = ANY (jids) OR disk #>> '{doubt,probe}' = $1)`,
		CleanText(jid))
}

// LockInstance returns an instance that no other transaction can change, or make, until this one ends. One that is
// not stored has only its ID. The lock is the one on all keys, which most changes to an instance need anyway.
func (t *Tx) LockInstance(ctx context.Context, id string) (Instance, error) {
	t.queue(`SELECT FROM fleet_version FOR UPDATE`)
	found, err := many(ctx, t.db, scanInstance, `SELECT `+instanceColumns+` FROM instances WHERE id = $1`, id)
	if len(found) == 0 {
		return Instance{ID: id}, err
	}
	return found[0], nil
}

// SaveInstance stores an instance that LockInstance returned.
func (t *Tx) SaveInstance(i Instance) error {
	var values encoder
	t.queue(`
		INSERT INTO instances (`+instanceColumns+`)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22,
			$23, $24)
		ON CONFLICT (id) DO UPDATE SET group_name = $4, agent = $5, phase = $6, phase_since = $7, problem = $8,
			public_key = $9,
			host_key = $10, grain = $11, jids = $12, actions = $13, drain_jid = $14, drain_since = $15, gone = $16,
			leaving_since = $17, missing_since = $18, turn = $19, disk = $20, restarted = $21, drain_failed = $22,
			spot = $23, spot_deadline = $24`,
		i.ID, i.Account, i.Region, CleanText(i.Group), i.Agent, i.Phase, i.PhaseSince, CleanText(i.Problem),
		i.PublicKey, i.HostKey, values.encode(i.Grain.Clone()), append([]string{}, i.JIDs...),
		append([]LifecycleAction{}, i.Actions...), i.DrainJID, i.DrainSince, i.Gone, i.LeavingSince, i.MissingSince, i.Turn,
		i.Disk, i.Restarted, i.DrainFailed, i.Spot, i.SpotDeadline)
	return values.err
}

// AutoscaleRuleSince returns when a rule of that name was first in force.
func (q Queries) AutoscaleRuleSince(ctx context.Context, name string) (time.Time, error) {
	return one(ctx, q.db, pgx.RowTo[time.Time], `
		INSERT INTO autoscale_rules (name) VALUES (md5($1))
		ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING since`, name)
}

// LoseTasksOf ends what an agent was running when its machine went.
func (t *Tx) LoseTasksOf(ctx context.Context, agent string) ([]Task, error) {
	return t.endTasks(ctx, TaskLost, `agent = $1 AND status = 'running'`, agent)
}

// FollowKeyRotation keeps an instance bound to its agent, whose key LockKeys returned and is being replaced.
func (t *Tx) FollowKeyRotation(old Key, publicKey string) {
	t.queue(`UPDATE instances SET public_key = $3 WHERE agent = $1 AND public_key = $2 AND phase <> 'terminated'`,
		old.Agent, old.PublicKey, publicKey)
}
