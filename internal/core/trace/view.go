package trace

import (
	"context"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/store"
)

const (
	// Results can be large, so only so many get a gist, failures first, and few are read at once.
	mostGists      = 200
	resultsPerRead = 10
	mostReplays    = 10
)

// Viewer says what someone may read. An *auth.Reader is one.
type Viewer interface {
	SeesEvent(ctx context.Context, event store.Event) (bool, error)
	CouldHavePosted(event store.Event) bool
	Posted(event store.Event) bool
	Jobs(ctx context.Context, jobs []store.Job) ([]store.Job, error)
}

// Build returns the trace of an event or a job, as a viewer may see it. Whoever may post a hook may follow its
// event by the id that its sender is given. It fails with store.ErrNotFound or dispatch.ErrForbidden.
func Build(ctx context.Context, db *store.Store, viewer Viewer, id string) (*Trace, error) {
	top, err := below(ctx, db, id)
	if err != nil {
		return nil, err
	}
	built := &Trace{ID: top.ID, Verdict: verdictOn(top)}
	if top.Kind == KindEvent {
		if top.ReplayedAs, err = db.Replays(ctx, top.ID, mostReplays); err != nil {
			return nil, err
		}
	}
	if built.Root, err = above(ctx, db, top); err != nil {
		return nil, err
	}
	if err := hide(ctx, viewer, built.Root, top); err != nil {
		return nil, err
	}
	if top.Hidden {
		return nil, errNotYours
	}
	secrets, err := db.Secrets(ctx)
	if err != nil {
		return nil, err
	}
	for node := range built.Root.All() {
		node.mask(secrets)
	}
	results, err := addResults(ctx, db, top)
	if err != nil {
		return nil, err
	}
	if err := addGists(ctx, db, results, longestGist); err != nil {
		return nil, err
	}
	built.Failures = failuresBelow(top)
	return built, nil
}

var errNotYours = fmt.Errorf("%w: you did not cause this event or job, and could not have", dispatch.ErrForbidden)

// Admit fails as Build would, but reads no more than the one event or job.
func Admit(ctx context.Context, db *store.Store, viewer Viewer, id string) error {
	top, err := find(ctx, db, id)
	if err == nil {
		err = hide(ctx, viewer, top, top)
	}
	if err == nil && top.Hidden {
		err = errNotYours
	}
	return err
}

func hide(ctx context.Context, viewer Viewer, root, top *Node) error {
	var jobs []store.Job
	for node := range root.All() {
		if node.job != nil {
			jobs = append(jobs, *node.job)
		}
	}
	jobs, err := viewer.Jobs(ctx, jobs)
	if err != nil {
		return err
	}
	visible := map[string]bool{}
	for _, job := range jobs {
		visible[job.JID] = true
	}
	own := ownChain(viewer, top)
	withhold := func(node *Node) {
		if own[node] {
			node.outline()
		} else {
			node.hide()
		}
	}
	for node := range root.All() {
		switch {
		case node.job != nil && !visible[node.ID]:
			withhold(node)
		case node.event == nil || node == top && viewer.CouldHavePosted(*node.event) || viewer.Posted(*node.event):
		default:
			if sees, err := viewer.SeesEvent(ctx, *node.event); err != nil {
				return err
			} else if !sees {
				withhold(node)
			}
		}
	}
	return nil
}

// hide keeps only how a node has ended. An event's reactions go with it, as their errors can quote it.
func (n *Node) hide() {
	*n = Node{
		Kind: n.Kind, Status: n.Status, Open: n.Open, Failed: n.Failed, Hidden: true, Children: n.Children, job: n.job,
	}
	for _, child := range n.Children {
		if child.Kind == KindReaction {
			child.hide()
		}
	}
}

// addResults returns those of the results that may have a gist.
func addResults(ctx context.Context, db *store.Store, top *Node) ([]*Node, error) {
	jids, jobs := byID(slices.DeleteFunc(slices.Collect(top.All()), func(n *Node) bool {
		return n.Kind != KindJob || n.Hidden
	}))
	if len(jids) == 0 {
		return nil, nil
	}
	tasks, err := db.TaskStatuses(ctx, jids...)
	if err != nil {
		return nil, err
	}
	results := map[string][]*Node{}
	var failed, succeeded []*Node
	for _, task := range tasks {
		node := resultNode(task)
		node.Outline = jobs[task.JID][0].Outline
		results[task.JID] = append(results[task.JID], node)
		if task.Succeeded() {
			succeeded = append(succeeded, node)
		} else if task.Status == store.TaskReturned {
			failed = append(failed, node)
		}
	}
	for jid, nodes := range results {
		jobs[jid][0].Children = append(nodes, jobs[jid][0].Children...)
	}
	returned := slices.Concat(failed, succeeded)
	return returned[:min(len(returned), mostGists)], nil
}

func addGists(ctx context.Context, db *store.Store, results []*Node, limit int) error {
	for some := range slices.Chunk(results, resultsPerRead) {
		byTask := map[int64]*Node{}
		var ids []int64
		for _, node := range some {
			byTask[node.task.ID], ids = node, append(ids, node.task.ID)
		}
		tasks, err := db.TasksByID(ctx, ids)
		if err != nil {
			return err
		}
		secrets, err := db.Secrets(ctx)
		if err != nil {
			return err
		}
		for _, task := range tasks {
			task.Return = output.PlainValue(secrets.Value(task.Return))
			if node := byTask[task.ID]; node.Outline {
				node.Detail = outlineGist(task)
			} else {
				node.Detail = gist(task, limit)
			}
		}
	}
	return nil
}
