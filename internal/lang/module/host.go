package module

import (
	"context"
	"log/slog"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// Host is a machine as its functions see it. It lasts as long as the process, and jobs share it.
type Host struct {
	ID string
	// Opts is the configuration, defaults included. It must not be changed; Call.Opts is a job's own copy.
	Opts *value.Dict
	// ConfigDir holds the configuration files.
	ConfigDir string
	// DataDir is a private folder for what must last, and CacheDir one for what can be fetched again.
	DataDir, CacheDir string

	Functions Resolver
	// Custom is nil on a host that runs no custom code.
	Custom CustomCode
	Grains GrainSource
	Pillar PillarSource
	// Files opens the state tree for one job, which may remember what it finds there.
	Files func() tree.Source
	// Tops returns what master_tops assign to the host, as {environment: [SLS names]}. Nil assigns nothing.
	Tops func(call *Call) (*value.Dict, error)
	// Server is nil without a server, as with --local.
	Server wire.Server
	// Events is nil without a server.
	Events EventSink
	// Secrets holds those that the host has seen. Whatever reads one from its origin adds it.
	Secrets *secret.Set
	Log     *slog.Logger
}

// GrainSource holds a host's grains.
type GrainSource interface {
	// Current returns the grains, which must not be changed. After a change it returns another dict.
	Current() *value.Dict
	// Refresh gathers them again.
	Refresh(ctx context.Context) error
}

// GrainEditor is a GrainSource whose grains functions can change for good.
type GrainEditor interface {
	// Edit saves what decide makes of the latest grains, which it may change. Edits take turns, across processes.
	Edit(decide func(current *value.Dict) GrainEdit) error
}

// GrainEdit changes top-level grains.
type GrainEdit struct {
	Set    *value.Dict
	Delete []any
}

// PillarSource holds a host's pillar.
type PillarSource interface {
	// Current returns the pillar as last refreshed, compiling it on first use. It must not be changed.
	Current(ctx context.Context) (*value.Dict, error)
	// Refresh compiles the pillar, and makes it the current one.
	Refresh(ctx context.Context) error
	// Compile returns a new pillar, which the caller owns. A pillar that fails in part fails whole.
	Compile(ctx context.Context, request wire.PillarRequest) (*value.Dict, error)
}

// EventSink takes events for the server.
type EventSink interface {
	// Send returns once the event is safe, on the server or on disk. It sets the event's ID and Age.
	Send(ctx context.Context, event wire.Event) error
}

// Resolvers finds the functions of each of wire's kinds of task. Only a server has them all.
type Resolvers interface {
	Resolver(kind string) Resolver
}
