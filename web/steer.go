package web

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// steerings has each button's runner, the fields of its form that are that runner's arguments, and what is then said.
var steerings = map[string]struct {
	runner string
	fields []string
	notice string
}{
	"approve":  {"jobs.approve", []string{"step", "comment"}, "Approved."},
	"reject":   {"jobs.reject", []string{"step", "comment"}, "Rejected."},
	"cancel":   {"jobs.cancel", nil, ""},
	"retry":    {"jobs.retry", nil, "This is the retry."},
	"pause":    {"state.pause", []string{"state_id"}, "No further wave starts until you go on."},
	"resume":   {"state.resume", []string{"state_id"}, "The pause is over."},
	"rollback": {"jobs.rollback", []string{"step"}, "The rollback starts once nothing of this wave is running."},
}

func (v *visit) steerJob() error {
	jid, action := v.r.PathValue("jid"), v.r.PathValue("action")
	steering, known := steerings[action]
	if !known {
		return store.ErrNotFound
	}
	kwargs := value.DictOf("jid", jid)
	for _, name := range steering.fields {
		kwargs.Set(name, v.r.PostFormValue(name))
	}
	result, err := v.perform(wire.KindRunner, steering.runner, kwargs)
	if refused, ok := errors.AsType[*problem](err); ok && refused.Status == http.StatusConflict {
		// Most likely a colleague was first, and the refusal says who.
		refused.Message = strings.TrimPrefix(refused.Message, "ERROR: ")
		return v.show(page{
			Template: "error", Title: "That was not done", Status: refused.Status, Back: v.link("jobs", jid), Data: refused,
		})
	} else if err != nil {
		return err
	}
	if action == "retry" {
		jid = result.GetString("jid")
	}
	return v.goTo(v.link("jobs", jid), steering.notice)
}

// retryWords tell a person what a retry repeats, before they ask for one and on its own page.
type retryWords struct{ Button, Repeats string }

// retryOfJob is for a job that has no plan, which includes an orchestration that did not render.
func retryOfJob(job store.Job) retryWords {
	if targetOf(job) == "" {
		return retryWords{"Run it again", "A retry runs all of " + job.Function + " again, with the same arguments."}
	}
	repeats := "A retry runs all of " + job.Function + " again, on each agent where it did not succeed."
	if strings.HasPrefix(job.Function, "state.") {
		repeats += " That includes the states that succeeded there."
	}
	return retryWords{unlessCancelled(job, "Retry where it failed"), repeats}
}

func retryOfRun(job store.Job, view orchestrate.View) retryWords {
	repeats := "A retry keeps the steps that succeeded, and follows the plan as it was first rendered. " +
		"Each other step runs whole, on the agents where it has not succeeded."
	if slices.ContainsFunc(view.Steps, func(step orchestrate.StepView) bool { return step.Function == "salt.rollout" }) {
		repeats += " A rollout begins again with its first wave, on all of its agents."
	}
	return retryWords{unlessCancelled(job, "Retry what failed"), repeats}
}

func unlessCancelled(job store.Job, button string) string {
	if job.Status == store.JobCancelled {
		return "Retry what is left"
	}
	return button
}
