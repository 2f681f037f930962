package pkg

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// A system is the host's packages as one job sees them.
type system struct {
	manager
	call   *module.Call
	normal func(name string) string
	warn   func(warning string)
	// want is the state's Step.Want.
	want func(content string)
	*memory
}

// memory is what a job has learned.
type memory struct {
	mutex     sync.Mutex
	files     []string
	stamp     string
	known     inventory
	refreshed bool
}

type memoryKey struct{}

func open(call *module.Call) (*system, error) {
	run, err := runnerFor(call)
	sys := &system{call: call, memory: module.Memo(call, memoryKey{}, func() *memory { return &memory{} })}
	sys.warn = func(warning string) { call.Host.Log.Warn(warning) }
	sys.want = func(string) {}
	switch family := call.Grains().GetString("os_family"); family {
	case "Debian":
		m := apt{runner: run, arch: call.Grains().GetString("osarch")}
		sys.manager, sys.normal = m, m.normal
	case "RedHat", "Suse":
		m := dnf{runner: run, program: "dnf", arch: call.Grains().GetString("cpuarch")}
		if shell.Which("dnf") == "" && shell.Which("yum") != "" {
			m.program = "yum"
		}
		sys.manager, sys.normal = m, m.normal
	default:
		return nil, fmt.Errorf("brine cannot manage packages on the os_family '%s' by itself: install Salt's Python "+
			"package, or an extension for this system, for the interpreter that the setting python names", family)
	}
	return sys, err
}

// function and planner give their callback the host's system.
func function[A any](run func(*system, A) (any, error)) func(*module.Call, A) (any, error) {
	return func(call *module.Call, args A) (any, error) {
		sys, err := open(call)
		if err != nil {
			return nil, err
		}
		return run(sys, args)
	}
}

func planner[A any](plan func(*system, A) (state.Plan, error)) func(*state.Step, A) (state.Plan, error) {
	return func(step *state.Step, args A) (state.Plan, error) {
		opts := step.Opts().Clone()
		opts.Set("saltenv", step.Env)
		sys, err := open(step.WithOpts(opts))
		if err != nil {
			return state.Plan{}, err
		}
		sys.warn, sys.want = step.Warn, step.Want
		return plan(sys, args)
	}
}

// only returns the host's manager, for what only one kind of manager can do.
func only[M manager](sys *system, what string) (M, error) {
	m, ok := sys.manager.(M)
	if !ok {
		return m, fmt.Errorf("%s is not available on the os_family '%s'", what, sys.call.Grains().GetString("os_family"))
	}
	return m, nil
}

type rootArg struct {
	Root string `arg:"root,keyword" help:"dnf: the directory of another system, whose rpm database is meant."`
}

// in returns the system under the root. Only rpm heeds that, so it is not for what dnf itself does.
func (r rootArg) in(sys *system) (*system, error) {
	if r.Root == "" {
		return sys, nil
	}
	m, err := only[dnf](sys, "root")
	if err != nil {
		return sys, err
	} else if !filepath.IsAbs(r.Root) || !hostfs.IsDir(r.Root) {
		return sys, fmt.Errorf("the root '%s' is not the absolute path of a directory", r.Root)
	}
	other := *sys
	m.root = r.Root
	other.manager, other.memory = m, &memory{}
	return &other, nil
}

// rpmIn returns the manager under the root, for what only rpm can do.
func (r rootArg) rpmIn(sys *system, what string) (dnf, error) {
	sys, err := r.in(sys)
	m, familyErr := only[dnf](sys, what)
	return m, cmp.Or(familyErr, err)
}

// inventory lists the packages once in a job, and again only if their database has changed, as by a cmd.run.
func (s *system) inventory() (inventory, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.files == nil {
		s.files = s.database(s.call.Context)
	}
	stamp := "read"
	for _, path := range s.files {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			stamp += fmt.Sprint(" ", info.Size(), " ", info.ModTime().UnixNano())
		}
	}
	if stamp != s.stamp {
		found, err := s.installed(s.call.Context)
		if err != nil {
			return inventory{}, err
		}
		s.known, s.stamp = found, stamp
	}
	return s.known, nil
}

// freshen refreshes the repositories' lists if asked to, and with no word either way once in a job.
func (s *system) freshen(asked *bool, o options) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if asked != nil && !*asked || asked == nil && s.refreshed {
		return nil
	}
	_, err := s.refresh(s.call.Context, o)
	s.refreshed = err == nil
	return err
}

// setRefreshed records whether the job's next freshen may trust the lists that the host has.
func (s *system) setRefreshed(refreshed bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.refreshed = refreshed
}

// tracking returns the old and new version of each package that an action changed, even if it then failed.
func (s *system) tracking(action func(before inventory) error) (*value.Dict, error) {
	before, err := s.inventory()
	if err != nil {
		return nil, err
	}
	failure := action(before)
	s.mutex.Lock()
	s.stamp = ""
	s.mutex.Unlock()
	after, err := s.inventory()
	if err != nil {
		return nil, cmp.Or(failure, err)
	}
	changes := value.NewDict()
	for _, name := range slices.Concat(sortedKeys(before.versions), sortedKeys(after.versions)) {
		if old, updated := before.version(name), after.version(name); old != updated {
			changes.Set(name, change(old, updated))
		}
	}
	return changes, failure
}

func change(old, updated any) *value.Dict { return value.DictOf("old", old, "new", updated) }

// newer returns the version that each package would be installed at or upgraded to, or "" if there is none.
func (s *system) newer(names []string, o options) (map[string]string, error) {
	have, err := s.inventory()
	if err != nil || len(names) == 0 {
		return nil, err
	}
	offers, err := s.available(s.call.Context, names, o)
	if err != nil {
		return nil, err
	}
	versions := map[string]string{}
	for _, name := range names {
		versions[name] = offers[name].candidate
		for _, version := range have.versions[name] {
			if order, err := s.compare(version, offers[name].candidate); err == nil && order >= 0 {
				versions[name] = ""
			}
		}
	}
	return versions, nil
}
