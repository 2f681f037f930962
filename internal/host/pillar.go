package host

import (
	"context"
	"sync/atomic"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// CompileFunc makes a new pillar.
type CompileFunc func(ctx context.Context, request wire.PillarRequest) (*value.Dict, error)

// Pillar is a module.PillarSource that keeps the latest pillar. A failure is never kept, and replaces nothing.
type Pillar struct {
	compile CompileFunc
	current atomic.Pointer[value.Dict]
	// turn lets one refresh run at a time, so that an older pillar cannot replace a newer one.
	turn chan struct{}
}

// NewPillar returns a source that compiles on first use.
func NewPillar(compile CompileFunc) *Pillar {
	return &Pillar{compile: compile, turn: make(chan struct{}, 1)}
}

// Current implements module.PillarSource.
func (p *Pillar) Current(ctx context.Context) (*value.Dict, error) {
	var err error
	if p.current.Load() == nil {
		err = p.refresh(ctx, false)
	}
	return p.current.Load(), err
}

// Refresh implements module.PillarSource.
func (p *Pillar) Refresh(ctx context.Context) error {
	return p.refresh(ctx, true)
}

func (p *Pillar) refresh(ctx context.Context, replace bool) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if !replace && p.current.Load() != nil {
		return nil
	}
	compiled, err := p.compile(ctx, wire.PillarRequest{})
	if err == nil {
		p.current.Store(compiled.Clone())
	}
	return err
}

// Compile implements module.PillarSource.
func (p *Pillar) Compile(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
	return p.compile(ctx, request)
}
