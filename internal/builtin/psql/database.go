package psql

import (
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

const databasesQuery = `SELECT datname AS key, pg_get_userbyid(datdba) AS "Owner",
	pg_encoding_to_char(encoding) AS "Encoding",
	datcollate AS "Collate", datctype AS "Ctype", coalesce(datacl::text, '') AS "Access privileges",
		spcname AS "Tablespace"
	FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace`

type database struct{ Owner, Encoding, Collate, Ctype, Tablespace string }

func (s session) database(name string) (*database, error) {
	return row[database](s, databasesQuery+" WHERE datname = "+asName(name))
}

type databaseSettings struct {
	Tablespace string `arg:"tablespace" help:"Its default tablespace."`
	Encoding   string `arg:"encoding" help:"Its character set."`
	Collate    string `arg:"lc_collate" help:"Its collation."`
	Ctype      string `arg:"lc_ctype" help:"Its character classification."`
	Owner      string `arg:"owner" help:"The role that owns it."`
	Template   string `arg:"template" help:"The database to copy."`
}

func (d databaseSettings) create(s session, name string) error {
	return s.do("CREATE DATABASE " + identifier(name) + clause("OWNER", identifier, d.Owner) +
		clause("TEMPLATE", identifier, d.Template) +
		clause("ENCODING", literal, d.Encoding) + clause("LC_COLLATE", literal, d.Collate) + clause("LC_CTYPE",
		literal, d.Ctype) +
		clause("TABLESPACE", identifier, d.Tablespace))
}

func differs(wanted, current string) bool { return wanted != "" && wanted != current }

// spelling evens out the ways to write one character set, such as UTF-8 and utf8.
func spelling(name string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
}

type recurseArg struct {
	Recurse bool `arg:"owner_recurse" help:"When the owner changes, give it the schemas, tables, sequences and functions too."`
}

// changed returns what is wanted, or nothing if that is so already.
func changed(wanted, current string) string {
	if wanted == current {
		return ""
	}
	return wanted
}

// alterDatabase leaves alone what is empty. The contents go first: if they fail, the next run still sees the old owner.
func (s session) alterDatabase(name, tablespace, owner string, recurse bool) error {
	if owner != "" && recurse {
		if err := s.in(name).giveContents(owner); err != nil {
			return err
		}
	}
	return s.do(alterations("DATABASE", name, clause("SET TABLESPACE", identifier, tablespace),
		clause("OWNER TO", identifier, owner))...)
}

func planDatabase(step *state.Step, args struct {
	namedArgs
	databaseSettings
	recurseArg
}) (state.Plan, error) {
	s, name := args.on(step), args.Name
	current, err := s.database(name)
	if current == nil {
		return state.Will("Database "+name+" is set to be created", "The database "+name+" has been created",
			value.DictOf(name, "Present"), func() error { return args.create(s, name) }), err
	}
	if differs(spelling(args.Encoding), spelling(current.Encoding)) ||
		differs(spelling(args.Collate), spelling(current.Collate)) || differs(spelling(args.Ctype),
		spelling(current.Ctype)) {
		return state.Plan{}, fmt.Errorf(
			"database %s has encoding %s, lc_collate %s and lc_ctype %s, which cannot be changed", name,
			current.Encoding, current.Collate, current.Ctype)
	}
	tablespace, owner := changed(args.Tablespace, current.Tablespace), changed(args.Owner, current.Owner)
	if tablespace == "" && owner == "" {
		return state.Plan{Comment: "Database " + name + " is already present"}, nil
	}
	return state.Will("Database "+name+" exists, but parameters need to be changed",
		"Parameters for database "+name+" have been changed",
		value.DictOf(name, "Parameters changed"), func() error {
			return s.alterDatabase(name, tablespace, owner, args.Recurse)
		}), nil
}

// contentsQuery leaves out what belongs to the system, to an extension, or to a table's column.
const contentsQuery = `SELECT object FROM (
	SELECT 'SCHEMA ' || quote_ident(nspname) AS object, oid, oid AS space FROM pg_namespace
	UNION ALL SELECT 'TABLE ' || oid::regclass, oid, relnamespace FROM pg_class
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
	UNION ALL SELECT 'ROUTINE ' || oid::regprocedure, oid, pronamespace FROM pg_proc) o
	JOIN pg_namespace n ON n.oid = space WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
	AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = o.oid
		AND (deptype = 'e' OR deptype IN ('a', 'i') AND refobjsubid > 0
		AND o.oid IN (SELECT seqrelid FROM pg_sequence)))`

func (s session) giveContents(owner string) error {
	contents, err := rows[struct{ Object string }](s, contentsQuery)
	if err != nil {
		return err
	}
	var statements []string
	for _, each := range contents {
		statements = append(statements, "ALTER "+each.Object+" OWNER TO "+identifier(owner))
	}
	return s.atomically(statements...)
}

func planDatabaseAbsent(step *state.Step, args namedArgs) (state.Plan, error) {
	s := args.on(step)
	current, err := s.database(args.Name)
	return s.planDrop("Database", args.Name, current != nil, "DROP DATABASE "+identifier(args.Name)), err
}
