package reactor

import (
	"errors"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

type listArgs struct {
	_ struct{} `ignored:"saltenv,test"`
}

type addArgs struct {
	Pattern string `arg:"event,required" help:"A glob that tags must match."`
	Body    any    `arg:"reactors,required" help:"A file, a list of files, or a mapping with the files under sls and options beside them."`

	_ struct{} `ignored:"saltenv" unsupported:"test"`
}

type deleteArgs struct {
	Pattern string `arg:"event,required" help:"The rule's glob, as it was added."`

	_ struct{} `ignored:"saltenv" unsupported:"test"`
}

type replayArgs struct {
	ID string `arg:"event_id,required" alias:"event,id" help:"The stored event."`
}

type statsArgs struct {
	Within time.Duration `arg:"seconds" default:"86400" help:"How far back to count."`
}

// Runners returns the runners reactor.*.
func (r *Reactor) Runners() []*module.Function {
	doc := func(name, summary, example string) decl.Doc {
		return decl.Doc{Name: "reactor." + name, Summary: summary, Example: example}
	}
	return []*module.Function{
		module.Declare(doc("list", "List the rules in force.", ""), r.list).Order("saltenv,test"),
		module.Declare(doc("add", "Add a rule, for all servers and for good.",
			"{event: app/ready, reactors: salt://reactor/ready.sls}"), r.add).
			Order("event,reactors,saltenv,test"),
		module.Declare(doc("delete", "Delete a rule that reactor.add made.", "event: app/ready"), r.delete).
			Order("event,saltenv,test"),
		module.Declare(doc("replay", "Fire a copy of a stored event, to which today's rules and files react.",
			"event_id: 019b5432-7c1e-7f00-8000-3d1f0c5e9a21"), r.replay),
		module.Declare(doc("test", "Show what an event would dispatch, and to whom. It starts nothing.",
			"{tag: app/ready, data: {id: web1}}"), r.preview),
		module.Declare(doc("stats", "Count each file's outcomes, and what suppressed it.", "seconds: 3600"), r.stats),
	}
}

func (r *Reactor) list(call *module.Call, _ listArgs) (any, error) {
	if err := r.readAddedRules(call.Context); err != nil {
		return nil, err
	}
	return r.book.all().written(), nil
}

// answer has the shape and the words that scripts know from Salt.
func answer(call *module.Call, done bool, comment string) (any, error) {
	if !done {
		call.SetRetcode(1)
	}
	return value.DictOf("status", done, "comment", comment), nil
}

func (r *Reactor) add(call *module.Call, args addArgs) (any, error) {
	body := value.Unmark(args.Body)
	if _, hasOptions := body.(*value.Dict); !hasOptions {
		body = value.NewList(value.Listify(body)...)
	}
	rule, err := NewRule(args.Pattern, body)
	if err == nil && len(rule.Files) == 0 {
		err = errors.New("it names no file")
	}
	if err = errors.Join(store.CheckTag(args.Pattern), err); err != nil {
		return nil, fmt.Errorf("a bad rule: %w", err)
	}
	added := !r.book.configures(args.Pattern)
	if added {
		added, err = r.change(call, func(tx *store.Tx) (bool, error) {
			return tx.AddRule(call.Context, store.AddedRule{Pattern: args.Pattern, Body: body})
		})
	}
	if err != nil {
		return nil, err
	} else if !added {
		return answer(call, false, "Reactor already exists.")
	}
	return answer(call, true, "Reactor added.")
}

func (r *Reactor) delete(call *module.Call, args deleteArgs) (any, error) {
	deleted, err := r.change(call, func(tx *store.Tx) (bool, error) { return tx.DeleteRule(call.Context, args.Pattern) })
	switch {
	case err != nil:
		return nil, err
	case deleted:
		return answer(call, true, "Reactor deleted.")
	case r.book.configures(args.Pattern):
		return answer(call, false, "This rule is in the config. Remove it there; that needs no restart.")
	}
	return answer(call, false, "Reactor does not exists.")
}

// change has a change in force on this server by the time that it returns.
func (r *Reactor) change(call *module.Call, write func(*store.Tx) (bool, error)) (changed bool, err error) {
	err = r.store.Write(call.Context, func(tx *store.Tx) (err error) {
		changed, err = write(tx)
		return err
	})
	return changed, errors.Join(err, r.readAddedRules(call.Context))
}

// replay makes a new event, so that the first one's history stays as it was.
func (r *Reactor) replay(call *module.Call, args replayArgs) (any, error) {
	first, err := r.store.Event(call.Context, args.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("there is no event with the id %.40q", args.ID)
	} else if err != nil {
		return nil, err
	}
	if len(r.store.Rules().Match(first.Tag)) == 0 {
		return nil, fmt.Errorf("no rule matches the tag '%s'", first.Tag)
	}
	again := store.NewEvent{
		Tag: first.Tag, Data: first.Data, Origin: store.OriginServer, Agent: first.Agent, CauseJID: call.Job.JID,
		ReplayOf: first.ID,
	}
	delivered, err := r.store.Deliver(call.Context, store.Delivery{Event: again})
	return value.DictOf("event", delivered.EventID, "tag", first.Tag), err
}

func (r *Reactor) stats(call *module.Call, args statsArgs) (any, error) {
	counts, err := r.store.CountReactions(call.Context, args.Within)
	byFile := value.NewDict()
	for _, each := range counts {
		if !byFile.Has(each.SLS) {
			byFile.Set(each.SLS, value.NewDict())
		}
		outcomes := byFile.GetDict(each.SLS)
		if each.Status != store.ReactionSuppressed {
			outcomes.Set(each.Status, each.Count)
			continue
		}
		reasons := outcomes.GetDict(each.Status).Clone()
		reasons.Set(each.SuppressedBy, each.Count)
		outcomes.Set(each.Status, reasons)
	}
	return byFile, err
}
