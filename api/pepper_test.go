package api_test

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// testPepper drives Debian's salt-pepper, unchanged.
func testPepper(t *testing.T, admin client) {
	home := t.TempDir()
	pepper := func(password string, args ...string) (printed any, result harness.Result) {
		command := exec.Command("/usr/bin/salt-pepper", args...)
		command.Env = []string{
			"HOME=" + home, "SALTAPI_URL=" + admin.fleet.URL, "SALTAPI_EAUTH=file", "SALTAPI_USER=admin",
			"SALTAPI_PASS=" + password,
		}
		result = harness.Spawn(t, command).Wait()
		_ = json.Unmarshal([]byte(result.Stdout), &printed) // A failure prints no JSON.
		return printed, result
	}
	succeed := func(args ...string) any {
		printed, result := pepper(harness.AdminPassword, args...)
		require.Zero(t, result.Code, "%v: %+v", args, result)
		return printed
	}
	both := object{"web1": true, "web2": true}
	assert.Equal(t, both, dig(succeed("web*", "test.ping"), "return", 0))
	assert.Equal(t, both, dig(succeed("-L", "web1,web2", "test.ping"), "return", 0))
	assert.Equal(t, both, dig(succeed("--run-uri", "web*", "test.ping"), "return", 0))
	assert.Len(t, dig(succeed("--client", "local_batch", "--batch", "1", "web*", "test.ping"), "return"), 2)
	assert.Equal(t, "b", dig(succeed("web1", "test.arg", "one", "a=b"), "return", 0, "web1", "kwargs", "a"))
	assert.Contains(t, dig(succeed("--client", "runner", "manage.joined"), "return", 0), "web1")
	assert.Contains(t, dig(succeed("--client", "wheel", "key.list_all"), "return", 0, "data", "return", "minions"), "web1")

	succeed("-T", "web1", "test.ping")
	printed, _ := pepper("the cached token serves", "-T", "web1", "test.ping")
	assert.Equal(t, true, dig(printed, "return", 0, "web1"))

	_, result := pepper("wrong", "web1", "test.ping")
	assert.NotZero(t, result.Code)
}
