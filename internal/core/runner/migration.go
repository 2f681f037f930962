package runner

import (
	"fmt"
	"path/filepath"

	"github.com/brine-sh/brine/internal/builtin/migrate"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type saltFolders struct {
	Keys  string `arg:"pki_dir" default:"/etc/salt/pki/master" help:"The Salt master's pki_dir, on the server's host."`
	Cache string `arg:"cachedir" default:"/var/cache/salt/master" help:"Its cachedir."`
}

func (s *Service) migrationWheel() []*module.Function {
	return []*module.Function{module.Declare(decl.Doc{
		Name:    "migrate.from_salt",
		Summary: "Import a Salt master's accepted keys, cached grains and mine, as `brine migrate` does.",
	}, s.importFromSalt)}
}

func (s *Service) migrationRunners() []*module.Function {
	return []*module.Function{module.Declare(decl.Doc{
		Name: "migrate.grains_used", Summary: "List the grains that the state tree and pillar_roots name.",
	}, func(call *module.Call, _ module.NoArgs) (any, error) {
		return migrate.GrainsUsed(call.Context, call.Files(), s.Pillars.Pillars())
	})}
}

func (s *Service) importFromSalt(call *module.Call, folders saltFolders) (any, error) {
	minions, faults, err := fleet.ReadSaltMaster(folders.Keys, folders.Cache)
	if err != nil {
		return nil, err
	}
	if err := s.Certificate.Adopt(call.Context, filepath.Join(folders.Keys, "master.pem")); err != nil {
		return nil, fmt.Errorf("the Salt master's key cannot vouch for this server: %w", err)
	}
	outcome, err := s.Fleet.ImportMinions(call.Context, minions)
	return value.DictOf("waiting", outcome.Waiting, "moved", outcome.Moved, "barred", outcome.Barred,
		"removed", outcome.Removed, "faults", faults), err
}
