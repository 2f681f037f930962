package wire

import (
	"github.com/brine-sh/brine/internal/data/value"
)

// JobHeader names the job for which a request is made, if any. All of a job's requests see the same git commits.
const JobHeader = "Brine-Job"

// ErrorResult is the result of a task that failed with no return of its own, in the form that Salt's clients know.
func ErrorResult(err error) Result {
	return Result{Return: value.Box{V: "ERROR: " + err.Error()}, Retcode: 1}
}
