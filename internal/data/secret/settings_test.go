package secret_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
)

func TestSettingsAreShownWithoutSecrets(t *testing.T) {
	shown := value.Repr(secret.HideInSettings(value.DictOf(
		"sharedsecret", "CANARY", "s3.key", "CANARY", "slack", value.DictOf(
			"api_key", "CANARY"), "pagerduty.apikey", "CANARY",
		"aws_access_key", "CANARY", "gitfs_remotes", value.NewList(
			"https://ci:CANARY@git.test/a.git", value.DictOf("https://CANARY@git.test/b.git", value.NewList())),
		"token_expire", 60, "ssl_key", "/etc/api.key",
	)))
	assert.NotContains(t, shown, "CANARY")
	for _, kept := range []string{"@git.test/a.git", "@git.test/b.git", "'token_expire': 60", "/etc/api.key"} {
		assert.Contains(t, shown, kept)
	}
}

func TestUsersOwnNamesInSettingsAreNotTakenForCredentials(t *testing.T) {
	settings := value.DictOf(
		"nodegroups", value.DictOf("passive", "db2"),
		"file_roots", value.DictOf("private", []string{"/srv/private"}),
		"pillar_roots", value.DictOf("secrets", []string{"/srv/secrets"}),
		"decrypt_pillar", value.NewList(value.DictOf("secrets:db", "gpg")),
		"secret_pillar", []string{"*:pin"},
	)
	assert.Equal(t, value.Repr(settings), value.Repr(secret.HideInSettings(settings)))
}
