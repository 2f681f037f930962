package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

// Renderer implements render.Extension.
func (b *Bridge) Renderer(call *module.Call, stage string, builtIn bool) (render.Renderer, error) {
	name, argline, _ := strings.Cut(stage, " ")
	found, err := b.defineUnless(call, kindRenderers, name+".render", builtIn || name == "py")
	if found == nil && err == nil && name == "py" {
		return b.renderPy, nil
	} else if found == nil {
		return nil, err
	}
	return func(call *module.Call, source render.Source, vars *value.Dict, input any) (any, error) {
		if text, ok := value.AsText(input); ok && hasOutsideSyntax(text) {
			return nil, fmt.Errorf("%s: the renderer '%s' cannot keep text from an event apart from the file's own, "+
				"so only plain words may be written into it", source.Name, name)
		}
		return b.newExchange(call.WithOwnRetcode(), kindRenderers, source.Name).
			run(found.request("renderer", "input", input, "variables", vars, "argline", strings.TrimSpace(argline)))
	}, nil
}

func hasOutsideSyntax(text value.Text) bool {
	return slices.ContainsFunc(text.Spans, func(span value.Span) bool {
		return span.Mark != value.Safe && !value.IsPlainWord(text.S[span.Start:span.End])
	})
}

func (b *Bridge) renderPy(call *module.Call, source render.Source, vars *value.Dict, input any) (any, error) {
	text, ok := value.AsText(input)
	if !ok {
		return nil, fmt.Errorf("%s:1: the renderer 'py' takes text, but the one before it gives a %s", source.Name,
			value.TypeName(input))
	} else if text.IsMarked() {
		return nil, fmt.Errorf("%s: text from an event is never run as Python; read it from data in run()", source.Name)
	}
	return b.newExchange(call.WithOwnRetcode(), "render", source.Name).
		run(value.DictOf("op", "render", "name", source.Name, "source", text.S, "variables", vars))
}
