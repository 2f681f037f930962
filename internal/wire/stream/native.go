// Package stream holds the messages of the API's own routes for running and following a job, and nothing else.
//
// Unlike salt-api's routes, these report each result as it arrives, and keep values whole (see value.Encode).
// A reply is one JSON Update per line.
package stream

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// PathJobs takes a Request by POST. GET PathJobs/{jid} follows a job that exists, from its beginning.
const PathJobs = "/stream/jobs"

// PathUploads takes a parcel by POST, and answers with its id. DELETE PathUploads/{id} removes it.
const PathUploads = "/uploads"

// SudoHeader carries SUDO_USER from a command on the server's host.
const SudoHeader = "Brine-Sudo-User"

// ContentType is the type of a reply.
const ContentType = "application/x-ndjson"

// Request starts a job. Its arguments are final: nothing in them is parsed again.
type Request struct {
	// Kind is wire.KindModule (the default), wire.KindRunner or wire.KindWheel.
	Kind       string      `json:"kind,omitempty"`
	Function   string      `json:"fun"`
	Args       *value.List `json:"args,omitempty"`
	Kwargs     *value.Dict `json:"kwargs,omitempty"`
	Target     value.Box   `json:"tgt"`
	TargetType string      `json:"tgt_type,omitempty"`
	Delimiter  string      `json:"delimiter,omitempty"`
	// Several stands in place of Function, Args and Kwargs, for a job of several functions.
	Several []wire.Call `json:"several,omitempty"`
	// TTL is how many seconds an agent has to claim its task. Zero means the server's default.
	TTL float64 `json:"ttl,omitempty"`
	// Batch is a number or a percentage of agents at once, and BatchWait the seconds before a place is used again.
	Batch     string  `json:"batch,omitempty"`
	BatchWait float64 `json:"batch_wait,omitempty"`
	// FailHard starts no more of a batch after a failure.
	FailHard bool `json:"failhard,omitempty"`
	Subset   int  `json:"subset,omitempty"`
	// StartEvent has each agent announce that it has taken the job.
	StartEvent bool `json:"start_event,omitempty"`
	// Async ends the reply after its first Update.
	Async bool `json:"async,omitempty"`
	// Preview resolves the target and starts nothing: the only Update is a Job with no JID.
	Preview bool `json:"preview,omitempty"`
	wire.Returners
}

// Update is one line of a reply, with at most one field set. An empty one only keeps the connection open.
// Job comes first and End last; a reply that has neither End nor Failure was cut off, and the job goes on.
type Update struct {
	Job     *Job     `json:"job,omitempty"`
	Waiting *Waiting `json:"waiting,omitempty"`
	Step    *Step    `json:"step,omitempty"`
	Result  *Result  `json:"result,omitempty"`
	End     *End     `json:"end,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// Job says what was started. If no agent matched, JID is empty and nothing follows.
type Job struct {
	JID      string   `json:"jid"`
	Kind     string   `json:"kind"`
	Function string   `json:"fun"`
	Agents   []string `json:"agents"`
	// Unknown lists the ids in the target that no accepted key has.
	Unknown []string `json:"unknown,omitempty"`
}

// Waiting names the agents that are still awaited. It is sent when they change, but not in a job's first moments.
type Waiting struct {
	// Busy agents are running the task, Queued ones are online and have yet to start it.
	Busy    []string `json:"busy,omitempty"`
	Queued  []string `json:"queued,omitempty"`
	Offline []string `json:"offline,omitempty"`
}

// Step says that a step of an orchestration has started, is waiting for an approval, or has ended.
type Step struct {
	// Index is its place in the plan.
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function string `json:"fun"`
	// Status is running, waiting, succeeded, failed, skipped or cancelled.
	Status  string  `json:"status"`
	Changed bool    `json:"changed,omitempty"`
	Comment string  `json:"comment,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Kept says that it ended in an earlier run, which this one retries.
	Kept bool `json:"kept,omitempty"`
	// JIDs lists the jobs that it has made.
	JIDs []string `json:"jids,omitempty"`
}

// Result is how one agent's task ended. A runner or a wheel function has one.
type Result struct {
	Agent string `json:"agent"`
	// Status is returned, expired, interrupted, lost, cancelled or skipped. The rest is set only if it is returned.
	Status    string    `json:"status"`
	Return    value.Box `json:"return"`
	Retcode   int       `json:"retcode"`
	Success   bool      `json:"success"`
	Outputter string    `json:"out,omitempty"`
	Truncated bool      `json:"truncated,omitempty"`
}

// End says that the job is over.
type End struct {
	// Status is succeeded, failed or cancelled.
	Status      string `json:"status"`
	CancelledBy string `json:"cancelled_by,omitempty"`
}

// Failure is the body of every error that the API answers in JSON, and the last line of a reply that breaks off.
type Failure struct {
	Status  int    `json:"status"`
	Message string `json:"return"`
	// Field names the part of the request that is at fault, if one is.
	Field string `json:"field,omitempty"`
}

func (f *Failure) Error() string { return f.Message }
