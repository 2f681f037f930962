package trace

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestAFailedCommandSaysWhy(t *testing.T) {
	why := func(changes ...any) string {
		return whyFailed(value.DictOf("comment", `Command "check" run`, "changes", value.DictOf(changes...)))
	}
	assert.Equal(t, "retcode 2: no such table", why("retcode", 2, "stdout", "migrating", "stderr", "no such table"))
	assert.Equal(t, `retcode 1: Command "check" run`, why("retcode", 1, "stdout", "", "stderr", ""))
	assert.Equal(t, `Command "check" run`, why())
}
