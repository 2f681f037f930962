package reactor

import (
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type previewArgs struct {
	Tag  string      `arg:"tag,required" help:"The event's tag."`
	Data *value.Dict `arg:"data" help:"The event's data, as templates see it."`
}

// preview decides each reaction as Drain would, and stores nothing.
func (r *Reactor) preview(call *module.Call, args previewArgs) (any, error) {
	if err := store.CheckTag(args.Tag); err != nil {
		return nil, err
	}
	rules := r.store.Rules().Match(args.Tag)
	if len(rules) == 0 {
		return nil, fmt.Errorf("no rule matches the tag '%s'", args.Tag)
	}
	event := store.Event{Tag: args.Tag, Data: value.DictOf("_stamp", time.Now().UTC().Format(store.StampLayout))}
	event.Data.Update(args.Data)
	outcomes := value.NewList()
	for _, rule := range rules {
		options, err := value.Decode([]byte(rule.Options))
		if err != nil {
			return nil, err
		}
		reaction := store.PendingReaction{
			Reaction: store.Reaction{SLS: rule.SLS, Options: options.(*value.Dict)}, Event: event,
		}
		decided, err := r.decide(call.Context, reaction)
		if err != nil {
			return nil, err
		}
		if decided.Error != "" {
			call.SetRetcode(1)
		}
		outcomes.Append(decided.describe())
	}
	return outcomes, nil
}

func (d decision) describe() *value.Dict {
	described := value.DictOf("sls", d.SLS, "status", d.Status)
	if d.Error != "" {
		described.Set("error", d.Error)
	}
	if d.Options.Len() > 0 {
		described.Set("options", d.Options)
	}
	jobs := value.NewList()
	for _, job := range d.jobs {
		shown := value.DictOf("client", job.Kind, "fun", job.Function, "arg", job.Args, "kwarg", job.Kwargs)
		if job.Kind == wire.KindModule && store.IsBuiltInAgent(job.Agents[0]) {
			shown.Set("client", "caller")
		} else if job.Kind == wire.KindModule {
			shown.Update(value.DictOf("client", "local", "tgt", job.Target, "tgt_type", job.TargetType,
				"minions", job.Agents))
		}
		if len(job.Missing) > 0 {
			shown.Set("missing", value.From(job.Missing))
		}
		jobs.Append(shown)
	}
	described.Set("jobs", jobs)
	return described
}
