// Package fleet is the server's side of its agents: their keys, their presence, and all that they ask for.
package fleet

import (
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Settings are the server's settings for agents.
type Settings struct {
	_ struct{} `topic:"keys" by:"server"`

	AuthEvents     bool          `arg:"auth_events" default:"true" help:"Fire salt/auth when an agent offers its key."`
	MaxAgents      int           `arg:"max_minions" unset:"no limit" help:"How many agents each server serves at once. Others wait, and fire salt/auth with the act 'full'."`
	MaxPendingKeys int           `arg:"max_pending_keys" default:"10000" help:"How many keys may be pending, and how many rejected ones autoreject_file may record."`
	AgentTimeout   time.Duration `arg:"agent_timeout" default:"300" topic:"connection" help:"Seconds for which an agent may be away before the jobs that it had taken are lost. Time in which no server was up does not count."`
	PresenceEvents bool          `arg:"presence_events" topic:"connection" help:"Fire salt/presence/change as agents come and go, and salt/presence/present then and every loop_interval."`
	LoopInterval   time.Duration `arg:"loop_interval" default:"60" topic:"connection" by:"both" unset:"60 on a server, 1 on an agent" help:"On a server, the seconds between salt/presence/present events. On an agent, the seconds between the checks of a beacon that has no interval."`
	Peer           peerRules     `arg:"peer" topic:"mine" help:"For each regular expression of agents' ids, the functions that they may run on other agents with publish.publish. Patterns match whole names."`
	PeerRun        peerRules     `arg:"peer_run" topic:"mine" help:"The same for the runners that they may call with publish.runner."`
	ExtJobCache    any           `arg:"ext_job_cache"`
}

// Fleet serves agents.
type Fleet struct {
	Settings Settings

	store      *store.Store
	roster     *roster.Roster
	dispatcher *dispatch.Dispatcher
	log        *slog.Logger
	contacts   contacts
	// refusalLog bounds what strangers can have logged.
	refusalLog *rate.Limiter

	stateSettings *value.Dict
	hasTops       bool
	autosign      autosign
	mineRules     mineRules

	offers  *store.Batcher[judgedOffer, string]
	hellos  *store.Batcher[store.Greeting, struct{}]
	claims  *store.Batcher[from[wire.Claim], wire.Grant]
	reports *store.Batcher[from[wire.Report], wire.Receipt]
	outputs *store.Batcher[store.TaskOutput, *wire.OutputTerms]
}

// from is a message, and the agent whose key signed it.
type from[T any] struct {
	agent   string
	message T
}

// New returns a fleet, or says which setting is wrong.
func New(
	cfg *config.Config, db *store.Store, agents *roster.Roster, dispatcher *dispatch.Dispatcher, log *slog.Logger,
) (*Fleet, error) {
	settings, err := config.Read[Settings](cfg)
	if err != nil {
		return nil, err
	}
	f := &Fleet{Settings: settings, store: db, roster: agents, dispatcher: dispatcher, log: log}
	f.refusalLog = rate.NewLimiter(1, 100)
	f.stateSettings = stateSettingsOf(cfg)
	f.hasTops = value.Truth(cfg.Opts.Get("master_tops"))
	if f.autosign, err = newAutosign(cfg, log); err != nil {
		return nil, err
	}
	if f.mineRules, err = readMineRules(cfg); err != nil {
		return nil, err
	}
	f.contacts.byAgent = map[string]*contact{}
	f.offers = store.NewBatcher(db, f.writeOffers)
	f.hellos = store.NewBatcher(db, f.writeHellos).LimitBytes(func(g store.Greeting) int { return store.SizeOf(g.Grains) })
	f.claims = store.NewBatcher(db, writeClaims)
	f.reports = store.NewBatcher(db, f.writeReports).LimitBytes(sizeOfReport)
	f.outputs = store.NewBatcher(db, writeOutputs).LimitBytes(sizeOfOutput)
	return f, nil
}

// Link is the server as one agent sees it.
type Link struct {
	*Fleet
	// Capability is this server's own, unless the agent's token gives another.
	Capability       int
	agent, publicKey string
}

// Agent is the id of the agent that is served.
func (l Link) Agent() string { return l.agent }

var _ wire.Server = Link{}

// Link returns the server's side of an agent that has proved that it holds a key. The built-in agent has none.
func (f *Fleet) Link(agent, publicKey string) Link {
	return Link{Fleet: f, Capability: wire.Capability, agent: agent, publicKey: publicKey}
}

func refusal(code, message string) error {
	return &wire.Failure{Code: code, Message: message}
}

// ErrKeyNotAccepted answers an agent that may not be served.
var ErrKeyNotAccepted = refusal(wire.CodeKeyNotAccepted, "the agent's key is not accepted")
