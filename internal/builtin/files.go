package builtin

import (
	"github.com/brine-sh/brine/internal/builtin/file"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/state"
)

// filesGroup manages files and archives.
func filesGroup() group {
	return group{
		functions: [][]*module.Function{file.Functions()},
		states:    [][]*state.Function{file.States()},
	}
}
