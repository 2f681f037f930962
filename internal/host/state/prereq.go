package state

import "github.com/brine-sh/brine/internal/lang/sls"

// predict is the dry run of a state that another names in its prereq. The state's own requisites really run,
// apart from those that must wait for the answer: they are predicted in turn.
func (r *run) predict(chunk *sls.Chunk) Result {
	prediction, known := r.predictions[chunk.Index]
	if !known {
		r.predicting[chunk.Index] = true
		prediction = r.dryRun(chunk)
		delete(r.predicting, chunk.Index)
		r.predictions[chunk.Index] = prediction
	}
	return prediction
}

func (r *run) dryRun(chunk *sls.Chunk) Result {
	if refusal, refused := r.refuse(chunk); refused {
		return refusal
	}
	await, circle := r.follow(chunk, true)
	if circle != nil {
		return circularity(chunk, circle)
	} else if r.stopped {
		return Result{}
	}
	requisites := await()
	decision := Decide(requisites)
	if !decision.Runs() {
		result := Withheld(decision, requisites)
		if (decision == Fail || decision == SkipPrereq) && r.journal.entryOf(chunk) == nil {
			r.record(chunk, result)
		}
		return result
	}
	tester, opts := r.Executor, r.Call.Opts().Clone()
	opts.Set("test", true)
	tester.Call = r.Call.WithOpts(opts)
	result := tester.Execute(chunk, Proceed)
	if decision == React && result.Verdict == Succeeded && !result.SkipWatch && r.reacts(chunk) {
		result.Verdict = Pending
	}
	return result
}

func (r *run) reacts(chunk *sls.Chunk) bool {
	function, err := r.resolve(chunk)
	return err == nil && function.Watch != nil
}

// mustWait tells whether a state cannot run until one that is now being visited has.
func (r *run) mustWait(chunk *sls.Chunk, seen map[int]bool) bool {
	if seen[chunk.Index] || r.journal.entryOf(chunk) != nil {
		return false
	}
	seen[chunk.Index] = true
	if r.visiting[chunk.Index] {
		return true
	}
	for kind, other := range r.requisitesOf(chunk) {
		if kind != sls.Prereq && r.mustWait(other, seen) {
			return true
		}
	}
	return false
}
