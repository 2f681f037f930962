package layering

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const modulePath = "github.com/brine-sh/brine/"

// layers go from the bottom up. A group covers the packages below it too. It may import itself and the layers before
// its own, but not the other groups of its layer.
var layers = [][]string{
	{"internal/sys"},
	{"internal/data"},
	{"internal/wire"},
	{"internal/lang"},
	{"internal/host"},
	{"internal/builtin"},
	{"internal/agent"},
	{"migrations"},
	{"store"},
	{"internal/core"},
	{"api", "webhooks", "web", "jobs"},
	{"internal/server"},
	{"internal/cli"},
	{"cmd"},
	{"internal/testkit"},
	{"e2e", "tools"},
}

// barred lists what a group may not depend on, even through others, although it lies below.
var barred = map[string][]string{
	"internal/lang": {"net/http", "crypto/tls", "github.com/jackc"},
	"store":         {"internal/lang", "internal/host", "internal/builtin", "internal/agent"},
}

func within(group, path string) bool { return strings.HasPrefix(path+"/", group+"/") }

// placeOf returns a package's layer and group, or -1.
func placeOf(path string) (int, string) {
	for layer, groups := range layers {
		if at := slices.IndexFunc(groups, func(group string) bool { return within(group, path) }); at >= 0 {
			return layer, groups[at]
		}
	}
	return -1, ""
}

// list returns one of go list's fields for each package of the module.
func list(t *testing.T, field string) map[string][]string {
	format := `{{.ImportPath}} {{join .` + field + ` " "}}`
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-tags", "system", "-f", format,
		modulePath+"...").Output()
	require.NoError(t, err)
	byPackage := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(listing), modulePath, "")) {
		paths := strings.Fields(line)
		byPackage[paths[0]] = paths[1:]
	}
	return byPackage
}

func TestImportsPointDown(t *testing.T) {
	packages := list(t, "Deps")
	for path, dependencies := range packages {
		layer, group := placeOf(path)
		require.NotEqual(t, -1, layer, "%s is in no group", path)
		for _, used := range dependencies {
			if _, ours := packages[used]; ours {
				usedLayer, usedGroup := placeOf(used)
				assert.True(t, usedLayer < layer || usedGroup == group, "%s must not depend on %s", path, used)
			}
			isBarred := slices.ContainsFunc(barred[group], func(other string) bool { return within(other, used) })
			assert.False(t, isBarred, "%s must not depend on %s", path, used)
		}
	}
}

func TestOnePackageParsesYAML(t *testing.T) {
	var importers []string
	for path, imports := range list(t, "Imports") {
		if slices.Contains(imports, "gopkg.in/yaml.v3") {
			importers = append(importers, path)
		}
	}
	assert.Equal(t, []string{"internal/data/yaml"}, importers)
}
