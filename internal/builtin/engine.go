package builtin

import (
	"github.com/brine-sh/brine/internal/builtin/cmd"
	"github.com/brine-sh/brine/internal/builtin/environ"
	"github.com/brine-sh/brine/internal/builtin/modulerun"
	"github.com/brine-sh/brine/internal/builtin/states"
	"github.com/brine-sh/brine/internal/builtin/test"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// engineGroup runs states and commands.
func engineGroup() group {
	return group{
		functions: [][]*module.Function{states.Functions(States), cmd.Functions(), test.Functions(), environ.Functions()},
		states:    [][]*state.Function{cmd.States(), test.States(), modulerun.States(), environ.States()},
	}
}
