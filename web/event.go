package web

import (
	"fmt"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type eventPage struct {
	store.Event
	Verdict string
	// Idle is set if nothing came of it, and nothing was meant to.
	Idle  bool
	Chain *link
	// Payload is nil for a hook's sender who may follow it, but may not read events.
	Payload   *excerpt
	MayReplay bool
}

func (v *visit) readEvent() (event store.Event, sees bool, err error) {
	if event, err = v.store.Event(v.ctx, v.r.PathValue("id")); err == nil {
		sees, err = v.reader.SeesEvent(v.ctx, event)
	}
	return event, sees, err
}

func (v *visit) event() error {
	event, sees, err := v.readEvent()
	if err != nil {
		return err
	}
	traced, err := trace.Build(v.ctx, v.store, v.reader, event.ID)
	if err != nil {
		return err
	}
	shown := eventPage{Event: event, Verdict: traced.Verdict, Chain: drawChain(traced)}
	for node := range traced.Root.All() {
		shown.Idle = shown.Idle || node.ID == event.ID && !node.Repeated && !node.Failed && len(node.Children) == 0
	}
	if sees {
		shown.Payload = new(newBudget().data(bodyLast(event.Data)))
		shown.MayReplay = len(v.store.Rules().Match(event.Tag)) > 0 && v.may(wire.KindRunner, "reactor.replay", value.DictOf("event_id", event.ID))
	}
	result := page{Template: "event", Title: event.Tag, Section: "events", Data: shown}
	if traced.Verdict == trace.Running {
		result.Refresh = quickRefresh
	}
	return v.show(result)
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
	event, sees, err := v.readEvent()
	if err == nil && !sees {
		err = fmt.Errorf("%w: you did not cause this event, and could not have", dispatch.ErrForbidden)
	}
	return event, err
}

func (v *visit) downloadPayload() error {
	event, err := v.readableEvent()
	if err != nil {
		return err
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
	return v.goTo(v.link("events", result.GetString("event")), "This is the replay: a new event with the same tag and payload.")
}
