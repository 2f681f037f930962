package plan

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/brine-sh/brine/internal/data/output"
)

const (
	// longestComment leaves room below the 65,536 characters that GitHub allows a comment.
	longestComment = 60_000
	// namedInComment keeps the ids of a large group from taking the room of its changes.
	namedInComment = 50
)

var signs = map[string]string{Added: "+", Removed: "-", Changed: "~", Reordered: "~", Follows: ">"}

type section struct{ title, body string }

// sections puts first what most needs reading. The agents are in the body, so that a title holds no foreign text.
func (r Report) sections(mostNamed int) (sections []section) {
	add := func(what string, groups []Group) {
		for _, group := range groups {
			var body strings.Builder
			named := group.Agents[:min(len(group.Agents), mostNamed)]
			body.WriteString("on " + strings.Join(named, ", "))
			if more := len(group.Agents) - len(named); more > 0 {
				fmt.Fprintf(&body, " and %d more", more)
			}
			body.WriteString("\n")
			for _, reason := range group.Reasons {
				fmt.Fprintf(&body, "! %s\n", strings.ReplaceAll(strings.TrimSpace(reason), "\n", "\n  "))
			}
			for _, change := range group.Changes {
				change.write(&body)
			}
			sections = append(sections, section{what + agents(len(group.Agents)), output.Harmless(body.String())})
		}
	}
	add("Fails on ", r.Failed)
	add("Unknown on ", r.Unknown)
	add("Changes on ", r.Groups)
	return sections
}

func agents(count int) string {
	if count == 1 {
		return "1 agent"
	}
	return fmt.Sprint(count, " agents")
}

func (c Change) write(to *strings.Builder) {
	fmt.Fprintf(to, "%s %s", signs[c.Kind], c.ID)
	if c.Name != c.ID && c.Name != "" {
		fmt.Fprintf(to, " (%s %s)", c.Function, c.Name)
	} else if c.Function != "" {
		fmt.Fprintf(to, " (%s)", c.Function)
	}
	if c.Cause != "" {
		fmt.Fprintf(to, " follows, by %s", c.Cause)
	}
	to.WriteString("\n")
	for _, a := range c.Arguments {
		switch {
		case a.Old == "":
			fmt.Fprintf(to, "    %s: %s\n", a.Name, a.New)
		case a.New == "":
			fmt.Fprintf(to, "    %s: %s -> (absent)\n", a.Name, a.Old)
		default:
			fmt.Fprintf(to, "    %s: %s -> %s\n", a.Name, a.Old, a.New)
		}
	}
	for _, file := range c.Files {
		fmt.Fprintf(to, "    content of %s:\n%s\n", file.Path,
			strings.TrimSuffix(strings.ReplaceAll(cmp.Or(file.Diff, "(empty)"), "\r", "^M"), "\n"))
	}
}

func (r Report) summary() string {
	count := func(groups []Group) (total int) {
		for _, group := range groups {
			total += len(group.Agents)
		}
		return total
	}
	return fmt.Sprintf("Plan: %s would change, %d unchanged, %d unknown, %d failed.",
		agents(count(r.Groups)), len(r.Unchanged), count(r.Unknown), count(r.Failed))
}

// Text is the report for a terminal.
func (r Report) Text() string {
	var text strings.Builder
	for _, each := range r.sections(math.MaxInt) {
		fmt.Fprintf(&text, "%s\n%s\n", each.title, each.body)
	}
	return text.String() + r.summary() + "\n"
}

// Markdown is the report for a pull request's comment. All that agents said is in blocks which it cannot end.
func (r Report) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "**%s**\n", r.summary())
	for _, each := range r.sections(namedInComment) {
		room := longestComment - text.Len() - 2*len(fenceFor(each.body))
		isCut := len(each.body) > room
		if isCut {
			each.body = each.body[:strings.LastIndexByte(each.body[:max(room, 0)], '\n')+1]
		}
		fence := fenceFor(each.body)
		fmt.Fprintf(&text, "\n### %s\n\n%sdiff\n%s%s\n", each.title, fence, each.body, fence)
		if isCut {
			text.WriteString("\n**The rest is too long for a comment. Run `brine plan` to see it.**\n")
			break
		}
	}
	return text.String()
}

func fenceFor(body string) string {
	fence := "```"
	for strings.Contains(body, fence) {
		fence += fence
	}
	return fence
}
