package ini

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type formatArgs struct {
	Separator string           `arg:"separator" default:"=" help:"What stands between a key and its value."`
	Encoding  charset.Encoding `arg:"encoding,keyword" help:"The file's encoding, if that is not UTF-8."`
}

type fileArgs struct {
	Name string `arg:"name,required" help:"The file's path."`
	formatArgs
}

type presentArgs struct {
	fileArgs
	Sections *value.Dict `arg:"sections" help:"The options by section. A key with a plain value is a top-level option."`
	Strict   bool        `arg:"strict" help:"Remove the other options of the top level and of these sections."`
}

type absentArgs struct {
	fileArgs
	Sections *value.Dict `arg:"sections" help:"Lists of options by section. A key with no list is a top-level option."`
}

type sectionsArgs struct {
	fileArgs
	Sections any `arg:"sections" help:"The names of the sections."`
}

// names reads a list, or the keys of a mapping.
func names(v any) []string {
	if dict, ok := v.(*value.Dict); ok {
		v = value.Tuple(dict.Keys())
	}
	return value.Strings(v)
}

// States returns the ini states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "ini.options_present", Summary: "Set options in an INI file. Repeated and indented options are " +
				"kept, and a file that needs no change is not rewritten.",
			Example: "{name: /etc/app.ini, sections: {server: {port: 443}}}",
		}, func(_ *state.Step, args presentArgs) (state.Plan, error) {
			return args.plan(func(d *document) (*value.Dict, error) { return d.update(args.Sections, args.Strict) })
		}),
		state.Declare(decl.Doc{
			Name: "ini.options_absent", Summary: "Remove options from an INI file.",
			Example: "{name: /etc/app.ini, sections: {server: [debug]}}",
		}, func(_ *state.Step, args absentArgs) (state.Plan, error) { return args.plan(args.removeOptions) }),
		state.Declare(decl.Doc{
			Name: "ini.sections_present", Summary: "Add empty sections to an INI file that lacks them.",
			Example: "{name: /etc/app.ini, sections: [server]}",
		}, func(_ *state.Step, args sectionsArgs) (state.Plan, error) { return args.plan(args.addSections) }),
		state.Declare(decl.Doc{
			Name: "ini.sections_absent", Summary: "Remove sections from an INI file.",
			Example: "{name: /etc/app.ini, sections: [legacy]}",
		}, func(_ *state.Step, args sectionsArgs) (state.Plan, error) { return args.plan(args.removeSections) }),
	}
}

// plan edits the file in memory. As in Salt, a dry run names what would change in its comment alone.
func (a fileArgs) plan(edit func(*document) (*value.Dict, error)) (state.Plan, error) {
	d, err := load(a.Name, a.formatArgs)
	if err != nil {
		return state.Plan{}, err
	}
	changes, err := edit(d)
	if err != nil || changes.Len() == 0 {
		return state.Plan{Comment: "No anomaly detected"}, err
	}
	return state.Plan{Comment: "These would be changed: " + strings.Join(names(changes), ", "),
		Apply: func() (state.Outcome, error) {
			if err := d.save(); err != nil {
				return state.Outcome{}, err
			}
			return state.Outcome{Comment: "Changes take effect", Changes: changes}, nil
		}}, nil
}

func (a absentArgs) removeOptions(d *document) (*value.Dict, error) {
	changes := value.NewDict()
	for key, options := range a.Sections.All() {
		name, removed := value.Str(key), value.NewDict()
		if _, isList := value.AsSlice(options); !isList && d.find(name) == nil {
			if old := d.sections[0].remove(name); old != nil {
				changes.Set(name, old)
			}
			continue
		}
		for _, option := range names(options) {
			if old := d.find(name).remove(option); old != nil {
				removed.Set(option, old)
				changes.Set(name, removed)
			}
		}
	}
	return changes, nil
}

func (a sectionsArgs) addSections(d *document) (*value.Dict, error) {
	wanted := value.NewDict()
	for _, name := range names(a.Sections) {
		wanted.Set(name, value.NewDict())
	}
	return d.update(wanted, false)
}

func (a sectionsArgs) removeSections(d *document) (*value.Dict, error) {
	changes := value.NewDict()
	for _, name := range names(a.Sections) {
		if options := d.removeSection(name); options != nil {
			changes.Set(name, options)
		}
	}
	return changes, nil
}
