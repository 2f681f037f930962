package psql

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type nameArg struct {
	Name string `arg:"name,required" alias:"username,groupname" help:"Its name."`
}

type subjectArgs struct {
	nameArg
	login
}

type writeRoleArgs struct {
	subjectArgs
	roleSettings
	Secret secret `arg:"rolepassword" help:"The role's password, plain or hashed. False removes it."`
	Limit  *int   `arg:"connlimit" help:"How many connections it may have at once; -1 for any number."`
}

func (a writeRoleArgs) settings() roleChange {
	return roleChange{a.roleSettings, a.Secret.text, a.Limit}
}

func (a writeRoleArgs) create(call *module.Call, kind roleKind) (any, error) {
	return true, kind.create(a.on(call), a.Name, a.settings())
}

func (a writeRoleArgs) update(call *module.Call) (any, error) {
	return true, a.on(call).writeRole("ALTER", a.Name, a.settings())
}

// roleWriters each take the settings in another order, as Salt's do.
func roleWriters() []*module.Function {
	const named, changed = "{name: app}", "{name: app, createdb: true}"
	return []*module.Function{
		function("user_create", "Create a role that can log in.", named,
			func(call *module.Call, a writeRoleArgs) (any, error) {
				return a.create(call, userRole)
			}).Order("username,user,host,port,maintenance_db,password,createdb,createroles,inherit,login,connlimit",
			"encrypted,superuser,replication,rolepassword,valid_until,groups,runas"),
		function("user_update", "Alter a role.", changed, func(call *module.Call, a writeRoleArgs) (any, error) {
			return a.update(call)
		}).Order("username,user,host,port,maintenance_db,password,createdb,createroles,encrypted,superuser",
			"inherit,login,connlimit,replication,rolepassword,valid_until,groups,runas"),
		function("group_create", "Create a role for others to be members of.", named,
			func(call *module.Call, a writeRoleArgs) (any, error) {
				return a.create(call, groupRole)
			}).Order("groupname,user,host,port,maintenance_db,password,createdb,createroles,encrypted,login,inherit",
			"superuser,replication,rolepassword,groups,runas"),
		function("group_update", "Alter a role that others are members of.", changed,
			func(call *module.Call, a writeRoleArgs) (any, error) {
				return a.update(call)
			}).Order("groupname,user,host,port,maintenance_db,password,createdb,createroles,encrypted,inherit,login",
			"superuser,replication,rolepassword,groups,runas"),
	}
}

type listRolesArgs struct {
	login
	Passwords bool `arg:"return_password" help:"Include each password's hash."`
}

func (a listRolesArgs) list(call *module.Call) (*value.Dict, error) {
	if a.Passwords {
		return a.on(call).byKey("SELECT r.*, rolpassword AS password FROM (" + rolesQuery +
			") r JOIN pg_authid ON rolname = key")
	}
	return a.on(call).byKey(rolesQuery)
}

type grantArgs struct {
	grant
	databaseFirst
}

func function[A any](name, summary, example string, run func(*module.Call, A) (any, error)) *module.Function {
	return module.Declare(decl.Doc{Name: "postgres." + name, Summary: summary, Example: example}, run)
}

// listing declares a function that returns a query's rows by their key.
func listing(name, summary, query string) *module.Function {
	return function(name, summary, "", func(call *module.Call, l login) (any, error) { return l.on(call).byKey(query) })
}

// lookup declares one that returns the row with a given key, or None.
func lookup(name, summary, example, query string) *module.Function {
	return function(name, summary, example, func(call *module.Call, a subjectArgs) (any, error) {
		return a.on(call).withKey(query, a.Name)
	})
}

// existence declares one that tells whether there is such a row.
func existence(name, summary, example, query string) *module.Function {
	return function(name, summary, example, func(call *module.Call, a subjectArgs) (any, error) {
		found, err := a.on(call).withKey(query, a.Name)
		return found != nil, err
	})
}

// Functions returns the postgres functions.
func Functions() []*module.Function {
	return slices.Concat(serverFunctions(), roleWriters(), extensionFunctions(), schemaFunctions(),
		tablespaceFunctions(), languageFunctions(), clusterFunctions())
}

