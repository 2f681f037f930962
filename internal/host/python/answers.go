package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/restrict"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
)

var errNeedsServer = errors.New("this works only in code that runs on the server, such as a runner")

// answer replies to one of Python's questions. A failure becomes an exception there.
func (x *exchange) answer(question *value.Dict) *value.Dict {
	if x.lasting {
		return x.answerAfresh(question)
	}
	call := x.call.WithOwnRetcode()
	// Custom code switches __opts__['test'] to learn what a state would do.
	if test := value.Truth(question.Get("test")); test != value.Truth(call.Opts().Get("test")) {
		opts := call.Opts().Clone()
		opts.Set("test", test)
		call = call.WithOpts(opts)
	}
	// Run turns a panic into an error.
	result, err := call.Run(&module.Function{
		Doc: decl.Doc{Name: x.label},
		Run: func(call *module.Call, _ []any, question *value.Dict) (any, error) { return x.dispatch(call, question) },
	}, nil, question)
	if err != nil {
		_, misused := errors.AsType[*module.InvalidArgumentsError](err)
		return value.DictOf("error", err.Error(), "misused", misused)
	}
	return value.DictOf("value", result, "retcode", call.Retcode())
}

func (x *exchange) dispatch(call *module.Call, q *value.Dict) (any, error) {
	switch topic := q.GetString("ask"); topic {
	case "grains":
		return call.Grains(), nil
	case "pillar":
		pillar, err := call.Pillar()
		return pillar.Clone(), err
	case "find":
		return x.find(call, q)
	case "find_in_tail":
		return x.findInTail(call, q.GetString("kind"), q.GetString("name")), nil
	case "names":
		return x.names(call, q.GetString("kind"))
	case "invoke":
		return x.invokeAsInPython(call, q)
	case "environ":
		return shell.JobEnvironment(call).All(), nil
	case "lowstate", "running":
		return x.runSoFar(topic), nil
	case "config":
		return x.loadConfig(q.GetString("role"), q.GetString("path"))
	case "match":
		return match(call, q)
	case "publish", "collect":
		if x.bridge.server == nil {
			return nil, errNeedsServer
		} else if topic == "collect" {
			return x.bridge.server.Collect(call, q.GetString("jid"))
		}
		return x.bridge.server.Publish(call, q.GetDict("request"))
	case "fire_event", "event_cursor", "events", "resolve_target":
		return x.answerFromBus(call, topic, q)
	case "parse_arguments":
		args, kwargs := yaml.ParseArgs(value.Listify(q.Get("args")))
		return value.Tuple{value.Tuple(args), kwargs}, nil
	case "yaml_load":
		return yaml.Load("<string>", value.Text{S: q.GetString("text")})
	case "yaml_dump":
		return dumpYAML(q)
	default:
		return nil, fmt.Errorf("there is no question named '%s'", topic)
	}
}

// find tells Python which files to try for a name, so that one module calls another with no copying of values.
func (x *exchange) find(call *module.Call, q *value.Dict) (any, error) {
	kind, name, code := q.GetString("kind"), q.GetString("name"), x.library
	if opts := q.GetDict("opts"); opts != nil {
		var err error
		if code, err = x.agentLibrary(opts); err != nil {
			return nil, err
		}
	}
	missing := x.resolveBuiltIn(call, kind, name)
	switch kind {
	case kindModules:
		missing = cmp.Or(restrict.Function(call, name), missing)
	case kindStates:
		missing = cmp.Or(restrict.State(call, name), missing)
	}
	if isForbidden(missing) {
		return value.DictOf("refusal", missing.Error(), "built_in", false), nil
	}
	return value.DictOf("paths", pathsOf(code.candidates(kind, name, missing == nil)), "built_in", missing == nil), nil
}

// findInTail is find's second part, for a name that is not built in and that no file of the tree has.
func (x *exchange) findInTail(call *module.Call, kind, name string) *value.Dict {
	missing := x.bridge.withAdvice(call, kind, name, &module.NotAvailableError{Name: name})
	return value.DictOf("paths", pathsOf(x.bridge.tailCandidates(call, kind, name)), "hint", missing.Error())
}

func pathsOf(files []*file) *value.List {
	paths := value.NewList()
	for _, f := range files {
		paths.Append(f.path)
	}
	return paths
}

type builtInOnlyKey struct{}

// builtInOnly makes the resolvers of this package pass over custom code, under whatever else wraps them.
func builtInOnly(call *module.Call) *module.Call {
	return call.WithContext(context.WithValue(call.Context, builtInOnlyKey{}, true))
}

