package fleet

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Report implements wire.Server.
func (l Link) Report(ctx context.Context, report wire.Report) (wire.Receipt, error) {
	if err := l.checkShare(report); err != nil {
		return wire.Receipt{}, err
	}
	receipt, err := l.reports.Do(ctx, from[wire.Report]{l.agent, report})
	for _, reason := range receipt.Refused {
		l.log.Warn("an agent's event was refused", "agent", l.agent, "cause", reason)
	}
	return receipt, err
}

// checkShare has an agent keep its events while its share of the backlog is full. A result is never held up, nor are
// the runners, which share the built-in agent.
func (l Link) checkShare(report wire.Report) error {
	if len(report.Results) > 0 || store.IsBuiltInAgent(l.agent) {
		return nil
	}
	for _, event := range report.Events {
		if file := l.store.FullShare(store.AgentSender(l.agent), event.Tag); file != "" {
			return refusal(wire.CodeUnavailable,
				"this agent's reactions of "+file+" that are pending have reached max_backlog")
		}
	}
	return nil
}

func sizeOfReport(report from[wire.Report]) int {
	size := store.SizeOf(report.message.Grains)
	for _, event := range report.message.Events {
		size += store.SizeOf(event.Data.V, event.Preload)
	}
	for _, result := range report.message.Results {
		size += store.SizeOf(result.Return.V)
	}
	return size
}

func (f *Fleet) writeReports(ctx context.Context, tx *store.Tx, reports []from[wire.Report]) ([]wire.Receipt, error) {
	receipts := make([]wire.Receipt, len(reports))
	var deliveries []store.Delivery
	var results []store.TaskResult
	var ownJobs []from[wire.Event]
	for i, report := range reports {
		if grains := report.message.Grains; grains != nil {
			if err := tx.SetGrains(report.agent, grains); err != nil {
				return nil, err
			}
		}
		receipts[i].Refused = map[string]string{}
		for _, event := range report.message.Events {
			tx.KeepFingerprints(event.Secrets)
			if event.Kind == wire.EventOwnJob {
				ownJobs = append(ownJobs, from[wire.Event]{report.agent, event})
			} else if delivery, err := deliveryOf(report.agent, event); err != nil {
				receipts[i].Refused[event.ID] = err.Error()
			} else {
				deliveries = append(deliveries, delivery)
			}
		}
		for _, result := range report.message.Results {
			results = append(results, store.TaskResult{Agent: report.agent, Result: result})
		}
	}
	if _, err := tx.Deliver(ctx, deliveries); err != nil {
		return nil, err
	}
	if err := f.recordOwnJobs(ctx, tx, ownJobs); err != nil {
		return nil, err
	}
	return receipts, f.dispatcher.StoreResults(ctx, tx, results...)
}

func (f *Fleet) recordOwnJobs(ctx context.Context, tx *store.Tx, events []from[wire.Event]) error {
	for _, event := range events {
		attempt := store.NewID()
		first, err := tx.FirstAnswer(ctx, eventKey(event.agent, event.message), attempt)
		if err == nil && first == attempt {
			err = f.dispatcher.Record(ctx, tx, event.agent, wire.OwnJobOf(event.message))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func eventKey(agent string, event wire.Event) store.DeliveryKey {
	return store.DeliveryKey{Scope: "agent event " + agent, Key: event.ID}
}

func deliveryOf(agent string, event wire.Event) (store.Delivery, error) {
	if event.ID == "" {
		return store.Delivery{}, fmt.Errorf("the event '%s' has no id", event.Tag)
	}
	if err := store.CheckTag(event.Tag); err != nil {
		return store.Delivery{}, err
	}
	stored := store.NewEvent{
		Tag: event.Tag, Origin: store.OriginServer, CauseJID: event.CauseJID, Periodic: event.Kind == wire.EventPeriodic,
		Age: event.Waited(),
	}
	if !store.IsBuiltInAgent(agent) {
		if err := wire.CheckTag(agent, event.Tag); err != nil {
			return store.Delivery{}, err
		}
		stored.Origin, stored.Agent = store.OriginAgent, agent
	}
	sender, _, _ := strings.Cut(agent, "/")
	if data, isDict := event.Data.V.(*value.Dict); isDict && event.Kind != wire.EventSent {
		stored.Data = data.Clone()
		stored.Data.Set("id", sender)
	} else {
		stored.Data = event.Preload.Clone()
		stored.Data.Update(sentData(sender, event.Tag, event.Data.V))
	}
	return store.Delivery{Event: stored, Keys: []store.DeliveryKey{eventKey(agent, event)}}, nil
}

// sentData is the shape in which Salt passes on what a minion sends.
func sentData(agent, tag string, data any) *value.Dict {
	return value.DictOf("id", agent, "cmd", "_minion_event", "pretag", nil, "data", data, "tag", tag)
}
