package worker

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/agent/journal"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/sys/procgroup"
	"github.com/brine-sh/brine/internal/wire"
)

// The kinds of entry. A task keeps one key while it goes from offered, perhaps through waiting, to started and
// to its result, so each step is one write.
const (
	kindOffered = "offered"
	kindWaiting = "waiting"
	kindStarted = "started"
	kindResult  = "result"
	kindEvent   = "event"
	kindGroup   = "group"
)

// entry is a value in the journal, as JSON. Later releases must read it, so fields are only ever added.
type entry struct {
	Kind string `json:"kind"`
	// Task and Own describe what waits or has started.
	Task   *wire.Task       `json:"task,omitempty"`
	Own    *control.Own     `json:"own,omitempty"`
	Result *wire.Result     `json:"result,omitempty"`
	Event  *wire.Event      `json:"event,omitempty"`
	Group  *procgroup.Group `json:"group,omitempty"`
	// At is when an event happened.
	At time.Time `json:"at,omitzero"`
}

func taskKey(task wire.Task) string { return fmt.Sprintf("task/%d/%s", task.ID, task.JID) }

func eventEntry(event wire.Event) entry {
	if event.ID == "" {
		event.ID = rand.Text()
	}
	at := time.Now().Add(-time.Duration(event.Age * float64(time.Second)))
	return entry{Kind: kindEvent, Event: &event, At: at}
}

func (w *Worker) store(key string, e entry) {
	encoded, err := json.Marshal(e)
	if err != nil {
		w.log.Error("cannot journal an entry", "key", key, "error", err)
		return
	}
	w.journal.Put(key, encoded)
}

func load(from *journal.Journal, key string) (e entry, size int, err error) {
	encoded, err := from.Get(key)
	if err == nil {
		err = json.Unmarshal(encoded, &e)
	}
	return e, len(encoded), err
}

// recover takes over what an earlier process left.
func (w *Worker) recover() {
	if damaged := w.journal.Damaged(); damaged > 0 {
		w.log.Warn("skipped a torn or damaged part of the journal", "bytes", damaged)
	}
	var cutOff []entry
	for _, key := range w.journal.Keys() {
		found, size, err := load(w.journal, key)
		switch {
		case err != nil:
			w.log.Error("dropped an entry of the journal that cannot be read", "key", key, "error", err)
			w.journal.Delete(key)
		case found.Result != nil || found.Event != nil:
			w.outbox.enqueue(key, found, size)
		case found.Task != nil && (found.Kind == kindWaiting || found.Task.JID == w.options.Carried.JID):
			w.resumable = append(w.resumable, *found.Task)
		case found.Kind == kindStarted && found.Task != nil:
			cutOff = append(cutOff, found)
		case found.Group != nil:
			if found.Group.Kill() {
				w.log.Warn("ended the processes of an interrupted job", "group", found.Group.PID)
			}
			w.journal.Delete(key)
		default:
			// An offered task is the server's to decide: it is interrupted if it was claimed, and else offered again.
			w.journal.Delete(key)
		}
	}
	for _, found := range cutOff {
		w.log.Warn("a job was cut off when the agent last stopped", "jid", found.Task.JID, "function", found.Task.Function)
		w.queueResult(*found.Task, found.Own, wire.Result{
			Return: value.Box{V: errInterrupted.Error()}, Retcode: 1, Interrupted: true,
		})
	}
}
