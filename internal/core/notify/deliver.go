package notify

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/store"
)

const (
	tryTimeout = 20 * time.Second
	triesKept  = 20
	// waitsTurn is the least that a message waits for each one before it in its thread.
	waitsTurn = 250 * time.Millisecond
)

// pauses follow the failed tries in turn, and the last repeats. None is long, since a late page is of little use.
var pauses = []time.Duration{
	time.Second, 4 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute,
	15 * time.Minute,
}

const longestRetryAfter = time.Hour

// DeliverArgs is the River job that delivers a message.
type DeliverArgs struct {
	ID    string `json:"id"`
	Round int    `json:"round"`
}

// Kind implements river.JobArgs.
func (DeliverArgs) Kind() string { return "notify" }

// queue is a destination's own, so that a slow one holds up nothing else. River allows few characters in its name.
func (d *destination) queue() string { return "notify_" + digestOf(d.name) }

// Queues lists River's queues for DeliverArgs.
func (s *Service) Queues() (queues []string) {
	for _, d := range s.Settings.destinations {
		queues = append(queues, d.queue())
	}
	return queues
}

// enqueue lets bad news overtake the kinds that can come in numbers.
func enqueue(tx *store.Tx, d *destination, m store.Message) {
	options := &river.InsertOpts{Queue: d.queue()}
	if m.Kind == kindSuccess || m.Kind == kindNote {
		options.Priority = river.PriorityDefault + 1
	}
	tx.Enqueue(DeliverArgs{ID: m.ID, Round: m.Round}, options)
}

// refusal is a receiver's answer that says more than "not now".
type refusal struct {
	error
	// final says that the same message would never be taken.
	final      bool
	retryAfter time.Duration
}

// Deliver tries a message once, and returns when to do so again, or 0 for never.
func (s *Service) Deliver(ctx context.Context, args DeliverArgs) (again time.Duration, err error) {
	found, err := s.Store.Messages(ctx, store.MessageFilter{ID: args.ID})
	if len(found) == 0 || found[0].Status != store.MessagePending || found[0].Round != args.Round {
		return 0, err
	}
	stored := found[0]
	if ahead, err := s.Store.AheadInThread(ctx, stored); err != nil || ahead.Count > 0 {
		// The first may be redelivered sooner than its pause says.
		return min(ahead.NextTryIn, time.Minute) + waitsTurn*time.Duration(ahead.Count), err
	}
	var m message
	d, err := s.Settings.find(stored.Destination)
	if err = errors.Join(err, json.Unmarshal([]byte(stored.Body), &m)); err != nil {
		return 0, err
	}
	fault := d.try(ctx, &m)
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	try := store.Try{At: time.Now().UTC()}
	stored.Status = store.MessageDelivered
	if fault != nil {
		try.Error, again = fault.Error(), pauseAfter(stored, fault)
		stored.Status = store.MessagePending
		if again == 0 {
			stored.Status = store.MessageGivenUp
			s.Log.Error("a notification was given up on", "destination", d.name, "id", m.ID, "cause", fault)
		} else if stored.Tries == 0 {
			s.Log.Warn("a notification will be tried again", "destination", d.name, "id", m.ID, "cause", fault)
		}
	}
	stored.Tries++
	stored.Log = append(stored.Log[max(len(stored.Log)+1-triesKept, 0):], try)
	return again, s.Store.RecordTry(ctx, stored, again)
}

// pauseAfter returns 0 if the message is to be given up on.
func pauseAfter(stored store.Message, fault *refusal) time.Duration {
	if fault.final || stored.TimeLeft <= 0 {
		return 0
	}
	pause := pauses[min(stored.Tries, len(pauses)-1)]
	return min(max(pause-rand.N(pause/5), min(fault.retryAfter, longestRetryAfter)), stored.TimeLeft)
}

// try sends a message. What it returns may be shown: it has no part of the address that could be secret.
func (d *destination) try(ctx context.Context, m *message) *refusal {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	e, err := d.open()
	if err == nil {
		err = d.format.send(ctx, e, m)
	}
	if err == nil {
		return nil
	}
	fault, isRefusal := errors.AsType[*refusal](err)
	if !isRefusal {
		fault = &refusal{}
	}
	text := d.secrets.Text(err.Error())
	if ctx.Err() != nil {
		text = "no answer within " + tryTimeout.String()
	} else if e.url != nil && d.format.usualURL == "" {
		// An answer may quote the path, and some services put the secret in the host's name.
		for _, part := range []string{e.url.RawQuery, e.url.EscapedPath(), e.url.Path, e.url.Hostname()} {
			if len(part) > 1 && net.ParseIP(part) == nil && (part != e.url.Hostname() || d.Format != "email") {
				text = strings.ReplaceAll(text, part, secret.Mask)
			}
		}
	}
	fault.error = errors.New(oneLine(store.CleanText(text), longestSummary))
	return fault
}
