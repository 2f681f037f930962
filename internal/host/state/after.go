package state

import (
	"context"
	"fmt"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

// reload honours a state's reload_grains, reload_pillar and reload_modules. If that fails the run ends, since later
// states would work from stale data.
func (r *run) reload(chunk *sls.Chunk, result Result) Result {
	if err := r.reloadFor(chunk.Low, result.Changed()); err != nil {
		result.Verdict, result.Comment = Failed, fmt.Sprintf("%s\n%s%v", result.Comment, position(chunk), err)
		r.stopped = true
	}
	return result
}

func (r *run) reloadFor(low *value.Dict, changed bool) error {
	asks := func(keyword string) bool { return value.Truth(low.Get(keyword)) }
	if asks("reload_grains") {
		if err := r.Call.Host.Grains.Refresh(r.Call.Context); err != nil {
			return fmt.Errorf("reload_grains: %w", err)
		}
		r.Call = r.Call.WithGrains(r.Call.Host.Grains.Current().DeepCopy())
	}
	if asks("reload_pillar") && r.options.ReloadPillar != nil {
		pillar, err := r.options.ReloadPillar(r.Call)
		if err != nil {
			return fmt.Errorf("reload_pillar: %w", err)
		}
		r.Call = r.Call.WithPillar(pillar)
	}
	if custom := r.Call.Host.Custom; custom != nil && (asks("force_reload_modules") || changed && asks("reload_modules")) {
		custom.Reload()
	}
	return nil
}

// announce sends the event that a state's fire_event, or the state_events setting, asks for.
func announce(call *module.Call, ended *entry, result Result, total int) {
	fire := ended.chunk.Low.Get("fire_event")
	if call.Host.Events == nil || !value.Truth(fire) && !value.Truth(call.Opts().Get("state_events")) {
		return
	}
	tag, data := ResultEvent(call.Host.Secrets, call.Job.JID, call.Host.ID, ended.chunk, ended.dict(result),
		ended.number, total)
	event := wire.Event{Kind: wire.EventSent, Tag: tag, Data: value.Box{V: data}, CauseJID: call.Job.JID}
	event.Preload = value.DictOf("jid", call.Job.JID)
	if err := call.Host.Events.Send(context.WithoutCancel(call.Context), event); err != nil {
		call.Host.Log.Error("cannot send a state's event", "tag", tag, "error", err)
	}
}

// ResultEvent returns the tag and data of the event for a state's result, which is the run's number-th of total.
// Both are masked.
func ResultEvent(
	secrets *secret.Set, jid, host string, chunk *sls.Chunk, result *value.Dict, number, total int,
) (tag string, data *value.Dict) {
	fire, data := chunk.Low.Get("fire_event"), value.DictOf("ret", secrets.Dict(result))
	tag = fmt.Sprintf("salt/state_result/%s/%s/", jid, host)
	switch suffix, named := value.AsString(fire); {
	case named && suffix != "":
		return tag + secrets.Text(suffix), data
	case value.Truth(fire):
		return tag + secrets.Text(value.Str(chunk.Name())), data
	}
	data.Set("len", total)
	return fmt.Sprintf("salt/job/%s/prog/%s/%d", jid, host, number), data
}
