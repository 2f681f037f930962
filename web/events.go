package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type eventRow struct {
	store.Event
	Reactions []store.ReactionBrief
	Uptake    store.Uptake
}

type eventsPage struct {
	Events            []eventRow
	Older             string
	Outcomes          []string
	Time              timeFilter
	Filtered, SeesAll bool
}

func (v *visit) events() error {
	outcome, outcomeErr := v.choice("outcome", store.EventOutcomes)
	within, timeErr := v.timeFilter()
	if err := cmp.Or(outcomeErr, timeErr); err != nil {
		return err
	}
	search := store.EventSearch{
		Before: int64(v.position("before")), Tag: v.param("tag"), Outcome: outcome, OfJobs: v.param("all") != "",
		Since: within.from, Until: within.to, Limit: pageSize,
	}
	for _, family := range []string{"salt/job", "salt/run", "salt/wheel", "brine/job", "brine/run"} {
		search.OfJobs = search.OfJobs || strings.Contains(strings.ToLower(search.Tag), family)
	}
	events, next, err := v.reader.SearchEvents(v.ctx, search)
	if err != nil {
		return err
	}
	shown := eventsPage{
		Outcomes: store.EventOutcomes, Time: within, SeesAll: v.who.SeesAll(),
		Filtered: search != store.EventSearch{OfJobs: search.OfJobs, Limit: pageSize},
	}
	if shown.Events, err = v.eventRows(events); err != nil {
		return err
	}
	if next > 0 {
		shown.Older = v.with("before", next)
	}
	return v.show(page{Template: "events", Title: "Events", Section: "events", Refresh: quickRefresh, Data: shown})
}

func (v *visit) eventRows(events []store.Event) ([]eventRow, error) {
	reactions, err := v.reader.ReactionBriefs(v.ctx, events)
	if err != nil {
		return nil, err
	}
	uptakes, err := v.reader.Uptakes(v.ctx, events)
	byEvent := map[string][]store.ReactionBrief{}
	for _, reaction := range reactions {
		byEvent[reaction.EventID] = append(byEvent[reaction.EventID], reaction)
	}
	rows := make([]eventRow, len(events))
	for i, event := range events {
		rows[i] = eventRow{event, byEvent[event.ID], uptakes[event.ID]}
	}
	return rows, err
}

// refused shows the deliveries that made no event, and after them the hooks that have refused none.
func (v *visit) refused() error {
	if err := v.who.May(acl.Call{Kind: wire.KindRunner, Function: "hooks.status"}); err != nil {
		return err
	}
	hooks, err := v.Refusals.Statuses(v.ctx)
	if err != nil {
		return err
	}
	slices.SortStableFunc(hooks, func(a, b monitor.Status) int { return min(b.Count, 1) - min(a.Count, 1) })
	return v.show(page{
		Template: "refused", Title: "Refused deliveries", Section: "events", Refresh: slowRefresh, Data: hooks,
	})
}
