// Package states has the state.* functions, which compile a tree and apply or show it.
package states

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

// Salt's retcodes for state functions.
const (
	retcodeCompileError  = 1
	retcodeStateFailure  = 2
	retcodePillarFailure = 5
)

// options are what all the state.* functions that compile something share.
type options struct {
	Test             *bool    `arg:"test" help:"Only report what would change."`
	Pillar           any      `arg:"pillar,keyword" help:"Pillar data for this run, over the agent's own."`
	PillarEncryption string   `arg:"pillar_enc,keyword" help:"How values in pillar are encrypted: gpg."`
	SaltEnv          string   `arg:"saltenv,keyword" help:"The environment of the state tree."`
	PillarEnv        string   `arg:"pillarenv,keyword" help:"The environment of the pillar tree."`
	Queue            any      `arg:"queue,keyword" help:"False fails if another state run is under way, and a number if that many are ahead. Otherwise the run waits its turn."`
	Concurrent       bool     `arg:"concurrent,keyword" help:"Run at once, beside any other state run."`
	Mock             bool     `arg:"mock,keyword" help:"Follow requisites and conditions, but call no state function."`
	Terse            bool     `arg:"terse,keyword" help:"Leave out the states that succeeded with no changes."`
	StateEvents      *bool    `arg:"state_events,keyword" help:"Send an event as each state ends."`
	OrchestrationJID string   `arg:"orchestration_jid,keyword" help:"The orchestration of which this run is a step."`
	_                struct{} `unsupported:"localconfig"`
}

// treeOptions are options for a function that passes no keywords on to a state.
type treeOptions struct {
	options
	_ struct{} `unknown:"warn" ignored:"env,force,cache,cache_name"`
}

// session is one call of a state.* function, with that call's own opts and pillar.
type session struct {
	*module.Call
	options   options
	functions state.Resolver
	override  *value.Dict
	// outer is the state run from inside which this function was called, if any.
	outer *session
	// whole says that it is the highstate with nothing left out. report is nil until states have run.
	whole  bool
	report *state.Report
}

// pillarError is a pillar that did not compile.
type pillarError struct{ error }

func (s subject) newSession(call *module.Call, options options) *session {
	opened := &session{Call: call, options: options, functions: state.ResolverFor(call, s.builtin())}
	opened.outer, _ = call.Context.Value(runKey{}).(*session)
	return opened
}

// inSession prepares a session for work that applies nothing.
func (s subject) inSession(
	call *module.Call, options options, defaultEnv string, work func(*session) (any, error),
) (any, error) {
	opened := s.newSession(call, options)
	return opened.answer(opened.prepareFor(defaultEnv, work))
}

// inTurn is inSession for work that applies states. Nothing is read until the turn has come, since the run before
// may change grains, pillar or files.
func (s subject) inTurn(
	call *module.Call, options options, defaultEnv string, work func(*session) (any, error),
) (any, error) {
	return s.newSession(call, options).withTurn(func(run *session) (any, error) {
		return run.prepareFor(defaultEnv, work)
	})
}

func (s *session) prepareFor(defaultEnv string, work func(*session) (any, error)) (any, error) {
	if err := s.prepare(defaultEnv); err != nil {
		return nil, err
	}
	return work(s)
}

// answer turns faults in the tree into the list that Salt's clients expect.
func (s *session) answer(result any, err error) (any, error) {
	if faults, ok := errors.AsType[sls.Errors](err); ok {
		s.SetRetcode(retcodeCompileError)
		return secret.HideLoginsInEach(faults), nil
	}
	if failed, ok := errors.AsType[pillarError](err); ok {
		s.SetRetcode(retcodePillarFailure)
		return []string{"Pillar failed to render with the following messages:", secret.HideLogins(failed.Error())}, nil
	}
	return result, err
}

