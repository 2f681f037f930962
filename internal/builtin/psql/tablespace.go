package psql

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

const tablespacesQuery = `SELECT spcname AS key, pg_get_userbyid(spcowner) AS "Owner",
	coalesce(spcacl::text, '') AS "ACL",
	coalesce(spcoptions::text, '') AS "Opts", pg_tablespace_location(oid) AS "Location" FROM pg_tablespace`

type tablespace struct{ Owner, Opts, Location string }

type tablespaceSettings struct {
	Directory string      `arg:"directory,required" alias:"location" help:"An empty directory that the server's user owns."`
	Options   *value.Dict `arg:"options" help:"Settings such as seq_page_cost. Others stay as they are."`
	Owner     string      `arg:"owner" help:"The role that owns it."`
}

// optionList is a keyword with options in brackets, or nothing if there are none.
func optionList(keyword string, options *value.Dict) string {
	var pairs []string
	for name, setting := range options.All() {
		pairs = append(pairs, identifier(value.Str(name))+" = "+literal(value.Str(setting)))
	}
	return clause(keyword, func(list string) string { return "(" + list + ")" }, strings.Join(pairs, ", "))
}

func (t tablespaceSettings) create(s session, name string) error {
	return s.do("CREATE TABLESPACE " + identifier(name) + clause("OWNER", identifier, t.Owner) + " LOCATION " +
		literal(t.Directory) + optionList("WITH", t.Options))
}

// lacking returns the options that the tablespace does not have.
func (t tablespace) lacking(options *value.Dict) *value.Dict {
	lacking, current := value.NewDict(), strings.Split(strings.Trim(t.Opts, "{}"), ",")
	for name, setting := range options.All() {
		if !slices.Contains(current, value.Str(name)+"="+value.Str(setting)) {
			lacking.Set(name, setting)
		}
	}
	return lacking
}

func planTablespace(step *state.Step, args struct {
	namedArgs
	tablespaceSettings
}) (state.Plan, error) {
	s, name, subject := args.on(step), args.Name, "Tablespace "+args.Name
	current, err := row[tablespace](s, tablespacesQuery+" WHERE spcname = "+asName(name))
	if current == nil {
		return state.Will(subject+" is set to be created", "The tablespace "+name+" has been created",
			value.DictOf(name, "Present"), func() error { return args.create(s, name) }), err
	}
	if filepath.Clean(args.Directory) != current.Location {
		return state.Plan{}, fmt.Errorf("tablespace %s is in %s, and cannot be moved without dropping it", name,
			current.Location)
	}
	owner, options, update := changed(args.Owner, current.Owner), current.lacking(args.Options), value.NewDict()
	if owner != "" {
		update.Set("owner", owner)
	}
	if options.Len() > 0 {
		update.Set("options", options)
	}
	if update.Len() == 0 {
		return state.Plan{Comment: subject + " is already present"}, nil
	}
	return state.Will(subject+" is set to be altered", subject+" has been altered",
		value.DictOf(name, update), func() error {
			return s.atomically(alterations("TABLESPACE", name, optionList("SET", options),
				clause("OWNER TO", identifier, owner))...)
		}), nil
}

func planTablespaceAbsent(step *state.Step, args namedArgs) (state.Plan, error) {
	s := args.on(step)
	found, err := s.withKey(tablespacesQuery, args.Name)
	return s.planDrop("Tablespace", args.Name, found != nil, "DROP TABLESPACE "+identifier(args.Name)), err
}

func alterTablespace(call *module.Call, args struct {
	subjectArgs
	NewName  string      `arg:"new_name" help:"Its new name."`
	NewOwner string      `arg:"new_owner" help:"Its new owner."`
	Set      *value.Dict `arg:"set_option" help:"Options to set."`
	Reset    string      `arg:"reset_option" help:"An option to put back to its default."`
}) (any, error) {
	bracketed := func(name string) string { return "(" + identifier(name) + ")" }
	return true, args.on(call).atomically(alterations("TABLESPACE", args.Name, optionList("SET", args.Set),
		clause("RESET", bracketed, args.Reset), clause("OWNER TO", identifier, args.NewOwner), clause("RENAME TO",
			identifier, args.NewName))...)
}

func tablespaceFunctions() []*module.Function {
	const named = "{name: fast}"
	return []*module.Function{
		listing("tablespace_list", "Describe every tablespace.", tablespacesQuery),
		existence("tablespace_exists", "Tell whether a tablespace exists.", named, tablespacesQuery),
		function("tablespace_create", "Create a tablespace.", "{name: fast, location: /srv/fast}",
			func(call *module.Call, a struct {
				nameArg
				tablespaceSettings
				login
			}) (any, error) {
				return true, a.create(a.on(call), a.Name)
			}),
		function("tablespace_alter", "Change a tablespace's name, owner or options.", "{name: fast, new_owner: app}",
			alterTablespace).
			Order("name,user,host,port,maintenance_db,password,new_name,new_owner,set_option,reset_option,runas"),
		function("tablespace_remove", "Drop an empty tablespace.", named, drop("TABLESPACE")),
	}
}
