package ini

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func TestStatesConvergeAndLoseNoOption(t *testing.T) {
	dir := t.TempDir()
	path := dir + "/app.ini"
	require.NoError(t, os.WriteFile(path,
		[]byte("\uFEFFtop=1\r\n[a]\r\n\tindented=1\r\next=x\r\next=y\r\nempty=\r\n[old]"), 0o600))
	b := statetest.New(t, States(), Functions())
	b.Observe = statetest.Tree(t, dir)

	result := b.Converges("ini.options_present", "name", path, "sections", value.DictOf("a", value.DictOf("indented", 2)))
	assert.Equal(t, "{'a': {'indented': {'before': '1', 'after': '2'}}}", value.Repr(result.Changes))
	b.Converges("ini.options_absent", "name", path, "sections", value.DictOf("a", []string{"empty"}, "top", nil))
	b.Converges("ini.sections_present", "name", path, "sections", []string{"new"})
	b.Converges("ini.sections_absent", "name", path, "sections", []string{"old"})
	result = b.Apply("ini.options_present", "name", path, "sections", value.DictOf("a", value.DictOf("key", "x\n[admin]")))
	assert.Contains(t, result.Comment, "must be indented")

	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "\uFEFF[a]\nindented = 2\next = x\next = y\n\n[new]\n", string(data))
}
