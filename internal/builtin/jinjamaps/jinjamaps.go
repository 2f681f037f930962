// Package jinjamaps is Salt's jinja module, which shows what a template would import from the tree.
package jinjamaps

import (
	"fmt"
	"regexp"
	"sync"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

type fileArgs struct {
	Path string `arg:"path,required" help:"The file, as a template would name it in the base environment."`
}

type mapArgs struct {
	fileArgs
	Name string `arg:"value,required" help:"The variable that the file sets."`
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_]*$`) })

// Functions returns the jinja functions.
func Functions() []*module.Function {
	importing := func(format, title string) *module.Function {
		return module.Declare(decl.Doc{
			Name: "jinja.import_" + format, Summary: "Render a " + title + " file of the tree, and return its data.",
			Example: "{path: web/defaults." + format + "}",
		}, func(call *module.Call, args fileArgs) (any, error) {
			return args.imported(call, "{% import_"+format+" wanted_path as imported %}")
		})
	}
	return []*module.Function{
		importing("yaml", "YAML"),
		importing("json", "JSON"),
		module.Declare(decl.Doc{
			Name: "jinja.load_map", Summary: "Return a variable of a template, such as a formula's map.",
			Example: "{path: web/map.jinja, value: web}",
		}, func(call *module.Call, args mapArgs) (any, error) {
			if !identifier().MatchString(args.Name) {
				return nil, fmt.Errorf("'%s' is not the name of a variable", args.Name)
			}
			return args.imported(call, "{% from wanted_path import "+args.Name+" as imported with context %}")
		}),
	}
}

// imported goes through JSON, as Salt does, so the result is plain data whose keys are text.
func (a fileArgs) imported(call *module.Call, statement string) (any, error) {
	document, err := render.Data(call, render.Source{
		Name: "the import", Renderer: "jinja|json", Text: value.Text{S: statement + "[{{ imported | tojson }}]"},
	}, value.DictOf("wanted_path", a.Path))
	if err != nil {
		return nil, err
	}
	return value.Listify(document.Value)[0], nil
}
