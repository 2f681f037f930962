package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/brine-sh/brine/store"
)

const mostNodes = store.LongestChain

// builder reads a chain from the top down, a level at a time. Since it reads each thing before what that caused, all
// that it finds ended comes with all of its effects, and it needs no snapshot.
type builder struct {
	db    *store.Store
	count int
	// followed holds the events that are in the tree, each with the one file to which it is limited, or "".
	followed map[[2]string]bool
	// events and jobs have yet to be expanded.
	events, jobs []*Node
}

// below returns an event or a job with all that it caused, or store.ErrNotFound.
func below(ctx context.Context, db *store.Store, id string) (*Node, error) {
	top, err := find(ctx, db, id)
	if err != nil {
		return nil, err
	}
	b := &builder{db: db, followed: map[[2]string]bool{}}
	for b.add(&Node{}, top); len(b.events)+len(b.jobs) > 0; {
		if b.count > mostNodes {
			top.Failed, top.Detail = true,
				fmt.Sprintf("it caused more than %d events, reactions and jobs, too many to judge", mostNodes)
			break
		}
		if err := errors.Join(b.expandEvents(ctx), b.expandJobs(ctx)); err != nil {
			return nil, err
		}
	}
	if top.event != nil && len(top.Children) == 0 {
		uptakes, err := db.Uptakes(ctx, top.ID)
		if err != nil {
			return nil, err
		}
		uptake := uptakes[top.ID]
		top.Failed, top.Open = uptake.Outcome == store.ReactionFailed, uptake.Outcome == store.ReactionPending
		top.Detail = uptake.Reason()
	}
	return top, nil
}

func find(ctx context.Context, db *store.Store, id string) (*Node, error) {
	event, err := db.Event(ctx, id)
	if !errors.Is(err, store.ErrNotFound) {
		event.Data = nil
		return eventNode(event), err
	}
	job, err := db.Job(ctx, id)
	return jobNode(job), err
}

func (b *builder) add(parent, child *Node) {
	parent.Children = append(parent.Children, child)
	b.count++
	switch key := [2]string{child.ID, child.onlyFile}; {
	case child.Kind == KindJob:
		b.jobs = append(b.jobs, child)
	case child.Kind != KindEvent:
	case b.followed[key] || b.followed[[2]string{child.ID}]:
		child.Repeated = true
	default:
		b.followed[key] = true
		b.events = append(b.events, child)
	}
}

func byID(nodes []*Node) (ids []string, found map[string][]*Node) {
	found = map[string][]*Node{}
	for _, node := range nodes {
		found[node.ID] = append(found[node.ID], node)
	}
	return slices.Collect(maps.Keys(found)), found
}

func (b *builder) expandEvents(ctx context.Context) error {
	ids, events := byID(b.events)
	b.events = nil
	if len(ids) == 0 {
		return nil
	}
	reactions, err := b.db.Reactions(ctx, ids...)
	if err != nil {
		return err
	}
	madeBy, replaced := map[string]*Node{}, map[*Node]store.Reaction{}
	for _, reaction := range reactions {
		for _, event := range events[reaction.EventID] {
			if event.onlyFile != "" && event.onlyFile != reaction.SLS {
				continue
			}
			node := reactionNode(reaction)
			b.add(event, node)
			for _, jid := range reaction.JIDs {
				madeBy[jid] = node
			}
			if reaction.ReplacedBy != "" {
				replaced[node] = reaction
			}
		}
	}
	return errors.Join(b.addJobs(ctx, madeBy), b.addReplacements(ctx, replaced))
}

func (b *builder) addJobs(ctx context.Context, madeBy map[string]*Node) error {
	if len(madeBy) == 0 {
		return nil
	}
	jobs, err := b.db.JobsByJID(ctx, slices.Collect(maps.Keys(madeBy)))
	slices.SortFunc(jobs, func(a, b store.Job) int { return cmp.Compare(a.JID, b.JID) })
	for _, job := range jobs {
		b.add(madeBy[job.JID], jobNode(job))
		delete(madeBy, job.JID)
	}
	for jid, reaction := range madeBy {
		reaction.Failed, reaction.Detail = true, "its job "+jid+" is no longer in the history"
	}
	return err
}

// addReplacements follows a reaction that was held back to the event that took its place.
func (b *builder) addReplacements(ctx context.Context, replaced map[*Node]store.Reaction) error {
	for node, reaction := range replaced {
		event, err := b.db.LastReplacement(ctx, reaction)
		if errors.Is(err, store.ErrNotFound) {
			node.Failed = true
			continue
		} else if err != nil {
			return err
		}
		replacement := eventNode(event)
		replacement.onlyFile = reaction.SLS
		b.add(node, replacement)
	}
	return nil
}

func (b *builder) expandJobs(ctx context.Context) error {
	jids, jobs := byID(b.jobs)
	b.jobs = nil
	if len(jids) == 0 {
		return nil
	}
	events, eventsErr := b.db.EventsFrom(ctx, jids, mostNodes)
	children, jobsErr := b.db.JobsFrom(ctx, jids, mostNodes)
	for _, child := range children {
		b.add(jobs[child.ParentJID][0], jobNode(child))
	}
	for _, event := range events {
		b.add(jobs[event.CauseJID][0], eventNode(event))
	}
	return errors.Join(eventsErr, jobsErr)
}

// above puts a node under the path that led to it, as far as the history goes, and returns the first cause.
func above(ctx context.Context, db *store.Store, node *Node) (*Node, error) {
	// An agent names its events' causes, so they could form a ring.
	for seen := map[string]bool{}; !seen[node.ID]; {
		seen[node.ID] = true
		causeID := node.causeID()
		if causeID == "" {
			break
		}
		cause, err := find(ctx, db, causeID)
		if errors.Is(err, store.ErrNotFound) {
			break
		} else if err != nil {
			return nil, err
		}
		if cause.Kind == KindEvent {
			if node, err = underReaction(ctx, db, cause.ID, node); err != nil {
				return nil, err
			}
		}
		cause.Children, node = []*Node{node}, cause
	}
	return node, nil
}

func (n *Node) causeID() string {
	if n.event != nil {
		return n.event.CauseJID
	}
	return cmp.Or(n.job.ParentJID, n.job.CauseEvent)
}

func underReaction(ctx context.Context, db *store.Store, eventID string, job *Node) (*Node, error) {
	reactions, err := db.Reactions(ctx, eventID)
	for _, reaction := range reactions {
		if slices.Contains(reaction.JIDs, job.ID) {
			node := reactionNode(reaction)
			node.Children = []*Node{job}
			return node, nil
		}
	}
	return job, err
}
