package gitfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/tree"
)

// Proposed is a job's revision, with another commit in the place of an environment's own.
type Proposed struct {
	remotes  *Remotes
	revision Revision
	// These say that a remote of the states, and one of the pillar, has the ref.
	ChangesStates, ChangesPillar bool
}

// Propose fetches the remotes, and puts a branch, tag or commit in the place of an environment in each that has it.
func (r *Remotes) Propose(ctx context.Context, ref, saltEnv, pillarEnv string) (*Proposed, error) {
	if len(r.mirrors) == 0 {
		return nil, errors.New("the server has no git remote; give folders, with --tree or --pillar")
	}
	if err := r.Update(ctx); err != nil {
		return nil, err
	}
	today, err := r.RevisionOf(ctx)
	if err != nil {
		return nil, err
	}
	p := &Proposed{remotes: r, revision: maps.Clone(today)}
	for _, e := range r.states {
		has, err := p.replace(ctx, e, cmp.Or(e.AllEnvs, e.refFor(saltEnv)), ref)
		if err != nil {
			return nil, err
		}
		p.ChangesStates = p.ChangesStates || has
	}
	for _, entries := range r.pillars {
		for _, e := range entries {
			has, err := p.replace(ctx, e, e.pillarBranchFor(pillarEnv), ref)
			if err != nil {
				return nil, err
			}
			p.ChangesPillar = p.ChangesPillar || has
		}
	}
	if !p.ChangesStates && !p.ChangesPillar {
		return nil, fmt.Errorf("no git remote of the environment '%s' has a branch, tag or commit '%.200s'", saltEnv, ref)
	}
	return p, nil
}

// pillarBranchFor names the branch that a pillar remote serves an environment from, or none.
func (e *entry) pillarBranchFor(env string) string {
	switch {
	case e.Branch == anyBranch:
		if branch := cmp.Or(e.AllEnvs, env); branch != baseEnv {
			return branch
		}
		return e.Base
	case e.Env == env, e.Env == "" && (e.Branch == env || e.Branch == e.Base && env == baseEnv):
		return e.Branch
	}
	return ""
}

// replace tells whether the remote has the ref.
func (p *Proposed) replace(ctx context.Context, e *entry, own, ref string) (bool, error) {
	latest, err := e.mirror.refs(ctx)
	if err != nil || own == "" {
		return false, err
	}
	commit := cmp.Or(latest["heads/"+ref], latest["tags/"+ref], latest[strings.TrimPrefix(ref, "refs/")])
	if commit == "" && len(ref) >= shortestCommit && strings.Trim(ref, "0123456789abcdef") == "" {
		commit = e.mirror.commitOf(ctx, ref)
	}
	if commit == "" {
		return false, nil
	}
	refs := Refs{}
	maps.Copy(refs, p.revision[e.mirror.name])
	refs["heads/"+own], refs["tags/"+own] = commit, commit
	if e.resolve(ctx, refs, own) != commit {
		return false, fmt.Errorf("%s is pinned to a commit by its ref_types, so no ref can take its place", e.URL)
	}
	p.revision[e.mirror.name] = refs
	return true, nil
}

// Reading returns a context in which the remotes are read as proposed.
func (p *Proposed) Reading(ctx context.Context) context.Context {
	ctx = tree.WithNewReader(ctx)
	tree.ReaderOf(ctx).Versions.Store(p.remotes, p.revision)
	return ctx
}

// ServesPillar tells whether any remote of the pillar is for an environment.
func (r *Remotes) ServesPillar(env string) bool {
	for _, entries := range r.pillars {
		if slices.ContainsFunc(entries, func(e *entry) bool { return e.pillarBranchFor(env) != "" }) {
			return true
		}
	}
	return false
}

// HasPillars tells whether any pillar comes from git.
func (r *Remotes) HasPillars() bool { return len(r.pillars) > 0 }
