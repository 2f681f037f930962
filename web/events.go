package web

import (
	"strings"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type eventRow struct {
	store.Event
	Reactions []store.ReactionBrief
}

type eventsPage struct {
	Events   []eventRow
	Older    string
	Outcomes []string
}

func (v *visit) events() error {
	outcome, err := v.choice("outcome", store.EventOutcomes)
	if err != nil {
		return err
	}
	search := store.EventSearch{
		Before: int64(v.position("before")), Tag: v.param("tag"), Outcome: outcome, OfJobs: v.param("all") != "",
		Limit: pageSize,
	}
	for _, family := range []string{"salt/job", "salt/run", "salt/wheel", "brine/job", "brine/run"} {
		search.OfJobs = search.OfJobs || strings.Contains(strings.ToLower(search.Tag), family)
	}
	events, next, err := v.reader.SearchEvents(v.ctx, search)
	if err != nil {
		return err
	}
	shown := eventsPage{Outcomes: store.EventOutcomes}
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
	byEvent := map[string][]store.ReactionBrief{}
	for _, reaction := range reactions {
		byEvent[reaction.EventID] = append(byEvent[reaction.EventID], reaction)
	}
	rows := make([]eventRow, len(events))
	for i, event := range events {
		rows[i] = eventRow{event, byEvent[event.ID]}
	}
	return rows, err
}

// refused shows the deliveries that made no event.
func (v *visit) refused() error {
	if err := v.who.May(acl.Call{Kind: wire.KindRunner, Function: "hooks.status"}); err != nil {
		return err
	}
	hooks, err := v.Refusals.Statuses(v.ctx)
	if err != nil {
		return err
	}
	return v.show(page{
		Template: "refused", Title: "Refused deliveries", Section: "events", Refresh: slowRefresh, Data: hooks,
	})
}
