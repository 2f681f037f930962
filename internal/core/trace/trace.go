// Package trace follows causes: from an event to its reactions, their jobs, the jobs' results, and the events that
// those led to. It gives the chain as data, with a verdict on the whole.
package trace

import (
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/brine-sh/brine/store"
)

// The kinds of node.
const (
	KindEvent    = "event"
	KindReaction = "reaction"
	KindJob      = "job"
	KindResult   = "result"
)

// The verdicts.
const (
	Running   = "running"
	Succeeded = "succeeded"
	Failed    = "failed"
)

// Trace is what led to an event or a job, and all that it caused. Clients read its JSON, so fields are only added.
type Trace struct {
	// ID is the event or job that was asked about. The verdict and the failures are about it and what is below it.
	ID string `json:"id"`
	// Verdict is Running until all has ended, even after a failure.
	Verdict  string   `json:"verdict"`
	Failures []string `json:"failures"`
	// Root is the first cause. Above ID the tree holds only the path to it.
	Root *Node `json:"root"`
}

// Node is an event, a reaction, a job, or one agent's result.
type Node struct {
	Kind string `json:"kind"`
	// ID is an event's id or a jid.
	ID string `json:"id,omitempty"`
	// Name is an event's tag, a reaction's file, a job's function or a result's agent.
	Name   string `json:"name,omitempty"`
	Status string `json:"status,omitempty"`
	// By is who sent an event or asked for a job, or what suppressed a reaction.
	By     string `json:"by,omitempty"`
	Target string `json:"target,omitempty"`
	Step   string `json:"step,omitempty"`
	// RetryOf and RetriedAs link a job and its retry, and ReplayOf and ReplayedAs an event and its latest copies. Only
	// the event that was asked about has ReplayedAs.
	RetryOf    string   `json:"retry_of,omitempty"`
	RetriedAs  string   `json:"retried_as,omitempty"`
	ReplayOf   string   `json:"replay_of,omitempty"`
	ReplayedAs []string `json:"replayed_as,omitempty"`
	// Detail is an error, a reason, or the gist of a result.
	Detail string     `json:"detail,omitempty"`
	Time   *time.Time `json:"time,omitempty"`
	Ended  *time.Time `json:"ended,omitempty"`
	Open   bool       `json:"open,omitempty"`
	Failed bool       `json:"failed,omitempty"`
	// Hidden says that the viewer may not read it, and Repeated that it is shown in full elsewhere.
	Hidden   bool `json:"hidden,omitempty"`
	Repeated bool `json:"repeated,omitempty"`
	// Outline says that the viewer, who posted the chain's hook, may read no more of it than is here.
	Outline  bool    `json:"outline,omitempty"`
	Children []*Node `json:"children,omitempty"`

	event *store.Event
	job   *store.Job
	task  *store.Task
	// onlyFile limits an event to the reaction that took another's place.
	onlyFile string
}

// Outcome is the status as a person is told it: a reaction whose target matched nobody has failed.
func (n *Node) Outcome() string {
	if n.Kind == KindReaction {
		return store.ReactionOutcome(n.Status, n.Failed)
	}
	return n.Status
}

// All yields the node and all below it, parents first.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// decides tells whether a node's failure is the chain's. A job answers for its results, and a run for its steps,
// whose failure it may expect or recover from.
func (n *Node) decides(top *Node) bool {
	return n.Failed && n.Kind != KindResult && (n == top || n.job == nil || n.job.Step == "")
}

func verdictOn(top *Node) string {
	verdict := Succeeded
	for node := range top.All() {
		if node.Open {
			return Running
		} else if node.decides(top) {
			verdict = Failed
		}
	}
	return verdict
}

const mostFailuresListed = 20

func failuresBelow(top *Node) []string {
	failures := []string{}
	for node := range top.All() {
		if node.decides(top) {
			failures = append(failures, node.failure())
		}
	}
	if more := len(failures) - mostFailuresListed; more > 0 {
		failures = append(failures[:mostFailuresListed], fmt.Sprintf("and %d more", more))
	}
	return failures
}

func (n *Node) failure() string {
	switch {
	case n.Hidden:
		return "something that you may not read has failed"
	case n.Kind != KindJob && strings.HasPrefix(n.Detail, n.Name):
		return n.Detail
	case n.Kind != KindJob:
		return n.Name + ": " + n.Detail
	}
	if n.job.CancelledBy != "" {
		return fmt.Sprintf("job %s (%s) was cancelled by %s", n.ID, n.Name, n.job.CancelledBy)
	}
	sentence := fmt.Sprintf("job %s (%s) ended as %s", n.ID, n.Name, n.Status)
	for _, child := range n.Children {
		if child.Kind == KindResult && child.Failed {
			return sentence + " on " + strings.TrimSuffix(child.Name+": "+child.Detail, ": ") + n.failedStep()
		}
	}
	return strings.TrimSuffix(sentence+": "+n.Detail, ": ")
}

// failedStep adds to a run's failure that of its first failed step, since the run's own only names the agents.
func (n *Node) failedStep() string {
	for _, child := range n.Children {
		if child.Step != "" && child.Failed {
			return "; in the step " + child.Step + ", " + child.failure()
		}
	}
	return ""
}
