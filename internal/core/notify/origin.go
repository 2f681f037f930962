package notify

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// origin is how a chain began.
type origin struct {
	// id is the event's or the job's, and page its place on the dashboard.
	id, page string
	began    time.Time
	tag      string
	// subject is shared by the chains that do the same work, so that one's success is another's recovery.
	subject string
	// key names the subject in the database.
	key string
	// agent is the one whose event it is, if any.
	agent  string
	commit *commit
}

// commit is what a push to GitHub led to.
type commit struct {
	Repository string `json:"repository"`
	SHA        string `json:"sha"`
}

// isWorthTelling picks, of the jobs that no event caused, those that run unattended or that change hosts. Whoever makes
// any other call reads its answer, and a slip of theirs should wake nobody.
func isWorthTelling(job store.Job) bool {
	appliesStates := slices.Contains([]string{
		"state.apply", "state.highstate", "state.sls", "state.sls_id", "state.top",
		"state.orchestrate", "state.orch", "state.orchestrate_single", "state.orchestrate_high",
	}, job.Function)
	return scheduleOf(job) != "" || appliesStates && !value.Truth(job.Kwargs.Get("test"))
}

func scheduleOf(job store.Job) string {
	metadata, _ := job.Metadata.(*value.Dict)
	if job.Eauth != "" {
		return ""
	}
	return metadata.GetString("schedule")
}

// originOf returns the first event, or job worth telling, that led to an event or a job. It is nil if there is none.
func (s *Service) originOf(ctx context.Context, id string) (*origin, error) {
	path, err := trace.Causes(ctx, s.Store, id)
	for i, cause := range path {
		var before store.Job
		if i > 0 && path[i-1].Job != nil {
			before = *path[i-1].Job
		}
		switch job := cause.Job; {
		case job == nil:
			return s.eventOrigin(ctx, *cause.Event, before)
		case before.Kind == wire.KindRunner && before.Function == "jobs.retry":
			return s.retryOrigin(ctx, *job)
		case isWorthTelling(*job):
			return jobOrigin(*job), nil
		}
	}
	return nil, err
}

func jobOrigin(job store.Job) *origin {
	from := &origin{id: job.JID, page: "jobs/" + job.JID, began: job.CreatedAt, tag: "salt/job/" + job.JID + "/new"}
	if job.Kind != wire.KindModule {
		from.tag = "salt/run/" + job.JID + "/new"
	}
	if name := scheduleOf(job); name != "" {
		from.tag, from.subject = "brine/schedule/"+name, "the schedule "+name
	} else {
		files := value.Strings(firstArgument(job, "mods"))
		from.subject = strings.TrimSpace(job.Function + " " + strings.Join(files, ","))
	}
	from.key = digestOf(from.subject)
	return from
}

func firstArgument(job store.Job, name string) any {
	if args := value.Listify(job.Args); len(args) > 0 && !job.Kwargs.Has(name) {
		return args[0]
	}
	return job.Kwargs.Get(name)
}

// retryOrigin gives a retry the subject of what it repeats, but not the commit: it may be only a part of that deploy.
func (s *Service) retryOrigin(ctx context.Context, job store.Job) (*origin, error) {
	from := jobOrigin(job)
	metadata, _ := job.Metadata.(*value.Dict)
	first, err := s.originOf(ctx, metadata.GetString("retry_of"))
	if errors.Is(err, store.ErrNotFound) {
		return from, nil
	} else if first == nil {
		return nil, err
	}
	from.tag, from.subject, from.key, from.agent = first.tag, first.subject, first.key, first.agent
	return from, nil
}

var (
	// anyID matches a part of a tag that is new each time: a jid, a number, a hash or a UUID.
	anyID       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([0-9]+|[0-9a-f-]{16,})$`) })
	commitsPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\w[\w-]*/[\w.-]*[\w-][\w.-]* ([0-9a-f]{40}|[0-9a-f]{64})$`)
	})
)

func (c commit) isWellFormed() bool { return commitsPath().MatchString(c.Repository + " " + c.SHA) }

func (s *Service) eventOrigin(ctx context.Context, event store.Event, sender store.Job) (*origin, error) {
	id := event.ID
	parts := strings.Split(event.Tag, "/")
	for i, part := range parts {
		if part != "" && part == event.Agent || anyID().MatchString(part) {
			parts[i] = "*"
		}
	}
	from := &origin{
		id: id, page: "events/" + id, began: event.HappenedAt, tag: event.Tag, subject: strings.Join(parts, "/"),
		agent: event.Agent,
	}
	from.key = digestOf(from.subject)
	// Only GitHub's signature may choose which commit gets a status.
	if !s.IsFromGitHub(event.Tag) {
		return from, nil
	}
	if sender.Kind == wire.KindRunner && sender.Function == "reactor.replay" {
		id = value.Str(firstArgument(sender, "event_id"))
	}
	event, err := s.Store.Event(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return from, nil
	}
	push := event.Data.GetDict("post")
	// For an annotated tag, `after` is the tag itself. When a branch is deleted, it is all zeros.
	pushed := commit{
		Repository: push.GetDict("repository").GetString("full_name"),
		SHA:        cmp.Or(push.GetDict("head_commit").GetString("id"), push.GetString("after")),
	}
	isPush := event.Origin == store.OriginHook && push.Has("ref")
	if isPush && pushed.isWellFormed() && strings.Trim(pushed.SHA, "0") != "" {
		branch, isBranch := strings.CutPrefix(push.GetString("ref"), "refs/heads/")
		if !isBranch {
			branch = "tags"
		}
		from.commit, from.subject = &pushed, "the push to "+pushed.Repository+" ("+branch+")"
		// Two hooks may get the same push, and do different work.
		from.key = digestOf(from.subject, from.tag)
	}
	return from, err
}
