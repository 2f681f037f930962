package trace

import (
	"fmt"

	"github.com/brine-sh/brine/store"
)

// Whoever posted a hook gets an outline of those parts of its chain that they may not read: what ran where, how it
// ended, and the errors of what failed. Arguments, targets, events' data and what functions returned stay out.

// ownChain returns the nodes that the viewer's own post led to.
func ownChain(viewer Viewer, top *Node) map[*Node]bool {
	own := map[*Node]bool{}
	var add func(node *Node)
	add = func(node *Node) {
		own[node] = true
		for _, child := range node.Children {
			// The event that took a held reaction's place may be anyone's.
			if child.onlyFile == "" || viewer.Posted(*child.event) {
				add(child)
			}
		}
	}
	if top.event != nil && viewer.Posted(*top.event) {
		add(top)
	}
	return own
}

// outline is hide for a node of the viewer's own chain.
func (n *Node) outline() {
	n.Outline = true
	for _, child := range n.Children {
		if child.Kind == KindReaction && child.Failed && child.Status != store.ReactionSuppressed {
			child.Detail = "it failed; its error can quote an event that you may not read"
		}
	}
}

// outlineGist is gist without a function's data. What a failed call gives as text is its error, or a command's output.
func outlineGist(task store.Task) string {
	_, isStates := statesGist(task.Return)
	switch {
	case isStates || isText(task.Return) && !task.Succeeded():
		return gist(task, longestGist)
	case task.Retcode != 0:
		return fmt.Sprintf("retcode %d", task.Retcode)
	}
	return ""
}
