package backend

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/wire/trust"
	"github.com/go-ldap/ldap/v3"
)

const ldapTimeout = 10 * time.Second

// LDAP checks a password by binding to a directory as the user.
type LDAP struct {
	_ struct{} `topic:"ldap" by:"server"`

	URI      string `arg:"auth.ldap.uri" help:"The directory's URL, in place of server, port and tls."`
	Server   string `arg:"auth.ldap.server" default:"localhost" help:"The directory's host."`
	Port     string `arg:"auth.ldap.port" default:"389" help:"The directory's port."`
	TLS      bool   `arg:"auth.ldap.tls" help:"Connect by ldaps. The port stays as it is, so set that too."`
	StartTLS bool   `arg:"auth.ldap.starttls" help:"Connect in the clear, and then start TLS. It cannot be combined with auth.ldap.tls."`
	NoVerify bool   `arg:"auth.ldap.no_verify" help:"Accept any certificate."`
	CAFile   string `arg:"auth.ldap.ca_file" help:"A file of certificates to trust in place of the system's."`

	BaseDN       string `arg:"auth.ldap.basedn" help:"Where searches begin."`
	Scope        int    `arg:"auth.ldap.scope" default:"2" help:"How deep to search for users: 0 for the base alone, 1 for one level, and 2 for all."`
	BindDN       string `arg:"auth.ldap.binddn" help:"The account that searches. Without 'bindpw' it is the user's own DN, and must hold {{ username }}."`
	BindPassword string `arg:"auth.ldap.bindpw" help:"The password of the account that searches."`
	Filter       string `arg:"auth.ldap.filter" help:"The search that finds a user. It must hold {{ username }}, and no other template."`
	Anonymous    bool   `arg:"auth.ldap.anonymous" help:"Search without binding."`
	// Salt checks no password at all when this and Anonymous are set.
	MembershipOnly bool `arg:"auth.ldap.auth_by_group_membership_only" help:"Has no effect. Together with 'anonymous' it is refused, because Salt then checks no password."`

	ActiveDirectory  bool     `arg:"auth.ldap.activedirectory" help:"Find groups as Active Directory keeps them."`
	FreeIPA          bool     `arg:"auth.ldap.freeipa" help:"Find groups by group_basedn and group_filter."`
	GroupOU          string   `arg:"auth.ldap.groupou,nullable" default:"Groups" help:"The unit under basedn that holds groups."`
	GroupClass       string   `arg:"auth.ldap.groupclass" default:"posixGroup" help:"The class of a group."`
	GroupAttribute   string   `arg:"auth.ldap.groupattribute" default:"memberOf" help:"The attribute that lists a user's groups."`
	AccountAttribute string   `arg:"auth.ldap.accountattributename" default:"memberUid" help:"The attribute that names a user."`
	PersonClass      string   `arg:"auth.ldap.persontype" default:"person" help:"The class of a user in Active Directory."`
	GroupBaseDN      string   `arg:"auth.ldap.group_basedn" help:"Where FreeIPA keeps groups."`
	GroupFilter      string   `arg:"auth.ldap.group_filter" help:"The search that finds a user's groups in FreeIPA."`
	StripDomains     []string `arg:"auth.ldap.minion_stripdomains" help:"Endings to cut from computers' names, for rules of the form 'ldap(DN)'."`
}

var usernamePlaceholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{-?\s*username\s*-?\}\}`)
})

// withUser puts a name, which the caller has escaped, in place of {{ username }}.
func withUser(template, escaped string) string {
	return usernamePlaceholder().ReplaceAllLiteralString(template, escaped)
}

// searches tells whether a user's DN is found by a search, or else made from BindDN.
func (l LDAP) searches() bool {
	return l.BindPassword != "" || l.Anonymous && l.BindDN == ""
}

// Validate tells what is wrong with the settings.
func (l LDAP) Validate() error {
	switch {
	case l.TLS && l.StartTLS:
		return errors.New("auth.ldap.tls and auth.ldap.starttls cannot both be set")
	case l.MembershipOnly && l.Anonymous:
		return errors.New(
			"auth.ldap.auth_by_group_membership_only with auth.ldap.anonymous checks no password, and is not supported")
	case l.searches() && !usernamePlaceholder().MatchString(l.Filter):
		return errors.New("auth.ldap.filter must hold {{ username }}")
	case !l.searches() && !usernamePlaceholder().MatchString(l.BindDN):
		return errors.New("auth.ldap.binddn must hold {{ username }}, unless auth.ldap.bindpw is set")
	case strings.Contains(withUser(l.Filter+l.BindDN+l.GroupFilter, ""), "{{"):
		return errors.New("auth.ldap's filter, binddn and group_filter take no template but {{ username }}")
	case l.FreeIPA && (l.GroupBaseDN == "" || l.GroupFilter == ""):
		return errors.New("auth.ldap.freeipa needs auth.ldap.group_basedn and auth.ldap.group_filter")
	}
	return nil
}

// Check implements Backend.
func (l LDAP) Check(ctx context.Context, user, password string) ([]string, error) {
	conn, hangUp, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer hangUp()
	dn, err := l.findUser(conn, user)
	if err != nil {
		return nil, err
	}
	if err := conn.Bind(dn, password); err != nil {
		if ldap.IsErrorAnyOf(err, ldap.ErrorNetwork, ldap.LDAPResultBusy, ldap.LDAPResultUnavailable) {
			return nil, err
		}
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if err := l.bindForSearch(conn, user); err != nil {
		return nil, err
	}
	return l.groups(conn, user)
}

func (l LDAP) connect(ctx context.Context) (conn *ldap.Conn, hangUp func(), err error) {
	address := l.URI
	if address == "" {
		scheme := "ldap://"
		if l.TLS {
			scheme = "ldaps://"
		}
		address = scheme + net.JoinHostPort(l.Server, l.Port)
	}
	secure, err := l.tlsConfig(address)
	if err != nil {
		return nil, nil, err
	}
	conn, err = ldap.DialURL(address, ldap.DialWithDialer(&net.Dialer{Timeout: ldapTimeout}),
		ldap.DialWithTLSConfig(secure))
	if err != nil {
		return nil, nil, err
	}
	conn.SetTimeout(ldapTimeout)
	closeConn := func() { _ = conn.Close() }
	stop := context.AfterFunc(ctx, closeConn)
	hangUp = func() { stop(); closeConn() }
	if l.StartTLS {
		if err := conn.StartTLS(secure); err != nil {
			hangUp()
			return nil, nil, err
		}
	}
	return conn, hangUp, nil
}

func (l LDAP) tlsConfig(address string) (*tls.Config, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("auth.ldap.uri: %w", err)
	}
	secure := &tls.Config{ServerName: parsed.Hostname(), InsecureSkipVerify: l.NoVerify}
	if l.CAFile == "" {
		return secure, nil
	}
	secure.RootCAs, err = trust.ReadAuthorities(l.CAFile)
	if err != nil {
		return nil, fmt.Errorf("auth.ldap.ca_file: %w", err)
	}
	return secure, nil
}

// bindForSearch binds as the account that searches, if there is one.
func (l LDAP) bindForSearch(conn *ldap.Conn, user string) error {
	if l.BindPassword == "" {
		return nil
	}
	if err := conn.Bind(withUser(l.BindDN, ldap.EscapeDN(user)), l.BindPassword); err != nil {
		return fmt.Errorf("binding as auth.ldap.binddn: %w", err)
	}
	return nil
}

func (l LDAP) findUser(conn *ldap.Conn, user string) (string, error) {
	if !l.searches() {
		return withUser(l.BindDN, ldap.EscapeDN(user)), nil
	}
	if err := l.bindForSearch(conn, user); err != nil {
		return "", err
	}
	found, err := search(conn, l.BaseDN, l.Scope, withUser(l.Filter, ldap.EscapeFilter(user)), "dn")
	if err != nil {
		return "", err
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%w: auth.ldap.filter finds %d entries", ErrRefused, len(found))
	}
	return found[0].DN, nil
}

// search takes a base that does not exist for one with no entries.
func search(conn *ldap.Conn, base string, scope int, filter string, attributes ...string) ([]*ldap.Entry, error) {
	// OpenLDAP's own clients allow a filter without its outer brackets, and Salt's documentation writes it so.
	if !strings.HasPrefix(filter, "(") {
		filter = "(" + filter + ")"
	}
	request := ldap.NewSearchRequest(base, scope, ldap.NeverDerefAliases, 0, 0, false, filter, attributes, nil)
	result, err := conn.SearchWithPaging(request, 500)
	if ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("searching %s for %s: %w", base, filter, err)
	}
	return result.Entries, nil
}
