// Package grains gathers the facts about a machine, under Salt's names, and keeps those that users set.
package grains

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Options say whose grains a Store holds.
type Options struct {
	ID   string
	Opts *value.Dict
	// ReloadOpts, if set, reads the settings again for a refresh.
	ReloadOpts func() (*value.Dict, error)
	// Custom, if set, returns the grains of users' grain modules, weakest first. It must not read the Store.
	Custom func(ctx context.Context, gathered *value.Dict) []*value.Dict
	// ConfigDir may hold a file named grains. DataDir keeps the grains that functions set.
	ConfigDir, DataDir, CacheDir string
	Log                          *slog.Logger
}

type settings struct {
	_ struct{} `topic:"grains" by:"both"`

	Grains      *value.Dict `arg:"grains" help:"Grains that win over those of the machine, of _grains, of the file 'grains' and of grains.setval."`
	DeepMerge   bool        `arg:"grains_deep_merge" help:"Merge mappings from those sources, instead of replacing them."`
	Blacklist   []string    `arg:"grains_blacklist" help:"Names, globs or regular expressions of grains to leave out."`
	Skip        bool        `arg:"skip_grains" help:"Gather nothing from the machine."`
	FQDNs       bool        `arg:"enable_fqdns_grains" help:"Ask DNS for the grain 'fqdns', as well as /etc/hosts."`
	GPUs        bool        `arg:"enable_gpu_grains" default:"true" help:"Run lspci for the grain 'gpus', if the machine has a display adapter."`
	ServerIDCRC string      `arg:"server_id_use_crc" help:"Make the grain server_id with crc32 or adler32."`
	SaltVersion string      `arg:"saltversion" default:"3006.0" help:"The version of Salt in the grains 'saltversion' and 'saltversioninfo'; put it in quotes. From 3008, pillar files can read earlier ones, and x509_v2 is on in 'features'."`
	Python      string      `arg:"python"`
}

// Store is a module.GrainSource and a module.GrainEditor. From weakest to strongest, its sources are the machine,
// users' grain modules, the grains file with what functions have set, and the grains setting.
type Store struct {
	options Options
	machine machine

	mu       sync.Mutex
	settings settings
	// gathered and current are nil until they are first needed: many calls need no grains.
	gathered, static, current *value.Dict
	trusted                   *value.Dict
}

// New reads the grains that users wrote, and fails if it cannot: states must not run on part of them.
func New(options Options) (*Store, error) {
	s := &Store{options: options, machine: thisMachine(options.CacheDir)}
	var err error
	if s.settings, err = decl.Pick[settings](options.Opts); err != nil {
		return nil, err
	}
	if s.static, err = s.readStatic(); err != nil {
		return nil, err
	}
	return s, nil
}

// Current implements module.GrainSource.
func (s *Store) Current() *value.Dict {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		s.current = s.layered(s.static)
	}
	return s.current
}

// Refresh implements module.GrainSource. If it fails, the grains stay as they were.
func (s *Store) Refresh(ctx context.Context) (err error) {
	opts := s.options.Opts
	if s.options.ReloadOpts != nil {
		if opts, err = s.options.ReloadOpts(); err != nil {
			return err
		}
	}
	settings, err := decl.Pick[settings](opts)
	if err != nil {
		return err
	}
	// A cancelled job must not leave the host with grains that were cut short.
	gathered := s.gatherAll(context.WithoutCancel(ctx), settings)
	s.mu.Lock()
	defer s.mu.Unlock()
	static, err := s.readStatic()
	if err == nil {
		s.settings, s.gathered, s.static, s.current = settings, gathered, static, nil
	}
	return err
}

// gatherAll returns the machine's grains, with those of users' grain modules laid over them.
func (s *Store) gatherAll(ctx context.Context, settings settings) *value.Dict {
	grains := s.gather(ctx, settings)
	if s.options.Custom != nil && !settings.Skip {
		for _, layer := range s.options.Custom(ctx, grains) {
			settings.lay(grains, layer)
		}
	}
	return grains
}

// Edit implements module.GrainEditor.
func (s *Store) Edit(decide func(current *value.Dict) module.GrainEdit) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.editSaved(func(saved *savedGrains, file *value.Dict) {
		saved.apply(decide(s.layered(saved.over(file))), file)
	})
}

// layered returns a new dict of all the grains.
func (s *Store) layered(static *value.Dict) *value.Dict {
	if s.gathered == nil {
		s.gathered = s.gatherAll(context.Background(), s.settings)
	}
	grains := value.NewDict()
	for _, layer := range []*value.Dict{s.gathered, static} {
		s.settings.lay(grains, layer)
	}
	for _, key := range grains.Keys() {
		if slices.ContainsFunc(s.settings.Blacklist,
			func(pattern string) bool { return nameMatches(pattern, value.Str(key)) }) {
			grains.Delete(key)
		}
	}
	s.settings.lay(grains, s.settings.Grains)
	grains.Update(s.trusted.DeepCopy())
	return grains
}

func (s settings) lay(grains, layer *value.Dict) {
	if s.DeepMerge {
		value.Update(grains, layer.DeepCopy(), false)
	} else {
		grains.Update(layer.DeepCopy())
	}
}

func nameMatches(pattern, name string) bool {
	if glob.Match(pattern, name) {
		return true
	}
	compiled, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false
	}
	match, _ := compiled.FullMatch(name)
	return match != nil
}

// readStatic returns the grains file with the saved changes laid over it.
func (s *Store) readStatic() (*value.Dict, error) {
	file, err := s.readFile()
	if err != nil {
		return nil, err
	}
	saved, err := s.readSaved()
	if err != nil {
		return nil, err
	}
	if saved.dropOutdated(file) {
		// Otherwise the dropped changes would come back if the file returned to its earlier content.
		if err := s.editSaved(func(*savedGrains, *value.Dict) {}); err != nil {
			s.options.Log.Warn("outdated grains could not be dropped from disk", "error", err)
		}
	}
	return saved.over(file), nil
}

func (s *Store) readFile() (*value.Dict, error) {
	if s.options.ConfigDir == "" {
		return nil, nil
	}
	path := filepath.Join(s.options.ConfigDir, "grains")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	loaded, err := yaml.Load(path, value.Text{S: string(data)})
	if err != nil {
		return nil, err
	}
	grains, ok := loaded.(*value.Dict)
	if !ok && loaded != nil {
		return nil, fmt.Errorf("%s: it must be a mapping of grains, and is a %s", path, value.TypeName(loaded))
	}
	return grains, nil
}
