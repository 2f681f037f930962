package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	batchItems = 256
	batchBytes = 1 << 20
	// reportLimit leaves time for the largest result on a slow link.
	reportLimit = 5 * time.Minute
	// maxFaults is how often an item may trip the server up before the others go ahead of it.
	maxFaults = 5
)

// batch is one report, with the items that it stands for.
type batch struct {
	report wire.Report
	items  []*item
}

func (o *outbox) deliver(ctx context.Context) {
	var delay retry.Backoff
	for ctx.Err() == nil {
		next := o.nextBatch()
		if len(next.items) == 0 && next.report.Grains == nil {
			select {
			case <-o.wake:
			case <-ctx.Done():
			}
			continue
		}
		err := o.report(ctx, next)
		o.setOnline(err == nil)
		if err == nil {
			delay.Reset()
			continue
		}
		if !delay.Failing() && ctx.Err() == nil {
			o.log.Warn("cannot report to the server; keeping results and events until it is back", "error", err)
		}
		_ = o.journal.Sync() // a full disk may have room by now
		delay.Wait(ctx)
	}
}

func (o *outbox) nextBatch() (next batch) {
	items, sentGrains := o.head()
	if sentGrains == nil {
		return batch{}
	}
	// Read after the items were chosen, these grains are at least as new as the jobs that ended.
	if grains := o.grains(); grains != sentGrains {
		next.report.Grains = grains
		if len(items) > 0 && items[0].alone {
			return next
		}
	}
	for _, queued := range items {
		found, _, err := load(o.journal, queued.key)
		switch {
		case err != nil:
			o.giveUp(queued, err)
			o.wakeDelivery()
			continue
		case found.Result != nil:
			next.report.Results = append(next.report.Results, *found.Result)
		default:
			found.Event.Age = max(time.Since(found.At).Seconds(), 0)
			next.report.Events = append(next.report.Events, *found.Event)
		}
		next.items = append(next.items, queued)
	}
	return next
}

// head returns as much of the front of the queue as one report should hold.
func (o *outbox) head() (items []*item, sentGrains *value.Dict) {
	o.mu.Lock()
	defer o.mu.Unlock()
	size := 0
	for i, queued := range o.queue {
		size += queued.size
		if i > 0 && (i == batchItems || size > batchBytes || queued.alone || items[0].alone) {
			break
		}
		items = append(items, queued)
	}
	return items, o.sentGrains
}

// report sends a batch. It returns an error if the next try should wait.
func (o *outbox) report(ctx context.Context, sent batch) error {
	ctx, cancel := context.WithTimeout(ctx, reportLimit)
	defer cancel()
	receipt, err := o.server.Report(ctx, sent.report)
	if err == nil {
		for _, event := range sent.report.Events {
			if reason, ok := receipt.Refused[event.ID]; ok {
				o.log.Error("the server refused an event", "tag", event.Tag, "reason", reason)
			}
		}
		o.markGrainsSent(sent.report.Grains)
		o.remove(sent.items...)
		return nil
	}
	if !answered(err) || wire.HasCode(err, wire.CodeKeyNotAccepted) || wire.HasCode(err, wire.CodeBadToken) {
		return err
	}
	return o.isolate(sent, err)
}

// isolate finds the part of a report that the server cannot take, so that it does not hold up the rest.
func (o *outbox) isolate(sent batch, err error) error {
	invalid := wire.HasCode(err, wire.CodeInvalid)
	switch {
	case len(sent.items) == 0:
		if !invalid {
			return err
		}
		o.log.Error("the server refused the grains", "reason", err)
		o.markGrainsSent(sent.report.Grains)
	case len(sent.items) > 1 || sent.report.Grains != nil:
		for _, suspect := range sent.items {
			suspect.alone = true
		}
	case invalid:
		o.giveUp(sent.items[0], err)
	default:
		sent.items[0].faults++
		if sent.items[0].faults >= maxFaults {
			o.moveToBack(sent.items[0])
		}
		return err
	}
	return nil
}

// giveUp drops an item that can never be sent. In a result's place goes a failure that says why.
func (o *outbox) giveUp(bad *item, cause error) {
	select {
	case <-bad.left: // it went stale meanwhile
		return
	default:
	}
	if bad.task != 0 && !bad.replaced {
		result := wire.ErrorResult(fmt.Errorf("the job ran, but its result could not be delivered: %w", cause))
		result.Task, result.Truncated = bad.task, true
		encoded, err := json.Marshal(entry{Kind: kindResult, Result: &result})
		if err == nil {
			bad.replaced = true
			o.journal.Put(bad.key, encoded)
			return
		}
		cause = errors.Join(cause, err)
	}
	o.log.Error("dropped what the server will never take", "entry", bad.key, "reason", cause)
	o.remove(bad)
}

func (o *outbox) moveToBack(slow *item) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if index := slices.Index(o.queue, slow); index >= 0 {
		o.queue = append(slices.Delete(o.queue, index, index+1), slow)
	}
}

func (o *outbox) markGrainsSent(grains *value.Dict) {
	if grains != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.sentGrains = grains
	}
}
