package acl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
)

// Two more names stand in a backend's place: for root on the server's own socket, and for callers who did not log in,
// such as the reactor.
const (
	bySocket = "socket"
	byServer = "server"
)

// Approvers are globs of the users who may decide on a step. Each is "backend:name", or a bare name, which counts only
// if a single backend admits it: a namesake in another is someone else. Nil means anyone, as does "*".
type Approvers []string

// Check refuses a bare name that several backends of external_auth admit.
func (a Approvers) Check(externalAuth *value.Dict) error {
	for _, entry := range a {
		if entry == "*" || strings.Contains(entry, ":") {
			continue
		}
		if backends := admitting(externalAuth, entry); len(backends) > 1 {
			return ambiguous(entry, backends)
		}
	}
	return nil
}

// Admit says why a user is not among the approvers. The name is as jobs show it, and eauth is "" without a login.
func (a Approvers) Admit(externalAuth *value.Dict, eauth, name string) error {
	if a == nil {
		return nil
	}
	eauth = cmp.Or(eauth, byServer)
	refusal := fmt.Errorf("its approvers are %s", strings.Join(a, ", "))
	for _, entry := range a {
		backend, user, qualified := strings.Cut(entry, ":")
		switch {
		case entry == "*":
			return nil
		case qualified:
			if glob.Match(backend, eauth) && glob.Match(user, withoutBackend(eauth, name)) {
				return nil
			}
		case glob.Match(entry, name):
			backends := admitting(externalAuth, name)
			if slices.Equal(backends, []string{eauth}) {
				return nil
			} else if len(backends) > 1 {
				refusal = ambiguous(name, backends)
			}
		}
	}
	return refusal
}

// ShowsBackend tells whether jobs show a backend's users as "backend:name". Those of Salt's backends go by their names.
func ShowsBackend(eauth string) bool {
	return eauth == "token" || eauth == "oidc" || eauth == "sso"
}

func withoutBackend(eauth, name string) string {
	if ShowsBackend(eauth) {
		return strings.TrimPrefix(name, eauth+":")
	}
	return name
}

func ambiguous(name string, backends []string) error {
	return fmt.Errorf("the approver '%s' may be a different user in each of %s; write which is meant, as in '%s:%s'",
		name, strings.Join(backends, " and "), backends[0], name)
}

// admitting lists the backends by which someone of this name could call. Groups are known only at a login, so an entry
// for a group counts for every name.
func admitting(externalAuth *value.Dict, name string) (backends []string) {
	for _, backend := range []string{"file", "ldap", "pam", "sharedsecret"} {
		hasGroups := backend == "ldap" || backend == "pam"
		if slices.ContainsFunc(externalAuth.GetDict(backend).Keys(), func(written any) bool {
			key := value.Str(written)
			return key == "*" || hasGroups && strings.HasSuffix(key, "%") ||
				!strings.HasPrefix(key, "^") && namesUser(key, name)
		}) {
			backends = append(backends, backend)
		}
	}
	switch name {
	case "root":
		backends = append(backends, bySocket)
	case "Reactor", "Schedule":
		backends = append(backends, byServer)
	}
	return backends
}
