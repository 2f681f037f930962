// Package archive copies the stored events to the returners that a server's settings name: all of them for
// event_return, and those of jobs for a job cache.
package archive

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/health"
	"github.com/brine-sh/brine/internal/host/python"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// saltsOwnCache is what Salt's settings name by default. Here Postgres has its place.
const saltsOwnCache = "local_cache"

type settings struct {
	_ struct{} `topic:"returners" by:"server"`

	Events    decl.CommaList `arg:"event_return" help:"The returners that get every event, in order and at least once."`
	Only      []string       `arg:"event_return_whitelist" help:"Globs of the only tags that they get."`
	Except    []string       `arg:"event_return_blacklist" help:"Globs of tags that they do not get."`
	Gather    int            `arg:"event_return_queue" help:"How many events to gather for one call. Without it, a call has those that are waiting, up to 200."`
	GatherFor time.Duration  `arg:"event_return_queue_max_seconds" unset:"60" help:"The most seconds that an event waits for others to be gathered."`
	JobCache  decl.CommaList `arg:"master_job_cache" help:"A returner that gets a copy of each job and each result, from the server. Brine still reads its own history from Postgres."`
	ExtCache  decl.CommaList `arg:"ext_job_cache" help:"A returner that gets each job from the server, and each result from its agent."`
}

// Feeds returns a feed for each returner in the settings. One that is new begins with the next event.
func Feeds(
	ctx context.Context, cfg *config.Config, db *store.Store, host *module.Host, board *health.Board,
) ([]*Feed, error) {
	feeds, err := Read(cfg)
	for _, feed := range feeds {
		feed.store, feed.host, feed.board = db, host, board
		if _, err := db.Cursor(ctx, feed.Name()); err != nil {
			return nil, err
		}
	}
	return feeds, err
}

// Read returns the feeds that the settings describe. Only those of Feeds can run.
func Read(cfg *config.Config) (feeds []*Feed, err error) {
	given, err := config.Read[settings](cfg)
	if err != nil {
		return nil, err
	}
	if given.GatherFor <= 0 {
		given.GatherFor = time.Minute
	}
	add := func(names []string, kind Feed) {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if feed := kind; name != saltsOwnCache {
				feed.Returner = name
				feeds = append(feeds, &feed)
			}
		}
	}
	add(given.Events, Feed{
		Setting: "event_return", wants: given.wants, give: giveEvents, standIn: noteOfEvent,
		takesMany: true, gather: given.Gather, gatherFor: given.GatherFor,
	})
	add(given.JobCache, Feed{
		Setting: "master_job_cache", give: giveJob, standIn: noteOfJob,
		wants: func(event store.Event) bool { return jobPart(event) != "" },
	})
	add(given.ExtCache, Feed{
		Setting: "ext_job_cache", give: giveJob, standIn: noteOfJob,
		wants: func(event store.Event) bool { return jobPart(event) == "new" },
	})
	for _, feed := range feeds {
		if err := wire.CheckReturner(feed.Returner); err != nil {
			return nil, fmt.Errorf("%s: %w", cfg.Where(feed.Setting), err)
		}
	}
	return feeds, nil
}

func (s settings) wants(event store.Event) bool {
	matches := func(pattern string) bool { return glob.Match(pattern, event.Tag) }
	return (len(s.Only) == 0 || slices.ContainsFunc(s.Only, matches)) && !slices.ContainsFunc(s.Except, matches)
}

func callReturner(call *module.Call, name string, args ...any) (any, error) {
	return call.Host.Custom.(*python.Bridge).CallReturner(call, name, args...)
}

func giveEvents(call *module.Call, name string, events []store.Event) error {
	list := value.NewList()
	for _, event := range events {
		list.Append(value.MarkAll(value.DictOf("tag", event.Tag, "data", event.Data)))
	}
	_, err := callReturner(call, name+".event_return", list)
	return err
}

func noteOfEvent(event store.Event) store.Event {
	return store.Event{
		Tag: "brine/returner/refused", Data: value.DictOf("event", event.ID, "_stamp", event.Data.Get("_stamp")),
	}
}

// jobPart returns "new" for the event of a job's or a runner's start, and "ret" for that of a result.
func jobPart(event store.Event) string {
	parts := strings.Split(event.Tag, "/")
	if event.Origin != store.OriginJob || len(parts) < 4 || parts[0] != "salt" || parts[1] == "wheel" {
		return ""
	}
	return parts[3]
}

// giveJob saves a job if the returner does not have it: one that an agent started by itself has only a result.
func giveJob(call *module.Call, name string, events []store.Event) error {
	event, jid := events[0], events[0].CauseJID
	data := event.Data.Clone()
	if !data.Has("arg") {
		data.Set("arg", data.Get("fun_args"))
	}
	if strings.HasPrefix(event.Tag, "salt/run/") {
		data.Set("id", call.Host.ID)
	}
	marked := value.MarkAll(data)
	saved, err := callReturner(call, name+".get_load", jid)
	if err == nil && !value.Truth(saved) {
		if _, err = callReturner(call, name+".prep_jid", false, jid); err == nil {
			_, err = callReturner(call, name+".save_load", jid, marked)
		}
	}
	if err == nil && jobPart(event) == "ret" {
		_, err = callReturner(call, name+".returner", marked)
	}
	return err
}

func noteOfJob(event store.Event) store.Event {
	const note = "The returner could not take this; see brine's job history."
	event.Data = event.Data.Clone()
	for key, replacement := range value.DictOf("return", note, "arg", []string{note}, "fun_args", []string{note},
		"metadata", value.NewDict()).All() {
		if event.Data.Has(key) {
			event.Data.Set(key, replacement)
		}
	}
	return event
}
