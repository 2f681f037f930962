package orchestrate

// This file has salt.rollout's arguments, and lays out its waves. rollout_waves.go takes it from there.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/rollout"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/gitfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/store"
)

type rolloutStep struct {
	stateStep
	Sizes           []string      `arg:"waves" default:"[1, \"25%\"]" help:"The size of each wave: a number, or a percentage of all. The last repeats."`
	SpreadBy        string        `arg:"spread_by" help:"A grain. A wave stays within one of its values."`
	Soak            time.Duration `arg:"soak" help:"Seconds to wait after each wave, before its check."`
	HealthCheck     any           `arg:"check" help:"SLS files that must succeed on each wave, with the step's pillar."`
	MaxFailures     string        `arg:"max_failures" default:"0" help:"How many agents may fail: a number, or a percentage of all."`
	Rollback        rollback      `arg:"rollback" help:"What the agents that were reached get if it stops: previous, or a mapping with sls and pillar."`
	Approval        approvalRule  `arg:"approval" help:"True waits for a person between all waves, and a list of waves' numbers only after those."`
	Approvers       acl.Approvers `arg:"approvers" help:"Globs of the users who may approve, as in salt.approval."`
	ApprovalTimeout time.Duration `arg:"approval_timeout" default:"86400" help:"Seconds after which no approval counts as a rejection."`

	// A misspelt check or rollback must not leave a deploy without one.
	_ struct{} `unknown:"refuse"`
}

// rollback is the argument of that name. With neither previous nor sls nor pillar, there is none.
type rollback struct {
	previous bool
	sls      any
	pillar   *value.Dict
}

// UnmarshalValue implements decl.Unmarshaler.
func (r *rollback) UnmarshalValue(v any) error {
	if text, _ := value.AsString(v); text == "previous" || v == false {
		r.previous = v != false
		return nil
	}
	given, _ := v.(*value.Dict)
	r.sls, r.pillar = given.Get("sls"), given.GetDict("pillar")
	isStray := func(key any) bool { return key != "sls" && (key != "pillar" || r.pillar == nil) }
	if !r.exists() || slices.ContainsFunc(given.Keys(), isStray) {
		return errors.New("must be 'previous', or a mapping with 'sls', 'pillar' (a mapping) or both")
	}
	return nil
}

func (r rollback) exists() bool { return r.previous || value.Truth(r.sls) || r.pillar != nil }

// approvalRule says after which waves a person is asked.
type approvalRule struct {
	given, always bool
	after         []int
}

// UnmarshalValue implements decl.Unmarshaler.
func (r *approvalRule) UnmarshalValue(v any) error {
	r.given = true
	if always, ok := v.(bool); ok {
		r.always = always
		return nil
	}
	for _, item := range value.Listify(v) {
		number, _ := item.(int)
		if number < 1 {
			return errors.New("must be True, or the numbers of the waves after which to ask, from 1")
		}
		r.after = append(r.after, number)
	}
	return nil
}

// asksBefore tells whether the wave at an index needs an approval. Approvers alone ask for all.
func (r rolloutStep) asksBefore(wave int) bool {
	return wave > 0 &&
		(r.Approval.always || slices.Contains(r.Approval.after, wave) || !r.Approval.given && r.Approvers != nil)
}

func (r rolloutStep) check() error {
	if r.Soak < 0 {
		return errors.New("'soak' may not be negative")
	}
	_, err := rollout.Budget(r.MaxFailures, 1)
	return cmp.Or(err, rollout.CheckSizes(r.Sizes), r.stateStep.check())
}

// applying returns the step with other states and another pillar in place of its own.
func (r rolloutStep) applying(sls any, pillar *value.Dict) stateStep {
	other := r.stateStep
	if other.Pillar = pillar; value.Truth(sls) {
		other.SLS, other.Highstate, other.Top, other.Exclude = sls, false, nil, nil
	}
	return other
}

// release is a call that applies states, as it is stored for a later rollback.
type release struct {
	Function string      `json:"function"`
	Args     *value.List `json:"args"`
	Kwargs   *value.Dict `json:"kwargs"`
	// Secrets keeps those in it masked, however long it is since the servers last saw them.
	Secrets secret.Fingerprints `json:"secrets,omitempty"`
}

// survey is what a rollout must learn before its first wave.
type survey struct {
	matches  roster.Matches
	waves    []rollout.Wave
	revision gitfs.Revision
}

func (r rolloutStep) start(a *advance, index int) (*state.Result, error) {
	// Arguments from slots have not been checked yet.
	if err := r.check(); err != nil {
		return nil, err
	}
	starting := a.edit(index)
	query, cost := roster.Query{Target: r.Target, Type: r.TargetType}, Cost{Unknown: true}
	cost.Pillars, _ = a.Roster.Effort(query)
	o := a.Orchestrator
	found, err := weigh(a, index, cost, func(ctx context.Context, _ store.Queries) (survey, error) {
		return r.survey(ctx, o, query)
	})
	if err != nil {
		return nil, err
	}
	starting.Missing, starting.PillarsFailed = found.matches.Missing, found.matches.PillarsFailed
	if len(found.waves) == 0 && !r.ExpectMinions {
		return &state.Result{Verdict: state.Succeeded, Comment: "The target names no agent."}, nil
	} else if len(found.waves) == 0 {
		return r.tally(answersOf(&step{attempt: starting.attempt}, nil), r.passed).explain(r.nobody("No wave ran")), nil
	}
	progress := &rollout.Progress{Waves: found.waves, Phase: rollout.Due, HasRollback: r.Rollback.exists()}
	for _, id := range starting.Missing {
		progress.Missing = append(progress.Missing,
			rollout.Agent{ID: id, Fault: whyMissing(starting, id), Excused: r.excuses(id, true)})
	}
	all := rollout.IDs(progress.All(), func(agent *rollout.Agent) bool { return agent.Fault == "" })
	progress.Budget, _ = rollout.Budget(r.MaxFailures, len(all)+len(starting.Missing)) // It has been checked.
	progress.Budget = max(progress.Budget, r.AllowFail)
	if err := r.storeRelease(a, progress, all, found.revision); err != nil {
		return nil, err
	}
	progress.Judge()
	starting.Rollout = progress
	if r.isDryRun(a, index) && progress.Stop == "" {
		progress.Phase = rollout.Over
		result := predicted("%s", progress.Preview())
		result.Changes = value.DictOf("waves", progress.Layout())
		return result, nil
	}
	starting.Agents, starting.Cursor = slices.Sorted(slices.Values(all)), a.run.LastSeq
	return r.resume(a, index)
}

