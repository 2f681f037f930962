package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/wire"
)

func (l Link) lacks(feature wire.Feature) bool { return l.Capability < feature.Since }

// Require refuses a request of an agent that lacks a feature. The job that made the request fails with the reason.
func (l Link) Require(feature wire.Feature) error {
	if !l.lacks(feature) {
		return nil
	}
	// Clients take the last three words, with their full stop, for a failure.
	return refusal(wire.CodeRefused, fmt.Sprintf(
		"upgrade the agent %s, whose brine is too old for this job: %s is not available.", l.agent, feature.Name))
}

// checkTask returns why the agent cannot do a task safely, or nil.
func (l Link) checkTask(task wire.Task) error {
	args, isState := value.Listify(task.Args), strings.HasPrefix(task.Function, "state.")
	alike, moved := argumentsAlike[task.Function]
	switch {
	case l.lacks(wire.SeveralFunctions) && wire.Split(task.Function, task.Args) != nil:
		return l.Require(wire.SeveralFunctions)
	case task.Function == wire.PlanFunction:
		return l.Require(wire.Planning)
	case task.Function == "agent.upgrade":
		return l.Require(wire.SelfUpgrade)
	case l.lacks(wire.SaltsOrder) && moved && len(args) > alike:
		return l.Require(wire.SaltsOrder)
	case l.lacks(wire.Masking) && isState && len(task.Secrets)+len(secret.InArguments(args, task.Kwargs, nil)) > 0:
		return l.Require(wire.Masking)
	case l.lacks(wire.FalseWords) && isState && hasFalseWord(value.NewList(task.Args, task.Kwargs)):
		return l.Require(wire.FalseWords)
	}
	return nil
}

func hasFalseWord(v any) bool {
	items, _ := value.AsSlice(v)
	if dict, ok := v.(*value.Dict); ok {
		items = dict.Values()
	}
	return yaml.CheckTruth(v) != nil || slices.ContainsFunc(items, hasFalseWord)
}

// checkPillar takes the list of secrets out of a pillar for an agent that knows of none, and refuses it to a job if it
// has any. The agent's own refresh is served, which keeps up the jobs that can upgrade it.
func (l Link) checkPillar(ctx context.Context, pillar *value.Dict) error {
	if !l.lacks(wire.Masking) {
		return nil
	}
	secrets, _ := pillar.Delete(wire.SecretsKey)
	if value.Truth(secrets) && tree.ReaderOf(ctx).Job != "" {
		return l.Require(wire.Masking)
	}
	return nil
}

// checkMine refuses mine data that the agent would have to mark.
func (l Link) checkMine(data *value.Dict) error {
	if !l.lacks(wire.MachineMarks) {
		return nil
	}
	if _, marked := value.OriginOf(value.MarkFrom(value.FromMachine, data)); marked {
		return l.Require(wire.MachineMarks)
	}
	return nil
}

// argumentsAlike has the functions whose order changed with wire.SaltsOrder, and how many arguments kept their places.
var argumentsAlike = map[string]int{
	"docker.build": 6, "git.archive": 4, "mount.set_fstab": 7, "pip.freeze": 3, "pip.install": 3, "pip.uninstall": 1,
	"pip.upgrade": 3, "pip.version": 1, "pkg.update": 0, "saltutil.sync_sdb": 1, "state.highstate": 1, "state.low": 1,
	"state.template": 1, "state.template_str": 1, "state.top": 2, "virtualenv.create": 3,
}

// failing returns a task that does nothing but fail. It ends as any other does, with no second path for its result.
func failing(task wire.Task, reason error) wire.Task {
	task.Function, task.Args, task.Kwargs = "test.exception", value.NewList(reason.Error()), value.NewDict()
	return task
}
