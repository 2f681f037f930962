package pillar

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// OfTree compiles one environment of the call's files, for an external source that is itself a pillar tree.
func OfTree(call *module.Call, env string) (*value.Dict, error) {
	c, err := newCompiler(call, Request{SaltEnv: env})
	if err != nil {
		return nil, err
	}
	c.PillarEnv = env
	return c.fromTree()
}

// Merge joins the parts of an external source as the settings say.
func Merge(call *module.Call, parts ...*value.Dict) (*value.Dict, error) {
	c, err := newCompiler(call, Request{})
	if err != nil {
		return nil, err
	}
	merged := value.NewDict()
	for _, part := range parts {
		merged = c.merge(merged, part)
	}
	return merged, nil
}
