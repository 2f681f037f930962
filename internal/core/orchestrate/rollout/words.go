package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// A sentence names this many agents, and a summary gives this many causes of each kind. Record has them all.
const (
	mostNames  = 50
	mostCauses = 10
)

// The statuses of an agent.
const (
	Pending    = "pending"
	NotRun     = "not run"
	NoAnswer   = "no answer"
	Applied    = "applied"
	Running    = "running"
	Succeeded  = "succeeded"
	Failed     = "failed"
	RolledBack = "rolled back"
	Left       = "not rolled back"
)

// Status says in a word or two where an agent stands.
func (p *Progress) Status(a *Agent) string {
	switch {
	case a.Left != "":
		return Left
	case a.RolledBack:
		return RolledBack
	case a.Reached && a.Fault != "":
		return Failed
	case a.Fault != "":
		return NoAnswer
	case a.Passed:
		return Succeeded
	case a.Reached && p.Phase == Applying:
		return Running
	case a.Reached:
		return Applied
	case p.Stop != "":
		return NotRun
	}
	return Pending
}

// Names joins ids for a sentence.
func Names(ids []string) string {
	if more := len(ids) - mostNames; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:mostNames], ", "), more)
	}
	return strings.Join(ids, ", ")
}

func (p *Progress) place() string { return fmt.Sprintf("wave %d of %d", p.At+1, len(p.Waves)) }

// Judge stops the rollout if more agents have failed than it allows, or if all have.
func (p *Progress) Judge() {
	if over := IDs(p.All(), counts); len(over) > p.Budget {
		p.Halt(fmt.Sprintf("it went wrong on %s, and max_failures is %d", Names(over), p.Budget))
	} else if len(over) > 0 && len(IDs(p.All(), func(a *Agent) bool { return a.Fault == "" })) == 0 {
		p.Halt("it went wrong on every agent")
	}
}

// Doing says in a line what a rollout that is under way is at, and then gives its notices.
func (p *Progress) Doing(awaitsApproval bool) string {
	return strings.Join(append([]string{p.doing(awaitsApproval)}, p.Notices...), "\n")
}

func (p *Progress) doing(awaitsApproval bool) string {
	doing := fmt.Sprintf("%s: %s", p.place(), p.Phase)
	switch {
	case p.Phase == Over:
		return "gathering the results"
	case p.Phase == RollingBack:
		return fmt.Sprintf("rolling back %s, because %s", Names(IDs(p.All(), func(a *Agent) bool {
			return a.Reached && a.Left == ""
		})), p.Stop)
	case p.Stop != "":
		return doing + ", and then stopping, because " + p.Stop
	case awaitsApproval:
		doing = p.place() + " waits for an approval"
	case p.Paused:
		doing = p.place() + " is paused"
	}
	return doing + " (" + Names(IDs(p.Wave().All(), Any)) + ")"
}

// Preview is the comment of a dry run.
func (p *Progress) Preview() string {
	lines := []string{fmt.Sprintf("The rollout would go in %s:", count(len(p.Waves), "wave"))}
	for i, wave := range p.Waves {
		group := ""
		if wave.Group != "" {
			group = " (" + wave.Group + ")"
		}
		lines = append(lines, fmt.Sprintf("Wave %d%s: %s", i+1, group, Names(IDs(wave.All(), Any))))
	}
	return strings.Join(slices.Concat(lines, p.causes("No answer from", p.faultIf(false)), p.Notices), "\n")
}

// Summary is the comment of a rollout that has ended. Its first line stands alone, and the worst news comes next.
func (p *Progress) Summary() string {
	lines := []string{fmt.Sprintf("Rolled out to %s in %s.",
		count(len(IDs(p.All(), Sound)), "agent"), count(len(p.Waves), "wave"))}
	list := func(lead string, wanted func(*Agent) bool) {
		if ids := IDs(p.All(), wanted); len(ids) > 0 {
			lines = append(lines, lead+": "+Names(ids))
		}
	}
	if p.Stop != "" {
		where := "in"
		if p.Wave().ApplyJID == "" {
			where = "before"
		}
		lines[0] = fmt.Sprintf("The rollout stopped %s %s, because %s.", where, p.place(), p.Stop)
		if len(IDs(p.All(), counts)) > 0 {
			list("Left on the bad release", p.isLeft)
		} else {
			list("Left on the new release", p.isLeft)
		}
	}
	lines = slices.Concat(lines, p.causes("Failed on", p.faultIf(true)), p.causes("No answer from", p.faultIf(false)),
		p.causes("No rollback on", func(a *Agent) string { return a.Left }))
	list("Rolled back", func(a *Agent) bool { return a.RolledBack })
	list("Not run", p.isNotRun)
	for i, wave := range p.Waves {
		if wave.ApprovedBy != "" {
			lines = append(lines, fmt.Sprintf("Wave %d was approved by %s", i+1, wave.ApprovedBy))
		}
	}
	return strings.Join(append(lines, p.Notices...), "\n")
}

func (p *Progress) isLeft(a *Agent) bool   { return p.Stop != "" && a.Reached && !a.RolledBack }
func (p *Progress) isNotRun(a *Agent) bool { return !a.Reached && a.Fault == "" }

func (p *Progress) faultIf(reached bool) func(*Agent) string {
	return func(a *Agent) string {
		if a.Reached == reached {
			return a.Fault
		}
		return ""
	}
}

// causes has a line for each cause, with the agents that share it.
func (p *Progress) causes(lead string, causeOf func(*Agent) string) (lines []string) {
	var order, rest []string
	agents := map[string][]string{}
	for agent := range p.All() {
		switch cause := causeOf(agent); {
		case cause == "":
		case agents[cause] != nil:
			agents[cause] = append(agents[cause], agent.ID)
		case len(order) < mostCauses:
			order, agents[cause] = append(order, cause), []string{agent.ID}
		default:
			rest = append(rest, agent.ID)
		}
	}
	for _, cause := range order {
		lines = append(lines, fmt.Sprintf("%s %s: %s", lead, Names(agents[cause]), cause))
	}
	if len(rest) > 0 {
		lines = append(lines, lead+" "+Names(rest))
	}
	return lines
}

// Layout lists the ids of each wave.
func (p *Progress) Layout() *value.List {
	waves := value.NewList()
	for _, wave := range p.Waves {
		waves.Append(value.From(IDs(wave.All(), Any)))
	}
	return waves
}

// Record is the summary for programs.
func (p *Progress) Record() *value.Dict {
	list := func(wanted func(*Agent) bool) any { return value.From(append([]string{}, IDs(p.All(), wanted)...)) }
	return value.DictOf(
		"waves", p.Layout(),
		"failed", list(func(a *Agent) bool { return a.Reached && a.Fault != "" }),
		"no_answer", list(func(a *Agent) bool { return !a.Reached && a.Fault != "" }),
		"not_run", list(p.isNotRun),
		"rolled_back", list(func(a *Agent) bool { return a.RolledBack }),
		"left_on_release", list(p.isLeft))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
