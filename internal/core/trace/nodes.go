package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/statetag"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func eventNode(event store.Event) *Node {
	return &Node{
		Kind: KindEvent, ID: event.ID, Name: event.Tag, By: cmp.Or(event.Agent, event.Origin),
		Time: &event.HappenedAt, ReplayOf: event.ReplayOf, event: &event,
	}
}

func reactionNode(reaction store.Reaction) *Node {
	node := &Node{
		Kind: KindReaction, Name: reaction.SLS, Status: reaction.Status, By: reaction.SuppressedBy, Detail: reaction.Error,
		Open:   reaction.Status == store.ReactionPending,
		Failed: reaction.Failed(),
	}
	if node.Open && reaction.DueAt != nil {
		node.Detail = "its rule holds it until " + reaction.DueAt.UTC().Format(time.RFC3339)
	}
	return node
}

func jobNode(job store.Job) *Node {
	node := &Node{
		Kind: KindJob, ID: job.JID, Name: job.Function, Status: job.Status, By: job.User, Step: job.Step,
		Time: &job.CreatedAt, Ended: job.EndedAt, Open: !job.Ended(),
		Failed:  job.Ended() && job.Status != store.JobSucceeded,
		RetryOf: job.RetryOf(), RetriedAs: job.RetriedBy, job: &job,
	}
	if job.Kind != wire.KindModule {
		node.Name = job.Kind + "." + job.Function
	}
	if job.CancelledBy != "" {
		node.Detail = dispatch.Cancellation(job)
	} else if len(job.Missing) > 0 {
		node.Detail = shorten((&dispatch.NoMatchError{Missing: job.Missing}).Error())
	}
	return node
}

func resultNode(task store.Task) *Node {
	node := &Node{
		Kind: KindResult, Name: task.Agent, Status: task.Status, Time: task.ClaimedAt, Ended: task.EndedAt,
		Open: !task.Ended(), Failed: task.Ended() && !task.Succeeded() && !task.NotRun(), task: &task,
	}
	if task.Ended() && task.Status != store.TaskReturned {
		node.Detail = strings.TrimPrefix(dispatch.WhyNoReturn(task), task.Agent+" ")
	}
	return node
}

// mask hides the secrets in what a node says, and only then shortens it, so that no part of one is left.
func (n *Node) mask(secrets *secret.Set) {
	n.Step, n.Detail = secrets.Text(n.Step), secrets.Text(n.Detail)
	if n.Kind == KindJob && !n.Hidden && !n.Outline {
		n.Target = shorten(strings.Join(value.Strings(secrets.Value(n.job.Target)), ","))
	}
}

// gist puts a result in a line.
func gist(task store.Task, limit int) string {
	text, isStates := statesGist(task.Return)
	if !isStates {
		text = value.Str(task.Return)
		if task.Retcode != 0 {
			// A state run that did not compile returns a list of its errors.
			if isText(task.Return) {
				text = strings.Join(value.Strings(task.Return), "; ")
			} else if text == "{}" {
				text = "the result is empty, as when an SLS has no states"
			}
			text = strings.TrimSuffix(fmt.Sprintf("retcode %d: %s", task.Retcode, text), ": ")
		}
	}
	return shortenTo(text, limit)
}

// isText tells whether a result is text, or a list of texts.
func isText(result any) bool {
	return !slices.ContainsFunc(value.Listify(result), func(item any) bool { return value.TypeName(item) != "str" })
}

func statesGist(result any) (text string, isStates bool) {
	states, _ := result.(*value.Dict)
	// An orchestration wraps its steps' results as Salt's runner does.
	if byServer := states.GetDict("data"); states.Has("outputter") && byServer.Len() > 0 {
		if errs, isList := byServer.Values()[0].(*value.List); isList {
			return strings.Join(value.Strings(errs), "; "), true
		}
		states, _ = byServer.Values()[0].(*value.Dict)
	}
	var counts statetag.Counts
	var first string
	for key, item := range states.All() {
		state, _ := item.(*value.Dict)
		tag, isTag := statetag.Parse(value.Str(key))
		if !isTag || !state.Has("result") {
			return "", false
		}
		if counts.Add(state) {
			first = cmp.Or(first, fmt.Sprintf("; %s: %s", tag.ID, whyFailed(state)))
		}
	}
	return counts.String() + first, states.Len() > 0
}

// whyFailed prefers a command's own error to its state's comment, which only says that it ran.
func whyFailed(state *value.Dict) string {
	changes := state.GetDict("changes")
	said, comment := cmp.Or(changes.GetString("stderr"), changes.GetString("stdout")), value.Str(state.Get("comment"))
	if retcode := changes.Get("retcode"); value.Truth(retcode) || retcode != nil && said != "" {
		return fmt.Sprintf("retcode %s: %s", value.Str(retcode), cmp.Or(said, comment))
	}
	return comment
}

const longestGist = 300

func shorten(text string) string { return shortenTo(text, longestGist) }

func shortenTo(text string, limit int) string {
	return strings.Join(strings.Fields(value.Shorten(text, limit)), " ")
}
