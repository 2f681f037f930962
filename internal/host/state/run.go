package state

import (
	"context"
	"iter"
	"slices"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// DisabledGrain lists the SLS files and state functions that state.disable has switched off.
const DisabledGrain = "state_runs_disabled"

// Options shape a run. Test mode, failhard and state_events are read from the call's opts.
type Options struct {
	Functions Resolver
	Mock      bool
	// OnlyID runs just the states with this ID, and what they require.
	OnlyID string
	// Single is for a caller that takes the run's one result: sub-states stay inside it.
	Single bool
	// ReloadPillar compiles the run's pillar again, for reload_pillar.
	ReloadPillar func(call *module.Call) (*value.Dict, error)
}

// run walks the states in order, and goes first to whatever each one requires.
type run struct {
	Executor
	options Options
	journal *journal
	// visiting and predicting have the states whose requisites are being followed, for a real run and for a prereq.
	visiting, predicting map[int]bool
	predictions          map[int]Result
	stopped              bool
	// whyKilled is the comment of the states that a soft kill leaves, or "".
	whyKilled string
	// parallel holds a token for each parallel state under way. It is nil unless state_max_parallel is set.
	parallel chan struct{}
}

// Run applies compiled states.
func Run(call *module.Call, compiled *sls.Compiled, options Options) *Report {
	journal := newJournal(compiled.Chunks)
	r := &run{
		Executor: Executor{Call: call, Functions: options.Functions, History: journal, Mock: options.Mock},
		options:  options, journal: journal,
		visiting: map[int]bool{}, predicting: map[int]bool{}, predictions: map[int]Result{},
	}
	if limit, _ := call.Opts().Get("state_max_parallel").(int); limit > 0 {
		r.parallel = make(chan struct{}, limit)
	}
	selected := compiled.Chunks
	if options.OnlyID != "" {
		selected = slices.DeleteFunc(slices.Clone(selected), func(chunk *sls.Chunk) bool {
			return chunk.ID != options.OnlyID
		})
	}
	for _, chunk := range selected {
		if refusal, disabled := r.disabled(chunk); disabled && journal.entryOf(chunk) == nil {
			journal.begin(chunk, chunk.Tag()).end(refusal)
		}
	}
	for _, chunk := range selected {
		r.visit(chunk)
	}
	r.failUnstarted(selected)
	journal.wait()
	if options.OnlyID == "" {
		r.notifyListeners()
		r.stopped = r.stopped || r.whyKilled != ""
		r.addBeacons()
	}
	report := journal.report(options.Single)
	report.hasWatch = func(chunk *sls.Chunk) bool {
		function, err := r.resolve(chunk)
		return err == nil && function.Watch != nil
	}
	return report
}

func (r *run) visit(chunk *sls.Chunk) {
	r.heedMarks(chunk)
	if r.stopped || r.journal.entryOf(chunk) != nil {
		return
	}
	if refusal, refused := r.refuse(chunk); refused {
		r.record(chunk, refusal)
		return
	}
	r.visiting[chunk.Index] = true
	await, circle := r.follow(chunk, false)
	delete(r.visiting, chunk.Index)
	switch {
	case r.stopped || r.journal.entryOf(chunk) != nil:
	case circle != nil:
		r.record(chunk, circularity(chunk, circle))
	case r.waitsApart(chunk):
		r.launchAfter(chunk, await)
	default:
		requisites := await()
		if decision := Decide(requisites); decision.Runs() {
			r.launch(chunk, r.journal.begin(chunk, chunk.Tag()), unlessKilled(chunk, decision))
		} else {
			r.withhold(chunk, decision, requisites)
		}
	}
}

func stoppedBefore(call *module.Call) Result {
	return failure("The run was stopped before this state: %v", context.Cause(call.Context))
}

func circularity(chunk, circle *sls.Chunk) Result {
	return failure("Recursive requisite found\n%s'%s' needs '%s', which in turn needs it", position(chunk),
		chunk.ID, circle.ID)
}

// refuse fails a state that cannot run whatever its requisites do.
func (r *run) refuse(chunk *sls.Chunk) (Result, bool) {
	if refusal, disabled := r.disabled(chunk); disabled {
		return refusal, true
	}
	return Unresolved(chunk)
}

func (r *run) disabled(chunk *sls.Chunk) (Result, bool) {
	for _, pattern := range value.Strings(r.Call.Grains().Get(DisabledGrain)) {
		if glob.Match(pattern, chunk.Function()) {
			return failure(`The state function "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`,
				chunk.Function(), pattern), true
		}
	}
	return Result{}, false
}

// follow runs a state's requisites, and returns a function that waits for their results; or else the requisite that
// leads back to the state. Parallel requisites have all been started before any is waited for.
func (r *run) follow(chunk *sls.Chunk, forPrediction bool) (await func() []Requisite, circle *sls.Chunk) {
	var requisites []Requisite
	var toAwait []int
	for kind, other := range r.requisitesOf(chunk) {
		requisite := Requisite{Kind: kind, Chunk: other}
		switch {
		case kind == sls.Prerequired && forPrediction:
			continue
		case kind == sls.Prereq && r.predicting[other.Index]:
			return nil, other
		case kind == sls.Prereq:
			requisite.Result = r.predict(other)
		case forPrediction && r.mustWait(other, map[int]bool{}):
			if r.predicting[other.Index] || r.visiting[other.Index] && len(other.Requisites[sls.Prerequired]) == 0 {
				continue
			}
			requisite.Result = r.predict(other)
		case r.visiting[other.Index] && r.journal.entryOf(other) == nil:
			return nil, other
		default:
			r.visit(other)
			toAwait = append(toAwait, len(requisites))
		}
		if r.stopped {
			return nil, nil
		}
		requisites = append(requisites, requisite)
	}
	return func() []Requisite {
		for _, i := range toAwait {
			requisites[i].Result = r.journal.entryOf(requisites[i].Chunk).await()
		}
		return requisites
	}, nil
}

// requisitesOf yields the states that bear on whether one runs. Listening does not.
func (r *run) requisitesOf(chunk *sls.Chunk) iter.Seq2[sls.Kind, *sls.Chunk] {
	return func(yield func(sls.Kind, *sls.Chunk) bool) {
		for _, kind := range sls.Kinds {
			for _, index := range chunk.Requisites[kind] {
				if kind != sls.Listen && kind != sls.ListenIn && !yield(kind, r.journal.chunks[index]) {
					return
				}
			}
		}
	}
}

func (r *run) withhold(chunk *sls.Chunk, decision Decision, requisites []Requisite) {
	result := Withheld(decision, requisites)
	prediction, predicted := r.predictions[chunk.Index]
	if decision != Fail || !predicted || len(chunk.Requisites[sls.Prerequired]) == 0 {
		r.record(chunk, result)
		return
	}
	if prediction.Verdict == Failed {
		result.Comment = prediction.Comment
	}
	// Salt reports the dry run's verdict for a state whose preparation failed. What requires it still fails.
	entry := r.journal.begin(chunk, chunk.Tag())
	entry.reported = &prediction.Verdict
	r.finish(entry, result)
}

func (r *run) record(chunk *sls.Chunk, result Result) {
	r.finish(r.journal.begin(chunk, chunk.Tag()), result)
}

func (r *run) launch(chunk *sls.Chunk, entry *entry, work func(Executor) Result) {
	if r.Call.Context.Err() != nil {
		r.finish(entry, stoppedBefore(r.Call))
		return
	}
	if !value.Truth(chunk.Low.Get("parallel")) {
		r.finish(entry, r.reload(chunk, work(r.Executor)))
		return
	}
	r.inParallel(entry, func(apart Executor) Result { return r.inTurn(apart, work) })
}

func (r *run) finish(entry *entry, result Result) {
	announce(r.Call, entry, result, len(r.journal.chunks))
	entry.end(result)
	if result.Verdict == Failed && (FailsHard(r.Call.Opts(), entry.chunk) || r.Call.Context.Err() != nil) {
		r.stopped = true
	}
}

// FailsHard tells whether a failure of this state ends its run.
func FailsHard(opts *value.Dict, chunk *sls.Chunk) bool {
	setting, ok := chunk.Low.Lookup("failhard")
	if !ok {
		setting = opts.Get("failhard")
	}
	return value.Truth(setting) && !value.Truth(opts.Get("test"))
}
