// Package extpillar holds the built-in external pillars.
package extpillar

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/gitfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/pillar"
)

// Sources returns them by their names in ext_pillar.
func Sources(git *gitfs.Remotes) map[string]pillar.External {
	return map[string]pillar.External{
		"git":       git.Pillar,
		"vault":     declare(fromVault),
		"cmd_json":  declare(fromJSONCommand),
		"cmd_yaml":  declare(fromYAMLCommand),
		"file_tree": declare(fromFileTree),
		"stack":     declare(fromStack),
	}
}

// declare binds a source's options: a mapping as keywords, and anything else by position.
func declare[A any](source func(call *module.Call, soFar *value.Dict, args A) (*value.Dict, error)) pillar.External {
	return func(call *module.Call, soFar *value.Dict, options any) (*value.Dict, error) {
		var positional []any
		keywords, isMapping := options.(*value.Dict)
		if !isMapping {
			positional = value.Listify(options)
		}
		args, _, err := decl.Bind[A](positional, keywords)
		if err != nil {
			return nil, err
		}
		return source(call, soFar, args)
	}
}
