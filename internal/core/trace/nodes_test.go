package trace

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

func TestAFailedCommandSaysWhy(t *testing.T) {
	why := func(changes ...any) string {
		return whyFailed(value.DictOf("comment", `Command "check" run`, "changes", value.DictOf(changes...)))
	}
	assert.Equal(t, "retcode 2: no such table", why("retcode", 2, "stdout", "migrating", "stderr", "no such table"))
	assert.Equal(t, `retcode 1: Command "check" run`, why("retcode", 1, "stdout", "", "stderr", ""))
	assert.Equal(t, `Command "check" run`, why())
}

func TestErrorsOfRenderingReadAsText(t *testing.T) {
	of := func(retcode int, items ...any) string {
		return gist(store.Task{Retcode: retcode, Return: value.From(items)}, longestGist)
	}
	assert.Equal(t, "retcode 1: Rendering SLS 'base:a' failed: a.sls:1: {{ x }}; No matching sls",
		of(1, "Rendering SLS 'base:a' failed: a.sls:1:\n    {{ x }}", "No matching sls"))
	assert.Equal(t, "retcode 1: ['a', 2]", of(1, "a", 2))
	assert.Equal(t, "['a', 'b']", of(0, "a", "b"))
	assert.Contains(t, gist(store.Task{Retcode: 2, Return: value.NewDict()}, longestGist), "an SLS has no states")
}
