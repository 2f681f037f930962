package psql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type roleSettings struct {
	CreateDB    *bool    `arg:"createdb" help:"Whether it may create databases."`
	CreateRoles *bool    `arg:"createroles" help:"Whether it may create roles."`
	Superuser   *bool    `arg:"superuser" help:"Whether it is a superuser."`
	Replication *bool    `arg:"replication" help:"Whether it may stream replication."`
	Inherit     *bool    `arg:"inherit" help:"Whether it has the privileges of its groups."`
	Login       *bool    `arg:"login" help:"Whether it may log in."`
	Encrypted   string   `arg:"encrypted" help:"md5 or scram-sha-256. The default is the server's own method. Salt's is md5."`
	ValidUntil  string   `arg:"valid_until" help:"When its password expires."`
	Groups      []string `arg:"groups" help:"Roles to be a member of. Other memberships stay."`
}

type flag struct {
	name, keyword, column string
	wanted                *bool
}

func (r roleSettings) flags() []flag {
	return []flag{
		{"createdb", "CREATEDB", "can create databases", r.CreateDB}, {
			"inherit", "INHERIT", "inherits privileges", r.Inherit,
		},
		{"login", "LOGIN", "can login", r.Login}, {"createroles", "CREATEROLE", "can create roles", r.CreateRoles},
		{"replication", "REPLICATION", "replication", r.Replication}, {"superuser", "SUPERUSER", "superuser", r.Superuser},
	}
}

// method is "" where the server decides.
func (r roleSettings) method() (string, error) {
	switch method := strings.ToLower(r.Encrypted); method {
	case "", "false":
		return "", nil
	case "true", md5Method:
		return md5Method, nil
	case scramMethod:
		return method, nil
	}
	return "", errors.New("'encrypted' must be md5 or scram-sha-256")
}

const rolesQuery = `SELECT rolname AS key, rolsuper AS superuser, rolinherit AS "inherits privileges",
	rolcreaterole AS "can create roles", rolcreatedb AS "can create databases", rolcanlogin AS "can login",
	rolreplication AS replication, rolconnlimit AS connections, rolvaliduntil::timestamp(0)::text AS "expiry time",
	coalesce(rolconfig::text, '') AS "defaults variables",
	array(SELECT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid ORDER BY 1) AS groups FROM pg_roles r`

// role returns nil if there is none.
func (s session) role(name string) (*value.Dict, error) {
	found, err := s.withKey(rolesQuery, name)
	role, _ := found.(*value.Dict)
	return role, err
}

// scalar returns one value as psql prints it.
func (s session) scalar(query string) (string, error) {
	out, err := s.run(query)
	return strings.TrimSuffix(out, "\n"), err
}

// A roleChange is what to write to a role. Whatever is nil or empty stays as it is.
type roleChange struct {
	roleSettings
	password *string
	limit    *int
}

// writeRole creates or alters a role, as verb says, together with its memberships.
func (s session) writeRole(verb, name string, settings roleChange) error {
	statement := verb + " ROLE " + identifier(name)
	for _, f := range settings.flags() {
		if f.wanted != nil && *f.wanted {
			statement += " " + f.keyword
		} else if f.wanted != nil {
			statement += " NO" + f.keyword
		}
	}
	if settings.limit != nil {
		statement += " CONNECTION LIMIT " + strconv.Itoa(*settings.limit)
	}
	if settings.password != nil {
		method, err := settings.method()
		if method == "" && err == nil {
			method, err = s.scalar("SHOW password_encryption")
		}
		hash, hashErr := hashPassword(name, *settings.password, method)
		if err = cmp.Or(err, hashErr); err != nil {
			return err
		}
		statement += " PASSWORD " + literal(hash)
	}
	statements := []string{statement + clause("VALID UNTIL", literal, settings.ValidUntil)}
	for _, group := range decl.SplitCommas(settings.Groups...) {
		statements = append(statements, "GRANT "+identifier(group)+" TO "+identifier(name))
	}
	return s.atomically(statements...)
}

// secret is a role's password. As in Salt, False stands for none.
type secret struct{ text *string }

// UnmarshalValue implements decl.Unmarshaler.
func (p *secret) UnmarshalValue(v any) error {
	p.text = new(string)
	if v != false {
		*p.text = value.Str(v)
	}
	return nil
}

