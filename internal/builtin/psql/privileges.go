package psql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// grant is some privileges of one role on an object.
type grant struct {
	privilegesOn
	GrantOption bool `arg:"grant_option" help:"Let the role pass them on."`
	prependArg
}

type privilegesOn struct {
	Name       string     `arg:"name,required" help:"The role, or public."`
	Object     string     `arg:"object_name,required" help:"The object's name. ALL is every table or sequence of the schema."`
	Type       objectType `arg:"object_type,required" help:"table, sequence, schema, tablespace, language, database, function or group."`
	Privileges []string   `arg:"privileges" help:"The privileges, such as SELECT, or ALL. A group takes none."`
}

type prependArg struct {
	Schema string `arg:"prepend" default:"public" help:"The schema of a table, sequence or function."`
}

// objectType is in lower case, however it was written.
type objectType string

// UnmarshalValue implements decl.Unmarshaler.
func (t *objectType) UnmarshalValue(v any) error {
	*t = objectType(strings.ToLower(value.Str(v)))
	return nil
}

// holding is what the role has on one object.
type holding struct {
	// Object is quoted by the server.
	Object                    string
	Possible, Held, Grantable []string
}

func (g grant) isPublic() bool { return strings.EqualFold(g.Name, "public") }

// objects selects each object's quoted name, its access list, its owner, and its kind as acldefault knows it.
func (g grant) objects() (string, error) {
	name, inSchema := asName(g.Object), "(SELECT oid FROM pg_namespace WHERE nspname = "+asName(g.Schema)+")"
	relations := " FROM pg_class WHERE relnamespace = " + inSchema
	if g.Object != "ALL" {
		relations += " AND relname = " + name
	}
	query, known := map[objectType]string{
		"table": "oid::regclass::text, relacl, relowner, 'r'" + relations +
			" AND relkind IN ('r', 'p', 'v', 'm', 'f')",
		"sequence":   "oid::regclass::text, relacl, relowner, 's'" + relations + " AND relkind = 'S'",
		"schema":     "quote_ident(nspname), nspacl, nspowner, 'n' FROM pg_namespace WHERE nspname = " + name,
		"tablespace": "quote_ident(spcname), spcacl, spcowner, 't' FROM pg_tablespace WHERE spcname = " + name,
		"language":   "quote_ident(lanname), lanacl, lanowner, 'l' FROM pg_language WHERE lanname = " + name,
		"database":   "quote_ident(datname), datacl, datdba, 'd' FROM pg_database WHERE datname = " + name,
		"function": "oid::regprocedure::text, proacl, proowner, 'f' FROM pg_proc WHERE pronamespace = " + inSchema +
			" AND replace(" + literal(
			g.Object) +
			", ', ', ',') IN (proname, proname || '(' || replace(oidvectortypes(proargtypes), ', ', ',') || ')')",
	}[g.Type]
	if !known {
		return "", fmt.Errorf("invalid object_type: %s", g.Type)
	}
	return "SELECT " + query, nil
}

const membership = "MEMBER"

func (g grant) holdings(s session) ([]holding, error) {
	role := "(SELECT oid FROM pg_roles WHERE rolname = " + asName(g.Name) + ")"
	if g.Type == "group" {
		member := "array(SELECT 'MEMBER'::text FROM pg_auth_members WHERE roleid = g.oid AND member = " + role
		return rows[holding](s, "SELECT quote_ident(rolname) AS object, ARRAY['MEMBER'] AS possible, "+member+") AS held, "+
			member+" AND admin_option) AS grantable FROM pg_roles g WHERE rolname = "+asName(g.Object))
	}
	if g.isPublic() {
		role = "0"
	}
	objects, err := g.objects()
	if err != nil {
		return nil, err
	}
	const defaults = `acldefault(kind::"char", owner)`
	held := "array(SELECT privilege_type FROM aclexplode(coalesce(acl, " + defaults + ")) WHERE grantee = " + role
	return rows[holding](s, "SELECT object, array(SELECT DISTINCT privilege_type FROM aclexplode("+defaults+
		")) AS possible, "+
		held+") AS held, "+held+" AND is_grantable) AS grantable FROM ("+objects+") o (object, acl, owner, kind)")
}

