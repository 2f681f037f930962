package archive

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

type templateArg struct {
	Template string `arg:"template" help:"An engine, such as jinja, to render the paths with."`
}

// render replaces each text by its rendering, if there is an engine.
func (a templateArg) render(call *module.Call, texts ...*value.Text) (err error) {
	for _, text := range texts {
		if a.Template != "" && text.S != "" {
			if *text, err = render.Template(call, render.Source{Name: "<path>", Text: *text, Env: fetch.Env(call, "")},
				a.Template, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// nameList is a list, or names separated by commas.
type nameList struct {
	texts []value.Text
	// joined says that the one text has yet to be split: a template in it may have commas of its own.
	joined bool
}

// UnmarshalValue implements decl.Unmarshaler.
func (l *nameList) UnmarshalValue(v any) error {
	_, l.joined = value.AsText(v)
	for _, item := range value.Listify(v) {
		l.texts = append(l.texts, value.StrText(item))
	}
	return nil
}

// and returns the list's texts and some others, for rendering.
func (l *nameList) and(others ...*value.Text) []*value.Text {
	for i := range l.texts {
		others = append(others, &l.texts[i])
	}
	return others
}

func (l *nameList) names() (names []string) {
	for _, text := range l.texts {
		if !l.joined {
			names = append(names, text.S)
			continue
		}
		for name := range strings.SplitSeq(text.S, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}
