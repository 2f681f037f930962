// Package event sends events to the server.
package event

import (
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// Functions returns the event functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name:    "event.send",
			Summary: "Send an event to the server. If the server is away, the event waits on disk and arrives later.",
			Example: "{tag: myco/deploy/done, data: {revision: 4f2a9c1}}",
		}, send),
		module.Declare(decl.Doc{
			Name:    "event.fire_master",
			Summary: "Send any value to the server as an event's data. Returns False if there is no server.",
			Example: "{data: {revision: 4f2a9c1}, tag: myco/deploy/done}",
		}, fireMaster),
		module.Declare(decl.Doc{
			Name: "event.fire",
			Summary: "Give an event to this agent alone. It acts on pillar_refresh, grains_refresh, " +
				"beacons_refresh and fire_master.",
			Example: "{data: {}, tag: pillar_refresh}",
		}, fire),
	}
}

// content is what the function and the states take alike.
type content struct {
	Data        any         `arg:"data" help:"A mapping to send. Its keys win over all that the other arguments add."`
	Preload     *value.Dict `arg:"preload" help:"Keys to put at the top of the event, beside its id and data."`
	WithEnv     any         `arg:"with_env" help:"True adds every environment variable under environ; a list adds those named. So does a single name, for which Salt sends all."`
	WithGrains  any         `arg:"with_grains" help:"True adds every grain under grains; a list adds those named. So does a single name, for which Salt sends all."`
	WithPillar  any         `arg:"with_pillar" help:"True adds the whole pillar under pillar; a list adds the keys named. So does a single name, for which Salt sends all."`
	WithEnvOpts bool        `arg:"with_env_opts" help:"Add saltenv and pillarenv."`
	Extra       *value.Dict `arg:"kwargs,extra" help:"Further keys of the data."`
}

type sendArgs struct {
	Tag string `arg:"tag,required" help:"The tag that reactors match."`
	content
}

func send(call *module.Call, args sendArgs) (any, error) {
	return true, args.send(call, args.Tag)
}

func (c content) send(call *module.Call, tag string) error {
	data, err := c.gather(call)
	if err != nil {
		return err
	}
	_, err = deliver(call, tag, data, c.Preload)
	return err
}

func (c content) gather(call *module.Call) (*value.Dict, error) {
	data := value.NewDict()
	if value.Truth(c.WithEnv) {
		data.Set("environ", subset(environment(), c.WithEnv))
	}
	if value.Truth(c.WithGrains) {
		data.Set("grains", subset(call.Grains(), c.WithGrains))
	}
	if value.Truth(c.WithPillar) {
		pillar, err := call.Pillar()
		if err != nil {
			return nil, err
		}
		data.Set("pillar", subset(pillar, c.WithPillar))
	}
	if c.WithEnvOpts {
		data.Set("saltenv", call.Opts().Get("saltenv"))
		data.Set("pillarenv", call.Opts().Get("pillarenv"))
	}
	data.Update(c.Extra)
	if given, ok := c.Data.(*value.Dict); ok {
		data.Update(given)
	} else if c.Data != nil {
		call.Host.Log.Warn("event.send leaves out data that is not a mapping, as Salt does", "type", value.TypeName(c.Data))
	}
	return data, nil
}

// subset takes the named keys, or all if wanted is True. One name is not all: that would leak the rest.
func subset(all *value.Dict, wanted any) *value.Dict {
	if wanted == true || wanted == 1 {
		return all
	}
	names, chosen := value.Listify(wanted), value.NewDict()
	for key, item := range all.All() {
		if value.Contains(names, key) {
			chosen.Set(key, item)
		}
	}
	return chosen
}

func environment() *value.Dict {
	variables := value.NewDict()
	for _, pair := range os.Environ() {
		name, text, _ := strings.Cut(pair, "=")
		variables.Set(name, text)
	}
	return variables
}

// deliver returns false if there is no server.
func deliver(call *module.Call, tag string, data any, preload *value.Dict) (bool, error) {
	if call.Host.Events == nil {
		call.Host.Log.Warn("there is no server to send the event to", "tag", tag)
		return false, nil
	}
	if err := wire.CheckTag(call.Host.ID, tag); err != nil {
		return false, err
	}
	event := wire.Event{Kind: wire.EventSent, Tag: tag, Data: value.Box{V: data}, Preload: preload, CauseJID: call.Job.JID}
	return true, call.Host.Events.Send(call.Context, event)
}

type fireArgs struct {
	Data any    `arg:"data,required" help:"The event's data."`
	Tag  string `arg:"tag,required" help:"The event's tag."`
}

type fireMasterArgs struct {
	fireArgs
	Preload *value.Dict `arg:"preload" help:"Keys to put at the top of the event, beside its id and data."`
}

func fireMaster(call *module.Call, args fireMasterArgs) (any, error) {
	return deliver(call, args.Tag, args.Data, args.Preload)
}

func fire(call *module.Call, args fireArgs) (_ any, err error) {
	switch args.Tag {
	case "pillar_refresh":
		err = call.Host.Pillar.Refresh(call.Context)
	case "grains_refresh":
		err = call.Host.Grains.Refresh(call.Context)
	case "beacons_refresh":
		_, err = control.Optional(control.Ask(call, control.Request{Op: control.Reload}))
	case "fire_master":
		wrapped, _ := args.Data.(*value.Dict)
		return deliver(call, wrapped.GetString("tag"), wrapped.Get("data"), nil)
	default:
		call.Host.Log.Info("nothing on an agent listens for this tag; event.send reaches the server", "tag", args.Tag)
	}
	return true, err
}
