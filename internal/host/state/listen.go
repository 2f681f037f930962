package state

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// notifyListeners runs, once each and after all else, the watch handlers of states that listen to one that changed.
// As in Salt they run after failhard too, since the changes that they answer have been made.
func (r *run) notifyListeners() {
	r.stopped = false
	chunks := r.journal.chunks
	changed := func(chunk *sls.Chunk) bool {
		result, _ := r.journal.ResultOf(chunk)
		return result.Triggers()
	}
	for _, chunk := range chunks {
		for _, index := range chunk.Requisites[sls.Listen] {
			if changed(chunks[index]) {
				r.notify(chunk)
			}
		}
		for _, index := range chunk.Requisites[sls.ListenIn] {
			if changed(chunk) {
				r.notify(chunks[index])
			}
		}
	}
	r.journal.wait()
	for _, chunk := range chunks {
		for _, missing := range chunk.Missing {
			if missing.Kind == sls.Listen || missing.Kind == sls.ListenIn && changed(chunk) {
				r.reportUnheard(chunk, missing)
			}
		}
	}
}

const handlerPrefix = "listener_"

// handlerOf returns the state under which a listener's reaction is reported, and its tag.
func handlerOf(listener *sls.Chunk) (*sls.Chunk, string) {
	// The copy is no state of the run, so no onfail handler is taken to have made up for its failure.
	handler := *listener
	handler.ID, handler.Index = handlerPrefix+listener.ID, -1
	tagged := handler
	tagged.Fun = "mod_watch"
	return &handler, tagged.Tag()
}

func (r *run) notify(listener *sls.Chunk) {
	handler, tag := handlerOf(listener)
	if r.stopped || r.journal.tagged(tag) != nil {
		return
	}
	entry := r.journal.begin(handler, tag)
	if refusal, refused := r.refuse(listener); refused {
		r.finish(entry, refusal)
		return
	}
	r.launch(handler, entry, func(e Executor) Result { return e.Notify(handler) })
}

func (r *run) reportUnheard(chunk *sls.Chunk, missing sls.Reference) {
	result := failure("%sReferenced state %s: %s does not exist%s", position(chunk), missing.State,
		missing.Name, missing.Hint)
	// Salt passes over a bare name that matches nothing.
	if missing.State == "id" {
		if declared := r.journal.entryOf(chunk); declared != nil {
			declared.result.Warnings = append(declared.result.Warnings, result.Comment)
		}
		return
	}
	result.Extra = value.DictOf("name", "listen_"+missing.State+":"+missing.Name)
	stray := &sls.Chunk{
		Index: -1, State: "Listen_Error", Fun: "Listen_Error", ID: "listen_" + missing.Name,
		Low: value.DictOf("name", "listen_"+missing.State, "__sls__", chunk.SLS),
	}
	if r.journal.tagged(stray.Tag()) == nil {
		r.record(stray, result)
	}
}