// wanted checks the privileges against those that the server knows for the object, so they are safe to write in SQL.
func (g grant) wanted(on holding) ([]string, error) {
	names := decl.SplitCommas(g.Privileges...)
	if (g.Type == "group") != (len(names) == 0) {
		return nil, errors.New("'privileges' is required, except for a group, which takes none")
	}
	for i, name := range names {
		if names[i] = strings.ToUpper(name); names[i] == "TEMP" {
			names[i] = "TEMPORARY"
		}
		if names[i] != "ALL" && !slices.Contains(on.Possible, names[i]) {
			return nil, fmt.Errorf("invalid privilege for a %s: %s", g.Type, name)
		}
	}
	if len(names) == 0 || slices.Contains(names, "ALL") {
		return on.Possible, nil
	}
	return names, nil
}

// statements returns what it takes for the role to have all of the privileges, or none of them.
func (g grant) statements(s session, present bool) (statements []string, err error) {
	holdings, err := g.holdings(s)
	if err == nil && len(holdings) == 0 && present && g.Object != "ALL" {
		err = state.NotYet(fmt.Errorf("%s %s does not exist", g.Type, g.Object))
	}
	for _, on := range holdings {
		wanted, err := g.wanted(on)
		if err != nil {
			return nil, err
		}
		has := on.Held
		if present && g.GrantOption {
			has = on.Grantable
		}
		if slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(has, name) != present }) {
			statements = append(statements, g.statement(on.Object, wanted, present))
		}
	}
	return statements, err
}

func (g grant) statement(object string, privileges []string, present bool) string {
	what, option := strings.Join(privileges, ", ")+" ON "+string(g.Type)+" "+object, " WITH GRANT OPTION"
	if privileges[0] == membership {
		what, option = object, " WITH ADMIN OPTION"
	}
	role := identifier(g.Name)
	if g.isPublic() {
		role = "PUBLIC"
	}
	if !present {
		return "REVOKE " + what + " FROM " + role
	}
	if !g.GrantOption {
		option = ""
	}
	return "GRANT " + what + " TO " + role + option
}

// enforce checks afterwards, because Postgres only warns of a grant or revocation that had no effect.
func (g grant) enforce(s session, present bool) error {
	statements, err := g.statements(s, present)
	if err == nil {
		err = s.atomically(statements...)
	}
	if err == nil {
		statements, err = g.statements(s, present)
	}
	if err == nil && len(statements) > 0 {
		err = fmt.Errorf("the server accepted this, but it had no effect: %s", statements[0])
	}
	return err
}

type privilegesArgs struct {
	grant
	stateLogin
}

func planPrivileges(present bool) func(*state.Step, privilegesArgs) (state.Plan, error) {
	settled, verb, change := "are already set", "granted to ", "Present"
	if !present {
		settled, verb, change = "are not set so cannot be revoked", "revoked from ", "Absent"
	}
	return func(step *state.Step, args privilegesArgs) (state.Plan, error) {
		s := args.on(step)
		if statements, err := args.statements(s, present); len(statements) == 0 {
			return state.Plan{Comment: "The requested privilege(s) " + settled}, err
		}
		subject := "The privilege(s): " + strings.Join(args.Privileges, ",")
		if args.Type == "group" {
			subject += args.Object
		}
		return state.Will(subject+" are set to be "+verb+args.Name, subject+" have been "+verb+args.Name,
			value.DictOf(args.Name, change), func() error { return args.enforce(s, present) }), nil
	}
}

func listPrivileges(call *module.Call, args struct {
	Object string     `arg:"name,required" help:"The object's name."`
	Type   objectType `arg:"object_type,required" help:"table, sequence, schema, tablespace, language, database, function or group."`
	prependArg
	databaseFirst
}) (any, error) {
	query := "SELECT pg_get_userbyid(member) AS role, admin_option AS grantable FROM pg_auth_members " +
		"WHERE pg_get_userbyid(roleid) = " + asName(args.Object)
	if args.Type != "group" {
		objects, err := grant{
			privilegesOn: privilegesOn{Object: args.Object, Type: args.Type}, prependArg: args.prependArg,
		}.objects()
		if err != nil {
			return nil, err
		}
		query = `SELECT CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END AS role,
			privilege_type AS privilege, is_grantable AS grantable FROM (` + objects +
			`) o (object, acl, owner, kind), aclexplode(coalesce(acl, acldefault(kind::"char", owner)))`
	}
	// One that is held twice, from two grantors, counts as grantable if either is.
	found, err := rows[struct {
		Role, Privilege string
		Grantable       bool
	}](args.on(call), query+" ORDER BY grantable")
	all := value.NewDict()
	for _, each := range found {
		if args.Type == "group" {
			all.Set(each.Role, each.Grantable)
			continue
		}
		if !all.Has(each.Role) {
			all.Set(each.Role, value.NewDict())
		}
		all.GetDict(each.Role).Set(each.Privilege, each.Grantable)
	}
	return all, err
}
