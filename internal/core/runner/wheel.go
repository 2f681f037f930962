package runner

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

func (s *Service) otherWheel() []*module.Function {
	return []*module.Function{
		module.Declare(doc("config.values", "Show the server's settings, without secrets.", ""), showSettings),
		module.Declare(doc("minions.connected", "List the agents that are connected.", ""),
			func(c *module.Call, _ module.NoArgs) (any, error) {
				return fleet.Online(c.Context, s.Store.Queries)
			}),
	}
}

func showSettings(call *module.Call, _ module.NoArgs) (any, error) {
	return withoutSecrets(call.Opts()), nil
}

// withoutSecrets copies settings, hiding those whose names suggest a credential, and the logins in URLs. A runner's
// result goes into the history and an event.
func withoutSecrets(settings any) any {
	switch settings := settings.(type) {
	case string:
		return secret.HideLogins(settings)
	case *value.List:
		shown := value.NewList()
		for _, item := range settings.Items {
			shown.Append(withoutSecrets(item))
		}
		return shown
	case *value.Dict:
		shown := value.NewDict()
		for key, item := range settings.All() {
			if _, isNumber := item.(int); isSecretName(value.Str(key), isNumber) && value.Truth(item) {
				item = "<hidden>"
			}
			shown.Set(withoutSecrets(key), withoutSecrets(item))
		}
		// Whoever knows a destination's address can post there.
		for _, entry := range shown.GetDict("notify").Values() {
			if destination, _ := entry.(*value.Dict); destination.Has("url") {
				destination.Set("url", "<hidden>")
			}
		}
		return shown
	}
	return settings
}

func isSecretName(name string, holdsNumber bool) bool {
	words := []string{
		"secret", "pass", "bindpw", "database_url", "private", "credential", "api_key", "apikey", "access_key",
	}
	if !holdsNumber {
		// token_expire is none.
		words = append(words, "token")
	}
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".key") ||
		slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
