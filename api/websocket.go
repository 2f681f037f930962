package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

// Salt's handshake.
const (
	clientReady     = "websocket client ready"
	acknowledgement = "server received message"
)

func (a *API) socketEvents(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return badField("Upgrade", "this route takes only WebSocket connections; /events serves plain HTTP")
	}
	// Browsers let any page open a socket, with the visitor's cookie.
	if origin := r.Header.Get("Origin"); origin != "" && !slices.Contains(a.Origins, origin) {
		if parsed, err := url.Parse(origin); err != nil || !strings.EqualFold(parsed.Host, r.Host) {
			return errForeignOrigin(origin)
		}
	}
	events, err := a.subscribe(r, who)
	if err != nil {
		return err
	}
	format := plainMessages
	if r.URL.Query().Has("format_events") {
		format = newDigest().messages
	}
	// The origin has been checked above. Accept answers a bad handshake by itself.
	if conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err == nil {
		a.ended(r, a.serveSocket(r.Context(), conn, events, format))
		_ = conn.Close(websocket.StatusNormalClosure, "")
	}
	return nil
}

func (a *API) serveSocket(
	ctx context.Context, conn *websocket.Conn, events *subscription, format func(store.Event) ([][]byte, error),
) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	greeting, cancel := context.WithTimeout(ctx, httpbody.Timeout)
	defer cancel()
	for message := ""; message != clientReady; {
		var err error
		if message, err = a.receive(greeting, conn); err != nil {
			return err
		}
	}
	go func() {
		defer hangUp()
		for {
			if _, err := a.receive(ctx, conn); err != nil {
				return
			}
		}
	}()
	return events.follow(ctx, func(batch []store.Event) error {
		for _, event := range batch {
			messages, err := format(event)
			if err != nil {
				return err
			}
			if err := a.transmit(ctx, conn, messages...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *API) receive(ctx context.Context, conn *websocket.Conn) (string, error) {
	_, message, err := conn.Read(ctx)
	if err != nil {
		return "", errClientGone
	}
	return string(message), a.transmit(ctx, conn, []byte(acknowledgement))
}

func (a *API) transmit(ctx context.Context, conn *websocket.Conn, messages ...[]byte) error {
	ctx, cancel := context.WithTimeout(ctx, a.WriteTimeout)
	defer cancel()
	for _, message := range messages {
		if conn.Write(ctx, websocket.MessageText, message) != nil {
			return errClientGone
		}
	}
	return nil
}

func plainMessages(event store.Event) ([][]byte, error) {
	data, err := eventJSON(event)
	return [][]byte{fmt.Appendf(nil, "data: %s\n\n", data)}, err
}

// Salt keeps every job for as long as the socket is open.
const jobsInDigest = 100

// digest is what format_events sends in place of events: the recent jobs, and the agents whose grains have passed by.
type digest struct {
	jobs, agents *value.Dict
}

func newDigest() *digest {
	return &digest{jobs: value.NewDict(), agents: value.NewDict()}
}

func (d *digest) messages(event store.Event) (messages [][]byte, err error) {
	var views []*value.Dict
	id, isJob := event.Data.GetString("id"), strings.HasPrefix(event.Tag, "salt/job/")
	switch {
	case isJob && event.Data.Has("minions"):
		views = append(views, d.addJob(event.Data))
	case isJob:
		views = append(views, d.addReturn(event.Data))
		if event.Data.GetString("fun") == grainsFunction {
			d.agents.Set(id, value.DictOf("grains", event.Data.Get("return"), "id", id))
			views = append(views, d.agentsView())
		}
	case event.Tag == "salt/key":
		if act := event.Data.GetString("act"); act == "delete" {
			d.agents.Delete(id)
		} else if act == "accept" && !d.agents.Has(id) {
			d.agents.Set(id, value.DictOf("id", id))
		}
		views = append(views, d.agentsView())
	}
	for _, view := range views {
		message, err := toJSON(view)
		if err != nil {
			return nil, err
		}
		messages = append(messages, message)
	}
	return messages, nil
}

func (d *digest) agentsView() *value.Dict {
	return value.DictOf("minions", value.NewList(d.agents.Values()...))
}

func (d *digest) addJob(data *value.Dict) *value.Dict {
	agents := value.NewDict()
	for _, id := range value.Strings(data.Get("minions")) {
		agents.Set(id, value.DictOf("success", false))
	}
	d.jobs.Set(data.Get("jid"), value.DictOf("jid", data.Get("jid"), "start_time", data.Get("_stamp"), "minions", agents,
		"fun", data.Get("fun"), "tgt", data.Get("tgt"), "tgt_type", data.Get("tgt_type"), "state", "running"))
	if d.jobs.Len() > jobsInDigest {
		d.jobs.Delete(d.jobs.Keys()[0])
	}
	return value.DictOf("jobs", d.jobs)
}

func (d *digest) addReturn(data *value.Dict) *value.Dict {
	if !d.jobs.Has(data.Get("jid")) {
		d.addJob(data)
	}
	job := d.jobs.GetDict(data.Get("jid"))
	agents := job.GetDict("minions")
	agents.Set(data.Get("id"),
		value.DictOf("success", data.Get("success"), "return", data.Get("return"), "retcode", data.Get("retcode")))
	if !slices.ContainsFunc(agents.Values(), func(agent any) bool { return !agent.(*value.Dict).Has("retcode") }) {
		job.Set("state", "complete")
	}
	return value.DictOf("jobs", d.jobs)
}
