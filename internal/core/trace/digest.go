package trace

import (
	"context"
	"slices"

	"github.com/brine-sh/brine/store"
)

// Cause is an event, without its data, or a job.
type Cause struct {
	Event *store.Event
	Job   *store.Job
}

// Causes returns the path from the first cause to an event or a job, which is its last item.
func Causes(ctx context.Context, db *store.Store, id string) (path []Cause, err error) {
	node, err := find(ctx, db, id)
	if err == nil {
		node, err = above(ctx, db, node)
	}
	if err != nil {
		return nil, err
	}
	for each := range node.All() {
		if each.Kind != KindReaction {
			path = append(path, Cause{each.event, each.job})
		}
	}
	return path, nil
}

// A rollout says last which agents it has left on a bad release.
const longestDigestedGist = 1000

// Digest is a trace in short, for a notification. Its text is masked.
type Digest struct {
	Verdict string
	// Failures may have items while the verdict is Running. It will then be Failed.
	Failures []string
	HasJobs  bool
	// Failed has the first failure of each agent that has a part in those, and Succeeded the agents that did any work.
	Failed    []AgentError
	Succeeded []string
}

// AgentError is the gist of how an agent failed.
type AgentError struct {
	Agent string `json:"id"`
	Error string `json:"error"`
}

// Sum digests an event or a job, with all that it caused.
func Sum(ctx context.Context, db *store.Store, id string) (*Digest, error) {
	top, err := below(ctx, db, id)
	if err != nil {
		return nil, err
	}
	digest := &Digest{Verdict: verdictOn(top)}
	secrets, err := db.Secrets(ctx)
	if err != nil {
		return nil, err
	}
	failed := false
	for node := range top.All() {
		node.mask(secrets)
		node.Name = secrets.Text(node.Name)
		digest.HasJobs = digest.HasJobs || node.job != nil
		failed = failed || node.decides(top)
	}
	if digest.Verdict == Running && !failed {
		return digest, nil
	}
	results, err := addResults(ctx, db, top)
	if err == nil {
		// Successes need no gist.
		results = slices.DeleteFunc(results, func(result *Node) bool { return !result.Failed })
		err = addGists(ctx, db, results, longestDigestedGist)
	}
	digest.Failures = failuresBelow(top)
	digest.addAgents(top, top, false, map[string]bool{})
	return digest, err
}

// addAgents counts a step's failure only inBlame, which is under a run that has failed.
func (d *Digest) addAgents(node, top *Node, inBlame bool, blamed map[string]bool) {
	inBlame = node.Failed && (inBlame || node.decides(top))
	onAgents := node.job != nil && node.job.TargetType != ""
	for _, child := range node.Children {
		switch {
		case child.Kind != KindResult:
			d.addAgents(child, top, inBlame, blamed)
		case !onAgents:
		case child.task.Succeeded():
			d.Succeeded = append(d.Succeeded, child.Name)
		case inBlame && child.Failed && child.Status != store.TaskSkipped && !blamed[child.Name]:
			blamed[child.Name] = true
			d.Failed = append(d.Failed, AgentError{child.Name, child.Detail})
		}
	}
}
