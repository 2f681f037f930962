package builtin

import (
	"github.com/brine-sh/brine/internal/builtin/archive"
	"github.com/brine-sh/brine/internal/builtin/cp"
	"github.com/brine-sh/brine/internal/builtin/file"
	"github.com/brine-sh/brine/internal/builtin/ini"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// filesGroup manages files and archives.
func filesGroup() group {
	return group{
		functions: [][]*module.Function{file.Functions(), archive.Functions(), ini.Functions(), cp.Functions()},
		states:    [][]*state.Function{file.States(), archive.States(), ini.States()},
	}
}
