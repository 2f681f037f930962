package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// targeted holds the arguments of every step that works on agents.
type targeted struct {
	Target     any           `arg:"tgt,required" help:"The agents."`
	TargetType string        `arg:"tgt_type" alias:"expr_form" default:"glob" help:"The kind of target."`
	TTL        time.Duration `arg:"ttl" help:"Seconds that an agent has to take its task; 30 unless timeout is set."`
	Subset     int           `arg:"subset" help:"Use this many of the agents, picked at random."`
}

// fanned holds the arguments that salt.state and salt.function share.
type fanned struct {
	targeted
	Timeout       time.Duration `arg:"timeout" help:"Salt's name for ttl. It does not limit how long a task runs."`
	Batch         string        `arg:"batch" help:"How many agents at once: a number or a percentage."`
	BatchWait     time.Duration `arg:"batch_wait" help:"Seconds before a place in the batch is used again."`
	FailHard      bool          `arg:"failhard" help:"Stop the batch, and the run, at the first failure."`
	ExpectMinions bool          `arg:"expect_minions" default:"true" help:"Fail if a targeted agent never answers."`
	FailMinions   ids           `arg:"fail_minions" help:"Agents whose failure does not count."`
	SSH           bool          `arg:"ssh" help:"Only False is supported."`
	wire.Returners

	_ struct{} `unknown:"warn" unsupported:"roster" ignored:"orchestration_jid"`
}

// ids is a list, or text with commas between its items.
type ids []string

// UnmarshalValue implements decl.Unmarshaler.
func (i *ids) UnmarshalValue(v any) error {
	for _, item := range value.Strings(v) {
		for id := range strings.SplitSeq(item, ",") {
			*i = append(*i, strings.TrimSpace(id))
		}
	}
	return nil
}

func (f fanned) check() error {
	switch {
	case f.SSH:
		return errors.New("brine does not support salt-ssh")
	case f.Batch != "":
		_, err := dispatch.BatchSize(f.Batch, 1)
		return cmp.Or(err, f.Check())
	}
	return f.Check()
}

// laneAgent returns the one agent that the target spells out, if it does.
func (t targeted) laneAgent() string {
	compiled, err := target.Compile(t.Target, t.TargetType, target.Options{})
	if err != nil {
		return ""
	}
	if named, ok := compiled.Literal(); ok && len(named) == 1 {
		return named[0]
	}
	return ""
}

func (f fanned) fanOut(a *advance, index int, request dispatch.Request) (matched bool, err error) {
	request.Batch, request.BatchWait, request.FailHard = f.Batch, f.BatchWait, f.FailHard || a.FailHard
	request.Returners = f.Returners
	f.TTL = cmp.Or(f.TTL, f.Timeout)
	return f.send(a, index, request)
}

// send makes a step's job, and tells whether any agent was there to get it.
func (t targeted) send(a *advance, index int, request dispatch.Request) (matched bool, err error) {
	sending := a.edit(index)
	request.Target, request.TargetType, request.TTL, request.Subset = t.Target, t.TargetType, t.TTL, t.Subset
	again := sending.Redo
	if again != nil && len(again.Agents) > 0 && len(again.Unmatched) == 0 {
		request.Target, request.TargetType, request.Subset = value.From(again.Agents), target.List, 0
	}
	matches, err := a.resolve(index, roster.Query{Target: request.Target, Type: request.TargetType})
	if err != nil {
		return false, err
	}
	if again != nil && len(again.Unmatched) > 0 {
		matches, request.Subset = matches.Among(again.Agents), 0
	}
	request.Matches, sending.PillarsFailed = &matches, matches.PillarsFailed
	jobs, err := a.dispatch(index, request)
	if nobody, ok := errors.AsType[*dispatch.NoMatchError](err); ok {
		sending.Missing = nobody.Missing
		return false, nil
	} else if err != nil {
		return false, err
	}
	sending.Agents, sending.Missing, sending.Cursor = jobs[0].Agents, jobs[0].Missing, a.run.LastSeq
	return true, nil
}

