package builtin_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/host/state"
)

// Each line of used-arguments.txt is a state function and the arguments that public trees give it. Some of those are
// mistakes that Salt lets through, so a warning is enough.
func TestArgumentsOfPublicTreesAreNotRefused(t *testing.T) {
	table, err := os.ReadFile("testdata/used-arguments.txt")
	require.NoError(t, err)
	states := state.NewRegistry(builtin.States()...)
	for line := range strings.Lines(string(table)) {
		words := strings.Fields(line)
		function, err := states.Resolve(nil, words[0])
		require.NoError(t, err)
		signature := function.Signature()
		for _, name := range words[1:] {
			known := signature.Has(name) || slices.Contains(signature.Ignored, name)
			passes := (signature.Extra != nil || signature.WarnUnknown) && !slices.Contains(signature.Unsupported, name)
			assert.True(t, known || passes, "%s refuses %s", words[0], name)
		}
	}
}
