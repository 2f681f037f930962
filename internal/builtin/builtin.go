// Package builtin assembles the functions and states that ship with brine. Each sub-package covers one subject, and
// holds both its execution functions and its states.
package builtin

//go:generate go test -run TestReferenceIsCurrent . -write-reference
//go:generate go run ../../tools/settings ../..

import (
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/builtin/accounts"
	"github.com/brine-sh/brine/internal/builtin/acl"
	"github.com/brine-sh/brine/internal/builtin/aliases"
	"github.com/brine-sh/brine/internal/builtin/alternatives"
	"github.com/brine-sh/brine/internal/builtin/apache"
	"github.com/brine-sh/brine/internal/builtin/archive"
	"github.com/brine-sh/brine/internal/builtin/beacons"
	"github.com/brine-sh/brine/internal/builtin/cmd"
	"github.com/brine-sh/brine/internal/builtin/config"
	"github.com/brine-sh/brine/internal/builtin/cp"
	"github.com/brine-sh/brine/internal/builtin/cron"
	"github.com/brine-sh/brine/internal/builtin/datastore"
	"github.com/brine-sh/brine/internal/builtin/defaults"
	"github.com/brine-sh/brine/internal/builtin/dig"
	"github.com/brine-sh/brine/internal/builtin/disk"
	"github.com/brine-sh/brine/internal/builtin/docker"
	"github.com/brine-sh/brine/internal/builtin/environ"
	"github.com/brine-sh/brine/internal/builtin/event"
	"github.com/brine-sh/brine/internal/builtin/file"
	"github.com/brine-sh/brine/internal/builtin/git"
	"github.com/brine-sh/brine/internal/builtin/grains"
	"github.com/brine-sh/brine/internal/builtin/hashutil"
	"github.com/brine-sh/brine/internal/builtin/hosts"
	"github.com/brine-sh/brine/internal/builtin/httpquery"
	"github.com/brine-sh/brine/internal/builtin/ini"
	"github.com/brine-sh/brine/internal/builtin/iptables"
	"github.com/brine-sh/brine/internal/builtin/jinjamaps"
	"github.com/brine-sh/brine/internal/builtin/key"
	"github.com/brine-sh/brine/internal/builtin/kmod"
	"github.com/brine-sh/brine/internal/builtin/locale"
	"github.com/brine-sh/brine/internal/builtin/logging"
	"github.com/brine-sh/brine/internal/builtin/loop"
	"github.com/brine-sh/brine/internal/builtin/match"
	"github.com/brine-sh/brine/internal/builtin/migrate"
	"github.com/brine-sh/brine/internal/builtin/mine"
	"github.com/brine-sh/brine/internal/builtin/modulerun"
	"github.com/brine-sh/brine/internal/builtin/mount"
	"github.com/brine-sh/brine/internal/builtin/network"
	"github.com/brine-sh/brine/internal/builtin/pillar"
	"github.com/brine-sh/brine/internal/builtin/pip"
	"github.com/brine-sh/brine/internal/builtin/pkg"
	"github.com/brine-sh/brine/internal/builtin/power"
	"github.com/brine-sh/brine/internal/builtin/ps"
	"github.com/brine-sh/brine/internal/builtin/psql"
	"github.com/brine-sh/brine/internal/builtin/publish"
	"github.com/brine-sh/brine/internal/builtin/random"
	"github.com/brine-sh/brine/internal/builtin/saltutil"
	"github.com/brine-sh/brine/internal/builtin/schedules"
	"github.com/brine-sh/brine/internal/builtin/sdb"
	"github.com/brine-sh/brine/internal/builtin/self"
	"github.com/brine-sh/brine/internal/builtin/service"
	"github.com/brine-sh/brine/internal/builtin/slsutil"
	"github.com/brine-sh/brine/internal/builtin/ssh"
	"github.com/brine-sh/brine/internal/builtin/states"
	"github.com/brine-sh/brine/internal/builtin/status"
	"github.com/brine-sh/brine/internal/builtin/sys"
	"github.com/brine-sh/brine/internal/builtin/sysctl"
	"github.com/brine-sh/brine/internal/builtin/test"
	"github.com/brine-sh/brine/internal/builtin/timezone"
	"github.com/brine-sh/brine/internal/builtin/vault"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// subject is what one sub-package declares.
type subject struct {
	functions []*module.Function
	states    []*state.Function
}

// subjects lists every sub-package, in alphabetical order.
func subjects() []subject {
	return []subject{
		{accounts.Functions(), accounts.States()},
		{acl.Functions(), acl.States()},
		{aliases.Functions(), aliases.States()},
		{alternatives.Functions(), alternatives.States()},
		{apache.Functions(), apache.States()},
		{archive.Functions(), archive.States()},
		{beacons.Functions(), beacons.States()},
		{cmd.Functions(), cmd.States()},
		{config.Functions(), nil},
		{cp.Functions(), nil},
		{cron.Functions(), cron.States()},
		{datastore.Functions(), nil},
		{defaults.Functions(), nil},
		{dig.Functions(), nil},
		{disk.Functions(), nil},
		{docker.Functions(), docker.States()},
		{environ.Functions(), environ.States()},
		{event.Functions(), event.States()},
		{file.Functions(), file.States()},
		{git.Functions(), git.States()},
		{grains.Functions(), grains.States()},
		{hashutil.Functions(), nil},
		{hosts.Functions(), hosts.States()},
		{httpquery.Functions(), httpquery.States()},
		{ini.Functions(), ini.States()},
		{iptables.Functions(), iptables.States()},
		{jinjamaps.Functions(), nil},
		{key.Functions(), nil},
		{kmod.Functions(), kmod.States()},
		{locale.Functions(), locale.States()},
		{logging.Functions(), nil},
		{nil, loop.States()},
		{match.Functions(), nil},
		{migrate.Functions(), nil},
		{mine.Functions(), nil},
		{nil, modulerun.States()},
		{mount.Functions(), mount.States()},
		{network.Functions(), nil},
		{pillar.Functions(), nil},
		{pip.Functions(), pip.States()},
		{pkg.Functions(), pkg.States()},
		{power.Functions(), nil},
		{ps.Functions(), nil},
		{psql.Functions(), psql.States()},
		{publish.Functions(), nil},
		{random.Functions(), nil},
		{saltutil.Functions(), saltutil.States()},
		{schedules.Functions(), schedules.States()},
		{sdb.Functions(), nil},
		{self.Functions(), nil},
		{service.Functions(), service.States()},
		{slsutil.Functions(), nil},
		{ssh.Functions(), ssh.States()},
		{states.Functions(States), nil},
		{states.PauseFunctions(), nil},
		{status.Functions(), nil},
		{sys.Functions(States), nil},
		{sysctl.Functions(), sysctl.States()},
		{test.Functions(), test.States()},
		{timezone.Functions(), timezone.States()},
		{vault.Functions(), nil},
	}
}

// A plain variable, so that a subject may be given States, to look others up later.
var assembled struct {
	once      sync.Once
	functions *module.Registry
	states    [][]*state.Function
}

func assemble() {
	var functions [][]*module.Function
	for _, subject := range subjects() {
		functions = append(functions, subject.functions)
		assembled.states = append(assembled.states, subject.states)
	}
	assembled.states = slices.Clip(assembled.states) // Callers append to it.
	assembled.functions = module.NewRegistry(functions...)
}

// Functions returns every built-in execution function.
func Functions() *module.Registry {
	assembled.once.Do(assemble)
	return assembled.functions
}

// States returns every built-in state function, by subject.
func States() [][]*state.Function {
	assembled.once.Do(assemble)
	return assembled.states
}
