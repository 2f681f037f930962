package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// The backlog is the reactions that are pending. It is shared out by sender and file, so that a sender that floods one
// file's rule is refused for that file alone, and nobody else is.

// PendingTag is a tag under which reactions wait, and the sender of the first.
type PendingTag struct {
	Tag    string `json:"tag"`
	Sender string `json:"sender"`
}

// share is one sender's part of the backlog, for one file.
type share struct{ sender, sls string }

// AgentSender is the Sender of an agent's events, and of those about it.
func AgentSender(agent string) string { return "agent " + agent }

// Past this many tags that nobody has taken from NewlyPending, the rest are left to their River jobs.
const pendingTagsKept = 1024

// NewlyPending gives the tags under which this server has just committed reactions.
func (s *Store) NewlyPending() <-chan PendingTag { return s.pendingTags }

// announce gives each tag of these reactions a River job, and passes it to NewlyPending once they are committed.
func (t *Tx) announce(reactions []newReaction) {
	tags := column(reactions, func(r newReaction) PendingTag { return r.PendingTag })
	tags = firstOfEach(tags, func(each PendingTag) string { return each.Tag })
	if len(tags) == 0 {
		return
	}
	t.insertReactJobs(tags)
	t.AfterCommit(func() {
		for _, tag := range tags {
			select {
			case t.store.pendingTags <- tag:
			default:
			}
		}
	})
}

// ReadBacklog returns the tags under which reactions are ready, oldest first. It also notes, for FullShare, which
// shares have reached limit.
func (s *Store) ReadBacklog(ctx context.Context, limit int) ([]PendingTag, error) {
	type group struct {
		PendingTag
		SLS   string
		Count int
		Ready bool
	}
	groups, err := many(ctx, s.db, pgx.RowToStructByPos[group], `
		SELECT tag, sender, sls, count(*), bool_or(`+isReady+`) FROM reactions WHERE status = 'pending'
		GROUP BY 1, 2, 3 ORDER BY min(seq)`)
	if err != nil {
		return nil, err
	}
	var ready []PendingTag
	counts, full := map[share]int{}, map[share]bool{}
	for _, each := range groups {
		own := share{each.Sender, each.SLS}
		counts[own] += each.Count
		if counts[own] >= limit {
			full[own] = true
		}
		if each.Ready {
			ready = append(ready, each.PendingTag)
		}
	}
	s.fullShares.Store(&full)
	return firstOfEach(ready, func(each PendingTag) string { return each.Tag }), nil
}

// FullShare returns a file that reacts to tag, and for which the sender's share was full at the last ReadBacklog.
// It returns "" if there is none, and asks the database nothing.
func (s *Store) FullShare(sender, tag string) (sls string) {
	full := s.fullShares.Load()
	if full == nil || len(*full) == 0 {
		return ""
	}
	rules := s.Rules().Match(tag)
	if at := slices.IndexFunc(rules, func(rule Rule) bool { return (*full)[share{sender, rule.SLS}] }); at >= 0 {
		return rules[at].SLS
	}
	return ""
}
