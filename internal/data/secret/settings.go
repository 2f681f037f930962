package secret

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// keyedByUsers are the settings that hold no credential, and whose keys are users' own words, such as a nodegroup
// "passive" or the pillar path "secrets:db".
var keyedByUsers = []string{"nodegroups", "file_roots", "pillar_roots", "decrypt_pillar", PillarSetting}

// HideInSettings copies settings, hiding those whose names suggest a credential, and the logins in URLs.
func HideInSettings(settings any) any {
	switch settings := settings.(type) {
	case string:
		return HideLogins(settings)
	case *value.List:
		shown := value.NewList()
		for _, item := range settings.Items {
			shown.Append(HideInSettings(item))
		}
		return shown
	case *value.Dict:
		shown := value.NewDict()
		for key, item := range settings.All() {
			if slices.Contains(keyedByUsers, value.Str(key)) {
				shown.Set(key, value.Copy(item))
				continue
			}
			if _, isNumber := item.(int); isSecretSetting(value.Str(key), isNumber) && value.Truth(item) {
				item = "<hidden>"
			}
			shown.Set(HideInSettings(key), HideInSettings(item))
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

func isSecretSetting(name string, holdsNumber bool) bool {
	words := []string{
		"secret", "pass", "bindpw", "database_url", "private", "credential", "api_key", "apikey", "access_key",
	}
	if !holdsNumber {
		// A number, as in token_expire, is no token.
		words = append(words, "token")
	}
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".key") ||
		slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
