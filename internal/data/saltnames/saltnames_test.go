package saltnames

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHint(t *testing.T) {
	known := []string{"state.high", "file.mknod", "git.push", "yaml"}
	for _, c := range []struct {
		kind       Kind
		name, want string
	}{
		{Function, "state.pkg", "; Salt has this function, but it is not built into brine"},
		{Wheel, "key.gen_keys", "; Salt has this wheel function, but it is not built into brine"},
		{Renderer, "yamlex", "; Salt has this renderer, but it is not built into brine"},
		{State, "salt.state", "; Salt has it on minions too, but brine only on the server, as in an orchestration"},
		{Function, "file.managed", "; Salt has a state of that name, but no function"},
		{State, "git.pull", "; Salt has a function of that name, but no state"},
		{Function, "git.pusj", "; did you mean 'git.push'?"},
		{Renderer, "yamll", "; did you mean 'yaml'?"},
		{Function, "git", ""},
		{Function, "", ""},
	} {
		assert.Equal(t, c.want, Hint(c.kind, c.name, known), c.name)
	}
}

func TestNoFunctionOfSaltsIsTakenForATypo(t *testing.T) {
	for line := range strings.Lines(table) {
		if words := strings.Fields(line); words[0] != "#" && len(words) > 2 {
			name := words[1] + "." + words[len(words)-1]
			assert.NotContains(t, Hint(State, name, []string{name + "s"}), "did you mean", name)
		}
	}
}