type roleArgs struct {
	Name string `arg:"name,required" help:"The role's name."`
	roleSettings
	Secret  secret `arg:"password" help:"Its password, plain or hashed. False removes it."`
	Initial secret `arg:"default_password" help:"A password to set only when the role is created."`
	Refresh bool   `arg:"refresh_password" help:"Set the password on every run, for servers that hide the stored one."`
	stateLogin
}

// roleKind is User or Group. They differ only in whether a new one may log in.
type roleKind string

const (
	userRole  roleKind = "User"
	groupRole roleKind = "Group"
)

func (k roleKind) create(s session, name string, settings roleChange) error {
	settings.Login = cmp.Or(settings.Login, new(k == userRole))
	return s.writeRole("CREATE", name, settings)
}

func (k roleKind) planPresent(step *state.Step, args roleArgs) (state.Plan, error) {
	if _, err := args.method(); err != nil {
		return state.Plan{}, err
	}
	s := args.on(step)
	current, err := s.role(args.Name)
	if err != nil {
		return state.Plan{}, err
	}
	will := func(verb string, change any, act func() error) state.Plan {
		return state.Will(fmt.Sprintf("%s %s is set to be %s", k, args.Name, verb),
			fmt.Sprintf("The %s %s has been %s", strings.ToLower(string(k)), args.Name, verb),
			value.DictOf(args.Name, change), act)
	}
	if current == nil {
		return will("created", "Present", func() error {
			return k.create(s, args.Name, roleChange{
				roleSettings: args.roleSettings, password: cmp.Or(args.Secret.text, args.Initial.text),
			})
		}), nil
	}
	update, needed := args.differences(current)
	password, err := args.compareLogin(s, update)
	if err != nil || update.Len() == 0 {
		return state.Plan{Comment: fmt.Sprintf("%s %s is already present", k, args.Name)}, err
	}
	return will("updated", update, func() error {
		return s.writeRole("ALTER", args.Name, roleChange{roleSettings: needed, password: password})
	}), nil
}

// differences also returns the settings without those that hold already: only a superuser may even restate some.
func (r roleSettings) differences(current *value.Dict) (*value.Dict, roleSettings) {
	update := value.NewDict()
	for _, f := range r.flags() {
		if f.wanted != nil && *f.wanted != value.Truth(current.Get(f.column)) {
			update.Set(f.name, *f.wanted)
		}
	}
	if !update.Has("superuser") {
		r.Superuser = nil
	}
	if !update.Has("replication") {
		r.Replication = nil
	}
	r.Groups = slices.DeleteFunc(decl.SplitCommas(r.Groups...), func(group string) bool {
		return slices.Contains(value.Strings(current.Get("groups")), group)
	})
	if len(r.Groups) > 0 {
		update.Set("groups", value.From(r.Groups))
	}
	return update, r
}

// compareLogin adds the password and its expiry to update where they differ, and returns the password to set.
func (a roleArgs) compareLogin(s session, update *value.Dict) (*string, error) {
	where := " WHERE rolname = " + asName(a.Name)
	if a.ValidUntil != "" {
		same, err := s.scalar("SELECT coalesce(rolvaliduntil, 'infinity') = " + literal(a.ValidUntil) +
			"::timestamptz FROM pg_roles" + where)
		if err != nil {
			return nil, err
		}
		if same != "t" {
			update.Set("valid_until", a.ValidUntil)
		}
	}
	if a.Secret.text == nil {
		return nil, nil
	}
	if !a.Refresh {
		stored, err := s.scalar("SELECT rolpassword FROM pg_authid" + where)
		if method, _ := a.method(); err != nil || passwordMatches(a.Name, *a.Secret.text, stored, method) {
			return nil, err
		}
	}
	update.Set("password", true)
	return a.Secret.text, nil
}

type namedArgs struct {
	Name string `arg:"name,required" help:"Its name."`
	stateLogin
}

func (k roleKind) planAbsent(step *state.Step, args namedArgs) (state.Plan, error) {
	s := args.on(step)
	current, err := s.role(args.Name)
	return s.planDrop(string(k), args.Name, current != nil, "DROP ROLE "+identifier(args.Name)), err
}

func (s session) planDrop(kind, name string, exists bool, statement string) state.Plan {
	subject := kind + " " + name
	if !exists {
		return state.Plan{Comment: subject + " is not present, so it cannot be removed"}
	}
	return state.Will(subject+" is set to be removed", subject+" has been removed", value.DictOf(name, "Absent"),
		func() error { return s.do(statement) })
}
