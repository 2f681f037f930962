package web

import (
	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type eventPage struct {
	store.Event
	// Outcome is "" if nothing came of it, and nothing was meant to.
	Outcome string
	Chain   *link
	// Replays has the ids of its latest replays.
	Replays []string
	// Payload is nil for a hook's sender who may follow it, but may not read events.
	Payload   *excerpt
	MayReplay bool
}

func (v *visit) event() error {
	event, err := v.reader.Event(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	traced, err := v.reader.Trace(v.ctx, event.ID)
	if err != nil {
		return err
	}
	shown := eventPage{Event: event, Chain: drawChain(traced)}
	for node := range traced.Root.All() {
		if node.ID == event.ID && !node.Repeated {
			shown.Outcome, shown.Replays = outcomeOf(event, node, traced.Verdict), node.ReplayedAs
		}
	}
	if event.Data != nil {
		room := &budget{left: bytesPerPage, whole: v.link("events", event.ID, "payload") + "?" + asText}
		shown.Payload = new(room.data(bodyLast(event.Data)))
		shown.MayReplay = v.reader.WouldReact(event) &&
			v.may(wire.KindRunner, "reactor.replay", value.DictOf("event_id", event.ID))
	}
	result := page{Template: "event", Title: event.Tag, Section: "events", Data: shown}
	if traced.Verdict == trace.Running {
		result.Refresh = quickRefresh
	}
	return v.show(result)
}

// outcomeOf puts the verdict on an event in the words of the list.
func outcomeOf(event store.Event, node *trace.Node, verdict string) string {
	for below := range node.All() {
		if below.Status == store.JobWaiting {
			return store.JobWaiting
		}
	}
	switch {
	case len(node.Children) > 0 || verdict != trace.Succeeded:
		return verdict
	case event.Origin == store.OriginHook:
		return store.HookTaken
	}
	return ""
}

// bodyLast keeps a hook's raw body from using up the page before the same data, parsed, is shown.
func bodyLast(data *value.Dict) *value.Dict {
	data = data.Clone()
	if body, found := data.Delete("body"); found {
		data.Set("body", body)
	}
	return data
}

func (v *visit) readableEvent() (store.Event, error) {
	event, err := v.reader.Event(v.ctx, v.r.PathValue("id"))
	if err == nil && event.Data == nil {
		err = auth.ErrNotYourEvent
	}
	return event, err
}

func (v *visit) downloadPayload() error {
	event, err := v.readableEvent()
	if err != nil {
		return err
	}
	if v.wantsText() {
		return v.sendText("nested", event.Data)
	}
	return v.download(event.ID, event.Data)
}

func (v *visit) replay() error {
	event, err := v.readableEvent()
	if err != nil {
		return err
	}
	result, err := v.perform(wire.KindRunner, "reactor.replay", value.DictOf("event_id", event.ID))
	if err != nil {
		return err
	}
	return v.goTo(v.link("events", result.GetString("event")),
		"This is the replay: a new event with the same tag and payload.")
}
