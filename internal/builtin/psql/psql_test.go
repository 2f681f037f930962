package psql_test

import (
	"net/url"
	"os/user"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/psql"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/statetest"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

const odd = `-o'dd "name"; \! :x $(y)`

type fixture struct {
	*statetest.Bench
	conn *pgx.Conn
	me   string
}

func setUp(t *testing.T) fixture {
	address := testdb.New(t)
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	conn, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	me, err := user.Current()
	require.NoError(t, err)
	f := fixture{statetest.New(t, psql.States(), psql.Functions()), conn, me.Username}
	f.Host.Opts = value.DictOf("postgres.host", parsed.Query().Get("host"),
		"postgres.user", parsed.Query().Get("user"), "postgres.maintenance_db", parsed.Path[1:])
	f.Observe = func() any {
		return f.ask(`SELECT concat(array(SELECT a::text FROM pg_authid a), array(SELECT m::text FROM pg_auth_members m),
			array(SELECT (datname, datdba, datacl)::text FROM pg_database), array(SELECT e::text FROM pg_extension e),
			array(SELECT n::text FROM pg_namespace n), array(SELECT relacl::text FROM pg_class WHERE relacl IS NOT NULL))`)
	}
	return f
}

func (f fixture) ask(query string, args ...any) (answer string) {
	require.NoError(f.T, f.conn.QueryRow(f.T.Context(), query, args...).Scan(&answer))
	return answer
}

func (f fixture) exec(statements string) {
	_, err := f.conn.Exec(f.T.Context(), statements)
	require.NoError(f.T, err)
}

func (f fixture) converges(function string, arguments ...any) string {
	f.T.Helper()
	return value.Repr(f.Converges("postgres_"+function,
		slices.Concat(arguments, []any{"user", f.me})...).Changes.Values()[0])
}

func (f fixture) apply(function string, arguments ...any) state.Result {
	return f.Apply("postgres_"+function, slices.Concat(arguments, []any{"user", f.me})...)
}

func TestRoles(t *testing.T) {
	f := setUp(t)
	f.converges("group.present", "name", "readers")
	assert.Equal(t, "'Present'", f.converges("user.present", "name", odd, "password", odd))
	assert.Equal(t, "{'createdb': True, 'groups': ['readers'], 'valid_until': '2040-01-01', 'password': True}",
		f.converges("user.present", "name", odd, "password", "other", "encrypted", "md5", "createdb", true, "groups",
			"readers", "valid_until", "2040-01-01"))
	assert.Equal(
		t, "true", f.ask(
			"SELECT (rolcanlogin AND rolpassword = 'md5' || md5('other' || rolname))::text FROM pg_authid WHERE rolname = $1", odd))

	f.exec("SET password_encryption = 'scram-sha-256'; ALTER ROLE readers PASSWORD 'hashed by the sérver'")
	assert.Equal(t, "Group readers is already present",
		f.apply("group.present", "name", "readers", "password", "hashed by the sérver").Comment)
	f.converges("group.present", "name", "readers", "password", false)

	failed := f.apply("user.present", "name", "half", "password", "s3cret", "groups", "nobody")
	assert.Contains(t, failed.Comment, `role "nobody" does not exist`)
	assert.Equal(t, "0", f.ask("SELECT count(*)::text FROM pg_roles WHERE rolname = 'half'"))
	f.converges("privileges.absent", "name", odd, "object_type", "group", "object_name", "readers")
	f.converges("user.absent", "name", odd)
}

func TestDatabasesSchemasAndExtensions(t *testing.T) {
	f := setUp(t)
	f.exec("CREATE ROLE owner")
	f.converges("database.present", "name", odd, "encoding", "utf-8", "template", "template0")
	f.converges("schema.present", "name", odd, "dbname", odd)
	f.converges("schema.present", "name", odd, "dbname", odd, "owner", "owner")
	f.converges("extension.present", "name", "hstore", "maintenance_db", odd)
	assert.Equal(t, "'Upgraded'", f.converges("extension.present", "name", "hstore", "maintenance_db", odd, "schema", odd))
	assert.Contains(t, f.apply("database.present", "name", odd, "encoding", "LATIN1").Comment, "cannot be changed")
	f.converges("extension.absent", "name", "hstore", "maintenance_db", odd)
	f.converges("schema.absent", "name", odd, "dbname", odd)
	f.converges("database.absent", "name", odd)
	assert.Equal(t, state.Pending,
		f.DryRun("postgres_extension.present", "name", "hstore", "maintenance_db", odd, "user", f.me).Verdict)

	f.exec("CREATE TABLE t (id serial); CREATE SEQUENCE s; CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'")
	f.converges("database.present", "name", f.conn.Config().Database, "owner", "owner", "owner_recurse", true)
	assert.Equal(t, "3", f.ask("SELECT count(*)::text FROM pg_class WHERE relowner = 'owner'::regrole"))
}

func TestPrivileges(t *testing.T) {
	f := setUp(t)
	f.exec(
		`CREATE ROLE app; CREATE TABLE a (); CREATE TABLE "B b" (); CREATE FUNCTION f(int, text) RETURNS int LANGUAGE sql AS 'SELECT 1'`)
	on := func(kind, object string, privileges ...any) []any {
		return []any{"name", "app", "object_type", kind, "object_name", object, "privileges", privileges}
	}
	f.converges("privileges.present", on("table", "a", "select")...)
	f.converges("privileges.present", append(on("table", "ALL", "ALL"), "grant_option", true)...)
	f.converges("privileges.absent", on("table", "B b", "INSERT")...)
	assert.Equal(
		t, "tf", f.ask(
			`SELECT concat(has_table_privilege('app', 'a', 'INSERT'), has_table_privilege('app', '"B b"', 'INSERT'))`))
	f.converges("privileges.present", on("function", "f(integer, text)", "EXECUTE")...)
	f.converges("privileges.absent", append(on("database", f.conn.Config().Database, "TEMP"), "name", "public")...)
	assert.Contains(t, f.apply("privileges.present", on("table", "a", "SELECT; --")...).Comment, "invalid privilege")
	assert.Contains(t, f.apply("privileges.present", on("table", "nope", "SELECT")...).Comment,
		"table nope does not exist")
	assert.Contains(t, f.apply("privileges.present",
		append(on("table", "a", "SELECT"), "name", "public", "db_user", "nobody")...).Comment, "nobody")
}

func TestFunctions(t *testing.T) {
	f := setUp(t)
	call := func(name string, args ...any) string {
		result, err := f.Call().Invoke("postgres."+name, args, value.DictOf("runas", f.me))
		require.NoError(t, err, name)
		return value.Str(result)
	}
	assert.Equal(t, `[{'v': ' a,\nb'}, {'v': ''}]`, call("psql_query", `SELECT unnest(ARRAY[E' a,\nb', NULL]) AS v;`))
	call("user_create", "made")
	assert.Contains(t, call("role_get", "made"), "'can login': True")
	call("user_remove", "made")
	assert.Equal(t, "False", call("user_exists", "made"))
	assert.Contains(t, call("db_list"), "'template0': {'Owner': ")
}

func TestFunctionsOnObjects(t *testing.T) {
	f := setUp(t)
	here := f.conn.Config().Database
	call := func(name string, keywords ...any) string {
		runAs := "runas"
		if strings.HasPrefix(name, "schema_") {
			runAs = "user"
		}
		result, err := f.Call().Invoke("postgres."+name, nil, value.DictOf(append(keywords, runAs, f.me)...))
		require.NoError(t, err, name)
		return value.Str(result)
	}
	call("group_create", "groupname", "team")
	call("user_create", "username", "member", "connlimit", 3, "groups", "team", "rolepassword", "pw", "encrypted", "md5")
	assert.Equal(
		t, "f3", f.ask(
			"SELECT concat((SELECT rolcanlogin FROM pg_roles WHERE rolname = 'team'), rolconnlimit) FROM pg_roles WHERE rolname = 'member'"))
	assert.NotContains(t, call("role_get", "name", "member"), "password")
	assert.Contains(t, call("role_get", "name", "member", "return_password", true), f.ask("SELECT md5('pwmember')"))
	assert.Equal(t, "{'member': False}", call("privileges_list", "name", "team", "object_type", "group"))

	call("schema_create", "dbname", here, "name", odd, "owner", "team")
	assert.Equal(t, "{'owner': 'team', 'acl': ''}", call("schema_get", "dbname", here, "name", odd))
	call("privileges_grant", "name", "member", "object_name", odd, "object_type", "SCHEMA", "privileges", "USAGE",
		"grant_option", true)
	assert.Contains(t, call("privileges_list", "name", odd, "object_type", "schema"), "'member': {'USAGE': True}")

	assert.Equal(t, "True", call("is_available_extension", "name", "hstore"))
	call("create_extension", "name", "hstore", "schema", "public")
	assert.Contains(t, call("get_installed_extension", "name", "hstore"), "'schema_name': 'public'")
	call("drop_extension", "name", "hstore")
	assert.NotContains(t, call("installed_extensions"), "hstore")
	assert.Contains(t, f.apply("extension.present", "name", "hstore", "from_version", "unpackaged").Comment,
		"FROM is no longer supported")

	call("owner_to", "dbname", here, "ownername", "member")
	assert.Contains(t, call("schema_get", "dbname", here, "name", odd), "'owner': 'member'")
	call("db_alter", "name", here, "owner", "team")
	assert.Equal(t, "team", f.ask("SELECT datdba::regrole::text FROM pg_database WHERE datname = current_database()"))
	call("schema_remove", "dbname", here, "name", odd)
	assert.Equal(t, "False", call("schema_exists", "dbname", here, "name", odd))
}

func TestLanguages(t *testing.T) {
	f := setUp(t)
	f.converges("language.absent", "name", "plpgsql")
	f.converges("language.present", "name", "plpgsql")
	assert.Contains(t, f.apply("language.present", "name", "hstore").Comment, `language "hstore" does not exist`)
	assert.Equal(t, "0", f.ask("SELECT count(*)::text FROM pg_extension WHERE extname = 'hstore'"))
}

func TestArgumentsByPositionAreSalts(t *testing.T) {
	f := setUp(t)
	f.exec("CREATE EXTENSION hstore; CREATE TABLE t (h hstore)")
	call := func(name string, args ...any) error {
		_, err := f.Call().Invoke("postgres."+name, args, value.DictOf("runas", f.me))
		return err
	}
	assert.ErrorContains(t, call("drop_extension", "hstore", true), "other objects depend on it")
	assert.ErrorContains(t, call("drop_extension", "hstore", true, true, true), "other objects depend on it")
	assert.NoError(t, call("drop_extension", "hstore", true, false, true))

	// The ninth is inherit in Salt, and must not make a superuser.
	role := func(function, name string, settings ...any) string {
		require.NoError(t, call(function, append([]any{name, nil, nil, nil, nil, nil, false, false}, settings...)...))
		return f.ask(
			"SELECT (rolinherit, rolcanlogin, rolsuper, rolreplication, rolconnlimit)::text FROM pg_roles WHERE rolname = $1", name)
	}
	assert.Equal(t, "(t,f,f,t,3)", role("user_create", "ninth", true, false, 3, "md5", false, true))
	assert.Equal(t, "(f,t,t,f,4)", role("user_update", "ninth", "md5", true, false, true, 4, false))
	assert.Equal(t, "(f,t,f,t,-1)", role("group_create", "tenth", "md5", true, false, false, true))
	assert.Equal(t, "(t,f,t,f,-1)", role("group_update", "tenth", "md5", true, false, true, false))
	require.NoError(t, call("user_create", "reader"))
	require.NoError(t, call("privileges_grant", "reader", "t", "table", "SELECT", false, "public",
		f.conn.Config().Database))
	require.NoError(t, call("privileges_revoke", "reader", "t", "table", "SELECT", "public", f.conn.Config().Database))
	assert.Equal(t, "false", f.ask("SELECT has_table_privilege('reader', 't', 'SELECT')::text"))
}