// resolve finds the agents that a step's target names. If this very transaction has stored grains, as with the result
// of a step that set one, the target must wait to see them.
func (a *advance) resolve(index int, query roster.Query) (roster.Matches, error) {
	var cost Cost
	cost.Pillars, cost.Grains = a.Roster.Effort(query)
	if a.QueueFor(cost) == "" {
		known := query
		known.Version = a.run.AgentsVersion
		matches, err := a.Roster.Resolve(a.ctx, known)
		if !errors.Is(err, roster.ErrUncommitted) {
			return matches, err
		}
		cost.AfterCommit = true
	}
	return weigh(a, index, cost, func(ctx context.Context, _ store.Queries) (roster.Matches, error) {
		return a.Roster.Resolve(ctx, query)
	})
}

// answer is how one agent's part of a step ended.
type answer struct {
	Agent  string    `json:"agent"`
	Return value.Box `json:"return"`
	// Success is the task's own verdict.
	Success bool `json:"success"`
	// Silence says why there is no return, Stopped that the server ended the task, and NotRun that it never began.
	Silence         string `json:"-"`
	Stopped, NotRun bool   `json:"-"`
	// Kept says that it is from an earlier run, which this one retries.
	Kept bool `json:"-"`
}

// answers reads how a step's work ended on each agent.
func (a *advance) answers(index int, condense condenser) ([]answer, error) {
	tasks, err := a.tasksOf(index, condense, a.steps[index].Work...)
	return answersOf(a.steps[index], tasks), err
}

// answersOf adds to a step's tasks the agents that got none, and what an earlier run got from those that succeeded.
func answersOf(of *step, tasks []store.Task) (answers []answer) {
	if of.Redo != nil {
		answers = slices.Clone(of.Redo.Passed)
		for i := range answers {
			answers[i].Kept = true
		}
	}
	for _, id := range of.Missing {
		answers = append(answers, answer{Agent: id, Return: value.Box{V: false}, Silence: whyMissing(of, id)})
	}
	for _, task := range tasks {
		each := answer{Agent: task.Agent, Return: value.Box{V: task.Return}, Success: task.Succeeded()}
		if task.Status != store.TaskReturned {
			each.Return.V, each.Silence = false, dispatch.WhyNoReturn(task)
			each.NotRun = task.NotRun()
			each.Stopped = each.NotRun || task.Status == store.TaskCancelled
		}
		answers = append(answers, each)
	}
	slices.SortFunc(answers, func(x, y answer) int { return strings.Compare(x.Agent, y.Agent) })
	return answers
}

func whyMissing(of *step, id string) string {
	if of.PillarsFailed {
		return "the pillar of " + id + " does not compile, so the target may have missed it; the server's log says why"
	}
	return "no accepted agent is named " + id
}

// tally sorts a step's answers.
type tally struct {
	// counted leaves out the agents that were not run, and those that never answered if the step does not expect them to.
	counted        []answer
	failed, notRun []string
	// shortfall counts those of both kinds that the step needs.
	shortfall int
	notes     []string
}

func (f fanned) tally(answers []answer, passed func(answer) bool) (t tally) {
	var kept []string
	for _, each := range answers {
		if each.Kept {
			kept = append(kept, each.Agent)
		}
		needed := !slices.Contains(f.FailMinions, each.Agent)
		if each.NotRun {
			if t.notRun = append(t.notRun, each.Agent); needed {
				t.shortfall++
			}
			continue
		} else if each.Silence != "" {
			t.notes = append(t.notes, each.Silence)
			if !f.ExpectMinions && !each.Stopped {
				continue
			}
		}
		t.counted = append(t.counted, each)
		if !passed(each) && needed {
			t.failed, t.shortfall = append(t.failed, each.Agent), t.shortfall+1
		}
	}
	if len(t.notRun) > 0 {
		t.notes = append(t.notes, "Not run: "+strings.Join(t.notRun, ", "))
	}
	if len(kept) > 0 {
		t.notes = append(t.notes, "Kept from the earlier run: "+strings.Join(kept, ", "))
	}
	return t
}

// blame is the comment of a step that fell short.
func (t tally) blame(what string) string {
	if len(t.failed) == 0 {
		return what + " did not reach every minion."
	}
	return what + " failed on minions: " + strings.Join(t.failed, ", ")
}

// explain adds to a result why some agents gave no return.
func (t tally) explain(result *state.Result) *state.Result {
	result.Comment = strings.Join(append([]string{result.Comment}, t.notes...), "\n")
	return result
}

func (t targeted) nobody(lead string) *state.Result {
	return failure("%s: no agent that the target '%s' names gave a result", lead, value.Str(t.Target))
}
