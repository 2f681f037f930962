package runner

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

const longestQueueName = 255

// queueName becomes part of an event's tag.
type queueName string

// UnmarshalValue implements decl.Unmarshaler.
func (n *queueName) UnmarshalValue(given any) error {
	name := value.Str(given)
	if !value.Hashable(given) || len(name) > longestQueueName || store.CheckTag(name) != nil {
		return fmt.Errorf("must be one line of text, of 1 to %d bytes", longestQueueName)
	}
	*n = queueName(name)
	return nil
}

// queueBackend is one of Salt's names for where queues are kept. Here both mean the server's database.
type queueBackend string

// UnmarshalValue implements decl.Unmarshaler.
func (b *queueBackend) UnmarshalValue(given any) error {
	if *b = queueBackend(value.Str(given)); *b != "sqlite" && *b != "pgjsonb" {
		return fmt.Errorf("must be sqlite or pgjsonb, not '%s'", *b)
	}
	return nil
}

// quantity is a number of items, or all.
type quantity int

// UnmarshalValue implements decl.Unmarshaler.
func (q *quantity) UnmarshalValue(given any) error {
	count, err := strconv.Atoi(value.Str(given))
	if value.Str(given) == "all" {
		count = store.MostQueuedItems
	} else if err != nil || count < 0 {
		return errors.New("must be a whole number from 0 up, or all")
	}
	*q = quantity(count)
	return nil
}

type backendOption struct {
	Backend queueBackend `arg:"backend" default:"sqlite" help:"sqlite or pgjsonb. Both mean the server's database."`
}

type queueArgs struct {
	Queue queueName `arg:"queue,required" help:"The queue's name."`
	backendOption
}

type itemsArgs struct {
	queueArgs
	Items any `arg:"items,required" help:"An item, or a list of them."`
}

type popArgs struct {
	queueArgs
	Quantity quantity `arg:"quantity" default:"1" help:"How many of the oldest items to take, or all."`
	_        struct{} `ignored:"is_runner"`
}

func (s *Service) queueRunners() []*module.Function {
	const example, withItems, popping = "queue: later", "queue,items,backend", "queue,quantity,backend,is_runner"
	return []*module.Function{
		module.Declare(doc("queue.insert", "Add items to a queue, but for those that it already has. Unlike in Salt, "+
			"a repeat does not stop the items after it, and numbers and mappings keep their type.",
			"{queue: later, items: [web1, web2]}"),
			func(c *module.Call, a itemsArgs) (any, error) {
				return s.insertItems(c, a.Queue, value.Listify(a.Items))
			}).Order(withItems),
		module.Declare(doc("queue.delete", "Remove items from a queue.", "{queue: later, items: web1}"),
			func(c *module.Call, a itemsArgs) (any, error) {
				return true, s.Store.Write(c.Context, func(tx *store.Tx) error {
					return tx.RemoveFromQueue(c.Context, string(a.Queue), value.Listify(a.Items))
				})
			}).Order(withItems),
		module.Declare(doc("queue.list_queues", "List the queues.", ""),
			func(c *module.Call, _ backendOption) (any, error) { return s.Store.QueueNames(c.Context) }),
		module.Declare(doc("queue.list_length", "Count a queue's items.", example),
			func(c *module.Call, a queueArgs) (any, error) { return s.Store.QueueLength(c.Context, string(a.Queue)) }),
		module.Declare(doc("queue.list_items", "List a queue's items, oldest first.", example),
			func(c *module.Call, a queueArgs) (any, error) { return s.Store.QueueItems(c.Context, string(a.Queue)) }),
		module.Declare(doc("queue.pop", "Take the oldest items from a queue.", example),
			func(c *module.Call, a popArgs) (items any, err error) {
				err = s.Store.Write(c.Context, func(tx *store.Tx) (err error) {
					items, err = tx.PopQueue(c.Context, string(a.Queue), int(a.Quantity))
					return err
				})
				return items, err
			}).Order(popping),
		module.Declare(doc("queue.process_queue",
			"Take the oldest items from a queue, and fire salt/queue/NAME/process with them.", example),
			s.processQueue).Order(popping),
		module.Declare(doc("queue.insert_runner", "Put a call of a runner in a queue.",
			"{fun: state.orchestrate, args: [deploy]}"), s.insertRunner),
		module.Declare(doc("queue.process_runner", "Take the oldest calls from a queue, and run them in turn. The "+
			"event fires once for each call, and not for an empty queue.",
			"quantity: all"), s.processRunners),
	}
}

// insertItems answers a repeat with text, and succeeds, as Salt does: a queue is also used to drop repeats.
func (s *Service) insertItems(call *module.Call, queue queueName, items []any) (any, error) {
	var added int
	err := s.Store.Write(call.Context, func(tx *store.Tx) (err error) {
		added, err = tx.AddToQueue(call.Context, string(queue), items)
		return err
	})
	switch {
	case err != nil || added == len(items):
		return true, err
	case len(items) == 1:
		return "Item already exists in this queue.", nil
	}
	return "One or more items already exists in this queue.", nil
}

func (s *Service) processQueue(call *module.Call, args popArgs) (any, error) {
	var data *value.Dict
	err := s.Store.Write(call.Context, func(tx *store.Tx) error {
		items, err := tx.PopQueue(call.Context, string(args.Queue), int(args.Quantity))
		data = args.announce(call, tx, items)
		return err
	})
	return data, err
}

// announce fires the event for popped items in the commit that pops them, and returns its data.
func (a queueArgs) announce(call *module.Call, tx *store.Tx, items []any) *value.Dict {
	queue := string(a.Queue)
	data := value.DictOf("items", items, "backend", string(cmp.Or(a.Backend, "pgjsonb")), "queue", queue)
	tx.Emit(store.NewEvent{
		Tag: "salt/queue/" + queue + "/process", Data: data, Origin: store.OriginServer, CauseJID: call.Job.JID,
	})
	return data
}
