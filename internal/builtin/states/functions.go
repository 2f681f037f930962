package states

import (
	"sync"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// subject holds what the state.* functions need of the rest of brine.
type subject struct {
	builtin func() *state.Registry
}

// Functions returns the state.* functions. The built-in states are asked for only when a run needs them.
func Functions(builtin func() [][]*state.Function) []*module.Function {
	s := subject{builtin: sync.OnceValue(func() *state.Registry { return state.NewRegistry(builtin()...) })}
	const mods = "{mods: nginx}"
	return append(requestFunctions(),
		applying("state.apply", "Apply some SLS files, or with none given the highstate.",
			"{mods: nginx, pillar: {port: 8080}}", s.apply),
		applying("state.test", "Report what state.apply would change.", mods, s.test),
		applying("state.highstate", "Apply what the top file gives this agent.", "{test: true}", s.highstate).
			Order("test,queue,state_events"),
		applying("state.top", "Apply what another top file gives this agent.", "{topfn: staging_top.sls}", s.top).
			Order("topfn,test,queue"),
		applying("state.sls", "Apply some SLS files.", mods, s.sls).
			Order("mods,test,exclude,queue,sync_mods,state_events"),
		applying("state.sls_id", "Apply one ID of some SLS files, and what it requires.",
			"{id_: nginx-config, mods: nginx}", s.slsID).
			Order("id_,mods,test,queue,state_events"),
		applying("state.single", "Apply one state.", "{fun: file.absent, name: /tmp/stale}", s.single).
			Order("fun,name,test,queue"),
		applying("state.high", "Apply states that are given as data.", "{data: {hello: {test: [nop]}}}", s.high).
			Order("data,test,queue"),
		// Salt's next argument to these three is queue. It goes by name, so that a True meant for test applies nothing.
		applying("state.low", "Apply one state that is given as a low chunk, and return its bare result.",
			"{data: {state: test, fun: nop, name: hello}}", s.low).ShownAs("").
			Order("data"),
		applying("state.template", "Apply an SLS file that is on the agent.", "{tem: /srv/local/setup.sls}", s.template).
			Order("tem"),
		applying("state.template_str", "Apply an SLS that is given as text.", "{tem: 'hello: test.nop'}", s.templateText).
			Order("tem"),

		declare("state.show_sls", "Return some SLS files as rendered.", mods, s.showSLS).Order("mods,test,queue"),
		declare("state.show_low_sls", "Return the states of some SLS files, in order. As in Salt, extend, exclude "+
			"and reverse requisites are not applied.", mods, s.showLowSLS).
			Order("mods,test,queue"),
		declare("state.show_highstate", "Return the highstate as rendered.", "{saltenv: base}", s.showHighstate).
			Order("queue"),
		declare("state.show_lowstate", "Return the states of the highstate, in order. Each reverse requisite is "+
			"listed once, where Salt repeats some.", "{saltenv: base}", s.showLowstate).
			Order("queue"),
		declare("state.show_states", "List the SLS files whose states are in the highstate.",
			"{saltenv: base}", s.showStates).
			Order("queue"),
		declare("state.show_top", "Return the SLS files that the top file gives this agent, by environment.",
			"{saltenv: base}", s.showTop).
			Order("queue"),
		declare("state.show_state_usage",
			"Return which SLS files the top file gives this agent, and which it does not.", "{saltenv: base}", s.showUsage).
			Order("queue"),
		declare(wire.PlanFunction, "Return what a proposal would make of the highstate, for `brine plan`.",
			"{ref: more-workers}", s.plan),
		declare("state.graph", "Draw the states of some SLS files, and their requisites, in DOT.", mods, s.graph).
			Order("mods,test,queue"),
		declare("state.graph_highstate", "Draw the highstate in DOT.", "{saltenv: base}", s.graphHighstate).Order("queue"),
		declare("state.sls_exists", "Tell whether some SLS files exist and render.", mods, s.slsExists).
			Order("mods,test,queue"),
		declare("state.id_exists", "Tell whether some SLS files declare all of some IDs.",
			"{ids: nginx-config, mods: nginx}", s.idExists).
			Order("ids,mods,test,queue"),

		declare("state.running", "List the state runs that are under way or waiting.", "{concurrent: false}", running),
		declare("state.disable", "Refuse to apply some SLS files, state functions or the highstate. A disabled "+
			"highstate has retcode 1.",
			"{states: highstate}", disable),
		declare("state.enable", "Undo state.disable.", "{states: highstate}", enable),
		declare("state.list_disabled", "List what state.disable has switched off.", "", listDisabled),
	)
}

func declare[A any](name, summary, example string, run func(*module.Call, A) (any, error)) *module.Function {
	return module.Declare(decl.Doc{Name: name, Summary: summary, Example: example}, run)
}

func applying[A any](name, summary, example string, run func(*module.Call, A) (any, error)) *module.Function {
	function := declare(name, summary, example, run).ShownAs("highstate")
	function.AppliesStates = true
	return function
}
