package file

import (
	"errors"
	"os"
	"sync"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

// templateName is a template engine, or empty for None and False.
type templateName string

// UnmarshalValue implements decl.Unmarshaler.
func (n *templateName) UnmarshalValue(v any) error {
	if value.Truth(v) {
		*n = templateName(value.Str(v))
	}
	return nil
}

// variablesArg is a mapping of template variables. An empty value of any type counts as none, as it does in Salt.
type variablesArg struct{ *value.Dict }

// UnmarshalValue implements decl.Unmarshaler.
func (a *variablesArg) UnmarshalValue(v any) error {
	a.Dict, _ = v.(*value.Dict)
	if a.Dict == nil && value.Truth(v) {
		return errors.New("must be a mapping")
	}
	return nil
}

type templateContext struct {
	Context  variablesArg `arg:"context" help:"Variables for the template, which override defaults."`
	Defaults variablesArg `arg:"defaults" help:"Variables for the template."`
}

// templating says how a source or contents are rendered.
type templating struct {
	Template templateName `arg:"template" help:"The template engine, such as jinja."`
	templateContext
}

// render gives the template copies of its variables, since it may change them in place.
func (t templating) render(call *module.Call, source render.Source, own *value.Dict) (value.Text, error) {
	variables := value.DictOf("saltenv", source.Env)
	for _, layer := range []*value.Dict{own, t.Defaults.Dict, t.Context.Dict} {
		variables.Update(layer.DeepCopy())
	}
	if t.Template == "py" {
		// Salt gives a Python template its variables in one mapping.
		given := t.Defaults.DeepCopy()
		given.Update(t.Context.DeepCopy())
		variables.Set("context", given)
	}
	return render.Template(call, source, string(t.Template), variables)
}

func (t templating) renderText(step *state.Step, text value.Text, variables *value.Dict) (value.Text, error) {
	rendered, err := t.render(step.Call, render.Source{Name: "contents", Text: text, Env: step.Env}, variables)
	step.Want(rendered.S)
	return rendered, err
}

// readSource reads each content once in a job, where its hash is known: many states often share one template.
func readSource(call *module.Call, found fetch.File) (string, error) {
	read := func() (string, error) {
		data, err := os.ReadFile(found.Path)
		return string(data), err
	}
	if found.Sum.IsZero() {
		return read()
	}
	type key fetch.Sum
	return module.Memo(call, key(found.Sum), func() func() (string, error) { return sync.OnceValues(read) })()
}

// renderFile returns the text of a source that has been fetched, rendered if there is an engine.
func (t templating) renderFile(
	step *state.Step, source fetch.Source, found fetch.File, variables *value.Dict,
) (string, error) {
	data, err := readSource(step.Call, found)
	if err != nil || t.Template == "" {
		step.Want(data)
		return data, err
	}
	name := source.Path
	if source.Kind == fetch.Remote {
		name = source.String()
	}
	// Whoever reads the file may need its byte order mark.
	bom, code := charset.CutBOM(data)
	template := render.Source{Name: name, Text: value.Text{S: code}, Path: found.Path, Env: step.Env}
	text, err := t.render(step.Call, template, variables)
	step.Want(text.S)
	return bom + text.S, err
}

// fragmentArgs give the text that a state adds to a file from sources.
type fragmentArgs struct {
	Source   string       `arg:"source" help:"A source that holds the text."`
	Hash     string       `arg:"source_hash" help:"The source's hash, or a file of hashes."`
	Sources  []string     `arg:"sources" help:"Several sources, all of which are used."`
	Hashes   []string     `arg:"source_hashes" help:"Their hashes, in the same order."`
	Template templateName `arg:"template,nullable" default:"jinja" help:"The template engine for the sources."`
	templateContext
}

func (a fragmentArgs) texts(step *state.Step) ([]string, error) {
	if a.Source != "" && len(a.Sources) > 0 || a.Hash != "" && len(a.Hashes) > 0 {
		return nil, errors.New("give either source and source_hash, or sources and source_hashes")
	}
	if a.Source != "" {
		a.Sources, a.Hashes = []string{a.Source}, []string{a.Hash}
	}
	texts := make([]string, len(a.Sources))
	for i, given := range a.Sources {
		source := sourceArgs{Source: given, VerifySSL: true}
		if i < len(a.Hashes) {
			source.Hash = a.Hashes[i]
		}
		source.SkipVerify = source.Hash == ""
		var err error
		if texts[i], err = (templating{a.Template, a.templateContext}).read(step, source); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// read fetches a source afresh, and returns its rendered text.
func (t templating) read(step *state.Step, source sourceArgs) (string, error) {
	choice, options, err := source.choose(step, "")
	if err != nil {
		return "", err
	}
	options.ReuseCached = false
	found, err := choice.Get(step.Call, options)
	if err != nil {
		return "", err
	}
	text, err := t.renderFile(step, choice.Source, found, nil)
	return charset.Text([]byte(text)), err
}

type applyTemplateCall struct {
	Contents value.Text `arg:"contents,required" help:"The template's text."`
	templating
	Env string `arg:"saltenv" default:"base" help:"The environment that it imports from."`
}

func templateFunctions() []*module.Function {
	return []*module.Function{module.Declare(decl.Doc{
		Name: "file.apply_template_on_contents", Summary: "Render some text as a template.",
		Example: "{contents: 'port {{ n }}', template: jinja, context: {n: 80}}",
	}, func(call *module.Call, args applyTemplateCall) (any, error) {
		return args.render(call, render.Source{Name: "contents", Text: args.Contents, Env: args.Env}, nil)
	})}
}
