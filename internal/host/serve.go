package host

import (
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/wire"
)

// Share lets pillar files use a server's own functions and its mine. Call it before the first Compile.
func (c *PillarCompiler) Share(functions module.Resolver, server wire.Server) {
	c.base.Functions, c.base.Server = functions, server
}
