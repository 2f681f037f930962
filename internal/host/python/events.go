package python

import (
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Bus is a server's events and agents, for salt.utils.event and salt.utils.minions.
type Bus interface {
	// FireEvent returns once the event is stored.
	FireEvent(call *module.Call, tag string, data *value.Dict) error
	// EventCursor returns the cursor after which only later events follow.
	EventCursor(call *module.Call) (int, error)
	// NextEvents waits for events after a cursor. It returns each one's tag and data, and the cursor to go on from.
	NextEvents(call *module.Call, cursor int, wait time.Duration) (events *value.List, next int, err error)
	// ResolveTarget returns the accepted agents that match, and the listed ids that name none.
	ResolveTarget(call *module.Call, target any, targetType, delimiter string) (agents, missing []string, err error)
}

// spansKept is how many pieces of outside text a listener may have been given before the next events replace them.
const spansKept = 1000

var errNoBus = errors.New("an agent has no events to listen to: they all go to the server, where an engine can")

// answerFromBus answers the questions of salt.utils.event and salt.utils.minions.
func (x *exchange) answerFromBus(call *module.Call, topic string, q *value.Dict) (any, error) {
	bus := x.bridge.server
	if bus == nil {
		return answerWithoutBus(call, topic, q)
	}
	switch topic {
	case "fire_event":
		return true, bus.FireEvent(call, q.GetString("tag"), q.GetDict("data"))
	case "event_cursor":
		return bus.EventCursor(call)
	case "events":
		cursor, _ := q.Get("cursor").(int)
		wait, _ := q.Get("wait").(float64)
		events, next, err := bus.NextEvents(call, cursor, time.Duration(wait*float64(time.Second)))
		if events.Len() > 0 && len(x.outside.spans) > spansKept {
			x.outside = outsideText{}
		}
		return value.DictOf("events", events, "cursor", next), err
	}
	agents, missing, err := bus.ResolveTarget(call, q.Get("target"), q.GetString("type"), q.GetString("delimiter"))
	return value.DictOf("minions", agents, "missing", missing), err
}

func answerWithoutBus(call *module.Call, topic string, q *value.Dict) (any, error) {
	switch topic {
	case "fire_event":
		function := "event.fire"
		if q.GetString("node") == "master" {
			function = "event.fire_master"
		}
		return call.Invoke(function, []any{q.Get("data"), q.Get("tag")}, nil)
	case "event_cursor":
		// Code that only fires mostly leaves listen on, so only a read fails.
		return nil, nil
	case "events":
		return nil, errNoBus
	}
	return nil, errNeedsServer
}
