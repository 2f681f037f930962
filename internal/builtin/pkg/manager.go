// Package pkg covers the system's packages, their repositories and their debconf answers.
package pkg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
)

// A manager is apt, or dnf or yum. The names that it is given have been through checkName.
type manager interface {
	// database lists the files that change when what is installed does.
	database(ctx context.Context) []string
	installed(ctx context.Context) (inventory, error)
	held(ctx context.Context) ([]string, error)
	// available lists what the repositories offer of some packages.
	available(ctx context.Context, names []string, o options) (map[string]offer, error)
	upgrades(ctx context.Context, o options) (map[string]string, error)
	// inspect reads the name and version of a package file.
	inspect(ctx context.Context, path string) (target, error)
	compare(first, second string) (int, error)
	splitArch(name string) (bare, arch string)
	// cached lists the package files that have been downloaded.
	cached() []string
	// outdatedServices lists those that still run what an upgrade has replaced.
	outdatedServices(ctx context.Context) ([]string, error)
	// owner names the package that a file belongs to, or none.
	owner(ctx context.Context, path string) (string, error)
	contents(ctx context.Context, name string) ([]string, error)
	// details describes every installed version of every package, in Salt's words.
	details(ctx context.Context) (map[string][]*value.Dict, error)
	// catalogue lists the versions of the packages that match some globs, or of all.
	catalogue(ctx context.Context, globs []string, o options) (map[string][]string, error)

	// refresh fetches the repositories' lists, and returns what the program printed.
	refresh(ctx context.Context, o options) (string, error)
	// install takes files, exact versions or bare names. Those that the inventory has are replaced.
	install(ctx context.Context, targets []target, have inventory, o options) error
	remove(ctx context.Context, targets []target, purge bool, o options) error
	upgrade(ctx context.Context, names []string, o options) error
	hold(ctx context.Context, names []string, held bool) error
}

type inventory struct {
	versions map[string][]string
	// leftovers are not installed, but have files on the host: configuration, or a half-made installation.
	leftovers map[string]leftover
}

type leftover struct {
	version    string
	configOnly bool
}

func (i inventory) version(name string) string { return strings.Join(i.versions[name], ",") }

type offer struct {
	// candidate is the version that the manager would choose.
	candidate string
	versions  []string
}

// repoOptions say which repositories count.
type repoOptions struct {
	FromRepo        string        `arg:"fromrepo,keyword" alias:"repo" help:"Use this release (apt), or only these repositories (dnf)."`
	EnableRepo      []string      `arg:"enablerepo,keyword" help:"dnf: repositories to use as well."`
	DisableRepo     []string      `arg:"disablerepo,keyword" help:"dnf: repositories to leave out."`
	DisableExcludes string        `arg:"disableexcludes,keyword" help:"dnf: all, main or a repository, whose excludes do not count."`
	SetOpt          []string      `arg:"setopt,keyword" help:"dnf: settings, each as key=value. Commas divide several."`
	Branch          string        `arg:"branch,keyword" help:"yum: the branch, for the plug-in that adds --branch."`
	CacheValidTime  time.Duration `arg:"cache_valid_time,keyword" help:"apt: skip a refresh if the last was within this many seconds."`
}

// options are the arguments that reach the manager's command line.
type options struct {
	repoOptions
	SkipVerify   bool              `arg:"skip_verify,keyword" help:"Accept packages with no valid signature."`
	Recommends   *bool             `arg:"install_recommends,keyword" help:"apt: whether to install recommended packages too. By default apt's own setting decides."`
	OnlyUpgrade  bool              `arg:"only_upgrade,keyword" help:"apt: leave packages alone that are not installed."`
	ForceYes     bool              `arg:"force_yes,keyword" help:"apt: allow downgrades, changes to held packages and removal of essential ones."`
	Downgrades   bool              `arg:"allow_downgrades,keyword" help:"apt: allow the downgrades that pinning asks for."`
	ForceConfNew bool              `arg:"force_conf_new,keyword" help:"apt: replace edited configuration files."`
	DistUpgrade  bool              `arg:"dist_upgrade,keyword" help:"apt: let an upgrade add and remove packages."`
	Env          map[string]string `arg:"env,keyword" help:"Environment variables for the package manager."`

	reinstall, downloadOnly, failHard bool
	// everything says that all that can be upgraded is about to be.
	everything bool
	// minimal, keepObsolete and flags narrow an upgrade by dnf.
	minimal, keepObsolete bool
	flags                 []string
}

// A runner runs a package tool, and waits while another process holds its lock.
type runner struct{ lockTimeout time.Duration }

func runnerFor(call *module.Call) (runner, error) {
	settings, err := decl.Pick[struct {
		_ struct{} `topic:"modules" by:"agent"`

		Timeout time.Duration `arg:"pkg_lock_timeout" default:"600" help:"Seconds to wait while another process holds the lock of apt, dpkg, debconf or rpm. dnf and yum wait by themselves."`
	}](call.Host.Opts)
	return runner{settings.Timeout}, err
}

func (r runner) output(ctx context.Context, argv ...string) (string, error) {
	return r.run(ctx, shell.Command{Argv: argv})
}

func (r runner) run(ctx context.Context, command shell.Command) (string, error) {
	deadline := time.Now().Add(r.lockTimeout)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 3*time.Second) {
		result, err := shell.Run(ctx, command)
		if err != nil || result.Code == 0 {
			return result.Stdout, err
		}
		failure := fmt.Errorf("%s ended with status %d: %s", command.Argv[0], result.Code,
			secret.HideLogins(complaint(result)))
		if !isLocked(result.Stderr) {
			return result.Stdout, failure
		}
		if time.Now().After(deadline) {
			return "", fmt.Errorf("the package lock is still held after %g seconds (pkg_lock_timeout): %w",
				r.lockTimeout.Seconds(), failure)
		}
		if err := retry.Pause(ctx, pause); err != nil {
			return "", err
		}
	}
}

// isLocked knows the words of apt, dpkg, debconf and rpm. dnf waits by itself only for another dnf, which may also
// clear away a package that this one has fetched. A package's own script that meets the lock is no reason to try again.
func isLocked(stderr string) bool {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(stderr, phrase) })
	}
	return !says("Sub-process", "scriptlet failed", "Permission denied") &&
		says("Could not get lock", "locked by another process", "transaction lock",
			"No such file or directory: '/var/cache/dnf/")
}

// complaint has the end of both outputs, since apt prints unmet dependencies and dpkg's errors on the standard one.
func complaint(result shell.Result) string {
	const keep = 25
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(result.Stdout, "\r", "")), "\n")
	tail := strings.Join(lines[max(0, len(lines)-keep):], "\n")
	return cmp.Or(strings.TrimSpace(strings.TrimSpace(result.Stderr)+"\n"+tail), "it gave no reason")
}