func serverFunctions() []*module.Function {
	const named = "{name: app}"
	return []*module.Function{
		function("version", "Return the server's version.", "", func(call *module.Call, l login) (any, error) {
			version, err := l.on(call).scalar("SHOW server_version")
			number, _, _ := strings.Cut(version, " ")
			return number, err
		}),
		function("psql_query", "Run one query, and return its rows as mappings of text.",
			"{query: 'SELECT 1 AS one'}", query),
		listing("db_list", "Describe every database.", databasesQuery),
		existence("db_exists", "Tell whether a database exists.", named, databasesQuery),
		function("db_create", "Create a database.", named, func(call *module.Call, a struct {
			subjectArgs
			databaseSettings
		}) (any, error) {
			return true, a.create(a.on(call), a.Name)
		}).Order("name,user,host,port,maintenance_db,password,tablespace,encoding,lc_collate,lc_ctype,owner",
			"template,runas"),
		function("db_remove", "Drop a database.", named, drop("DATABASE")),
		function("db_alter", "Change a database's tablespace or owner.", "{name: shop, owner: app}",
			func(call *module.Call, a struct {
				subjectArgs
				Tablespace string `arg:"tablespace" help:"Its default tablespace."`
				Owner      string `arg:"owner" help:"The role that owns it."`
				recurseArg
			}) (any, error) {
				return true, a.on(call).alterDatabase(a.Name, a.Tablespace, a.Owner, a.Recurse)
			}).Order("name,user,host,port,maintenance_db,password,tablespace,owner,owner_recurse,runas"),
		function("owner_to", "Give a role a database and its contents.", "{dbname: shop, ownername: app}",
			func(call *module.Call, a struct {
				dbArg
				Owner string `arg:"ownername,required" help:"The role."`
				serverArgs
				passwordArgs
			}) (any, error) {
				return true, session{
					call, a.serverArgs, databaseArg{a.DBName}, a.passwordArgs,
				}.alterDatabase(a.DBName, "", a.Owner, true)
			}),
		function("user_list", "Describe every role.", "", func(call *module.Call, a listRolesArgs) (any, error) {
			return a.list(call)
		}),
		function("role_get", "Describe a role, or return None.", named, func(call *module.Call, a struct {
			nameArg
			listRolesArgs
		}) (any, error) {
			all, err := a.list(call)
			return all.Get(a.Name), err
		}),
		existence("user_exists", "Tell whether a role exists.", named, rolesQuery),
		function("user_remove", "Drop a role.", named, drop("ROLE")).Alias("postgres.group_remove"),
		function("privileges_list", "Return who has which privileges on an object, and whether they may pass them on.",
			"{name: orders, object_type: table, maintenance_db: shop}", listPrivileges),
		function("has_privileges", "Tell whether a role was granted some privileges.", grantExample,
			func(call *module.Call, a grantArgs) (any, error) {
				missing, err := a.statements(a.on(call), true)
				return len(missing) == 0, err
			}),
		function("privileges_grant", "Grant privileges.", grantExample,
			func(call *module.Call, a grantArgs) (any, error) { return true, a.enforce(a.on(call), true) }),
		function("privileges_revoke", "Revoke privileges.", grantExample, func(call *module.Call, a struct {
			privilegesOn
			prependArg
			databaseFirst
			_ struct{} `ignored:"grant_option"`
		}) (any, error) {
			return true, grant{privilegesOn: a.privilegesOn, prependArg: a.prependArg}.enforce(a.on(call), false)
		}),
	}
}

func drop(kind string) func(*module.Call, subjectArgs) (any, error) {
	return func(call *module.Call, a subjectArgs) (any, error) {
		return true, a.on(call).do("DROP " + kind + " " + identifier(a.Name))
	}
}

// withKey returns the row whose column key holds a name, or nil.
func (s session) withKey(query, name string) (any, error) {
	all, err := s.byKey("SELECT * FROM (" + query + ") q WHERE key = " + asName(name))
	if all.Len() == 0 {
		return nil, err
	}
	return all.Values()[0], err
}

// byKey returns a query's rows by their column key.
func (s session) byKey(query string) (*value.Dict, error) {
	found, err := rows[json.RawMessage](s, query)
	all := value.NewDict()
	for _, raw := range found {
		parsed, err := value.FromJSON(raw)
		fields, ok := parsed.(*value.Dict)
		if !ok {
			return nil, err
		}
		name, _ := fields.Delete("key")
		all.Set(name, fields)
	}
	return all, err
}

func query(call *module.Call, args struct {
	Query value.Text `arg:"query,required" help:"The query. One that writes needs a RETURNING clause."`
	login
	Write bool `arg:"write" help:"Ask for a transaction that can write, where the default is read-only."`
}) (any, error) {
	if err := shell.Enforce(call, shell.CheckCode("psql", args.Query)); err != nil {
		return nil, err
	}
	begin := "BEGIN"
	if args.Write {
		begin += " READ WRITE"
	}
	out, err := args.on(call).run(begin,
		"COPY ("+strings.TrimRight(args.Query.S, "; \t\r\n")+
			"\n) TO STDOUT WITH (FORMAT csv, HEADER, FORCE_QUOTE *, NULL ' ')", "COMMIT")
	if err != nil {
		return nil, err
	}
	// NULL is a space, and trimmed here: as an empty line, a row of one NULL would be skipped.
	reader := csv.NewReader(strings.NewReader(out))
	reader.TrimLeadingSpace = true
	records, err := reader.ReadAll()
	found := value.NewList()
	for i := 1; i < len(records); i++ {
		fields := value.NewDict()
		for column, content := range records[i] {
			fields.Set(records[0][column], content)
		}
		found.Append(fields)
	}
	return found, err
}
