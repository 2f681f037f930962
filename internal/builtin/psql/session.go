// Package psql manages a Postgres server's roles, databases and privileges through its psql program. Statements go
// to psql's input and the login to its environment, so a command line shows neither.
package psql

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/config"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type serverArgs struct {
	User string `arg:"user" help:"The role to connect as. The default is the option postgres.user."`
	Host string `arg:"host" help:"The server's host, or its socket's directory. The default is postgres.host."`
	Port string `arg:"port" help:"The server's port. The default is postgres.port."`
}

type databaseArg struct {
	Database string `arg:"maintenance_db" help:"The database to connect to. The default is postgres.maintenance_db, or postgres."`
}

type passwordArgs struct {
	Password string `arg:"password" help:"The password to connect with. The default is postgres.pass."`
	RunAs    string `arg:"runas" help:"The system user to run psql as. For a local socket the default is postgres."`
}

type session struct {
	call *module.Call
	serverArgs
	databaseArg
	passwordArgs
}

// login is how most functions name the server.
type login struct {
	serverArgs
	databaseArg
	passwordArgs
}

func (l login) on(call *module.Call) session {
	return session{call, l.serverArgs, l.databaseArg, l.passwordArgs}
}

// databaseFirst is login in the order of the functions for languages and privileges.
type databaseFirst struct {
	databaseArg
	serverArgs
	passwordArgs
}

func (l databaseFirst) on(call *module.Call) session {
	return session{call, l.serverArgs, l.databaseArg, l.passwordArgs}
}

// stateLogin is login under the names that states use, as the functions for schemas do too.
type stateLogin struct {
	RunAs    string `arg:"user" help:"The system user to run psql as. For a local socket the default is postgres."`
	User     string `arg:"db_user" help:"The role to connect as. The default is the option postgres.user."`
	Password string `arg:"db_password" help:"The password to connect with. The default is postgres.pass."`
	Host     string `arg:"db_host" help:"The server's host, or its socket's directory. The default is postgres.host."`
	Port     string `arg:"db_port" help:"The server's port. The default is postgres.port."`
	databaseArg
}

func (l stateLogin) connect(call *module.Call) session {
	return session{call, serverArgs{l.User, l.Host, l.Port}, l.databaseArg, passwordArgs{l.Password, l.RunAs}}
}

func (l stateLogin) on(step *state.Step) session { return l.connect(step.Call) }

func (s session) in(database string) session {
	s.Database = database
	return s
}

func (s session) command() (shell.Command, error) {
	var problem error
	setting := func(given, key string) string {
		if given == "" && problem == nil {
			given, problem = config.Option(s.call, "postgres."+key)
		}
		return given
	}
	env := map[string]string{
		"PGUSER": setting(s.User, "user"), "PGHOST": setting(s.Host, "host"), "PGPORT": setting(s.Port, "port"),
		"PGDATABASE": cmp.Or(setting(s.Database, "maintenance_db"), "postgres"), "PGPASSWORD": setting(s.Password, "pass"),
		"PGCLIENTENCODING": "UTF8", "PGCONNECT_TIMEOUT": "30",
	}
	maps.DeleteFunc(env, func(_, content string) bool { return content == "" })
	if host := env["PGHOST"]; host == "" || host[0] == '/' {
		s.RunAs = cmp.Or(s.RunAs, shell.DefaultUser(s.call.Context), "postgres")
	}
	path, err := program(s.call, "psql")
	argv := []string{
		path, "--no-psqlrc", "--no-password", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1",
	}
	return shell.Command{Argv: argv, Env: env, RunAs: s.RunAs, Cwd: "/"}, cmp.Or(problem, err)
}

// cannotConnect is psql's exit status when it has no session.
const cannotConnect = 2

func (s session) run(statements ...string) (string, error) {
	command, err := s.command()
	if err != nil {
		return "", err
	}
	command.Stdin = strings.Join(statements, ";\n") + ";\n"
	if strings.ContainsRune(command.Stdin, 0) {
		return "", errors.New("a name or value holds a NUL character")
	}
	out, err := shell.Checked(shell.JobContext(s.call), command)
	if exit, ok := errors.AsType[*shell.ExitError](err); ok {
		// The quoted statement could show a password's hash.
		exit.Complaint = strings.Join(slices.DeleteFunc(strings.Split(exit.Complaint, "\n"), func(line string) bool {
			return strings.HasPrefix(line, "LINE ") || strings.TrimSpace(line) == "^"
		}), "\n")
		if exit.Code == cannotConnect {
			err = state.NotYet(err)
		}
	}
	return out, err
}

func (s session) do(statements ...string) error {
	_, err := s.run(statements...)
	return err
}

func (s session) atomically(statements ...string) error {
	return s.do(slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})...)
}

// rows runs a query, and reads each row as JSON into a T.
func rows[T any](s session, query string) (found []T, err error) {
	out, err := s.run("SELECT coalesce(json_agg(q), '[]') FROM (" + query + ") q")
	if err == nil {
		err = json.Unmarshal([]byte(out), &found)
	}
	return found, err
}

// row returns a query's first row, or nil.
func row[T any](s session, query string) (*T, error) {
	found, err := rows[T](s, query)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// literal means the same whatever standard_conforming_strings is.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

// asName is a literal that is cut to the length of a name, as an identifier is.
func asName(text string) string { return literal(text) + "::name" }

// clause is a keyword with its quoted operand, or nothing if there is no operand.
func clause(keyword string, quote func(string) string, operand string) string {
	if operand == "" {
		return ""
	}
	return " " + keyword + " " + quote(operand)
}

// alterations returns a statement for each clause that is not empty.
func alterations(kind, name string, clauses ...string) (statements []string) {
	for _, each := range clauses {
		if each != "" {
			statements = append(statements, "ALTER "+kind+" "+identifier(name)+each)
		}
	}
	return statements
}
