package notify

// This file turns notices into news, outside any transaction. A chain is told when all of it has ended, so that its
// one message has the whole outcome.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

const (
	noticesPerRound = 200
	readsAtOnce     = 3
	// A chain that has failed and goes on is told after longestHold, without waiting for its end.
	longestHold = 30 * time.Second
	lookAgain   = time.Second
	afterFault  = time.Minute
)

// news is what a chain has come to.
type news struct {
	*origin
	message
	// once is the same for news that must not be told again.
	once string
	// agents are those that failed, or for a success those that did the work.
	agents      []string
	fingerprint string
}

// chainNotices are the notices of one round that are about one chain, or about one approval.
type chainNotices struct {
	from          *origin
	ids           []int64
	approval      string
	begun, failed bool
	failedFor     time.Duration
}

// Review makes the messages for a round of notices, and those whose time has come. It tells whether more notices wait.
// Any number of servers may do it at once, though one is enough.
func (s *Service) Review(ctx context.Context) (more bool, err error) {
	notices, err := s.Store.DueNotices(ctx, noticesPerRound)
	if err != nil {
		return false, err
	}
	chains, err := s.gather(ctx, notices)
	if err == nil && len(chains) > 0 {
		// From here on, the known secrets mask all that the notices are about.
		_, err = s.Store.Secrets(ctx)
	}
	if err != nil {
		return false, err
	}
	var all []*news
	var settled []int64
	failing := map[string]bool{}
	for _, chain := range chains {
		if chain.failed && chain.from != nil {
			failing[chain.from.key] = true
		}
	}
	judged, errs := forEach(chains, func(chain *chainNotices) (*news, error) { return s.judge(ctx, chain, failing) })
	for i, chain := range chains {
		found, err := judged[i], errs[i]
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			if err := s.putOff(ctx, chain.ids, err); err != nil {
				return false, err
			}
			continue
		}
		settled = append(settled, chain.ids...)
		if found != nil {
			all = append(all, found)
		}
	}
	due, err := s.Store.DueTroubles(ctx, s.Settings.names(), noticesPerRound)
	if err == nil && len(settled)+len(due) > 0 {
		err = s.write(ctx, settled, func(b *book) error { return errors.Join(b.addAll(all), b.release(due...)) })
	}
	return len(notices) == noticesPerRound, err
}

// forEach does a few at once, since most of the time goes in waiting for the database.
func forEach[T, R any](items []T, work func(T) (R, error)) ([]R, []error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // Each item has an error of its own.
	return results, errs
}

var errStillRunning = errors.New("the chain has yet to end")

// putOff keeps notices that cannot be settled now from holding up the rest.
func (s *Service) putOff(ctx context.Context, ids []int64, cause error) error {
	switch {
	case errors.Is(cause, errStillRunning):
		return s.Store.PutOffNotices(ctx, ids, lookAgain)
	case store.Unavailable(cause) || ctx.Err() != nil:
		return cause
	}
	s.Log.Error("a chain cannot be read for its notification, and will be tried again", "cause", cause)
	return s.Store.PutOffNotices(ctx, ids, afterFault)
}

func (s *Service) gather(ctx context.Context, notices []store.Notice) (chains []*chainNotices, _ error) {
	byOrigin := map[string]*chainNotices{}
	origins, errs := forEach(notices, func(n store.Notice) (*origin, error) { return s.originOf(ctx, n.About) })
	for i, notice := range notices {
		from, err := origins[i], errs[i]
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			if err := s.putOff(ctx, []int64{notice.ID}, err); err != nil {
				return nil, err
			}
			continue
		}
		chain := &chainNotices{from: from}
		switch {
		case from == nil:
		case notice.Kind == store.NoticeApproval:
			chain.approval = notice.About
		default:
			chain = cmp.Or(byOrigin[from.id], chain)
			byOrigin[from.id] = chain
		}
		if chain.ids = append(chain.ids, notice.ID); len(chain.ids) == 1 {
			chains = append(chains, chain)
		}
		chain.begun = chain.begun || notice.Kind == store.NoticeBegun
		if notice.Kind == store.NoticeFailed {
			chain.failed, chain.failedFor = true, max(chain.failedFor, notice.Age)
		}
	}
	return chains, nil
}

