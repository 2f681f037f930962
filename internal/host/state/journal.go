package state

import (
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// entry is one state's place among a run's results, taken when it starts.
type entry struct {
	chunk  *sls.Chunk
	tag    string
	number int
	done   chan struct{}
	result Result
	// reported, if set, is shown in place of the result's verdict.
	reported *Verdict
}

func (e *entry) end(result Result) {
	e.result = result
	close(e.done)
}

func (e *entry) await() Result {
	<-e.done
	return e.result
}

func (e *entry) dict(result Result) *value.Dict {
	if e.reported != nil {
		result.Verdict = *e.reported
	}
	return result.Dict(e.chunk, e.number)
}

// journal is a run's History. Only the run's own goroutine adds to it; parallel states read it.
type journal struct {
	chunks []*sls.Chunk
	// tags are those of chunks. States with one tag are one state, and run once.
	tags    []string
	mutex   sync.RWMutex
	byTag   map[string]*entry
	entries []*entry
}

func newJournal(chunks []*sls.Chunk) *journal {
	j := &journal{chunks: chunks, tags: make([]string, len(chunks)), byTag: make(map[string]*entry, len(chunks))}
	for i, chunk := range chunks {
		j.tags[i] = chunk.Tag()
	}
	return j
}

func (j *journal) begin(chunk *sls.Chunk, tag string) *entry {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	begun := &entry{chunk: chunk, tag: tag, number: len(j.entries), done: make(chan struct{})}
	j.byTag[tag], j.entries = begun, append(j.entries, begun)
	return begun
}

func (j *journal) tagged(tag string) *entry {
	j.mutex.RLock()
	defer j.mutex.RUnlock()
	return j.byTag[tag]
}

func (j *journal) entryOf(chunk *sls.Chunk) *entry { return j.tagged(j.tags[chunk.Index]) }

func (j *journal) wait() {
	for _, begun := range j.entries {
		begun.await()
	}
}

// Chunks implements History.
func (j *journal) Chunks() []*sls.Chunk { return j.chunks }

// ResultOf implements History.
func (j *journal) ResultOf(chunk *sls.Chunk) (Result, bool) {
	if begun := j.entryOf(chunk); begun != nil {
		select {
		case <-begun.done:
			return begun.result, true
		default:
		}
	}
	return Result{}, false
}

// Report is how a run ended.
type Report struct {
	// Results has each state's result under its tag, in Salt's shape.
	Results *value.Dict
	// Failed is true if a state failed, unless a handler with onfail_stop: False made up for it.
	Failed bool

	journal *journal
	// hasWatch tells whether a state's function reacts to a watch.
	hasWatch func(*sls.Chunk) bool
}

func (j *journal) report(single bool) *Report {
	j.wait()
	report := &Report{Results: value.NewDict(), journal: j}
	for _, ended := range j.entries {
		report.Results.Set(ended.tag, ended.dict(ended.result))
		report.Failed = report.Failed || ended.result.Verdict == Failed && !Recovered(j, ended.chunk)
	}
	if !single {
		report.Results = withSubStates(report.Results)
	}
	report.Results = secret.HideNamedLogins(report.Results)
	return report
}

// Recovered tells whether a failed state has onfail handlers that say onfail_stop: False, and all of them succeeded.
func Recovered(history History, failed *sls.Chunk) bool {
	recovered := false
	for _, handler := range history.Chunks() {
		if handler.Low.Get("onfail_stop") == false && slices.Contains(handler.Requisites[sls.OnFail], failed.Index) {
			result, _ := history.ResultOf(handler)
			if recovered = result.Verdict == Succeeded; !recovered {
				return false
			}
		}
	}
	return recovered
}
