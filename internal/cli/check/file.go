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

// File is an SLS file or a template, as far as it can be known without running it.
type File struct {
	// Path is where it is on this machine, and Name its path in its tree, if it is in one.
	Path, Name, Env     string
	IsPillar, IsReactor bool
	// IsTemplate says that it is the content of a managed file, and holds no states.
	IsTemplate bool
	// Pipe holds its renderers.
	Pipe []string
	// Declarations and Calls hold those of all its branches, so one may be there several times.
	Declarations []*Declaration
	Calls        []*Call
	// Includes holds the SLS files that it includes, or as a top file assigns.
	Includes []Reference

	// imports holds the files that its Jinja reads, and lost the names of those that do not exist.
	imports []string
	lost    []sketch.Import
	// faults are in its Jinja or YAML, and malformed in the form of its declarations.
	faults, malformed []error
	eventPillar       [][]string
}

type parsed struct {
	template *syntax.Template
	settings syntax.Settings
	err      error
}

// parse reads a template once. One that is imported has the settings of the file that it is imported from.
func (s *Subject) parse(path, from string, isSLS bool) parsed {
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
	if importer, isImported := s.templates[from]; isImported {
		options.Settings, options.HeaderLine = importer.settings, 0
	} else if headerErr := options.ReadHeader(value.Text{S: text}); headerErr != nil {
		configErr = fmt.Errorf("%s:%d: %w", path, options.HeaderLine, headerErr)
	}
	result := parsed{settings: options.Settings, err: cmp.Or(configErr, err, jinja.Parse(path, text, options))}
	if result.err == nil {
		result.template, result.err = syntax.Parse(text, options.Settings)
	}
	s.templates[path] = result
	return result
}

// draw fills in a file, or does so again.
func (s *Subject) draw(file *File) {
	text, err := s.text(file.Path)
	file.forget()
	file.Pipe = render.Pipe(value.Text{S: text}, s.Configs[0].Opts.GetString("renderer"))
	if file.IsTemplate {
		file.Pipe = []string{"jinja"}
	}
	source := parsed{template: &syntax.Template{Body: []syntax.Statement{&syntax.Text{At: 1, S: text}}}, err: err}
	if file.Pipe[0] == "jinja" {
		source = s.parse(file.Path, "", file.isSLS())
	}
	if source.err != nil {
		file.faults = append(file.faults, source.err)
		return
	}
	drawn := sketch.Draw(file.Path, source.template, sketch.Options{
		Import: s.importer(file), EventPillar: file.eventPillar, Known: file.variables(), NoEvent: file.IsTemplate,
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
	switch {
	case s.isTop(file):
		for _, drawing := range drawn.Drawings {
			s.addTop(file, drawing)
		}
	case path.Base(file.Name) != "top.sls":
		for _, drawing := range slices.Concat(drawn.Drawings, drawn.Fragments) {
			s.addDeclarations(file, drawing, !slices.Contains(drawn.Drawings, drawing))
		}
	}
}

func (f *File) forget() {
	f.Pipe, f.Declarations, f.Calls, f.Includes = nil, nil, nil, nil
	f.imports, f.lost, f.faults, f.malformed = nil, nil, nil, nil
}

func (f *File) holdsStates() bool { return !f.IsPillar && !f.IsTemplate && f.Name != "" }

func (f *File) isSLS() bool { return !f.IsReactor && !f.IsTemplate }

// variables returns those that follow from where a state or pillar file lies.
func (f *File) variables() map[string]string {
	if !f.isSLS() {
		return nil
	}
	known := map[string]string{"saltenv": f.Env}
	if dir := path.Dir(f.Name); dir != "." {
		dotted := strings.ReplaceAll(dir, "/", ".")
		known["tpldir"], known["slspath"], known["tpldot"], known["slsdotpath"] = dir, dir, dotted, dotted
	}
	return known
}

func (s *Subject) importer(file *File) func(sketch.Import) (*syntax.Template, string) {
	names := map[string]string{file.Path: file.Name}
	return func(wanted sketch.Import) (*syntax.Template, string) {
		name, isRelative := wanted.Name, strings.HasPrefix(wanted.Name, "./") || strings.HasPrefix(wanted.Name, "../")
		if isRelative {
			name = path.Join(path.Dir(names[wanted.File]), name)
		}
		found, err := s.treeOf(file).Find(s.ctx, file.Env, name)
		if err != nil {
			// Others are looked for in further places too.
			if !wanted.Optional && file.Name != "" && !path.IsAbs(name) && (!isRelative || wanted.File == file.Path) {
				file.lost = append(file.lost, wanted)
			}
			return nil, ""
		}
		names[found.Path], file.imports = name, append(file.imports, found.Path)
		imported := s.parse(found.Path, file.Path, file.isSLS())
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

func checkSyntax(s *Subject, report reporter) {
	for _, file := range s.Files {
		for _, fault := range slices.Concat(file.faults, file.malformed) {
			report.fault(Place{file.Path, 1}, fault.Error())
		}
	}
}