// configure gives the session its opts and its pillar override.
func (s *session) configure(defaultEnv string) (err error) {
	opts, o := s.Opts().Clone(), s.options
	if o.SaltEnv != "" && value.Truth(opts.Get("lock_saltenv")) && o.SaltEnv != opts.GetString("saltenv") {
		return errors.New("lock_saltenv is enabled, saltenv cannot be changed")
	}
	if env := cmp.Or(o.SaltEnv, opts.GetString("saltenv"), defaultEnv); env != "" {
		opts.Set("saltenv", env)
	}
	if o.PillarEnv != "" {
		opts.Set("pillarenv", o.PillarEnv)
	} else if o.SaltEnv != "" && value.Truth(opts.Get("pillarenv_from_saltenv")) {
		opts.Set("pillarenv", o.SaltEnv)
	}
	if o.StateEvents != nil {
		opts.Set("state_events", *o.StateEvents)
	}
	s.Call = s.WithOpts(opts)
	if s.outer != nil && o.Pillar == nil {
		s.override = s.outer.override
		return nil
	}
	s.override, err = s.readOverride()
	return err
}

func (s *session) prepare(defaultEnv string) error {
	if err := s.configure(defaultEnv); err != nil {
		return err
	}
	pillar, err := s.compilePillar(s.Call)
	if err != nil {
		return pillarError{err}
	}
	s.Call = s.WithPillar(pillar)
	switch opts := s.Opts(); {
	case s.outer != nil && value.Truth(opts.Get("test")):
		// A dry run stays dry, whatever a run inside it asks for.
	case s.options.Test != nil:
		opts.Set("test", *s.options.Test)
	case s.Grains().Get("test") == true || !s.Grains().Has("test") && pillar.Get("test") == true:
		opts.Set("test", true)
	}
	return nil
}

func (s *session) readOverride() (*value.Dict, error) {
	given := s.options.Pillar
	if cipher := s.options.PillarEncryption; cipher != "" && given != nil {
		var err error
		if given, err = render.Decrypt(s.Call, given, cipher); err != nil {
			return nil, fmt.Errorf("cannot decrypt 'pillar': %w", err)
		}
		if text, isText := value.AsText(given); isText {
			if given, err = yaml.Load("pillar", text); err != nil {
				return nil, err
			}
		}
	}
	override, ok := given.(*value.Dict)
	if !ok && given != nil {
		return nil, fmt.Errorf(
			"'pillar' must be formatted as a dictionary, unless pillar_enc is specified; it is a value of type %s",
			value.TypeName(given))
	}
	return override, nil
}

func (s *session) compilePillar(call *module.Call) (*value.Dict, error) {
	request := wire.PillarRequest{
		SaltEnv: call.Opts().GetString("saltenv"), PillarEnv: call.Opts().GetString("pillarenv"), Override: s.override,
	}
	return call.Host.Pillar.Compile(call.Context, request)
}

func (s *session) compile(high *sls.High) (*sls.Compiled, error) {
	return high.Compile(sls.Options{
		OrchestrationJID:   cmp.Or(s.options.OrchestrationJID, s.Job.RunJID),
		DisabledRequisites: value.Strings(s.Opts().Get("disabled_requisites")),
	})
}

func (s *session) applyHigh(high *sls.High) (any, error) {
	compiled, err := s.compile(high)
	if err != nil {
		return nil, err
	}
	return s.apply(compiled, state.Options{}), nil
}

// apply runs states and sets the retcode. As in Salt, a run of no states is a failure.
func (s *session) apply(compiled *sls.Compiled, options state.Options) *value.Dict {
	options.Functions, options.Mock, options.ReloadPillar = s.functions, s.options.Mock, s.compilePillar
	report := state.Run(s.Call, compiled, options)
	s.report = report
	s.SetRetcode(0)
	if report.Failed || report.Results.Len() == 0 {
		s.SetRetcode(retcodeStateFailure)
	}
	if s.options.Terse || s.Opts().GetString("state_data") == "terse" {
		for _, tag := range report.Results.Keys() {
			if result := report.Results.GetDict(tag); result.Get("result") == true && !value.Truth(result.Get("changes")) {
				report.Results.Delete(tag)
			}
		}
	}
	return report.Results
}

// names is a list of SLS files or IDs, or text with commas between them.
type names []string

// UnmarshalValue implements decl.Unmarshaler.
func (n *names) UnmarshalValue(given any) error {
	if _, isMapping := given.(*value.Dict); isMapping {
		return errors.New("must be a name, or a list of names")
	}
	return (*decl.CommaList)(n).UnmarshalValue(given)
}

func (s *session) renderMods(mods names) (*sls.High, error) {
	if len(mods) == 0 {
		return nil, errors.New("'mods' names no SLS")
	}
	return sls.Render(s.Call, sls.Matches{{Env: s.Opts().GetString("saltenv"), Mods: mods}})
}
