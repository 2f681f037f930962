package check

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/cli/check/sketch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/jinja"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
	"github.com/brine-sh/brine/internal/lang/render"
)

// File is an SLS file, as far as it can be known without running it.
type File struct {
	// Path is where it is on this machine, and Name its path in its tree, if it is in one.
	Path, Name, Env     string
	IsPillar, IsReactor bool
	// Pipe holds its renderers.
	Pipe []string
	// Declarations and Calls hold those of all its branches, so one may be there several times.
	Declarations []*Declaration
	Calls        []*Call
	// Includes holds the SLS names that it includes, made absolute.
	Includes []string

	faults      []error
	eventPillar [][]string
}

type parsed struct {
	template *syntax.Template
	err      error
}

// parse reads a template once.
func (s *Subject) parse(path string, isSLS bool) parsed {
	if known, ok := s.templates[path]; ok {
		return known
	}
	opts, setting := s.Configs[0].Opts, "jinja_env"
	if isSLS {
		setting = "jinja_sls_env"
	}
	var options jinja.Options
	_, configErr := options.Configure(opts.GetDict(setting))
	options.TrimBlocks = options.TrimBlocks || value.Truth(opts.Get("jinja_trim_blocks"))
	options.LstripBlocks = options.LstripBlocks || value.Truth(opts.Get("jinja_lstrip_blocks"))
	options.KeepTrailingNewline = true
	text, err := s.text(path)
	result := parsed{err: cmp.Or(configErr, err, jinja.Parse(path, text, options))}
	if result.err == nil {
		result.template, result.err = syntax.Parse(text, options.Settings)
	}
	s.templates[path] = result
	return result
}

// draw fills in a file, or does so again.
func (s *Subject) draw(file *File) {
	text, err := s.text(file.Path)
	file.Declarations, file.Calls, file.Includes, file.faults = nil, nil, nil, nil
	file.Pipe = render.Pipe(value.Text{S: text}, s.Configs[0].Opts.GetString("renderer"))
	source := parsed{template: &syntax.Template{Body: []syntax.Statement{&syntax.Text{At: 1, S: text}}}, err: err}
	if file.Pipe[0] == "jinja" {
		source = s.parse(file.Path, !file.IsReactor)
	}
	if source.err != nil {
		file.faults = append(file.faults, source.err)
		return
	}
	drawn := sketch.Draw(file.Path, source.template, sketch.Options{
		Import: s.importer(file), EventPillar: file.eventPillar,
	})
	for _, call := range drawn.Calls {
		file.Calls = append(file.Calls, templateCall(call))
	}
	if !slices.Contains(file.Pipe, "yaml") || !slices.Contains([]string{"jinja", "yaml"}, file.Pipe[0]) {
		return
	}
	if err := faultOfAll(drawn.Drawings); err != nil {
		file.faults = append(file.faults, err)
	}
	isTop := path.Base(file.Name) == "top.sls" ||
		file.Name != "" && strings.HasSuffix("/"+s.Configs[0].Opts.GetString("state_top"), "/"+file.Name)
	if !file.IsPillar && !isTop {
		for _, drawing := range slices.Concat(drawn.Drawings, drawn.Fragments) {
			s.addDeclarations(file, drawing, !slices.Contains(drawn.Drawings, drawing))
		}
	}
}

func (s *Subject) importer(file *File) func(name, from string) (*syntax.Template, string) {
	source, names := s.states, map[string]string{file.Path: file.Name}
	if file.IsPillar {
		source = s.pillars
	}
	return func(name, from string) (*syntax.Template, string) {
		if strings.HasPrefix(name, ".") {
			name = path.Join(path.Dir(names[from]), name)
		}
		found, err := source.Find(s.ctx, file.Env, name)
		if err != nil {
			return nil, ""
		}
		names[found.Path] = name
		imported := s.parse(found.Path, !file.IsReactor)
		if imported.err != nil {
			file.faults = append(file.faults, imported.err)
		}
		return imported.template, found.Path
	}
}

// faultOfAll returns a fault in the YAML only if it is sure to be the author's: every drawing has it, and nothing that
// is unknown could mend it.
func faultOfAll(drawings []*sketch.Drawing) (fault error) {
	for _, drawing := range drawings {
		_, _, err := yaml.LoadWithLines(drawing.File, drawing.Text)
		found, ok := errors.AsType[*yaml.Error](err)
		// Two branches that rule each other out may both be drawn, and give one key twice.
		if !ok || len(drawing.Gaps) > 0 || !drawing.Exact && strings.Contains(strings.ToLower(found.Cause), "conflicting") {
			return nil
		}
		this := fmt.Errorf("%s:%d: %s", drawing.File, drawing.SourceOf(found.Line), found.Cause)
		if fault != nil && fault.Error() != this.Error() || !sketch.IsKnown(found.Cause) {
			return nil
		}
		fault = this
	}
	return fault
}

// slsName is a file's dotted name.
func (f *File) slsName() string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(f.Name, ".sls"), "/init"), "/", ".")
}

func (f *File) include(name string) {
	if relative := strings.TrimLeft(name, "."); relative != name {
		name = strings.ReplaceAll(path.Join(f.Name, strings.Repeat("../", len(name)-len(relative)), relative), "/", ".")
	}
	f.Includes = append(f.Includes, name)
}

func checkSyntax(s *Subject, report reporter) {
	for _, file := range s.Files {
		for _, fault := range file.faults {
			report.fault(Place{file.Path, 1}, fault.Error())
		}
	}
}
