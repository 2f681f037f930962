// Package action describes the hooks that people post from the dashboard.
package action

import (
	"net/http"

	"github.com/brine-sh/brine/internal/data/schema"
)

// Action is a listed hook that needs no sender's secret.
type Action struct {
	// Path is below /hook/, and has no slash at either end.
	Path, Description string
	// Schema is nil if any body will do.
	Schema *schema.Schema
}

// Hooks lists the actions, and posts to them.
type Hooks interface {
	Actions() []Action
	// Post sends a JSON body as the caller of a request, and returns its event's id. The key marks a repeat. Its error
	// is a *Refused.
	Post(w http.ResponseWriter, r *http.Request, path string, body []byte, key string) (eventID string, err error)
}

// Refused is what a sender by HTTP would have been told.
type Refused struct {
	Status int
	Cause  string
	// Field is the one that does not fit the schema, if that is the cause.
	Field string
}

func (r *Refused) Error() string { return r.Cause }
