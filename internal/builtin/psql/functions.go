package psql

import (
	"encoding/csv"
	"encoding/json"
	"strings"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/shell"
	"github.com/brine-sh/brine/internal/value"
)

type subjectArgs struct {
	Name string `arg:"name,required" alias:"username" help:"Its name."`
	login
}

type writeRoleArgs struct {
	subjectArgs
	roleSettings
	Secret secret `arg:"rolepassword" help:"The role's password, plain or hashed. False removes it."`
}

type grantArgs struct {
	grant
	login
}

func function[A any](name, summary, example string, run func(*module.Call, A) (any, error)) *module.Function {
	return module.Declare(decl.Doc{Name: "postgres." + name, Summary: summary, Example: example}, run)
}

// Functions returns the postgres functions.
func Functions() []*module.Function {
	const named = "{name: app}"
	return []*module.Function{
		function("version", "Return the server's version.", "", func(call *module.Call, l login) (any, error) {
			version, err := l.on(call).scalar("SHOW server_version")
			number, _, _ := strings.Cut(version, " ")
			return number, err
		}),
		function("psql_query", "Run one query, and return its rows as mappings of text.", "{query: 'SELECT 1 AS one'}", query),
		function("db_list", "Describe every database.", "", func(call *module.Call, l login) (any, error) { return l.on(call).byName(databasesQuery) }),
		function("db_exists", "Tell whether a database exists.", named, func(call *module.Call, a subjectArgs) (any, error) {
			found, err := a.on(call).database(a.Name)
			return found != nil, err
		}),
		function("db_create", "Create a database.", named, func(call *module.Call, a struct {
			subjectArgs
			databaseSettings
		}) (any, error) {
			return true, a.create(a.on(call), a.Name)
		}),
		function("db_remove", "Drop a database.", named, drop("DATABASE")),
		function("user_list", "Describe every role.", "", func(call *module.Call, l login) (any, error) { return l.on(call).byName(rolesQuery) }),
		function("role_get", "Describe a role, or return None.", named, func(call *module.Call, a subjectArgs) (any, error) {
			all, err := a.on(call).byName(rolesQuery)
			return all.Get(a.Name), err
		}),
		function("user_exists", "Tell whether a role exists.", named, func(call *module.Call, a subjectArgs) (any, error) {
			found, err := a.on(call).role(a.Name)
			return found != nil, err
		}),
		function("user_create", "Create a role that can log in.", named, func(call *module.Call, a writeRoleArgs) (any, error) {
			return true, userRole.create(a.on(call), a.Name, a.roleSettings, a.Secret.text)
		}),
		function("user_update", "Alter a role.", "{name: app, createdb: true}", func(call *module.Call, a writeRoleArgs) (any, error) {
			return true, a.on(call).writeRole("ALTER", a.Name, a.roleSettings, a.Secret.text)
		}),
		function("user_remove", "Drop a role.", named, drop("ROLE")).Alias("postgres.group_remove"),
		function("is_installed_extension", "Tell whether a database has an extension.", "{name: hstore}", func(call *module.Call, a subjectArgs) (any, error) {
			found, err := a.on(call).extension(a.Name)
			return found != nil, err
		}),
		function("has_privileges", "Tell whether a role was granted some privileges.", grantExample, func(call *module.Call, a grantArgs) (any, error) {
			missing, err := a.statements(a.on(call), true)
			return len(missing) == 0, err
		}),
		function("privileges_grant", "Grant privileges.", grantExample, func(call *module.Call, a grantArgs) (any, error) { return true, a.enforce(a.on(call), true) }),
		function("privileges_revoke", "Revoke privileges.", grantExample, func(call *module.Call, a grantArgs) (any, error) { return true, a.enforce(a.on(call), false) }),
	}
}

func drop(kind string) func(*module.Call, subjectArgs) (any, error) {
	return func(call *module.Call, a subjectArgs) (any, error) {
		return true, a.on(call).do("DROP " + kind + " " + identifier(a.Name))
	}
}

// byName returns a query's rows, keyed by their column name.
func (s session) byName(query string) (*value.Dict, error) {
	found, err := rows[json.RawMessage](s, query)
	all := value.NewDict()
	for _, raw := range found {
		parsed, err := value.FromJSON(raw)
		fields, ok := parsed.(*value.Dict)
		if !ok {
			return nil, err
		}
		name, _ := fields.Delete("name")
		all.Set(name, fields)
	}
	return all, err
}

func query(call *module.Call, args struct {
	Query value.Text `arg:"query,required" help:"The query. One that writes needs a RETURNING clause."`
	login
	Write bool `arg:"write,keyword" help:"Ask for a transaction that can write, where the default is read-only."`
}) (any, error) {
	if err := shell.Enforce(call, shell.CheckCode("psql", args.Query)); err != nil {
		return nil, err
	}
	begin := "BEGIN"
	if args.Write {
		begin += " READ WRITE"
	}
	out, err := args.on(call).run(begin, "COPY ("+strings.TrimRight(args.Query.S, "; \t\r\n")+"\n) TO STDOUT WITH (FORMAT csv, HEADER, FORCE_QUOTE *, NULL ' ')", "COMMIT")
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