// resolveBuiltIn returns nil if brine itself has a function.
func (x *exchange) resolveBuiltIn(call *module.Call, kind, name string) (err error) {
	if kind == kindStates {
		_, err = x.builtInState(name)
	} else if call, err = x.callOf(call, kind); err == nil {
		_, err = call.Host.Functions.Resolve(builtInOnly(call), name)
	}
	return err
}

func (x *exchange) names(call *module.Call, kind string) (any, error) {
	if kind == kindStates && x.step != nil {
		return x.step.Functions().Names(call)
	} else if _, loaded := kinds[kind]; loaded && kind != kindModules && kind != kindRunners {
		return x.bridge.withCustomNames(call, kind, nil), nil
	}
	call, err := x.callOf(call, kind)
	if err != nil {
		return nil, err
	}
	return call.Host.Functions.Names(call)
}

// invokeAsInPython runs a built-in function with the variables and the umask that the code has set, as if they shared
// a process. Code sets those to keep a password off a command line, or a new file private.
func (x *exchange) invokeAsInPython(call *module.Call, q *value.Dict) (result any, err error) {
	takeEnvironment(call, q)
	var umask *int
	if given, ok := q.Get("umask").(int); ok {
		umask = &given
	}
	state.WithUmask(call.Context, umask, func(ctx context.Context) { result, err = x.invoke(call.WithContext(ctx), q) })
	return result, err
}

// takeEnvironment gives the job the variables that Python has set, or with None has unset.
func takeEnvironment(call *module.Call, message *value.Dict) {
	for name, item := range message.GetDict("environ").All() {
		var content *string
		if text, isSet := value.AsString(item); isSet {
			content = &text
		}
		shell.JobEnvironment(call).Set(value.Str(name), content)
	}
}

// invoke runs a built-in function. Python has already tried the custom ones.
func (x *exchange) invoke(from *module.Call, q *value.Dict) (any, error) {
	kind, name, args, kwargs := q.GetString("kind"), q.GetString("name"), value.Listify(q.Get("args")), q.GetDict("kwargs")
	if kind == kindStates {
		return x.applyState(from, name, args, kwargs)
	}
	call, err := x.callOf(from, kind)
	if err != nil {
		return nil, err
	}
	function, err := call.Host.Functions.Resolve(builtInOnly(call), name)
	if err != nil {
		return nil, err
	}
	return call.Run(function, args, kwargs)
}

// callOf returns the job with functions of a kind: a runner's own are runners, and it may want others.
func (x *exchange) callOf(call *module.Call, kind string) (*module.Call, error) {
	taskKind, known := map[string]string{
		kindModules: wire.KindModule, kindRunners: wire.KindRunner, "wheel": wire.KindWheel,
	}[kind]
	switch {
	case !known:
		return nil, fmt.Errorf("brine has no built-in %s that custom code can call here", kind)
	case kind == kindModules && x.kind != kindRunners:
		return call, nil
	case x.bridge.server == nil:
		return nil, errNeedsServer
	}
	host := *call.Host
	host.Functions = x.bridge.server.Resolver(taskKind)
	return call.WithHost(&host), nil
}

func match(call *module.Call, q *value.Dict) (any, error) {
	compiled, err := target.Compile(q.Get("target"), q.GetString("type"),
		target.Options{Nodegroups: target.Nodegroups(call.Opts()), Delimiter: q.GetString("delimiter")})
	if err != nil {
		return nil, err
	}
	subject := target.Subject{
		ID: cmp.Or(q.GetString("id"), call.Host.ID), Grains: q.GetDict("grains"), Pillar: call.Pillar,
	}
	if subject.Grains == nil {
		subject.Grains = call.Grains()
	}
	if pillar := q.GetDict("pillar"); pillar != nil {
		subject.Pillar = func() (*value.Dict, error) { return pillar, nil }
	}
	return compiled.Match(subject)
}

func dumpYAML(q *value.Dict) (any, error) {
	options := yaml.DumpOptions{
		KeepOrder: q.Get("sort_keys") == false, ASCII: q.Get("allow_unicode") == false,
		ExplicitStart: q.Get("explicit_start") == true, ExplicitEnd: q.Get("explicit_end") == true,
	}
	options.Indent, _ = q.Get("indent").(int)
	options.Width, _ = q.Get("width").(int)
	if flow, given := q.Get("default_flow_style").(bool); given && flow {
		options.Style = yaml.Flow
	} else if given {
		options.Style = yaml.Block
	}
	return yaml.Dump(q.Get("data"), options)
}
