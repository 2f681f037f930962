// Package gitfs serves state and pillar trees from git remotes, through the host's git.
package gitfs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/internal/host/source/vault"
)

const (
	statePrefix  = "gitfs_"
	pillarPrefix = "git_pillar_"
)

// Remotes is every remote that a configuration names. It is safe for concurrent use.
type Remotes struct {
	// ledger is what servers share. Without one, a remote is fetched when it is read.
	ledger Ledger

	dir     string
	opts    *value.Dict
	log     *slog.Logger
	mirrors []*mirror
	states  []*entry
	// pillars holds the remotes of each git entry of ext_pillar, by the Repr of its options.
	pillars map[string][]*entry

	checkouts   *roots.Roots
	checkingOut sync.Mutex
	pins        pins
}

// New reads the settings. It runs nothing.
func New(cfg *config.Config, ledger Ledger, log *slog.Logger) (r *Remotes, err error) {
	r = &Remotes{
		ledger: ledger, dir: filepath.Join(cfg.CacheDir(), "git"), opts: cfg.Opts, log: log, pillars: map[string][]*entry{},
	}
	if slices.ContainsFunc(r.backends(), isGit) {
		if r.states, err = r.add(statePrefix, cfg.Opts.Get("gitfs_remotes")); err != nil {
			return nil, fmt.Errorf("%s: gitfs_remotes: %w", cfg.Where("gitfs_remotes"), err)
		}
	}
	for _, item := range value.Listify(cfg.Opts.Get("ext_pillar")) {
		sources, _ := item.(*value.Dict)
		if listed := sources.Get("git"); listed != nil {
			if r.pillars[value.Repr(listed)], err = r.add(pillarPrefix, listed); err != nil {
				return nil, fmt.Errorf("%s: the ext_pillar git: %w", cfg.Where("ext_pillar"), err)
			}
		}
	}
	if len(r.mirrors) == 0 {
		return r, nil
	}
	options, err := decl.Pick[roots.Options](cfg.Opts)
	if err != nil {
		return nil, err
	}
	// Whoever can commit a link must not be able to read the server's own files through it.
	options.FollowSymlinks = false
	r.checkouts, err = roots.New(value.DictOf("__env__", filepath.Join(r.checkoutsDir(), "__env__")), options)
	return r, err
}

func (r *Remotes) add(prefix string, listed any) ([]*entry, error) {
	entries, err := readEntries(r.opts, prefix, listed)
	for _, e := range entries {
		at := slices.IndexFunc(r.mirrors, func(m *mirror) bool { return m.access == e.access })
		if at < 0 {
			at = len(r.mirrors)
			name := r.unusedName(e.URL)
			dir := filepath.Join(r.dir, fmt.Sprintf("%.12x", sha256.Sum256([]byte(name))))
			r.mirrors = append(r.mirrors, &mirror{
				access: e.access, name: name, dir: dir, interval: e.Interval, reveal: r.reveal,
			})
		}
		e.mirror = r.mirrors[at]
		e.mirror.interval = min(e.mirror.interval, e.Interval)
	}
	return entries, err
}

// unusedName numbers the mirrors of one URL. Their credentials differ, and must not be part of a name that is stored.
func (r *Remotes) unusedName(url string) string {
	name := url
	for n := 2; slices.ContainsFunc(r.mirrors, func(m *mirror) bool { return m.name == name }); n++ {
		name = fmt.Sprintf("%s (%d)", url, n)
	}
	return name
}

func (r *Remotes) reveal(ctx context.Context, setting string) (string, error) {
	return vault.SDBSetting(ctx, r.opts, setting)
}

func (r *Remotes) backends() []string { return value.Strings(r.opts.Get("fileserver_backend")) }

func isGit(backend string) bool { return backend == "git" || backend == "gitfs" }

// States returns the state tree: file_roots and the remotes, in the order of fileserver_backend.
func (r *Remotes) States(local tree.Source) tree.Source {
	if !slices.ContainsFunc(r.backends(), isGit) {
		return local
	}
	var layers roots.Layers
	for _, backend := range r.backends() {
		if isGit(backend) {
			layers = append(layers, stateTree{r})
		} else if backend == "roots" {
			layers = append(layers, local)
		}
	}
	return layers
}
