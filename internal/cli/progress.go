package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// progress keeps one line on stderr, if that is a terminal, that says who is still awaited.
type progress struct {
	total    int
	answered map[string]bool
	waiting  stream.Waiting
	// summary takes the line's place while many agents are at work.
	summary string
	shown   bool
}

func (p *progress) note(update stream.Update) {
	switch {
	case update.Job != nil:
		p.total, p.answered = len(update.Job.Agents), map[string]bool{}
	case update.Waiting != nil:
		p.waiting = *update.Waiting
	case update.Result != nil:
		p.answered[update.Result.Agent] = true
	}
}

// line is "" until the server has named someone as awaited.
func (p *progress) line() string {
	const named = 3
	var parts []string
	for _, group := range []struct {
		state  string
		agents []string
	}{{"busy", p.waiting.Busy}, {"offline", p.waiting.Offline}, {"queued", p.waiting.Queued}} {
		agents := slices.DeleteFunc(slices.Clone(group.agents), func(agent string) bool { return p.answered[agent] })
		if len(agents) > named {
			parts = append(parts, fmt.Sprintf("%s: %s and %d more", group.state, strings.Join(agents[:named], ", "),
				len(agents)-named))
		} else if len(agents) > 0 {
			parts = append(parts, group.state+": "+strings.Join(agents, ", "))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d done; %s", len(p.answered), p.total, strings.Join(parts, "; "))
}

func (p *progress) show() {
	if !isTerminal(os.Stderr) {
		return
	}
	line := []rune(output.Harmless(cmp.Or(p.summary, p.line())))
	// A line that wrapped could not be cleared.
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 && len(line) >= width {
		line = line[:width-1]
	}
	fmt.Fprint(os.Stderr, string(line))
	p.shown = len(line) > 0
}

func (p *progress) clear() {
	if p.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.shown = false
	}
}
