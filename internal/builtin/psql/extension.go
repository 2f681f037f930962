package psql

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type extension struct{ Version, Schema string }

func (s session) extension(name string) (*extension, error) {
	return row[extension](s,
		"SELECT extversion AS version, nspname AS schema FROM pg_extension "+
			"JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = "+asName(name))
}

type extensionSettings struct {
	IfNotExists bool   `arg:"if_not_exists" help:"Makes no difference: one that is installed is never created again."`
	Schema      string `arg:"schema" help:"The schema to hold its objects."`
	Version     string `arg:"ext_version" help:"Its version."`
	From        string `arg:"from_version" help:"The version of loose objects to take over, such as unpackaged. Servers from 13 on refuse it."`
}

// statements returns what it takes to install the extension, or to bring the current one in line.
func (e extensionSettings) statements(name string, current *extension) (statements []string) {
	if current == nil {
		return []string{"CREATE EXTENSION " + identifier(name) + clause("SCHEMA", identifier, e.Schema) +
			clause("VERSION", literal, e.Version) + clause("FROM", literal, e.From)}
	}
	if differs(e.Schema, current.Schema) {
		statements = append(statements, "ALTER EXTENSION "+identifier(name)+" SET SCHEMA "+identifier(e.Schema))
	}
	if differs(e.Version, current.Version) {
		statements = append(statements, "ALTER EXTENSION "+identifier(name)+" UPDATE TO "+literal(e.Version))
	}
	return statements
}

func planExtension(step *state.Step, args struct {
	namedArgs
	extensionSettings
}) (state.Plan, error) {
	s := args.on(step)
	current, err := s.extension(args.Name)
	verb, change := "upgraded", "Upgraded"
	if current == nil {
		verb, change = "installed", "Installed"
	}
	statements := args.statements(args.Name, current)
	if len(statements) == 0 {
		return state.Plan{Comment: "Extension " + args.Name + " is already present"}, nil
	}
	return state.Will("Extension "+args.Name+" is set to be "+verb, "The extension "+args.Name+" has been "+verb,
		value.DictOf(args.Name, change), func() error { return s.atomically(statements...) }), err
}

type extensionRemoval struct {
	IfExists bool `arg:"if_exists" help:"Makes no difference: one that is absent is no error."`
	Restrict bool `arg:"restrict" help:"Fail if something depends on it, as happens without cascade."`
	Cascade  bool `arg:"cascade" help:"Drop what depends on it too, unless restrict is set."`
}

func (r extensionRemoval) statement(name string) string {
	if r.Cascade && !r.Restrict {
		return "DROP EXTENSION IF EXISTS " + identifier(name) + " CASCADE"
	}
	return "DROP EXTENSION IF EXISTS " + identifier(name)
}

func planExtensionAbsent(step *state.Step, args struct {
	namedArgs
	extensionRemoval
}) (state.Plan, error) {
	s := args.on(step)
	current, err := s.extension(args.Name)
	return s.planDrop("Extension", args.Name, current != nil, args.statement(args.Name)), err
}

func extensionFunctions() []*module.Function {
	const named = "{name: hstore}"
	const available = "SELECT name, name AS key, default_version, coalesce(comment, '') AS comment " +
		"FROM pg_available_extensions"
	const installed = `SELECT extname AS key, e.oid::text, extname, extowner::text, extnamespace::text,
		left(extrelocatable::text, 1) AS extrelocatable,
		extversion, coalesce(extconfig::text, '') AS extconfig, coalesce(extcondition::text, '') AS extcondition,
			nspname AS schema_name
		FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace`
	return []*module.Function{
		listing("available_extensions", "Describe the extensions that the server could install.", available),
		listing("installed_extensions", "Describe a database's extensions.", installed),
		lookup("get_available_extension", "Describe an extension that the server could install, or return None.",
			named, available),
		lookup("get_installed_extension", "Describe one of a database's extensions, or return None.", named, installed),
		existence("is_available_extension", "Tell whether the server could install an extension.", named, available),
		existence("is_installed_extension", "Tell whether a database has an extension.", named, installed),
		function("create_extension", "Install an extension, or move or upgrade it.", named,
			func(call *module.Call, a struct {
				nameArg
				extensionSettings
				login
			}) (any, error) {
				current, err := a.on(call).extension(a.Name)
				if err != nil {
					return nil, err
				}
				return true, a.on(call).atomically(a.statements(a.Name, current)...)
			}),
		function("drop_extension", "Drop an extension.", named, func(call *module.Call, a struct {
			nameArg
			extensionRemoval
			login
		}) (any, error) {
			return true, a.on(call).do(a.statement(a.Name))
		}),
	}
}
