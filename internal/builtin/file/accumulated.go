package file

import (
	"fmt"
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// accumulators is the text that a run's file.accumulated states have gathered, by file.
type accumulators struct {
	sync.Mutex
	byFile map[string][]*accumulator
}

type accumulator struct {
	name  string
	items []any
	// readers are the IDs and names under its require_in and watch_in.
	readers []string
}

// accumulatorsKey tells the runs of one job apart by their first state.
type accumulatorsKey struct{ run *sls.Chunk }

func accumulatorsOf(step *state.Step) *accumulators {
	var key accumulatorsKey
	if chunks := step.Chunks(); len(chunks) > 0 {
		key.run = chunks[0]
	}
	return module.Memo(step.Call, key, func() *accumulators { return &accumulators{byFile: map[string][]*accumulator{}} })
}

func (a *accumulators) add(file, name string, items []any, readers []string) {
	a.Lock()
	defer a.Unlock()
	at := slices.IndexFunc(a.byFile[file], func(known *accumulator) bool { return known.name == name })
	if at < 0 {
		at, a.byFile[file] = len(a.byFile[file]), append(a.byFile[file], &accumulator{name: name})
	}
	found := a.byFile[file][at]
	found.readers = append(found.readers, readers...)
	for _, item := range items {
		if !value.Contains(found.items, item) {
			found.items = append(found.items, item)
		}
	}
}

// variables returns the template variable accumulator, for a file that has any.
func (a *accumulators) variables(file string) *value.Dict {
	a.Lock()
	defer a.Unlock()
	if len(a.byFile[file]) == 0 {
		return nil
	}
	byName := value.NewDict()
	for _, gathered := range a.byFile[file] {
		byName.Set(gathered.name, value.NewList(slices.Clone(gathered.items)...))
	}
	return value.DictOf("accumulator", byName)
}

// lines returns the text gathered for one state's block, or for the whole file if none names that state.
func (a *accumulators) lines(file, reader string) []string {
	a.Lock()
	defer a.Unlock()
	var all, own []string
	for _, gathered := range a.byFile[file] {
		lines := value.Strings(value.Tuple(gathered.items))
		all = append(all, lines...)
		if slices.Contains(gathered.readers, reader) {
			own = append(own, lines...)
		}
	}
	if own != nil {
		return own
	}
	return all
}

type accumulatedArgs struct {
	Name     string `arg:"name,required" help:"The accumulator's name."`
	Filename string `arg:"filename,required" help:"The file whose template or block receives the text."`
	Text     []any  `arg:"text,required" help:"The text to add, or a list."`

	_ struct{} `unknown:"warn"`
}

func accumulatedState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.accumulated",
		Summary: "Gather text for the file.managed or file.blockreplace state that require_in or watch_in names.",
		Example: "{name: hosts, filename: /etc/app/hosts, text: web1}",
	}, func(step *state.Step, args accumulatedArgs) (state.Plan, error) {
		var readers []string
		for _, requisite := range slices.Concat(value.Listify(step.Low.Get("require_in")),
			value.Listify(step.Low.Get("watch_in"))) {
			if pair, ok := requisite.(*value.Dict); ok {
				requisite = pair.Get("file")
			}
			readers = append(readers, value.Strings(requisite)...)
		}
		if len(readers) == 0 {
			return state.Plan{}, fmt.Errorf(
				"orphaned accumulator %s in %s:%s: name a file state in its require_in or watch_in", args.Name,
				step.SLS, step.ID)
		}
		// Gathering changes nothing on the host, and a dry run needs the text too.
		accumulatorsOf(step).add(args.Filename, args.Name, args.Text, readers)
		return nothingToDo("Accumulator %s for file %s was charged by text", args.Name, args.Filename)
	})
}
