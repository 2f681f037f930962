package builtin_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/cli/check"
	"github.com/brine-sh/brine/internal/data/value"
)

// Each function takes by position what Salt's does. It may take more after those, since Salt refuses such a call.
func TestArgumentsAreInSaltsOrder(t *testing.T) {
	shorter := map[string][]string{
		// A True in the place of queue would apply the states, though it was most likely meant for test.
		"state.low": {"data"}, "state.template": {"tem"}, "state.template_str": {"tem"},
		// Salt's *args are mods alone in the one, and unused on Linux in the other.
		"state.test": {"mods"}, "network.mod_bufsize": {"iface"},
	}
	table, err := os.ReadFile("testdata/salt-orders.txt")
	require.NoError(t, err)
	registries, _ := check.BuiltIns()
	compared := 0
	for line := range strings.Lines(string(table)) {
		words := strings.Fields(line)
		if words[0] == "#" {
			continue
		}
		name, onRedHat := strings.CutSuffix(words[1], "@RedHat")
		function, wanted := registries[words[0]].Lookup(name), words[2:]
		if function == nil {
			continue
		}
		signature := function.Signature()
		if onRedHat && signature.OnRedHat != nil {
			signature = signature.OnRedHat
		}
		if only, ok := shorter[name]; ok {
			wanted = only
		}
		bound := slices.Clone(signature.Positional)
		if signature.Rest != nil {
			bound = append(bound, "*")
		}
		for i, name := range wanted {
			if param := signature.Param(name); param != nil {
				wanted[i] = param.Name
			} else if signature.Rest != nil && i >= len(signature.Positional) && slices.Contains(signature.Ignored, name) {
				bound = slices.Insert(bound, i, name)
			}
		}
		bound = bound[:min(len(bound), len(wanted))]
		assert.Equal(t, strings.Join(wanted, " "), strings.Join(bound, " "), "%s %s", words[0], words[1])
		compared++
	}
	assert.Greater(t, compared, 900)
}

func TestArgspecShowsTheOrderThatBinds(t *testing.T) {
	call := dataCall(t, "")
	order := func(name string) string {
		spec := invoke(t, call, "sys.argspec", name).(*value.Dict).GetDict(name)
		return strings.Join(value.Strings(spec.Get("args")), " ")
	}
	assert.Equal(t, "cwd url name opts git_opts user password identity https_user https_pass ignore_retcode saltenv "+
		"output_encoding", order("git.clone"))
	assert.Equal(t, "tem", order("state.template"))
	call.Grains().Set("os_family", "Debian")
	assert.Equal(t, "refresh dist_upgrade", order("pkg.upgrade"))
	call.Grains().Set("os_family", "RedHat")
	assert.Equal(t, "name pkgs refresh skip_verify normalize minimal obsoletes diff_attr", order("pkg.upgrade"))
}

// These calls once meant a dry run, or an exclusion. In Salt's order they would apply what was meant to be left alone.
func TestAnArgumentInTheWrongPlaceAppliesNothing(t *testing.T) {
	call := dataCall(t, "")
	_, err := call.Invoke("state.template_str", []any{"hello: test.nop", true}, nil)
	assert.ErrorContains(t, err, "too many arguments")
	_, err = call.Invoke("state.highstate", []any{false, "database"}, nil)
	assert.ErrorContains(t, err, "'queue' must be True, False or a number, not 'database'")
}
