package sls

import (
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Graph draws the states in Graphviz's DOT. An arrow leads from a state to one that waits for it, and names the
// requisite. One that matches no state comes from a red node.
func (c *Compiled) Graph() string {
	var dot strings.Builder
	dot.WriteString("digraph {\n  rankdir=LR;\n  node [shape=box];\n")
	for _, chunk := range c.Chunks {
		label := chunk.ID + "\n" + chunk.Function()
		if name := value.Str(chunk.Name()); name != chunk.ID {
			label += fmt.Sprintf("\n%.60s", name)
		}
		fmt.Fprintf(&dot, "  s%d [label=%s];\n", chunk.Index, dotText(label))
	}
	for _, chunk := range c.Chunks {
		for _, kind := range Kinds {
			for _, other := range chunk.Requisites[kind] {
				switch kind {
				case Prerequired: // The other state's prereq draws it.
				case Prereq, ListenIn:
					fmt.Fprintf(&dot, "  s%d -> s%d [label=%s];\n", chunk.Index, other, strings.TrimSuffix(string(kind), "_in"))
				default:
					fmt.Fprintf(&dot, "  s%d -> s%d [label=%s];\n", other, chunk.Index, kind)
				}
			}
		}
		for _, missing := range chunk.Missing {
			node := dotText(missing.State + ": " + missing.Name)
			fmt.Fprintf(&dot, "  %s [color=red];\n  %s -> s%d [label=%s];\n", node, node, chunk.Index, missing.Kind)
		}
	}
	return dot.String() + "}"
}

func dotText(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;").Replace(text) + `"`
}
