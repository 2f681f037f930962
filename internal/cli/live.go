package cli

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

const (
	// With more agents than this at work, their lines could not be read, and give way to a summary.
	fewAgents      = 10
	slowestNamed   = 3
	summariseEvery = 5 * time.Second
)

// liveView prints live output for people, each line after the name of its agent.
type liveView struct {
	out io.Writer
	// status is the terminal's last line. Without one, the summary is printed from time to time.
	status *progress
	// hides, if set, tells the tasks whose output is no longer news.
	hides func(stream.Origin) bool

	// open is the source of a line that has not ended, and lineEnd the last of that line.
	open    *lineSource
	lineEnd string
	// headings has what each task was last shown to be doing, and underWay what the server last said of it.
	headings, underWay map[stream.Origin]string
	summarisedAt       time.Time
}

type lineSource struct {
	stream.Origin
	source string
}

func newLiveView(out io.Writer) *liveView {
	return &liveView{out: out, headings: map[stream.Origin]string{}, underWay: map[stream.Origin]string{}}
}

func (v *liveView) show(page stream.Output) {
	if v.hides != nil {
		page.Pieces = slices.DeleteFunc(page.Pieces, func(piece stream.Piece) bool { return v.hides(piece.Origin) })
		page.Slowest = slices.DeleteFunc(page.Slowest, func(busy stream.Busy) bool { return v.hides(busy.Origin) })
	}
	printing := map[string]bool{}
	for _, piece := range page.Pieces {
		printing[piece.Agent] = true
	}
	if page.Counts.Running > fewAgents || len(printing) > fewAgents {
		v.summarise(page)
		return
	}
	if v.status != nil {
		v.status.summary = ""
	}
	for _, piece := range page.Pieces {
		v.head(piece.Origin, piece.State)
		v.print(piece)
	}
	for _, busy := range page.Slowest {
		if !page.More && busy.State != "" && busy.State != v.underWay[busy.Origin] {
			v.underWay[busy.Origin] = busy.State
			v.head(busy.Origin, busy.State)
		}
	}
}

// head names the step and the state that a task has come to.
func (v *liveView) head(origin stream.Origin, state string) {
	heading := state
	if origin.Step != "" && !strings.HasPrefix(state, origin.Step+" (") {
		heading = strings.TrimSuffix(origin.Step+": "+state, ": ")
	}
	if heading != v.headings[origin] && heading != "" {
		v.say(origin.Agent + " > " + heading)
	}
	v.headings[origin] = heading
}

func (v *liveView) print(piece stream.Piece) {
	from := lineSource{piece.Origin, piece.Source}
	if v.open != nil && *v.open != from {
		v.endLine()
	}
	var shown strings.Builder
	for line := range strings.Lines(output.Harmless(piece.Text)) {
		if v.open == nil {
			line = oneLine(piece.Agent) + " | " + line
		}
		// A command for a CI system may come in two pieces.
		whole := inert(v.lineEnd + line)
		shown.WriteString(whole[len(v.lineEnd):])
		v.open, v.lineEnd = nil, ""
		if !strings.HasSuffix(line, "\n") {
			v.open, v.lineEnd = &from, unfinishedCommand().FindString(whole)
		}
	}
	fmt.Fprint(v.out, shown.String())
}

func (v *liveView) endLine() {
	if v.open != nil {
		fmt.Fprintln(v.out)
	}
	v.open, v.lineEnd = nil, ""
}

func (v *liveView) say(line string) {
	v.endLine()
	fmt.Fprintln(v.out, inert(oneLine(line)))
}

func (v *liveView) summarise(page stream.Output) {
	v.endLine()
	counts := page.Counts
	summary := fmt.Sprintf("%d running, %d succeeded, %d failed, %d queued", counts.Running, counts.Succeeded,
		counts.Failed, counts.Queued)
	if counts.NotRun > 0 {
		summary += fmt.Sprintf(", %d not run", counts.NotRun)
	}
	var slowest []string
	for _, busy := range page.Slowest[:min(len(page.Slowest), slowestNamed)] {
		slowest = append(slowest, strings.TrimSuffix(fmt.Sprintf("%s %d s in %s", busy.Agent, busy.Seconds, busy.State),
			" in "))
	}
	if len(slowest) > 0 {
		summary += "; slowest: " + strings.Join(slowest, ", ")
	}
	if v.status != nil && counts.Running > 0 {
		v.status.summary = oneLine(summary)
	} else if time.Since(v.summarisedAt) >= summariseEvery {
		v.summarisedAt = time.Now()
		v.say(summary)
	}
}

// showOwn is show for a job on this machine.
func (v *liveView) showOwn(sent wire.Output) {
	here := stream.Origin{Agent: "local"}
	page := stream.Output{Slowest: []stream.Busy{{Origin: here, State: sent.State}}}
	for _, piece := range sent.Pieces {
		page.Pieces = append(page.Pieces, stream.Piece{Origin: here, Piece: piece})
	}
	v.show(page)
}

func oneLine(text string) string { return strings.ReplaceAll(output.Harmless(text), "\n", " ") }

// GitHub Actions obeys a line that starts with ::name. It, Azure Pipelines and TeamCity also obey ##[name], ##vso[ and
// ##teamcity[ anywhere in a line.
var (
	commandForCI = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(##\w{0,16})(\[)|^(\s*:)(:)`)
	})
	unfinishedCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:##\w{0,16}|#|.)$`) })
)

// inert puts a space into whatever a CI system would take for a command in its log.
func inert(text string) string { return commandForCI().ReplaceAllString(text, "$1$3 $2$4") }
