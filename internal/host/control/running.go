package control

import (
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// Own describes a job that the agent starts by itself.
type Own struct {
	// Schedule names the entry that started it, if any.
	Schedule string `json:"schedule,omitempty"`
	// Metadata is that entry's, and Secrets are those that it holds.
	Metadata *value.Dict         `json:"metadata,omitempty"`
	Secrets  secret.Fingerprints `json:"secrets,omitempty"`
	// Quiet keeps it out of the job history.
	Quiet bool `json:"quiet,omitempty"`
}

// Running describes a job that has not ended.
type Running struct {
	Task wire.Task
	// Own is nil for a task from the server.
	Own *Own
	// PID is the agent's own process, in which jobs run, and Groups are the process groups of the job's commands.
	PID    int
	Groups []int
}
