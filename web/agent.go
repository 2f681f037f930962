package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const jobsPerAgent = 10

type agentPage struct {
	agentRow
	Fingerprint string
	AllGrains   []field
	Jobs        []jobRow
	Drift       *agentDrift
}

func (v *visit) agent() error {
	id := v.r.PathValue("id")
	found, err := v.Roster.Lookup(v.ctx, id)
	if err != nil {
		return err
	}
	if found = v.reader.Agents(v.ctx, found); len(found) == 0 {
		return refusal(http.StatusNotFound, "You have no accepted agent of this name. Its key may be pending, or deleted.")
	}
	presences, err := v.reader.Presences(v.ctx, id)
	if err != nil {
		return err
	}
	rows, err := v.agentRows(found, presences)
	if err != nil {
		return err
	}
	recent, err := v.searchJobs(store.JobSearch{Agent: id, Routine: true, Limit: jobsPerAgent})
	if err != nil {
		return err
	}
	grains, err := v.reader.MaskValue(v.ctx, rows[0].Grains)
	if err != nil {
		return err
	}
	shown := agentPage{
		agentRow: rows[0], Jobs: recent.Jobs,
		AllGrains: (&budget{left: bytesPerPage, compact: true}).fields(grains.(*value.Dict)),
	}
	if shown.Drift, err = v.driftOf(found[0]); err != nil {
		return err
	}
	slices.SortFunc(shown.AllGrains, func(a, b field) int { return strings.Compare(a.Name, b.Name) })
	if v.may(wire.KindWheel, "key.finger", value.DictOf("match", id)) {
		shown.Fingerprint = wire.Fingerprint(found[0].PublicKey)
	}
	return v.show(page{Template: "agent", Title: id, Section: "agents", Refresh: slowRefresh, Data: shown})
}
