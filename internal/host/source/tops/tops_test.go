package tops

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

func classify(t *testing.T, id, script string) (*value.Dict, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my classifier")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755))
	opts := value.DictOf("master_tops", value.DictOf("ext_nodes", "'"+path+"' first"))
	return Assigned(module.NewCall(t.Context(), &module.Host{ID: id, Opts: opts}, module.Job{}))
}

func TestWhatAClassifierAssigns(t *testing.T) {
	for script, want := range map[string]string{
		`echo "classes: [$1, '$2']"`:                            "{'base': ['first', 'web 1;$x']}",
		`echo "{environment: dev, classes: {b: {x: 1}, a: ~}}"`: "{'dev': ['b', 'a']}",
		`echo "classes: []"`:                                    "{'base': []}",
		`echo "parameters: {}"`:                                 "{}",
		`true`:                                                  "{}",
	} {
		assigned, err := classify(t, "web 1;$x", script)
		require.NoError(t, err)
		assert.Equal(t, want, value.Repr(assigned), script)
	}
}

func TestAClassifierThatCannotBeBelievedFails(t *testing.T) {
	for script, cause := range map[string]string{
		`echo "classes: [a]"; echo no database >&2; exit 3`: "status 3: no database",
		`echo "unknown host"`:                               "not a mapping",
		`echo "classes: web"`:                               "not a list of SLS names",
		`echo "classes: [{a: 1}]"`:                          "not the name of an SLS",
		`echo "classes: [a"`:                                "cannot be used",
	} {
		_, err := classify(t, "web1", script)
		assert.ErrorContains(t, err, cause)
	}
	_, err := classify(t, "--help", "true")
	assert.ErrorContains(t, err, "for an option")
}
