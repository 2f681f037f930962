package runner

import (
	"errors"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

type sendArgs struct {
	Tag  string      `arg:"tag,required" help:"The event's tag."`
	Data *value.Dict `arg:"data" help:"The event's data."`
}

type watchArgs struct {
	Pattern string `arg:"tagmatch" default:"*" help:"A glob that tags must match."`
	Count   int    `arg:"count" default:"-1" help:"Stop after this many events. Only salt-run can go on without end."`
	Quiet   bool   `arg:"quiet" help:"Wait for the events, and show nothing."`

	_ struct{} `ignored:"pretty,sock_dir,node"`
}

func (s *Service) eventRunners() []*module.Function {
	return []*module.Function{
		module.Declare(doc("event.send", "Fire an event on the server.", "{tag: app/ready, data: {port: 80}}"),
			s.sendEvent),
		module.Declare(doc("state.event", "Wait for events, and show them.",
			"{tagmatch: salt/minion/*/start, count: 1}"), s.watchEvents).
			Order("tagmatch,count,quiet,sock_dir,pretty,node"),
	}
}

func (s *Service) sendEvent(call *module.Call, args sendArgs) (any, error) {
	if err := store.CheckTag(args.Tag); err != nil {
		return nil, err
	}
	event := store.NewEvent{Tag: args.Tag, Data: args.Data, Origin: store.OriginServer, CauseJID: call.Job.JID}
	_, err := s.Store.Deliver(call.Context, store.Delivery{Event: event})
	return true, err
}

func (s *Service) watchEvents(call *module.Call, args watchArgs) (any, error) {
	if args.Count <= 0 {
		return nil, errors.New(
			"a job must end, so state.event needs a count here; salt-run and GET /events can follow without end")
	}
	cursor, err := s.Store.LastEventSeq(call.Context)
	if err != nil {
		return nil, err
	}
	seen := value.NewList()
	err = s.Store.FollowEvents(call.Context, cursor, args.Pattern, func(event store.Event) (bool, error) {
		seen.Append(value.DictOf("tag", event.Tag, "data", event.Data))
		return seen.Len() >= args.Count, nil
	})
	if args.Quiet {
		return nil, err
	}
	return seen, err
}
