package trace

import (
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/store"
)

// ANSI styles.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// Past this many, a job's plain successes are only counted.
const successesShown = 10

// Tree draws a trace for a terminal, with its verdict last.
func (t *Trace) Tree(color bool) string {
	d := drawing{color: color}
	d.node(t.Root, "", "")
	style := map[string]string{Succeeded: green, Failed: red, Running: yellow}[t.Verdict]
	d.out.WriteString("\n" + d.paint(bold+";"+style, t.Verdict) + "\n")
	for _, failure := range t.Failures {
		d.out.WriteString("  " + d.paint(red, strings.ReplaceAll(failure, "\n", "\n  ")) + "\n")
	}
	return d.out.String()
}

type drawing struct {
	out   strings.Builder
	color bool
}

// paint also disarms the text, since senders and agents choose much of it.
func (d *drawing) paint(style, text string) string {
	if text = output.Harmless(text); !d.color || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// node draws after branch, and puts trunk before each further line.
func (d *drawing) node(n *Node, branch, trunk string) {
	children, spared := spareSuccesses(n.Children)
	d.out.WriteString(d.paint(faint, branch) + d.heading(n) + "\n")
	if n.Kind != KindResult {
		beside := "   "
		if len(children) > 0 {
			beside = "│  "
		}
		if repeats := repeatsOf(n); repeats != "" {
			d.out.WriteString(d.paint(faint, trunk+beside+repeats) + "\n")
		}
		for line := range strings.Lines(n.Detail) {
			d.out.WriteString(d.paint(faint, trunk+beside) + d.paint(styleOf(n), strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	for i, child := range children {
		if i < len(children)-1 || spared > 0 {
			d.node(child, trunk+"├─ ", trunk+"│  ")
		} else {
			d.node(child, trunk+"└─ ", trunk+"   ")
		}
	}
	if spared > 0 {
		d.out.WriteString(d.paint(faint, fmt.Sprintf("%s└─ and %d more agents succeeded", trunk, spared)) + "\n")
	}
}

// repeatsOf names what a job or an event repeats, and what repeats it.
func repeatsOf(n *Node) string {
	return output.Harmless(join(after("· a retry of ", n.RetryOf), after("· a replay of ", n.ReplayOf),
		after("· retried as ", n.RetriedAs), after("· replayed as ", strings.Join(n.ReplayedAs, ", "))))
}

func spareSuccesses(children []*Node) (shown []*Node, spared int) {
	successes := 0
	for _, child := range children {
		if child.Kind == KindResult && !child.Failed && child.Status == store.TaskReturned {
			successes++
			if successes > successesShown {
				continue
			}
		}
		shown = append(shown, child)
	}
	return shown, len(children) - len(shown)
}

func styleOf(n *Node) string {
	switch {
	case n.Failed:
		return red
	case n.Open || n.Status == store.ReactionSuppressed:
		return yellow
	case n.Status == store.ReactionEmpty || n.Kind == KindEvent || n.Kind == KindResult && n.Status != store.TaskReturned:
		return faint
	}
	return green
}

func (d *drawing) heading(n *Node) string {
	name, status := d.paint(bold, n.Name), d.paint(styleOf(n), n.Outcome())
	switch {
	case n.Hidden:
		return join(n.Kind, d.paint(faint, "that you may not read"), status)
	case n.Repeated:
		return join(n.Kind, name, d.paint(faint, n.ID+" (shown elsewhere)"))
	case n.Kind == KindEvent:
		return join(n.Kind, name, d.paint(faint, join("from", n.By, "at", n.Time.Local().Format(time.DateTime), "·", n.ID)))
	case n.Kind == KindReaction:
		return join(n.Kind, name, status)
	case n.Kind == KindJob:
		return join(n.Kind, name, output.Harmless(join(after("on ", n.Target), after("as step ", n.Step))), status,
			d.paint(faint, join(took(n), "·", n.ID)))
	}
	sign := map[string]string{red: "✗", yellow: "…", green: "✓"}[styleOf(n)]
	if n.Status == store.TaskReturned || n.Detail != "" {
		status = output.Harmless(n.Detail)
	}
	return join(d.paint(styleOf(n), sign), name, status)
}

func after(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func took(n *Node) string {
	if n.Ended == nil {
		return ""
	}
	return "in " + n.Ended.Sub(*n.Time).Round(time.Millisecond).String()
}

func join(words ...string) (line string) {
	for _, word := range words {
		line += after(" ", word)
	}
	return strings.TrimPrefix(line, " ")
}
