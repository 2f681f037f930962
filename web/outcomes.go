package web

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

// What one page reads of a job's results. The rest are on the next.
const (
	resultsPerPage     = 250
	resultBytesPerPage = 1 << 20
	outcomesPerPage    = 100
	namesPerOutcome    = 200
)

// outcomes is a page of a job's results.
type outcomes struct {
	// Tally counts all of the job's agents, and Shown those on this page.
	Tally        []statusCount
	Total, Shown int
	Outcomes     []*outcome
	More         string
}

type statusCount struct {
	Status string
	Count  int
}

func addCount(tally []statusCount, status string, n int) []statusCount {
	if at := slices.IndexFunc(tally, func(each statusCount) bool { return each.Status == status }); at >= 0 {
		tally[at].Count += n
		return tally
	}
	return append(tally, statusCount{status, n})
}

// outcome is what happened on one or more agents.
type outcome struct {
	Key, Status string
	Count       int
	// Agents holds the first of them.
	Agents []string
	Task   store.Task
	// Why explains a task that ended without returning.
	Why string
	// Whole is the address of all of the result, as text.
	Whole  string
	States *stateRun
	Fields []field
	Text   excerpt
	// Withheld is set if the page has no room for the result.
	Withheld bool

	states []stateResult
}

// notRun marks a task, a step or a state that never began.
const notRun = store.NotRun

func statusOfTask(status string, succeeded bool) string {
	switch {
	case succeeded:
		return store.JobSucceeded
	case status == store.TaskReturned:
		return store.JobFailed
	case status == store.TaskSkipped:
		return notRun
	}
	return status
}

func (v *visit) outcomesOf(job store.Job) (shown outcomes, err error) {
	groups, err := v.reader.TaskGroups(v.ctx, job, v.query.Get("agent"))
	if err != nil {
		return shown, err
	}
	for _, group := range groups {
		shown.Tally = addCount(shown.Tally, statusOfTask(group.Status, group.Succeeded), len(group.Agents))
		shown.Total += len(group.Agents)
	}
	from := min(v.position("from"), len(groups))
	tasks, err := v.reader.TasksByID(v.ctx, job, firstOfEach(groups[from:]))
	if err != nil {
		return shown, err
	}
	var used int
	shown.Outcomes, used = mergeAlike(groups[from:], tasks)
	if from+used < len(groups) {
		shown.More = v.with("from", from+used)
	}
	room := newBudget()
	for _, each := range shown.Outcomes {
		shown.Shown += each.Count
		each.Whole = v.link("jobs", job.JID, "result") + "?" + asText + "&agent=" + url.QueryEscape(each.Task.Agent)
		each.describe(job, room)
	}
	return shown, nil
}

// firstOfEach picks a task of each group that a page has room to read.
func firstOfEach(groups []store.TaskGroup) (ids []int64) {
	size := 0
	for _, group := range groups {
		size += group.Size
		if len(ids) > 0 && size > resultBytesPerPage || len(ids) == resultsPerPage {
			break
		}
		ids = append(ids, group.First)
	}
	return ids
}

// mergeAlike joins the groups whose results differ only in their timing, and counts those that it used.
func mergeAlike(groups []store.TaskGroup, tasks []store.Task) (merged []*outcome, used int) {
	byID, byKey := map[int64]store.Task{}, map[string]*outcome{}
	for _, task := range tasks {
		byID[task.ID] = task
	}
	for _, group := range groups {
		task, read := byID[group.First]
		if !read || len(merged) == outcomesPerPage {
			break
		}
		fresh := newOutcome(task)
		if byKey[fresh.Key] == nil {
			byKey[fresh.Key], merged = fresh, append(merged, fresh)
		}
		same := byKey[fresh.Key]
		same.Count += len(group.Agents)
		same.Agents = append(same.Agents, group.Agents[:min(len(group.Agents), namesPerOutcome-len(same.Agents))]...)
		used++
	}
	slices.SortStableFunc(merged, func(a, b *outcome) int { return cmp.Compare(urgency(a.Status), urgency(b.Status)) })
	return merged, used
}

// urgency sorts failures first, then what needs a person or changed something, and successes last.
func urgency(status string) int {
	return slices.Index([]string{"bad", "attention", "changed", "busy", "idle", "off", "good"}, toneOf(status))
}

func newOutcome(task store.Task) *outcome {
	o := &outcome{Task: task, Status: statusOfTask(task.Status, task.Succeeded()), states: statesIn(task.Return)}
	if task.NotRun() {
		o.Status = notRun
	}
	hash := sha256.New()
	fmt.Fprintln(hash, o.Status, task.Retcode, task.Truncated, task.HasResult)
	if o.states == nil {
		encoded, _ := value.Encode(task.Return) // It was stored in this form.
		hash.Write(encoded)
	}
	for _, state := range o.states {
		hash.Write(state.identity())
		if o.Status == store.JobSucceeded && toneOf(state.Status) == "changed" {
			o.Status = state.Status
		}
	}
	o.Key = fmt.Sprintf("%.12x", hash.Sum(nil))
	return o
}

func (o *outcome) describe(job store.Job, room *budget) {
	o.Why, room.whole = whyNoReturn(job, o.Task), o.Whole
	faults := compileErrors(o.Task)
	dict, isDict := o.Task.Return.(*value.Dict)
	switch {
	case !o.Task.HasResult:
	case room.spent():
		o.Withheld = true
	case o.states != nil:
		o.States = describeStates(o.states, room)
	case faults != nil:
		o.Text = room.text(strings.Join(faults, "\n\n"))
	case isDict && dict.Len() > 0:
		o.Fields = room.fields(dict)
	default:
		o.Text = room.data(o.Task.Return)
	}
}

// compileErrors returns the messages of a tree or an orchestration that did not compile. An orchestration's are under
// the server's id, in the wrapping of Salt's runner.
func compileErrors(task store.Task) []string {
	if task.Outputter != "highstate" {
		return nil
	}
	returned := task.Return
	if wrapped, _ := returned.(*value.Dict); wrapped.Has("outputter") {
		returned = wrapped.Get("data")
	}
	if byServer, _ := returned.(*value.Dict); byServer.Len() == 1 {
		returned = byServer.Values()[0]
	}
	if _, isDict := returned.(*value.Dict); isDict {
		return nil
	}
	return value.Strings(returned)
}

// whyNoReturn explains a task that ended without returning, and gives "" for any other.
func whyNoReturn(job store.Job, task store.Task) string {
	_, why, _ := strings.Cut(strings.TrimPrefix(dispatch.WhyNoReturn(task), task.Agent), ": ")
	switch {
	case !task.Ended() || task.Status == store.TaskReturned:
		return ""
	case task.NotRun():
		return "Not run: " + why + "."
	case task.Status == store.TaskCancelled:
		return cmp.Or(dispatch.Cancellation(job), "Cancelled") + " while it ran."
	}
	return "No result: " + why + "."
}
