package web

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/store"
)

const (
	largestForm  = 256 << 10
	visitTimeout = time.Minute
	pageSize     = 50
)

// searchFields are the parameters that hold what glob.Search takes.
var searchFields = []string{"tag", "function", "agent", "user", "id"}

// visit is one request. Its who and reader are nil until the user is known.
type visit struct {
	*dashboard
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	query  url.Values
	who    *auth.Identity
	reader *auth.Reader
}

// open adapts a handler that needs no login.
func (d *dashboard) open(handle func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), visitTimeout)
		defer cancel()
		v := &visit{dashboard: d, w: w, r: r, ctx: ctx, query: r.URL.Query()}
		err := v.readForm()
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.showError(err)
		}
	}
}

// guarded adapts a handler that needs a user, and refuses a form that lacks their session's key.
func (d *dashboard) guarded(handle func(*visit) error) http.HandlerFunc {
	return d.open(func(v *visit) (err error) {
		if v.who, err = d.Auth.Caller(v.r); err != nil {
			return err
		}
		v.reader = d.Auth.Reader(v.who)
		if v.isPost() && subtle.ConstantTimeCompare([]byte(v.r.PostFormValue("form_key")),
			[]byte(d.Auth.FormKey(v.who))) != 1 {
			return refusal(http.StatusForbidden,
				"This form is not from your present session. Go back, reload the page and try again.")
		}
		return handle(v)
	})
}

func (v *visit) isPost() bool { return v.r.Method == http.MethodPost }

// isScript tells the page's own script, which refreshes and previews, from a person.
func (v *visit) isScript() bool { return v.r.Header.Get("X-Requested-With") != "" }

func (v *visit) readForm() error {
	for _, name := range searchFields {
		if len(v.param(name)) > store.LongestTag {
			return refusal(http.StatusBadRequest, "'%s' may not be longer than %d bytes.", name, store.LongestTag)
		}
	}
	if !v.isPost() {
		return nil
	}
	controller := http.NewResponseController(v.w)
	// A writer with no deadlines is not a connection that a slow client could hold.
	_ = controller.SetReadDeadline(time.Now().Add(visitTimeout))
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, largestForm)
	if err := v.r.ParseForm(); err != nil {
		return refusal(http.StatusBadRequest, "The form cannot be read, or is larger than %d KiB: %v.",
			largestForm>>10, err)
	}
	return nil
}

// param returns a parameter of the address.
func (v *visit) param(name string) string { return strings.TrimSpace(v.query.Get(name)) }

// position returns a parameter that is a cursor or an offset, or 0.
func (v *visit) position(name string) int {
	number, _ := strconv.Atoi(v.param(name))
	return max(number, 0)
}

// with returns this page's address with one parameter changed.
func (v *visit) with(name string, to any) string {
	query := v.r.URL.Query()
	query.Set(name, fmt.Sprint(to))
	return "?" + query.Encode()
}

// pageOf returns the items from the offset in "from", and the address of the rest, if any.
func pageOf[T any](v *visit, items []T, size int) (shown []T, more string) {
	from := min(v.position("from"), len(items))
	if from+size >= len(items) {
		return items[from:], ""
	}
	return items[from : from+size], v.with("from", from+size)
}

// may tells whether the user could make a call, on these agents if it has a target.
func (v *visit) may(kind, function string, kwargs *value.Dict, agents ...target.Subject) bool {
	call := acl.Call{Kind: kind, Function: function, Kwargs: kwargs, Agents: agents}
	if known := v.Dispatcher.BuiltIns[kind].Lookup(function); known != nil && known.Signature != nil {
		call.Signature = known.Signature()
	}
	return v.reader.May(v.ctx, call) == nil
}

// perform runs a runner or a wheel function as the user, and returns its result. A failure is a refusal.
func (v *visit) perform(kind, function string, kwargs *value.Dict) (*value.Dict, error) {
	job, err := v.Auth.Start(v.ctx, v.who, dispatch.Request{Kind: kind, Function: function, Kwargs: kwargs})
	if err != nil {
		return nil, err
	}
	outcome, err := v.Dispatcher.Wait(v.ctx, job.JID)
	if err != nil {
		return nil, refusal(http.StatusGatewayTimeout,
			"%s began as the job %s, but its result has not come. Look at that job before you try again.",
			function, job.JID)
	}
	task := outcome.Tasks[0]
	switch {
	case task.Status != store.TaskReturned:
		return nil, refusal(http.StatusConflict, "%s", dispatch.WhyNoReturn(task))
	case !task.Succeeded():
		return nil, refusal(http.StatusConflict, "%s", value.Str(task.Return))
	}
	result, _ := task.Return.(*value.Dict)
	return result, nil
}

// problem is an error whose text is for the user.
type problem struct {
	Status  int
	Message string
}

func (p *problem) Error() string { return p.Message }

func refusal(status int, format string, details ...any) error {
	return &problem{status, fmt.Sprintf(format, details...)}
}

// explain parts what the user is told from what is only logged.
func (v *visit) explain(err error) *problem {
	if told, ok := errors.AsType[*problem](err); ok {
		return told
	}
	_, invalid := errors.AsType[*dispatch.InvalidError](err)
	_, unmatched := errors.AsType[*dispatch.NoMatchError](err)
	_, malformed := errors.AsType[*target.Error](err)
	switch {
	case invalid || unmatched || malformed:
		return &problem{http.StatusBadRequest, err.Error()}
	case errors.Is(err, dispatch.ErrForbidden):
		return &problem{http.StatusForbidden, err.Error()}
	case errors.Is(err, auth.ErrUnauthenticated):
		return &problem{http.StatusUnauthorized, "That login was refused. Check it and try again."}
	case errors.Is(err, auth.ErrThrottled):
		return &problem{http.StatusTooManyRequests, err.Error()}
	case errors.Is(err, auth.ErrBackend):
		return &problem{http.StatusServiceUnavailable, err.Error()}
	case errors.Is(err, store.ErrNotFound):
		return &problem{
			http.StatusNotFound, "There is nothing at this address. Old jobs and events are removed after a time.",
		}
	case v.ctx.Err() != nil:
		return &problem{http.StatusServiceUnavailable, "This took too long, or the server is stopping."}
	case store.Unavailable(err):
		return &problem{http.StatusServiceUnavailable, "The database is unavailable."}
	}
	v.Log.Error("a page of the dashboard failed", "route", v.r.Pattern, "cause", err)
	return &problem{http.StatusInternalServerError, "This is a fault in brine. The server's log has the cause."}
}

func (v *visit) showError(err error) {
	if errors.Is(err, auth.ErrUnauthenticated) {
		v.sendToLogin()
		return
	}
	told := v.explain(err)
	shown := page{Template: "error", Title: http.StatusText(told.Status), Status: told.Status, Data: told}
	if told.Status == http.StatusServiceUnavailable && !v.isPost() {
		shown.Refresh = usualRefresh
	}
	if v.show(shown) != nil {
		http.Error(v.w, told.Message, told.Status)
	}
}
