package auth

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/auth/backend"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/target"
)

// EauthOIDC is the backend that admits CI jobs by their ID tokens.
const EauthOIDC = "oidc"

const (
	externalAuth = "external_auth"
	oidcLogins   = "^logins"
)

// Settings are the server's settings of access, but for those of the backends.
type Settings struct {
	_ struct{} `topic:"access" by:"server"`

	ExternalAuth  *value.Dict   `arg:"external_auth" help:"For each backend, the users and groups who may log in, and their rules. The backends are 'file', 'ldap', 'oidc', 'pam', 'sharedsecret' and 'sso'."`
	Permissive    bool          `arg:"permissive_acl" help:"Give the rules of '*' also to users who have their own."`
	PublisherACL  *value.Dict   `arg:"publisher_acl" help:"The rules of other users of the server's host, by name, glob or regular expression. Setting it opens the server's socket to all users."`
	SudoACL       bool          `arg:"sudo_acl" help:"Give root under sudo only the rules that publisher_acl has for the user in SUDO_USER. That holds only if sudoers lets them run nothing but brine's commands."`
	SharedSecret  string        `arg:"sharedsecret" help:"The one password of every name, for the backend sharedsecret."`
	TokenLife     time.Duration `arg:"token_expire" default:"43200" help:"Seconds that a session lasts (12 hours)."`
	MayChooseLife any           `arg:"token_expire_user_override" help:"Who may choose token_expire at login: True for everyone, or a list of users for each backend."`
	FailureLimit  int           `arg:"login_failure_limit" default:"10" help:"After so many failed logins of one user from one address, that server answers 429. Ten times as many of any users from one address do the same."`
	FailureWindow time.Duration `arg:"login_failure_window" default:"300" help:"Seconds for which a failed login counts."`
	KeepAuditFor  time.Duration `arg:"keep_audit_seconds" default:"31536000" topic:"database" help:"Seconds for which the audit record is kept (a year), or 0 for ever."`
}

// policy is the settings, compiled.
type policy struct {
	Settings
	socketPolicy
	nodegroups *value.Dict
	backends   map[string]backend.Backend
	tables     map[string]acl.Table
	logins     []namedLogin
	// sso is nil without single sign-on.
	sso *backend.SSO
}

type namedLogin struct {
	name string
	backend.OIDCLogin
}

// settingError is a fault at a path under external_auth.
type settingError struct {
	path  []any
	cause error
}

func (e *settingError) Error() string { return e.cause.Error() }

func compilePolicy(cfg *config.Config) (p *policy, warnings []string, err error) {
	p = &policy{
		nodegroups: target.Nodegroups(cfg.Opts), backends: map[string]backend.Backend{}, tables: map[string]acl.Table{},
	}
	if p.Settings, err = config.Read[Settings](cfg); err != nil {
		return nil, nil, err
	}
	for key, positive := range map[string]bool{
		"token_expire": p.TokenLife > 0, "login_failure_limit": p.FailureLimit > 0,
		"login_failure_window": p.FailureWindow > 0,
	} {
		if !positive {
			return nil, nil, fmt.Errorf("%s: '%s' must be above 0", cfg.Where(key), key)
		}
	}
	for key, section := range p.ExternalAuth.All() {
		name := value.Str(key)
		if !slices.Contains([]string{"file", "sharedsecret", "pam", "ldap", EauthOIDC, EauthSSO}, name) {
			warnings = append(warnings,
				fmt.Sprintf("%s: external_auth: the backend '%s' is not supported, so nobody can log in by it",
					locate(cfg, key), name))
		} else if err := p.addBackend(cfg, name, section); err != nil {
			path := []any{key}
			if fault, ok := errors.AsType[*settingError](err); ok {
				path = append(path, fault.path...)
			}
			return nil, nil, fmt.Errorf("%s: external_auth: %s: %w", locate(cfg, path...), name, err)
		}
	}
	return p, warnings, p.compileSocket(cfg)
}

func (p *policy) addBackend(cfg *config.Config, name string, written any) (err error) {
	section, ok := written.(*value.Dict)
	if !ok && written != nil {
		return fmt.Errorf("must be a mapping of users to rules, not a %s", value.TypeName(written))
	}
	if p.tables[name], err = p.compileTable(name, section); err != nil {
		return err
	}
	switch name {
	case "file":
		p.backends[name], err = validated(decl.Pick[backend.File](section))
	case "ldap":
		p.backends[name], err = validated(config.Read[backend.LDAP](cfg))
	case "pam":
		p.backends[name], err = config.Read[backend.PAM](cfg)
	case "sharedsecret":
		p.backends[name] = backend.SharedSecret(p.SharedSecret)
		if p.SharedSecret == "" {
			err = errors.New("the setting 'sharedsecret' is required")
		}
	case EauthSSO:
		p.sso, err = newSSO(cfg, section)
	case EauthOIDC:
		err = p.addLogins(section.GetDict(oidcLogins))
	}
	return err
}

func validated[S interface{ Validate() error }](settings S, err error) (S, error) {
	if err == nil {
		err = settings.Validate()
	}
	return settings, err
}

func (p *policy) compileTable(name string, section *value.Dict) (acl.Table, error) {
	table := acl.Table{Permissive: p.Permissive}
	for key, entries := range section.All() {
		who := value.Str(key)
		if strings.HasPrefix(who, "^") {
			continue
		}
		rules, err := acl.Compile(entries, p.nodegroups)
		if fault, ok := errors.AsType[*acl.Error](err); ok {
			return table, &settingError{[]any{key, fault.Index}, fmt.Errorf("%s: %w", who, err)}
		}
		at := slices.IndexFunc(rules, func(rule acl.Rule) bool { return rule.Directory != "" })
		if at >= 0 && name != "ldap" {
			return table, &settingError{
				[]any{key, at}, fmt.Errorf("%s: a target ldap(...) works only with the ldap backend", who),
			}
		}
		table.Entries = append(table.Entries, acl.Entry{Key: who, Rules: rules})
	}
	return table, nil
}

func (p *policy) addLogins(written *value.Dict) error {
	if written.Len() == 0 {
		return fmt.Errorf("'%s' must map names to the tokens that they admit", oidcLogins)
	}
	for key := range written.All() {
		login, _, err := decl.Bind[backend.OIDCLogin](nil, written.GetDict(key))
		if login, err = validated(login, err); err != nil {
			return &settingError{[]any{oidcLogins, key}, fmt.Errorf("%s: %w", value.Str(key), err)}
		}
		p.logins = append(p.logins, namedLogin{value.Str(key), login})
	}
	return nil
}

// locate returns "file:line" of the deepest part of a path under external_auth that any of the files holds.
func locate(cfg *config.Config, path ...any) string {
	place, deepest := cfg.Where(externalAuth), 0
	for _, file := range cfg.Files {
		content, _ := os.ReadFile(file) // A file that can no longer be read holds nothing.
		document, lines, _ := yaml.LoadWithLines(file, value.Text{S: string(content)})
		for depth, step := range append([]any{externalAuth}, path...) {
			var line int
			if document, line = descend(document, step, lines); line > 0 && depth >= deepest {
				place, deepest = fmt.Sprintf("%s:%d", file, line), depth
			}
		}
	}
	return place
}

func descend(from, step any, lines *yaml.Lines) (child any, line int) {
	switch from := from.(type) {
	case *value.Dict:
		return from.Get(step), lines.Key(from, step)
	case *value.List:
		if index, ok := step.(int); ok && index < from.Len() {
			return from.Items[index], lines.Item(from, index)
		}
	}
	return nil, 0
}
