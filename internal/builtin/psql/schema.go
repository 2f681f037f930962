package psql

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

const schemasQuery = "SELECT nspname AS key, pg_get_userbyid(nspowner) AS owner, coalesce(nspacl::text, '') AS acl " +
	"FROM pg_namespace"

type dbArg struct {
	DBName string `arg:"dbname,required" help:"The database."`
}

type schemaArgs struct {
	dbArg
	namedArgs
}

func (a schemaArgs) session(call *module.Call) session {
	return a.connect(call).in(a.DBName)
}

func (a schemaArgs) find(call *module.Call) (any, error) {
	return a.session(call).withKey(schemasQuery, a.Name)
}

type newSchemaArgs struct {
	schemaArgs
	Owner string `arg:"owner" help:"The role that owns it."`
}

func (a newSchemaArgs) create(call *module.Call) error {
	return a.session(call).do("CREATE SCHEMA " + identifier(a.Name) + clause("AUTHORIZATION", identifier, a.Owner))
}

func planSchema(step *state.Step, args newSchemaArgs) (state.Plan, error) {
	subject := "Schema " + args.Name
	found, err := args.find(step.Call)
	if current, _ := found.(*value.Dict); current != nil && differs(args.Owner, current.GetString("owner")) {
		change := value.DictOf("owner", value.DictOf("old", current.Get("owner"), "new", args.Owner))
		return state.Will(subject+" is set to be given to "+args.Owner, subject+" has been given to "+args.Owner,
			value.DictOf(args.Name, change), func() error {
				return args.session(step.Call).do("ALTER SCHEMA " + identifier(args.Name) + " OWNER TO " +
					identifier(args.Owner))
			}), err
	}
	if found != nil || err != nil {
		return state.Plan{Comment: subject + " already exists in database " + args.DBName}, err
	}
	return state.Will(subject+" is set to be created in database "+args.DBName,
		subject+" has been created in database "+args.DBName,
		value.DictOf(args.Name, "Present"), func() error { return args.create(step.Call) }), nil
}

func planSchemaAbsent(step *state.Step, args schemaArgs) (state.Plan, error) {
	found, err := args.find(step.Call)
	return args.session(step.Call).planDrop("Schema", args.Name, found != nil, "DROP SCHEMA "+identifier(args.Name)), err
}

func schemaFunctions() []*module.Function {
	const example = "{dbname: shop, name: audit}"
	return []*module.Function{
		function("schema_list", "Describe a database's schemas.", "{dbname: shop}", func(call *module.Call, a struct {
			dbArg
			stateLogin
		}) (any, error) {
			return a.connect(call).in(a.DBName).byKey(schemasQuery)
		}),
		function("schema_get", "Describe a schema, or return None.", example,
			func(call *module.Call, a schemaArgs) (any, error) { return a.find(call) }),
		function("schema_exists", "Tell whether a database has a schema.", example,
			func(call *module.Call, a schemaArgs) (any, error) {
				found, err := a.find(call)
				return found != nil, err
			}),
		function("schema_create", "Create a schema.", example, func(call *module.Call, a struct {
			dbArg
			nameArg
			Owner string `arg:"owner" help:"The role that owns it."`
			stateLogin
		}) (any, error) {
			return true, newSchemaArgs{schemaArgs{a.dbArg, namedArgs{a.Name, a.stateLogin}}, a.Owner}.create(call)
		}),
		function("schema_remove", "Drop an empty schema.", example, func(call *module.Call, a schemaArgs) (any, error) {
			return true, a.session(call).do("DROP SCHEMA " + identifier(a.Name))
		}),
	}
}
