package trace

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/brine-sh/brine/store"
)

const (
	usualWait   = 10 * time.Minute
	longestWait = time.Hour
	// A wait looks again after a tenth of its time so far, within these bounds. On a busy server, a look after each
	// event would cost far more.
	shortestPause = 20 * time.Millisecond
	longestPause  = time.Second
)

// ParseWait reads the parameter wait. It gives 0 if no wait is asked for.
func ParseWait(query url.Values) (time.Duration, error) {
	text := query.Get("wait")
	switch {
	case !query.Has("wait") || text == "false" || text == "False":
		return 0, nil
	case text == "" || text == "true" || text == "True":
		return usualWait, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if inRange := seconds >= 0 && seconds <= longestWait.Seconds(); err != nil || !inRange {
		return 0, fmt.Errorf("'wait' takes true, or seconds up to %.0f, not %.40q", longestWait.Seconds(), text)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// Wait returns the verdict on an event or a job once all that it caused has ended. It returns Running if its patience
// or ctx ends first, and rides out a database that is unavailable.
func Wait(ctx context.Context, db *store.Store, id string, patience time.Duration) (verdict string, err error) {
	for began := time.Now(); ; {
		top, err := below(ctx, db, id)
		if err == nil && verdictOn(top) != Running {
			return verdictOn(top), nil
		} else if err != nil && ctx.Err() == nil && !store.Unavailable(err) {
			return Running, err
		}
		waited := time.Since(began)
		if waited >= patience {
			return Running, nil
		}
		select {
		case <-ctx.Done():
			return Running, nil
		case <-time.After(min(max(waited/10, shortestPause), longestPause, patience-waited)):
		}
	}
}

// Jobs lists the jobs at and below an event or a job, whoever may read them, and tells whether all of it has ended.
func Jobs(ctx context.Context, db *store.Store, id string) (jids []string, ended bool, err error) {
	top, err := below(ctx, db, id)
	if err != nil {
		return nil, false, err
	}
	for node := range top.All() {
		if node.Kind == KindJob {
			jids = append(jids, node.ID)
		}
	}
	return jids, verdictOn(top) != Running, nil
}
