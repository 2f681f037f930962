package ini

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type fileCall struct {
	File string `arg:"file_name,required" help:"The file's path."`
}

type wholeCall struct {
	fileCall
	formatArgs
}

type setCall struct {
	fileCall
	Sections *value.Dict `arg:"sections" help:"The options by section. A key with a plain value is a top-level option."`
	formatArgs
}

type sectionCall struct {
	fileCall
	Section string `arg:"section,required" help:"The section's name."`
	formatArgs
}

type optionCall struct {
	fileCall
	Section string `arg:"section" help:"The section's name, or None for the top level."`
	Option  string `arg:"option,required" help:"The option's name."`
	formatArgs
}

func (c fileCall) file() string         { return c.File }
func (a formatArgs) format() formatArgs { return a }

type documentArgs interface {
	file() string
	format() formatArgs
}

// onDocument declares a function that loads a file first.
func onDocument[A documentArgs](
	name, summary, example string, run func(d *document, args A) (any, error),
) *module.Function {
	doc := decl.Doc{Name: "ini." + name, Summary: summary, Example: "{file_name: /etc/app.ini" + example + "}"}
	return module.Declare(doc, func(_ *module.Call, args A) (any, error) {
		d, err := load(args.file(), args.format())
		if err != nil {
			return nil, err
		}
		return run(d, args)
	})
}

// Functions returns the ini execution functions.
func Functions() []*module.Function {
	const sectionExample, optionExample = ", section: server", ", section: server, option: port"
	return []*module.Function{
		onDocument("get_ini", "Return all the options of an INI file.", "", func(d *document, _ wholeCall) (any, error) {
			all := d.sections[0].options()
			for _, section := range d.sections[1:] {
				all.Set(section.name, section.options())
			}
			return all, nil
		}),
		onDocument("get_section", "Return the options of one section.", sectionExample,
			func(d *document, args sectionCall) (any, error) { return d.find(args.Section).options(), nil }),
		onDocument("get_option", "Return an option's value, or None.", optionExample,
			func(d *document, args optionCall) (any, error) {
				return d.find(args.Section).options().Get(args.Option), nil
			}),
		onDocument("set_option", "Set options, and return what changed.", ", sections: {server: {port: 443}}",
			func(d *document, args setCall) (any, error) {
				changes, err := d.update(args.Sections, false)
				if err != nil || changes.Len() == 0 {
					return changes, err
				}
				return changes, d.save()
			}),
		onDocument("remove_option", "Remove an option, and return its value.", optionExample,
			func(d *document, args optionCall) (any, error) {
				if old := d.find(args.Section).remove(args.Option); old != nil {
					return old, d.save()
				}
				return nil, nil
			}),
		onDocument("remove_section", "Remove a section, and return its options.", sectionExample,
			func(d *document, args sectionCall) (any, error) {
				if options := d.removeSection(args.Section); options != nil {
					return options, d.save()
				}
				return nil, nil
			}),
	}
}
