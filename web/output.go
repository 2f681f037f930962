package web

import (
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
	"github.com/brine-sh/brine/store"
)

// A page shows the last output of this many tasks, and is fetched twice as often while no more than these run.
const (
	tasksWithOutput = 10
	outputPerTask   = 16 << 10
)

// liveOutput is what a job's tasks are doing, and what those that were cut short had printed.
type liveOutput struct {
	Tasks []*liveTask
	// Others counts the running tasks that are not shown.
	Others int
	// refresh is the page's.
	refresh float64
}

type liveTask struct {
	stream.Origin
	Running     bool
	State, Took string
	Pieces      []wire.Piece
}

func (v *visit) liveOutputOf(job store.Job) (shown liveOutput, err error) {
	feed, err := v.reader.JobOutput(v.ctx, job.JID, v.query.Get("agent"))
	if err != nil {
		return shown, err
	}
	latest, err := feed.Latest(v.ctx, tasksWithOutput, outputPerTask)
	if err != nil {
		return shown, err
	}
	for _, busy := range latest.Slowest[:min(len(latest.Slowest), tasksWithOutput)] {
		shown.Tasks = append(shown.Tasks, &liveTask{
			Origin: busy.Origin, Running: true, State: busy.State, Took: duration(time.Duration(busy.Seconds) * time.Second),
		})
	}
	shown.Others = max(latest.Counts.Running-len(shown.Tasks), 0)
	for _, piece := range latest.Pieces {
		at := slices.IndexFunc(shown.Tasks, func(task *liveTask) bool { return task.Origin == piece.Origin })
		if at < 0 && shown.Others > 0 {
			continue
		} else if at < 0 {
			at, shown.Tasks = len(shown.Tasks), append(shown.Tasks, &liveTask{Origin: piece.Origin})
		}
		shown.Tasks[at].add(piece.Piece)
	}
	switch {
	case latest.Ended:
	case latest.Counts.Running > 0 && shown.Others == 0:
		shown.refresh = quickRefresh / 2.0
	default:
		shown.refresh = quickRefresh
	}
	return shown, nil
}

// add puts the name of each state above what it printed.
func (t *liveTask) add(piece wire.Piece) {
	var last wire.Piece
	if len(t.Pieces) > 0 {
		last = t.Pieces[len(t.Pieces)-1]
	}
	if piece.Source == wire.SourceNote && last.Text != "" && !strings.HasSuffix(last.Text, "\n") {
		piece.Text = "\n" + piece.Text
	}
	if piece.State != last.State && piece.State != "" {
		t.Pieces = append(t.Pieces, wire.Piece{Source: wire.SourceNote, Text: "> " + piece.State + "\n"})
	}
	t.Pieces = append(t.Pieces, piece)
}
