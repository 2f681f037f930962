package psql

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

const languagesQuery = "SELECT lanname AS key FROM pg_language"

// A language comes and goes with the extension of its name: since Postgres 13 there is no other way.
func languageStatement(verb, name string) string { return verb + " EXTENSION " + identifier(name) }

func planLanguage(step *state.Step, args namedArgs) (state.Plan, error) {
	s, subject := args.on(step), "Language "+args.Name
	if found, err := s.withKey(languagesQuery, args.Name); found != nil || err != nil {
		return state.Plan{Comment: subject + " is already installed"}, err
	}
	return state.Will(subject+" is set to be installed", subject+" has been installed", value.DictOf(args.Name, "Present"),
		func() error { return s.createLanguage(args.Name) }), nil
}

// createLanguage is undone if the extension turns out not to be a language.
func (s session) createLanguage(name string) error {
	return s.atomically(languageStatement("CREATE", name), "SELECT has_language_privilege("+literal(name)+", 'USAGE')")
}

func planLanguageAbsent(step *state.Step, args namedArgs) (state.Plan, error) {
	s := args.on(step)
	found, err := s.withKey(languagesQuery, args.Name)
	return s.planDrop("Language", args.Name, found != nil, languageStatement("DROP", args.Name)), err
}

func languageFunctions() []*module.Function {
	const example = "{name: plperl, maintenance_db: shop}"
	return []*module.Function{
		function("language_list", "Return a database's procedural languages, each under its own name.",
			"{maintenance_db: shop}", func(call *module.Call, l databaseFirst) (any, error) {
				all, err := l.on(call).byKey(languagesQuery)
				for _, name := range all.Keys() {
					all.Set(name, name)
				}
				return all, err
			}),
		function("language_exists", "Tell whether a database has a language.", example,
			func(call *module.Call, a languageArgs) (any, error) {
				found, err := a.on(call).withKey(languagesQuery, a.Name)
				return found != nil, err
			}),
		function("language_create", "Install a language.", example, func(call *module.Call, a languageArgs) (any, error) {
			return true, a.on(call).createLanguage(a.Name)
		}),
		function("language_remove", "Drop a language, or return False if there is none such.", example,
			func(call *module.Call, a languageArgs) (any, error) {
				if found, err := a.on(call).withKey(languagesQuery, a.Name); found == nil {
					return false, err
				}
				return true, a.on(call).do(languageStatement("DROP", a.Name))
			}),
	}
}

type languageArgs struct {
	nameArg
	databaseFirst
}
