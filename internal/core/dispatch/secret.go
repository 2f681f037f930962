package dispatch

import (
	"time"

	"github.com/brine-sh/brine/store"
)

// The caller of a job on the built-in agent is already waiting, on the same server.
const secretLife = 10 * time.Second

// Confide gives the one who waits for a job a result other than the one that is stored. It keeps a secret, such as a
// private key, out of the history and the events.
func (d *Dispatcher) Confide(jid string, result any) {
	d.secrets.Store(jid, result)
	time.AfterFunc(secretLife, func() { d.secrets.Delete(jid) })
}

func (d *Dispatcher) reveal(tasks []store.Task) {
	if len(tasks) == 1 {
		if result, ok := d.secrets.LoadAndDelete(tasks[0].JID); ok {
			tasks[0].Return = result
		}
	}
}
