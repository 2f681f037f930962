package states

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// Source says what to compile, in the arguments of state.sls, or of state.high if High is set.
type Source struct {
	Mods, Exclude, Pillar                any
	High                                 *value.Dict
	Test                                 *bool
	SaltEnv, PillarEnv, PillarEncryption string
}

// Compile compiles states for an orchestration to run. The call that it returns has their opts and pillar.
func Compile(call *module.Call, source Source) (*sls.Compiled, *module.Call, error) {
	run := &session{Call: call, options: options{
		Test: source.Test, Pillar: source.Pillar, PillarEncryption: source.PillarEncryption,
		SaltEnv: source.SaltEnv, PillarEnv: source.PillarEnv, OrchestrationJID: call.Job.JID,
	}}
	if err := run.prepare("base"); err != nil {
		return nil, nil, err
	}
	high, err := source.render(run)
	if err != nil {
		return nil, nil, err
	}
	var excluded names
	if _, isText := value.AsString(source.Exclude); isText && excluded.UnmarshalValue(source.Exclude) == nil {
		source.Exclude = value.From([]string(excluded))
	}
	high.Exclude(value.Listify(source.Exclude))
	compiled, err := run.compile(high)
	return compiled, run.Call, err
}

func (s Source) render(run *session) (*sls.High, error) {
	if s.High != nil {
		return sls.FromData(s.High)
	}
	var mods names
	if err := mods.UnmarshalValue(s.Mods); err != nil {
		return nil, err
	}
	return run.renderMods(mods)
}
