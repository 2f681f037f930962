package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/saltnames"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/module"
)

const defaultPipe = "jinja|yaml"

var builtIns = []string{"jinja", "yaml", "yamlex", "json", "gpg"}

// A template can call a function that renders another, and so on without end.
const deepestNesting = 20

// Renderer is one stage of a pipe. Its input is the source's text, or what the stage before returned. Vars are
// a template's, less salt, grains, pillar and opts, which it can get from the call.
type Renderer func(call *module.Call, source Source, vars *value.Dict, input any) (any, error)

// Extension is implemented by a host's module.CustomCode if it brings more renderers, such as py.
type Extension interface {
	// Renderer returns neither a renderer nor an error if the built-in one stands. Stage is a name with its arguments.
	Renderer(call *module.Call, stage string, builtIn bool) (Renderer, error)
}

// rendering is one source on its way through a pipe.
type rendering struct {
	call     *module.Call
	source   Source
	vars     *value.Dict
	document Document
	// asData says that the result is data, and not a managed file's content.
	asData bool
}

type nestingKey struct{}

func start(call *module.Call, source Source, vars *value.Dict) (*rendering, error) {
	depth, _ := call.Context.Value(nestingKey{}).(int)
	if depth >= deepestNesting {
		return nil, fmt.Errorf("%s: templates render one another deeper than the limit of %d", source.Name, deepestNesting)
	}
	source.Env = cmp.Or(source.Env, "base")
	return &rendering{
		call:     call.WithContext(context.WithValue(call.Context, nestingKey{}, depth+1)),
		source:   source,
		vars:     vars,
		document: Document{name: source.Name, texts: map[string]string{source.Name: source.Text.S}},
	}, nil
}

// Template renders a file's content with the engine that a state's template argument names. Vars add to Salt's
// variables, and replace those of the same name.
func Template(call *module.Call, source Source, engine string, vars *value.Dict) (value.Text, error) {
	r, err := start(call, source, vars)
	if err != nil {
		return value.Text{}, err
	}
	if engine == "jinja" {
		return r.jinja(r.source.Text)
	}
	extra, err := r.extension(engine, slices.Contains(builtIns, engine))
	if extra == nil {
		unsupported := fmt.Errorf("the template engine '%s' is not supported; use jinja or py", engine)
		return value.Text{}, errors.Join(unsupported, err)
	}
	output, err := extra(r.call, r.source, r.plainVariables(), r.source.Text.Value())
	return value.StrText(output), err
}

// Data renders a source through the pipe that its #! line names, or else the default one. A blank one is an empty dict.
func Data(call *module.Call, source Source, vars *value.Dict) (Document, error) {
	r, err := start(call, source, vars)
	if err != nil {
		return Document{}, err
	}
	if strings.TrimSpace(r.source.Text.S) == "" {
		return Document{Value: value.NewDict(), name: source.Name}, nil
	}
	if source.Path != "" && !strings.HasSuffix(r.source.Text.S, "\n") {
		// A block scalar that ends the file must not depend on how the editor saved it.
		r.source.Text.S += "\n"
	}
	r.asData = true
	r.document.Value = r.source.Text.Value()
	pipe, err := r.allowedPipe()
	if err != nil {
		return Document{}, err
	}
	for _, name := range pipe {
		if r.document.Value, err = r.stage(name, r.document.Value); err != nil {
			return Document{}, err
		}
	}
	return r.document, nil
}

func (r *rendering) pipe() []string {
	return Pipe(r.source.Text, cmp.Or(r.source.Renderer, r.call.Opts().GetString("renderer")))
}

// Pipe returns the renderers that a text's #! line names, or else those of the setting renderer.
func Pipe(text value.Text, setting string) []string {
	pipe, isGiven := shebang(text)
	if !isGiven {
		pipe = cmp.Or(setting, defaultPipe)
	}
	// An older spelling names the data format first.
	format, engine, isOlder := strings.Cut(strings.TrimSpace(pipe), "_")
	if isOlder && slices.Contains([]string{"yaml", "yamlex", "json"}, format) {
		return []string{engine, format}
	}
	names := strings.Split(pipe, "|")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}

// shebang returns the pipe that the author of a text asks for in its first line.
func shebang(text value.Text) (pipe string, isGiven bool) {
	line := firstLine(text.S)
	pipe, isGiven = strings.CutPrefix(line, "#!")
	byAuthor := !text.IsMarked() || text.Spans[0].Start > len(line)
	return pipe, isGiven && byAuthor && !strings.HasPrefix(pipe, "/")
}

func firstLine(text string) string {
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}

func (r *rendering) stage(stage string, input any) (any, error) {
	name, _, _ := strings.Cut(stage, " ")
	extra, err := r.extension(stage, slices.Contains(builtIns, name))
	text, isText := value.AsText(input)
	switch {
	case extra != nil:
		return extra(r.call, r.source, r.plainVariables(), input)
	case err != nil:
		return nil, fmt.Errorf("%s:1: the renderer '%s' is not supported (there are %s)%s\n%w",
			r.source.Name, name, strings.Join(builtIns, ", "), saltnames.Hint(saltnames.Renderer, name, builtIns), err)
	case name == "gpg":
		decrypted, err := Decrypt(r.call, input, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.source.Name, err)
		}
		return decrypted, nil
	case !isText:
		return nil, fmt.Errorf("%s:1: the renderer '%s' takes text, but the one before it gives a %s",
			r.source.Name, name, value.TypeName(input))
	case name == "jinja":
		output, err := r.jinja(text)
		return output.Value(), err
	case name == "json":
		return r.json(text)
	case name == "yamlex":
		return r.yaml(text, yaml.LoadExtended)
	}
	return r.yaml(text, yaml.LoadWithLines)
}

func (r *rendering) extension(stage string, builtIn bool) (Renderer, error) {
	if extension, ok := r.call.Host.Custom.(Extension); ok {
		return extension.Renderer(r.call, stage, builtIn)
	} else if builtIn {
		return nil, nil
	}
	return nil, errors.New("this host runs no Python")
}

func (r *rendering) yaml(text value.Text, load func(string, value.Text) (any, *yaml.Lines, error)) (any, error) {
	loaded, lines, err := load(r.source.Name, text)
	if fault, ok := errors.AsType[*yaml.Error](err); ok {
		return nil, r.document.faultAt(fault.Line, text.S, fault.Cause)
	}
	r.document.lines = lines
	if !value.Truth(loaded) {
		return value.NewDict(), err
	}
	return loaded, err
}
