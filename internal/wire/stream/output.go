package stream

import "github.com/brine-sh/brine/internal/wire"

// Output is the live output after a cursor: the reply to GET /jobs/{jid}/output, or one event of its stream.
type Output struct {
	// Cursor asks, as the parameter cursor, for what follows.
	Cursor int64   `json:"cursor"`
	Pieces []Piece `json:"output"`
	// Slowest has the first of the running tasks, by when they began.
	Slowest []Busy `json:"slowest"`
	Counts  Counts `json:"counts"`
	// More says that more is stored already, and Ended that no more will come.
	More  bool `json:"more"`
	Ended bool `json:"ended"`
}

// Origin names a task. Step is set for the job of an orchestration's step.
type Origin struct {
	JID   string `json:"jid"`
	Agent string `json:"agent"`
	Step  string `json:"step,omitempty"`
}

// Piece is some text that a task has printed.
type Piece struct {
	Origin
	wire.Piece
}

// Busy is a running task.
type Busy struct {
	Origin
	// State is the state under way, if any.
	State   string `json:"state,omitempty"`
	Seconds int    `json:"seconds"`
}

// Counts counts tasks. NotRun has those that were called off before they began, and Failed the other failures.
type Counts struct {
	Queued    int `json:"queued"`
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	NotRun    int `json:"not_run"`
}