// judge returns nil if there is nothing to tell. failing has the subjects that fail in this round.
func (s *Service) judge(ctx context.Context, chain *chainNotices, failing map[string]bool) (*news, error) {
	if matters, err := s.matters(ctx, chain, failing); !matters {
		return nil, err
	}
	from, secrets := chain.from, s.Store.KnownSecrets()
	found := &news{origin: from, message: message{
		Subject: oneLine(secrets.Text(from.subject), longestSummary/2), Tag: secrets.Text(from.tag),
		Commit: from.commit, Link: s.link(from.page),
	}}
	if chain.approval != "" {
		event, err := s.Store.Event(ctx, chain.approval)
		if err != nil {
			return nil, err
		}
		found.Kind, found.once, found.Link = kindApproval, event.ID, s.link("runs/"+event.CauseJID)
		found.Summary = found.Subject + " waits for an approval: " + secrets.Text(value.Str(event.Data.Get("name")))
		if approvers := value.Strings(event.Data.Get("approvers")); len(approvers) > 0 {
			found.Text = oneLine(secrets.Text("Approvers: "+strings.Join(approvers, ", ")), longestLine)
		}
		return found, nil
	}
	digest, err := trace.Sum(ctx, s.Store, from.id)
	switch {
	case err != nil:
		return nil, err
	case digest.Verdict == trace.Running && chain.failed && chain.failedFor < longestHold:
		return nil, errStillRunning
	case len(digest.Failures) > 0 && (digest.Verdict == trace.Failed || chain.failed):
		found.describeFailure(digest)
	// A failure is told once, so a commit that was set to pending after it would stay so.
	case digest.Verdict == trace.Running && chain.begun && len(digest.Failures) == 0:
		found.Kind, found.Summary = kindBegun, found.Subject+" is under way"
	// A reactor that chose to do nothing has deployed nothing.
	case digest.Verdict == trace.Succeeded && digest.HasJobs:
		found.Kind, found.Summary = kindSuccess, found.Subject+" succeeded"
		found.agents = append(digest.Succeeded, from.agent)
	default:
		return nil, nil
	}
	found.once = from.id + " " + found.Kind
	return found, nil
}

// matters spares most successes a trace.
func (s *Service) matters(ctx context.Context, chain *chainNotices, failing map[string]bool) (bool, error) {
	var following []string
	for _, d := range s.Settings.destinations {
		if chain.from == nil || !d.follows(chain.from) {
			continue
		}
		if chain.failed || chain.approval != "" || failing[chain.from.key] ||
			d.wants(kindSuccess) || d.wants(kindBegun) {
			return true, nil
		}
		following = append(following, d.name)
	}
	if len(following) == 0 {
		return false, nil
	}
	return s.Store.IsTroubled(ctx, following, chain.from.key)
}

// varying matches the words that differ between two cases of one failure: jids, times, counts and hashes.
var varying = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.-]*[0-9][\w.-]*`) })

func (n *news) describeFailure(digest *trace.Digest) {
	n.Kind, n.agents = kindFailure, idsOf(digest.Failed)
	n.setAgents(digest.Failed)
	for _, failure := range digest.Failures[:min(len(digest.Failures), mostLines)] {
		n.Failures = append(n.Failures, oneLine(failure, longestFailure))
	}
	cause, agent := n.Failures[0], n.agent
	n.Summary = n.Subject + " failed: " + cause
	if len(digest.Failed) > 0 {
		cause, agent = digest.Failed[0].Error, digest.Failed[0].Agent
		n.Summary = fmt.Sprintf("%s failed on %s: %s", n.Subject, listOf(n.agents), cause)
	} else if agent != "" {
		n.agents = slices.Insert(n.agents, 0, agent)
	}
	n.fingerprint = digestOf(varying().ReplaceAllString(strings.ReplaceAll(cause, agent, ""), ""))
}

func (s *Service) link(page string) string { return s.Settings.dashboard + "/" + page }
