package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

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
