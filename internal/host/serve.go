package host

import (
	"github.com/brine-sh/brine/internal/lang/module"
)

// Share lets pillar files use a server's own functions, custom code and mine. Call it before the first Compile.
func (c *PillarCompiler) Share(server *module.Host) {
	c.base.Functions, c.base.Custom, c.base.Server = server.Functions, server.Custom, server.Server
}
