package acl_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/data/value"
)

func TestAnApproverIsNeverANamesake(t *testing.T) {
	settings := value.DictOf(
		"file", value.DictOf("^filename", "users", "ana", nil, "bob", nil, "ops-*", nil, "token:ci", nil),
		"ldap", value.DictOf("ana", nil, "ops-eve", nil))
	for _, each := range []struct {
		approver, eauth, name string
		admitted              bool
	}{
		{"ldap:ana", "ldap", "ana", true},
		{"ldap:ana", "file", "ana", false},
		{"ldap:ana", "file", "ldap:ana", false},
		{"*:ana", "file", "ana", true},
		{"ana", "file", "ana", false},
		{"bob", "file", "bob", true},
		{"bob", "", "bob", false},
		{"ops-*", "file", "ops-dan", true},
		{"ops-*", "file", "ops-eve", false},
		{"token:ci", "token", "token:ci", true},
		{"token:ci", "file", "token:ci", false},
		{"sso:ana", "sso", "sso:ana", true},
		{"sso:ana", "ldap", "sso:ana", false},
		{"bob", "sso", "sso:bob", false},
		{"root", "socket", "root", true},
		{"Reactor", "", "Reactor", true},
		{"*", "ldap", "ana", true},
	} {
		err := acl.Approvers{each.approver}.Admit(settings, each.eauth, each.name)
		assert.Equal(t, each.admitted, err == nil, "%+v: %v", each, err)
	}
	assert.NoError(t, acl.Approvers{"bob", "ldap:ana", "ops-*", "*"}.Check(settings))
	assert.ErrorContains(t, acl.Approvers{"ana"}.Check(settings),
		"each of file and ldap; write which is meant, as in 'file:ana'")
	settings.Set("pam", value.DictOf("wheel%", nil))
	assert.ErrorContains(t, acl.Approvers{"bob"}.Check(settings), "file and pam", "anyone may be in a group")
}
