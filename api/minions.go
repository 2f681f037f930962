package api

import (
	"net/http"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
)

const grainsFunction = "grains.items"

// listMinions asks the agents, as Salt does, so one that is down shows as False. It asks only those that the caller
// may.
func (a *API) listMinions(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	if who.SeesAll() {
		return a.showGrains(w, r, who, "*", target.Glob)
	}
	if err := who.May(acl.Call{Kind: wire.KindModule, Function: grainsFunction}); err != nil {
		return err
	}
	ids, err := a.auth.AgentsFor(r.Context(), who, grainsFunction)
	if err != nil {
		return err
	}
	return a.showGrains(w, r, who, value.From(ids), target.List)
}

func (a *API) showMinion(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	return a.showGrains(w, r, who, pathValue(r, "id"), target.Glob)
}

func (a *API) showGrains(
	w http.ResponseWriter, r *http.Request, who *auth.Identity, agents any, targetType string,
) error {
	c, err := a.readCall(r, value.DictOf("client", clientLocal, "fun", grainsFunction, "tgt", agents,
		"tgt_type", targetType))
	if err != nil {
		return err
	}
	results, err := a.run(r.Context(), who, c)
	if err != nil {
		return err
	}
	return a.returning(w, r, value.NewList(results...))
}

func (a *API) startOnMinions(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	chunks, err := a.readChunks(w, r, a.LargestBody)
	if err != nil {
		return err
	}
	for _, chunk := range chunks {
		chunk.Set("client", clientLocalAsync)
	}
	started, err := a.runAll(r, chunks, func(*value.Dict) (*auth.Identity, error) { return who, nil })
	if err != nil {
		return err
	}
	links := value.NewList()
	for _, job := range started.Items {
		if jid := job.(*value.Dict).GetString("jid"); jid != "" {
			links.Append(value.DictOf("href", "/jobs/"+jid))
		}
	}
	return a.reply(w, r, http.StatusAccepted, value.DictOf("return", started, "_links", value.DictOf("jobs", links)))
}
