package backend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

func (l LDAP) groups(conn *ldap.Conn, user string) ([]string, error) {
	switch {
	case l.ActiveDirectory:
		return l.activeDirectoryGroups(conn, user)
	case l.FreeIPA:
		return l.freeIPAGroups(conn, user)
	}
	return l.posixGroups(conn, user)
}

func both(attribute, wanted, class string) string {
	return fmt.Sprintf("(&(%s=%s)(objectClass=%s))", attribute, ldap.EscapeFilter(wanted), class)
}

// posixGroups finds groups that list the user, or else the user's own entry, which lists the groups.
func (l LDAP) posixGroups(conn *ldap.Conn, user string) ([]string, error) {
	base := l.BaseDN
	if l.GroupOU != "" {
		base = "ou=" + l.GroupOU + "," + base
	}
	found, err := search(conn, base, ldap.ScopeWholeSubtree, both(l.AccountAttribute, user, l.GroupClass),
		l.AccountAttribute, l.GroupAttribute, "cn")
	var groups []string
	for _, entry := range found {
		if slices.Contains(entry.GetEqualFoldAttributeValues(l.AccountAttribute), user) {
			groups = append(groups, entry.GetEqualFoldAttributeValue("cn"))
		}
		if leafName(entry.DN) == user {
			groups = append(groups, leafNames(entry.GetEqualFoldAttributeValues(l.GroupAttribute))...)
		}
	}
	return groups, err
}

func (l LDAP) activeDirectoryGroups(conn *ldap.Conn, user string) ([]string, error) {
	people, err := search(conn, l.BaseDN, ldap.ScopeWholeSubtree, both(l.AccountAttribute, user, l.PersonClass), "dn")
	if len(people) != 1 {
		return nil, err
	}
	found, err := search(conn, l.BaseDN, ldap.ScopeWholeSubtree, both("member", people[0].DN, l.GroupClass), "cn")
	var groups []string
	for _, entry := range found {
		groups = append(groups, entry.GetEqualFoldAttributeValue("cn"))
	}
	return groups, err
}

func (l LDAP) freeIPAGroups(conn *ldap.Conn, user string) ([]string, error) {
	found, err := search(conn, l.GroupBaseDN, ldap.ScopeWholeSubtree, withUser(l.GroupFilter, ldap.EscapeFilter(user)),
		l.AccountAttribute, l.GroupAttribute)
	var groups []string
	for _, entry := range found {
		members := slices.Concat(entry.GetEqualFoldAttributeValues(l.AccountAttribute),
			entry.GetEqualFoldAttributeValues(l.GroupAttribute))
		if slices.Contains(leafNames(members), user) {
			groups = append(groups, leafName(entry.DN))
		}
	}
	return groups, err
}

// leafName is the value of a DN's first part. Text that is no DN is its own name.
func leafName(dn string) string {
	parsed, err := ldap.ParseDN(dn)
	if err != nil || len(parsed.RDNs) == 0 {
		return dn
	}
	return parsed.RDNs[0].Attributes[0].Value
}

func leafNames(dns []string) []string {
	names := make([]string, len(dns))
	for i, dn := range dns {
		names[i] = leafName(dn)
	}
	return names
}

// Computers returns the agent ids of the computers under a DN, for rules whose target is ldap(DN).
func (l LDAP) Computers(ctx context.Context, base string) ([]string, error) {
	conn, hangUp, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer hangUp()
	if err := l.bindForSearch(conn, ""); err != nil {
		return nil, err
	}
	found, err := search(conn, base, ldap.ScopeWholeSubtree, "(objectClass=computer)", "cn")
	ids := make([]string, len(found))
	for i, entry := range found {
		ids[i] = l.withoutDomain(strings.ToLower(entry.GetEqualFoldAttributeValue("cn")))
	}
	return ids, err
}

func (l LDAP) withoutDomain(name string) string {
	for _, domain := range l.StripDomains {
		if short, found := strings.CutSuffix(name, domain); found {
			return short
		}
	}
	return name
}
