package web

import (
	"cmp"
	"slices"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/store"
)

const (
	linksPerChain = 400
	linksPerLevel = 25
	namesPerLink  = 4
)

// link is a node of a trace as a page draws it.
type link struct {
	*trace.Node
	Mark string
	// Here is set on the event whose page it is.
	Here bool
	// Agents and Others are the agents with this result, and JID is their job.
	Agents []string
	Others int
	JID    string
	Below  []*link
	// Omitted counts the links below that the page has no room for.
	Omitted int
}

func drawChain(traced *trace.Trace) *link {
	room := linksPerChain
	var draw func(drawn *link)
	draw = func(drawn *link) {
		drawn.Here = drawn.ID == traced.ID
		all := linksBelow(drawn.Node)
		if len(all) > linksPerLevel {
			all = failingFirst(all)
		}
		for _, below := range all {
			if len(drawn.Below) == linksPerLevel || room == 0 {
				break
			}
			room--
			drawn.Below = append(drawn.Below, below)
			draw(below)
		}
		drawn.Omitted = len(all) - len(drawn.Below)
	}
	root := newLink(traced.Root)
	draw(root)
	return root
}

func newLink(node *trace.Node) *link {
	drawn := &link{Node: node, Mark: node.Outcome()}
	if node.Kind == trace.KindResult {
		drawn.Mark = statusOfTask(node.Status, node.Status == store.TaskReturned && !node.Failed)
		if node.Status == store.TaskCancelled && node.Time == nil {
			drawn.Mark = notRun
		}
	}
	return drawn
}

// linksBelow joins the results that read the same, and puts those that failed first.
func linksBelow(node *trace.Node) []*link {
	var results, others []*link
	alike := map[[2]string]*link{}
	for _, child := range node.Children {
		drawn := newLink(child)
		if child.Kind != trace.KindResult {
			others = append(others, drawn)
			continue
		}
		key := [2]string{drawn.Mark, child.Detail}
		if alike[key] == nil {
			drawn.JID, alike[key], results = node.ID, drawn, append(results, drawn)
		}
		if same := alike[key]; len(same.Agents) < namesPerLink {
			same.Agents = append(same.Agents, child.Name)
		} else {
			same.Others++
		}
	}
	slices.SortStableFunc(results, func(a, b *link) int { return cmp.Compare(urgency(a.Mark), urgency(b.Mark)) })
	return append(results, others...)
}

func failingFirst(links []*link) []*link {
	var failing, rest []*link
	for _, each := range links {
		if slices.ContainsFunc(slices.Collect(each.All()), func(node *trace.Node) bool { return node.Failed }) {
			failing = append(failing, each)
		} else {
			rest = append(rest, each)
		}
	}
	return append(failing, rest...)
}
