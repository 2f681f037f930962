package render

import (
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja"
	"github.com/brine-sh/brine/internal/lang/module"
)

// InFolder renders a template outside the trees, as Jinja does with none of Salt's set-up: it imports from that folder,
// an undefined name is empty, and the last line break is dropped. It has only the given variables, and __salt__.
func InFolder(call *module.Call, folder, name string, vars *value.Dict) (value.Text, error) {
	load := func(name string) (string, error) {
		return charset.ReadFile(filepath.Join(folder, filepath.Join("/", name)))
	}
	source, err := load(name)
	if err != nil {
		return value.Text{}, err
	}
	limits, err := jinjaLimits(call.Opts())
	if err != nil {
		return value.Text{}, err
	}
	ctx, cancel := WithTimeout(call.Context, call.Opts())
	defer cancel()
	vars = vars.Clone()
	vars.Set("__salt__", functions{call.WithContext(ctx)})
	output, err := jinja.Render(ctx, name, strings.TrimSuffix(source, "\n"), vars,
		jinja.Options{Loader: load, AllowUndefined: true, Limits: limits})
	return output.Text, err
}
