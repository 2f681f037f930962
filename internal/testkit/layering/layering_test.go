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

// A name covers the packages below it too.
var (
	surfaces   = []string{"api", "webhooks", "web", "jobs"}
	operations = []string{"internal/core/dispatch", "internal/core/reactor", "internal/core/orchestrate", "internal/core/runner", "internal/core/auth", "internal/core/fleet", "internal/core/roster", "internal/core/autoscale"}
	database   = []string{"store", "migrations", "store/postgres", "database/sql", "github.com/jackc", "github.com/riverqueue"}
	network    = []string{"net/http", "crypto/tls", "internal/host/fetch", "internal/agent"}
	language   = []string{"internal/data/value", "internal/data/yaml", "internal/lang/jinja", "internal/lang/render", "internal/lang/sls", "internal/lang/pillar", "internal/lang/target"}
	hostSide   = []string{"internal/agent", "internal/host/state", "internal/lang/module", "internal/host/grains", "internal/host/beacon", "internal/host/python", "internal/builtin", "internal/host", "internal/wire"}
)

func within(names []string, path string) bool {
	// This one only declares interfaces, which libraries such as uuid implement.
	return path != "database/sql/driver" && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(path+"/", name+"/") })
}

func TestImportsPointOneWay(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, modulePath+"...").Output()
	require.NoError(t, err)
	for _, rule := range []struct{ packages, barred []string }{
		{language, slices.Concat(network, database, operations, surfaces)},
		{hostSide, slices.Concat(database, operations, surfaces)},
		{[]string{"store"}, slices.Concat(operations, surfaces)},
		{operations, surfaces},
	} {
		checked := 0
		for line := range strings.Lines(strings.ReplaceAll(string(listing), modulePath, "")) {
			if paths := strings.Fields(line); within(rule.packages, paths[0]) {
				checked++
				barred := slices.DeleteFunc(paths[1:], func(path string) bool { return !within(rule.barred, path) })
				assert.Empty(t, barred, "%s must not depend on these", paths[0])
			}
		}
		assert.NotZero(t, checked, "no package is among %v", rule.packages)
	}
}

func TestOnePackageParsesYAML(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, modulePath+"...").Output()
	require.NoError(t, err)
	var importers []string
	for line := range strings.Lines(string(listing)) {
		if paths := strings.Fields(line); slices.Contains(paths, "gopkg.in/yaml.v3") {
			importers = append(importers, paths[0])
		}
	}
	assert.Equal(t, []string{modulePath + "internal/data/yaml"}, importers)
}
