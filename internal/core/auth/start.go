package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// caller is an identity as dispatch asks it.
type caller struct {
	who       *Identity
	authorise func(call acl.Call) error
}

func (c caller) Name() string { return c.who.Name() }

func (c caller) Authorise(call dispatch.Resolved) error { return c.authorise(acl.Call(call)) }

func (c caller) MayRunCommands(kind string, agents []target.Subject) bool {
	return c.who.mayRunCommands(kind, agents)
}

func (s *Service) callerOf(ctx context.Context, who *Identity, request dispatch.Request) dispatch.Caller {
	// This spares the dispatcher from judging every matched agent.
	if who.RequireAdministrator() == nil {
		return dispatch.Trusted(who.Name())
	}
	return caller{who, func(call acl.Call) error {
		if searchesPillar(request) && !who.rules.AllowsEverywhere("pillar.items") {
			return fmt.Errorf(
				"%w: a pattern in a pillar target needs pillar.items on every agent; use an exact value or a nodegroup",
				dispatch.ErrForbidden)
		}
		return s.Reader(who).May(ctx, call)
	}}
}

// searchesPillar tells whether a target matches pillar by a pattern. Whether such a target matches anything would
// give away any agent's secrets, one letter at a time.
func searchesPillar(request dispatch.Request) bool {
	words := value.Strings(request.Target)
	if _, isList := value.AsSlice(request.Target); !isList {
		words = strings.Fields(value.Str(request.Target))
	}
	switch request.TargetType {
	case target.PillarPCRE:
		return true
	case target.Pillar:
		return slices.ContainsFunc(words, glob.IsPattern)
	case target.Compound:
		return slices.ContainsFunc(words, func(word string) bool {
			return strings.Contains(word, "@") && (word[0] == 'J' || word[0] == 'I' && glob.IsPattern(word))
		})
	}
	return false
}

// Preview resolves and authorises a request, and starts nothing.
func (s *Service) Preview(ctx context.Context, who *Identity, request dispatch.Request) (store.NewJob, error) {
	request.Caller = s.callerOf(ctx, who, request)
	prepared, err := s.dispatcher.Prepare(ctx, request)
	if err != nil {
		return store.NewJob{}, err
	}
	return prepared.NewJob, nil
}

// Start is how every user starts a job: it authorises the request, dispatches it and records the outcome.
func (s *Service) Start(ctx context.Context, who *Identity, request dispatch.Request) (store.NewJob, error) {
	request.Eauth = who.Eauth
	request.Caller = s.callerOf(ctx, who, request)
	job, err := s.dispatcher.Start(ctx, request)
	if err == nil || errors.Is(err, dispatch.ErrForbidden) {
		s.record(ctx, who, store.AuditEntry{
			Action: ActionRun, Allowed: err == nil, Detail: describe(request), JID: job.JID,
		})
	}
	return job, err
}

// describe leaves out the arguments, which may hold secrets and would outlive the job.
func describe(request dispatch.Request) string {
	if kind := cmp.Or(request.Kind, wire.KindModule); kind != wire.KindModule {
		return kind + " " + request.Function
	}
	return fmt.Sprintf("%s on %s (%s)", request.Name(), value.Str(request.Target),
		cmp.Or(request.TargetType, target.Glob))
}

// AgentsFor lists the accepted agents on which a user may call a function with no arguments.
func (s *Service) AgentsFor(ctx context.Context, who *Identity, function string) ([]string, error) {
	agents, err := s.roster.All(ctx)
	var ids []string
	for _, agent := range agents {
		if !agent.Accepted() {
			continue
		}
		subjects := []target.Subject{s.roster.Subject(ctx, agent)}
		if who.May(acl.Call{Kind: wire.KindModule, Function: function, Agents: subjects}) == nil {
			ids = append(ids, agent.Agent)
		}
	}
	return ids, err
}
