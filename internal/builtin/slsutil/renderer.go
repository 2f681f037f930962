package slsutil

import (
	"errors"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

type rendererArgs struct {
	Path     string      `arg:"path" help:"A salt:// address, a URL or a local path."`
	Text     value.Text  `arg:"string" help:"The text to render, in place of a path."`
	Renderer string      `arg:"default_renderer" default:"jinja|yaml" help:"The pipe for a source with no #! line."`
	Env      string      `arg:"saltenv,keyword" default:"base" help:"The environment of the path and of imports."`
	Vars     *value.Dict `arg:"kwargs,extra" help:"Variables for the template."`
}

func renderer(call *module.Call, args rendererArgs) (any, error) {
	source, err := args.source(call)
	if err != nil {
		return nil, err
	}
	source.Renderer = args.Renderer
	document, err := render.Data(call, source, args.Vars)
	return document.Value, err
}

func (a rendererArgs) source(call *module.Call) (render.Source, error) {
	if a.Path == "" {
		if a.Text.S == "" {
			return render.Source{}, errors.New("'path' or 'string' is required")
		}
		return render.Source{Name: "the string", Text: a.Text, Env: a.Env}, nil
	}
	place, err := fetch.Parse(a.Path, a.Env)
	if err != nil {
		return render.Source{}, err
	}
	if place.Kind == fetch.Tree {
		return render.Find(call, place.Env, place.Path)
	}
	file, err := place.Get(call, fetch.Options{})
	if err != nil {
		return render.Source{}, err
	}
	source, err := render.ReadFile(file.Path)
	source.Env = a.Env
	return source, err
}
