package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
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

func TestASecretSettingIsRefusedAndNotDisguised(t *testing.T) {
	call := module.NewCall(t.Context(), &module.Host{
		Opts: value.DictOf("db", value.DictOf("password", "CANARY", "port", 5432)),
	}, module.Job{})
	for _, key := range []string{"db", "db:password"} {
		_, err := getSetting(call, configGetArgs{Key: key})
		assert.ErrorContains(t, err, "holds a secret")
	}
	port, err := getSetting(call, configGetArgs{Key: "db:port"})
	assert.NoError(t, err)
	assert.Equal(t, 5432, port)
}
