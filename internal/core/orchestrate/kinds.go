package orchestrate

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/saltnames"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// kind is one of the salt.* states, which only an orchestration can run.
type kind struct {
	decl.Doc
	signature func() *decl.Signature
	bind      func(arguments *value.Dict) (action, []string, error)
}

func declare[A action](name, summary, example string) kind {
	bind := func(arguments *value.Dict) (action, []string, error) { return decl.Bind[A](nil, arguments) }
	return kind{decl.Doc{Name: name, Summary: summary, Example: example}, decl.For[A], bind}
}

var kinds = sync.OnceValue(func() map[string]kind {
	byName := map[string]kind{}
	for _, each := range []kind{
		declare[stateStep]("salt.state", "Apply states on agents.", "{name: deploy, tgt: web*, sls: [release]}"),
		declare[rolloutStep]("salt.rollout", "Apply states on agents in waves, check each, and roll back if too many fail.",
			"{name: release, tgt: web*, sls: release, waves: [1, 25%], check: health, rollback: previous}"),
		declare[functionStep]("salt.function", "Run an execution function on agents.",
			"{name: cmd.run, tgt: web*, arg: [uptime]}"),
		declare[runnerStep]("salt.runner", "Run a runner, or another orchestration.",
			"{name: state.orchestrate, mods: orch.inner}"),
		declare[wheelStep]("salt.wheel", "Run a wheel function.", "{name: key.accept, match: web1}"),
		declare[parallelStep]("salt.parallel_runners", "Run several runners at once.",
			"{name: both, runners: {up: [{name: manage.up}]}}"),
		declare[waitStep]("salt.wait_for_event", "Wait for an event from each of some ids.",
			"{name: salt/minion/*/start, id_list: [web1]}"),
		declare[approvalStep]("salt.approval", "Hold the run until a person approves.",
			"{name: go live, approvers: [ana], timeout: 3600}"),
		declare[rebootStep]("salt.reboot", "Reboot agents' machines, and wait until each is back from a new boot.",
			"{name: reboot, tgt: web1}"),
	} {
		byName[each.Name] = each
	}
	return byName
})

// States describes the salt.* states, for the manual.
func States() (functions []*state.Function) {
	for _, name := range slices.Sorted(maps.Keys(kinds())) {
		functions = append(functions, &state.Function{Doc: kinds()[name].Doc, Signature: kinds()[name].signature})
	}
	return functions
}

func isSaltStep(chunk *sls.Chunk) bool {
	return chunk.State == "salt"
}

// actionOf binds a step's arguments: those given, or else those written.
func actionOf(chunk *sls.Chunk, arguments *value.Dict) (action, []string, error) {
	if !isSaltStep(chunk) {
		return ordinaryStep{}, nil, nil
	}
	known, ok := kinds()[chunk.Function()]
	if !ok {
		hint := saltnames.Hint(saltnames.State, chunk.Function(), slices.Sorted(maps.Keys(kinds())))
		return nil, nil, &module.NotAvailableError{Name: chunk.Function(), Detail: hint}
	}
	if arguments == nil {
		arguments = value.NewDict()
		for key, item := range chunk.Low.All() {
			if name := value.Str(key); !state.IsGlobalArgument(name) || known.signature().Has(name) {
				arguments.Set(key, item)
			}
		}
	}
	return known.bind(arguments)
}

// needsGate tells whether a salt.* step has anything to evaluate on the server's host before its work.
func needsGate(chunk *sls.Chunk) bool {
	return isSaltStep(chunk) &&
		(chunk.Low.Has("onlyif") || chunk.Low.Has("unless") || chunk.Low.Has("creates") || hasSlot(chunk.Low, 0))
}

// needsCheck is needsGate for after the work.
func needsCheck(chunk *sls.Chunk) bool {
	return isSaltStep(chunk) &&
		(chunk.Low.Has("check_cmd") || chunk.Fun == "function" && chunk.Low.Get("fail_function") != nil)
}

// Slots are filled no deeper than in a mapping in a list that is an argument.
const deepestSlot = 3

func hasSlot(v any, depth int) bool {
	if text, ok := value.AsString(v); ok {
		return strings.HasPrefix(text, "__slot__:")
	}
	items, _ := value.AsSlice(v)
	if dict, ok := v.(*value.Dict); ok {
		items = dict.Values()
	}
	return depth < deepestSlot && slices.ContainsFunc(items, func(item any) bool { return hasSlot(item, depth+1) })
}
