package state

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// waitsApart tells whether a parallel state waits for its requisites while the run goes on. One that is held back
// under failhard must stop the run, and one in a prereq shares the run's predictions, so the run waits for those.
func (r *run) waitsApart(chunk *sls.Chunk) bool {
	return value.Truth(chunk.Low.Get("parallel")) && !FailsHard(r.Call.Opts(), chunk) &&
		len(chunk.Requisites[sls.Prerequired]) == 0
}

// launchAfter starts a parallel state that first waits for its requisites.
func (r *run) launchAfter(chunk *sls.Chunk, await func() []Requisite) {
	r.inParallel(r.journal.begin(chunk, chunk.Tag()), func(apart Executor) Result {
		requisites := await()
		decision := Decide(requisites)
		if !decision.Runs() {
			return Withheld(decision, requisites)
		}
		return r.inTurn(apart, unlessKilled(chunk, decision))
	})
}

func (r *run) inParallel(entry *entry, work func(Executor) Result) {
	apart := r.Executor
	apart.Call = isolated(r.Call)
	go func() {
		result := work(apart)
		announce(apart.Call, entry, result, len(r.journal.chunks))
		entry.end(result)
	}()
}

// inTurn does a parallel state's work once state_max_parallel allows it.
func (r *run) inTurn(apart Executor, work func(Executor) Result) Result {
	if r.parallel != nil {
		r.parallel <- struct{}{}
		defer func() { <-r.parallel }()
	}
	if apart.Call.Context.Err() != nil {
		return stoppedBefore(apart.Call)
	}
	result := work(apart)
	result.Extra = result.Extra.Clone()
	result.Extra.Set("__parallel__", true)
	return result
}

// isolated gives a parallel state its own copies of what templates and functions change in place.
func isolated(call *module.Call) *module.Call {
	apart := call.WithOpts(call.Opts().DeepCopy()).WithGrains(call.Grains().DeepCopy())
	if pillar, err := call.Pillar(); err == nil {
		return apart.WithPillar(pillar.DeepCopy())
	}
	return apart
}
