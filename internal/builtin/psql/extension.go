package psql

import (
	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

type extension struct{ Version, Schema string }

func (s session) extension(name string) (*extension, error) {
	return row[extension](s, "SELECT extversion AS version, nspname AS schema FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = "+asName(name))
}

func planExtension(step *state.Step, args struct {
	namedArgs
	Schema  string   `arg:"schema" help:"The schema to hold its objects."`
	Version string   `arg:"ext_version" help:"Its version."`
	_       struct{} `ignored:"if_not_exists" unsupported:"from_version"`
}) (state.Plan, error) {
	s, name := args.on(step), identifier(args.Name)
	current, err := s.extension(args.Name)
	verb, change := "upgraded", "Upgraded"
	var statements []string
	if current == nil {
		verb, change = "installed", "Installed"
		statements = append(statements, "CREATE EXTENSION "+name+clause("SCHEMA", identifier, args.Schema)+clause("VERSION", literal, args.Version))
	}
	if current != nil && differs(args.Schema, current.Schema) {
		statements = append(statements, "ALTER EXTENSION "+name+" SET SCHEMA "+identifier(args.Schema))
	}
	if current != nil && differs(args.Version, current.Version) {
		statements = append(statements, "ALTER EXTENSION "+name+" UPDATE TO "+literal(args.Version))
	}
	if len(statements) == 0 {
		return state.Plan{Comment: "Extension " + args.Name + " is already present"}, nil
	}
	return state.Will("Extension "+args.Name+" is set to be "+verb, "The extension "+args.Name+" has been "+verb, value.DictOf(args.Name, change),
		func() error { return s.atomically(statements...) }), err
}

func planExtensionAbsent(step *state.Step, args struct {
	namedArgs
	Cascade bool     `arg:"cascade" help:"Drop what depends on it too."`
	_       struct{} `ignored:"if_exists,restrict"`
}) (state.Plan, error) {
	s, statement := args.on(step), "DROP EXTENSION "+identifier(args.Name)
	if args.Cascade {
		statement += " CASCADE"
	}
	current, err := s.extension(args.Name)
	return s.planDrop("Extension", args.Name, current != nil, statement), err
}
