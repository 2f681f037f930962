package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

const largestPage = 10_000

type jobQuery struct {
	Limit    int    `arg:"limit" default:"1000"`
	Before   string `arg:"before"`
	Status   string `arg:"status"`
	Function string `arg:"fun"`
	User     string `arg:"user"`
	Agent    string `arg:"minion"`
	Since    moment `arg:"since"`
	Until    moment `arg:"until"`
}

// moment is a time as RFC 3339 writes it, or a date.
type moment struct{ time.Time }

// UnmarshalValue implements decl.Unmarshaler.
func (m *moment) UnmarshalValue(v any) (err error) {
	if m.Time, err = time.Parse(time.RFC3339, value.Str(v)); err != nil {
		m.Time, err = time.Parse(time.DateOnly, value.Str(v))
	}
	if err != nil {
		return fmt.Errorf("must be a time such as 2006-01-02T15:04:05Z, or a date, not %.40q", value.Str(v))
	}
	return nil
}

func checkLimit(limit int) error {
	if limit < 1 || limit > largestPage {
		return badField("limit", "'limit' must be from 1 to %d", largestPage)
	}
	return nil
}

// linkToNext adds the request's own URL, with another cursor and without a token.
func linkToNext(page *value.Dict, r *http.Request, before string) {
	query := r.URL.Query()
	query.Del("token")
	query.Del("salt_token")
	query.Set("before", before)
	page.Set("_links", value.DictOf("next", value.DictOf("href", r.URL.Path+"?"+query.Encode())))
}

func (a *API) listJobs(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	query, err := readQuery[jobQuery](r)
	if err != nil {
		return err
	}
	if err := checkLimit(query.Limit); err != nil {
		return err
	}
	statuses := []string{store.JobRunning, store.JobWaiting, store.JobSucceeded, store.JobFailed, store.JobCancelled}
	if query.Status != "" && !slices.Contains(statuses, query.Status) {
		return badField("status", "'status' must be one of %s", strings.Join(statuses, ", "))
	}
	jobs, next, err := a.auth.Reader(who).ListJobs(r.Context(), store.JobFilter{
		Before: query.Before, Status: query.Status, Function: query.Function, User: query.User, Agent: query.Agent,
		Since: query.Since.Time, Until: query.Until.Time, Limit: query.Limit,
	})
	if err != nil {
		return err
	}
	summaries := value.NewDict()
	for _, job := range jobs {
		summaries.Set(job.JID, dispatch.Summary(job))
	}
	page := value.DictOf("return", value.NewList(summaries))
	if next != "" {
		linkToNext(page, r, next)
	}
	return a.reply(w, r, http.StatusOK, page)
}

func (a *API) showJob(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	jid, reader := pathValue(r, "jid"), a.auth.Reader(who)
	job, err := jobAsAsked(r, reader)
	if errors.Is(err, store.ErrNotFound) {
		return a.reply(w, r, http.StatusOK,
			value.DictOf("info", value.NewList(unknownJob(jid)), "return", value.NewList(value.NewDict())))
	} else if err != nil {
		return err
	}
	tasks, err := reader.Tasks(r.Context(), job)
	if err != nil {
		return err
	}
	outcome := dispatch.Outcome{Job: job, Tasks: tasks}
	return a.reply(w, r, http.StatusOK,
		value.DictOf("info", value.NewList(outcome.Detail()), "return", value.NewList(outcome.Returns())))
}

// jobAsAsked returns the job that a request names, and honours its parameter unmask.
func jobAsAsked(r *http.Request, reader *auth.Reader) (store.Job, error) {
	job, err := reader.Job(r.Context(), pathValue(r, "jid"))
	if unmask, _ := strconv.ParseBool(r.URL.Query().Get("unmask")); err == nil && unmask {
		err = reader.Unmask(r.Context(), job.JID)
	}
	return job, err
}

// unknownJob is what Salt answers, with 200, for a jid that it does not know.
func unknownJob(jid string) *value.Dict {
	return value.DictOf("jid", jid, "Function", "unknown-function", "Arguments", value.NewList(),
		"Target", "unknown-target",
		"Target-type", "list", "User", "root", "Error", "there is no job with this jid", "StartTime", "",
		"Result", value.NewDict())
}