func (r rolloutStep) excuses(agent string, silent bool) bool {
	return silent && !r.ExpectMinions || slices.Contains(r.FailMinions, agent)
}

// storeRelease keeps what is about to be applied, and notes what `previous` will be unable to undo.
func (r rolloutStep) storeRelease(a *advance, p *rollout.Progress, agents []string, revision gitfs.Revision) error {
	request := r.request(false)
	stored := release{Function: request.Function, Args: value.NewList(request.Args...), Kwargs: request.Kwargs}
	stored.Secrets = a.Host.Secrets.Fingerprints(stored.Args, stored.Kwargs)
	call, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	if p.Release, err = a.tx.InsertRelease(a.ctx, r.Name, a.run.JID, call, revision); err != nil || !r.Rollback.previous {
		return err
	}
	earlier, err := a.tx.ReleasesBefore(a.ctx, p.Release, agents)
	covered := map[string]bool{}
	var same []string
	for _, each := range earlier {
		for _, agent := range each.Agents {
			covered[agent] = true
		}
		if each.Same {
			same = append(same, each.Agents...)
		}
	}
	if bare := slices.DeleteFunc(slices.Clone(agents), func(id string) bool { return covered[id] }); len(bare) > 0 {
		p.Notices = append(p.Notices, fmt.Sprintf("There is no previous release: no earlier rollout of '%s' "+
			"succeeded on %s, so it goes on without a rollback there.", r.Name, rollout.Names(bare)))
	}
	if len(same) > 0 {
		p.Notices = append(p.Notices, fmt.Sprintf(
			"The previous release of %s has this one's arguments and commits, so a rollback applies the same again.",
			rollout.Names(same)))
	}
	return err
}

// survey fixes the commits, sees that they have the step's files, and lays out the waves.
func (r rolloutStep) survey(ctx context.Context, o *Orchestrator, query roster.Query) (found survey, err error) {
	reading := module.NewCall(ctx, o.Host, module.Job{})
	if o.Git != nil {
		if found.revision, err = o.Git.RevisionOf(reading.Context); err != nil {
			return found, err
		}
	}
	own := r.request(false)
	if own.Function != "state.sls" {
		own.Args = []any{nil}
	}
	if err := cmp.Or(r.findSLS(reading, "sls", own.Args[0]), r.findSLS(reading, "check", r.HealthCheck),
		r.findSLS(reading, "rollback", r.Rollback.sls)); err != nil {
		return found, err
	}
	if found.matches, err = o.Roster.Resolve(ctx, query); err != nil || len(found.matches.Agents) == 0 {
		return found, err
	}
	// This picks a subset as for any job.
	picked, err := o.Dispatcher.Prepare(ctx, dispatch.Request{
		Function: own.Function, Target: r.Target, Matches: &found.matches, Subset: r.Subset, Caller: dispatch.Trusted(""),
	})
	if err != nil {
		return found, err
	}
	groups, err := r.groups(found.matches.Agents)
	if err == nil {
		found.waves, err = rollout.Split(picked.Agents, r.Sizes, groups)
	}
	return found, err
}

func (r rolloutStep) findSLS(call *module.Call, argument string, given any) error {
	var patterns ids
	if err := patterns.UnmarshalValue(given); err != nil || !value.Truth(given) {
		return err
	}
	env := cmp.Or(call.Opts().GetString("saltenv"), "base")
	if value.Truth(r.SaltEnv) {
		env = value.Str(r.SaltEnv)
	}
	for _, pattern := range patterns {
		names, err := render.MatchSLS(call, env, pattern)
		if err == nil {
			_, err = render.FindSLS(call, env, names[0])
		}
		if errors.Is(err, tree.ErrNotFound) {
			return fmt.Errorf("no wave was started: '%s' names the SLS '%s', which does not exist in the environment '%s'%s",
				argument, pattern, env, render.HintSLS(call, env, pattern))
		} else if err != nil {
			return fmt.Errorf("no wave was started: the SLS '%s' cannot be read: %w", pattern, err)
		}
	}
	return nil
}

// groups gives each agent's value of the grain in spread_by. Those that lack it form one group.
func (r rolloutStep) groups(agents []*roster.Agent) (map[string]string, error) {
	if r.SpreadBy == "" {
		return nil, nil
	}
	groups := map[string]string{}
	for _, agent := range agents {
		if grain, _ := value.Traverse(agent.Grains(), r.SpreadBy, ":"); grain != nil {
			groups[agent.Agent] = strings.Join(value.Strings(grain), ",")
		}
	}
	if len(groups) == 0 {
		return nil, fmt.Errorf("no wave was started: none of the agents has the grain '%s' of spread_by", r.SpreadBy)
	}
	return groups, nil
}
