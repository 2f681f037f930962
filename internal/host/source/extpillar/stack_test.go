package extpillar

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func TestAGrainPicksOneFileOfTheStack(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"lines.cfg":         {Data: []byte("\ufeffroles/{{ __grains__.role }}.yml\r\n")},
		"list.cfg":          {Data: []byte("- roles/{{ __grains__.role }}.yml\n")},
		"roles/web 1.yml":   {Data: []byte("role: {{ __grains__.role }}")},
		"roles/db.yml":      {Data: []byte("secret: db")},
		"roles/mistake.yml": {Data: []byte("__: merge")},
		"hosts/other.yml":   {Data: []byte("secret: other")},
	}))
	for _, config := range []string{"lines.cfg", "list.cfg"} {
		stackOf := func(role string) (*value.Dict, error) {
			grains := value.MarkFrom(value.FromSelf, value.DictOf("role", role)).(*value.Dict)
			call := statetest.New(t, nil).Call().WithGrains(grains)
			return fromStack(call, value.NewDict(), stackArgs{Configs: []any{dir + "/" + config}})
		}
		for role, want := range map[string]string{"web 1": "{'role': 'web 1'}", "*": "{}", "[d]b": "{}"} {
			stack, err := stackOf(role)
			require.NoError(t, err)
			assert.Equal(t, want, value.Repr(stack), role)
		}
		for role, cause := range map[string]string{
			"../hosts/other": "with no '..'", "x\nhosts/other": "line break", "mistake": "the strategy 'merge' is not",
		} {
			_, err := stackOf(role)
			assert.ErrorContains(t, err, cause)
		}
	}
}
