// Package publish lets an agent run a runner, or a function on other agents, where the server's peer_run and peer
// settings allow it.
package publish

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// runnerWait is the least that a runner is waited for. Salt ignores its timeout of 5 s, and waits for as long as
// its transport does.
const runnerWait = 180

// Functions returns the publish functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name:    "publish.runner",
			Summary: "Run a runner on the server, if peer_run allows it, and return its result.",
			Example: "{fun: manage.up}",
		}, runner),
		module.Declare(decl.Doc{
			Name:    "publish.publish",
			Summary: "Run a function on other agents, if peer allows it, and return the results that come in time.",
			Example: "{tgt: 'web*', fun: test.ping}",
		}, onPeers(func(result wire.Result) any { return result.Return.V })).
			Order("tgt,fun,arg,tgt_type,returner,timeout,via_master"),
		module.Declare(decl.Doc{
			Name:    "publish.full_data",
			Summary: "Like publish.publish, with each result as a mapping of ret, retcode and success.",
			Example: "{tgt: 'web*', fun: test.ping}",
		}, onPeers(fullData)),
	}
}

type runnerArgs struct {
	Function string  `arg:"fun,required" help:"The runner."`
	Arg      any     `arg:"arg" help:"Its argument, or a list of them; key=value is a keyword."`
	Timeout  float64 `arg:"timeout" default:"5" help:"Seconds to wait. A runner gets at least 180."`
}

func runner(call *module.Call, args runnerArgs) (any, error) {
	reply, err := ask(call, wire.PeerCall{
		Kind: wire.KindRunner, Function: args.Function, Timeout: max(args.Timeout, runnerWait),
	}, args.Arg)
	if err != nil {
		return nil, err
	}
	for _, result := range reply.Results {
		if text, ok := value.AsString(result.Return.V); ok && !result.Success {
			return nil, fmt.Errorf("the runner %s failed: %s", args.Function, strings.TrimPrefix(text, "ERROR: "))
		}
		if !result.Success {
			call.SetRetcode(max(result.Retcode, 1))
		}
		return value.MarkFrom(value.FromMachine, result.Return.V), nil
	}
	return nil, fmt.Errorf("the runner %s has not answered in time; it goes on as job %s", args.Function, reply.JID)
}

type peersArgs struct {
	Target     any      `arg:"tgt,required" help:"Which agents."`
	Function   string   `arg:"fun,required" help:"The function."`
	Arg        any      `arg:"arg" help:"Its argument, or a list of them; key=value is a keyword."`
	TargetType string   `arg:"tgt_type" alias:"expr_form" default:"glob" help:"How to read the target."`
	Returner   string   `arg:"returner" help:"Returners that get each result, with commas between."`
	Timeout    float64  `arg:"timeout" default:"5" help:"Seconds to wait for results."`
	_          struct{} `ignored:"via_master"`
}

func onPeers(shape func(wire.Result) any) func(*module.Call, peersArgs) (any, error) {
	return func(call *module.Call, args peersArgs) (any, error) {
		if strings.HasPrefix(args.Function, "publish.") {
			return nil, errors.New("publish cannot publish itself")
		}
		reply, err := ask(call, wire.PeerCall{
			Kind: wire.KindModule, Function: args.Function, Target: value.Box{V: args.Target},
			TargetType: args.TargetType, Timeout: args.Timeout, Returners: decl.SplitCommas(args.Returner),
		}, args.Arg)
		if err != nil {
			return nil, err
		}
		if len(reply.Missing) > 0 {
			call.Host.Log.Warn("some agents did not answer in time", "function", args.Function, "jid", reply.JID,
				"agents", reply.Missing)
		}
		results := value.NewDict()
		for _, id := range slices.Sorted(maps.Keys(reply.Results)) {
			results.Set(id, shape(reply.Results[id]))
		}
		return value.MarkFrom(value.FromMachine, results), nil
	}
}

func fullData(result wire.Result) any {
	data := value.DictOf("ret", result.Return.V, "retcode", result.Retcode, "success", result.Success)
	if result.Outputter != "" {
		data.Set("out", result.Outputter)
	}
	return data
}

func ask(call *module.Call, request wire.PeerCall, arg any) (wire.PeerReply, error) {
	if call.Host.Server == nil {
		return wire.PeerReply{}, errors.New("publishing needs a server, and this call runs without one")
	}
	// A list may come as text. Marked text is not a plain string, and so is never parsed.
	if text, plain := arg.(string); plain {
		if list, ok := yaml.ParseArgValue(text).(*value.List); ok {
			arg = list
		}
	}
	args, kwargs := yaml.ParseArgs(value.Listify(arg))
	request.ID, request.CauseJID = rand.Text(), call.Job.JID
	request.Args, request.Kwargs = value.NewList(args...), kwargs
	request.Secrets = call.Host.Secrets.Fingerprints(request.Args, kwargs)
	reply, err := call.Host.Server.Publish(call.Context, request)
	if err != nil {
		return reply, fmt.Errorf("the server did not run %s: %w", request.Function, err)
	}
	return reply, nil
}
