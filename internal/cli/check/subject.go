package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/roots"
)

// Subject is what the checks look at.
type Subject struct {
	Options
	// Configs holds the server's, the agent's, or both. The first names the trees.
	Configs []*config.Config
	Rules   reactor.Rules
	// Files holds every SLS file, and the templates that states render.
	Files []*File

	ctx             context.Context
	states, pillars tree.Source
	// configFaults kept a config or its rules from loading.
	configFaults []error
	rulesFile    string
	// texts holds all that was read, by path.
	texts      map[string]string
	byPath     map[string]*File
	byName     map[string][]*File
	templates  map[string]parsed
	catalogues map[catalogueKey]*catalogue
	// custom holds the names of users' Python modules, by their kind's folder, such as _states.
	custom map[string]map[string]bool
	// code holds the paths of those modules.
	code   []string
	python *interpreter
}

func read(ctx context.Context, options Options) (*Subject, error) {
	s := &Subject{
		Options: options, ctx: ctx, texts: map[string]string{}, byPath: map[string]*File{}, templates: map[string]parsed{},
		byName: map[string][]*File{},
		custom: map[string]map[string]bool{}, catalogues: map[catalogueKey]*catalogue{},
	}
	if err := s.readConfigs(); err != nil || len(s.Configs) == 0 {
		return s, err
	}
	if err := s.openTrees(); err != nil {
		return nil, err
	}
	// Pillar goes first, since it may lie inside the state tree.
	if err := errors.Join(s.addTree(s.pillars, true), s.addTree(s.states, false)); err != nil {
		return nil, err
	}
	s.addCustomFolders()
	for _, rule := range s.Rules {
		for _, name := range rule.Files {
			s.reactorFiles(name)
		}
	}
	for _, file := range s.Files {
		s.draw(file)
	}
	s.addTemplates()
	s.followEventPillar()
	return s, ctx.Err()
}

func (s *Subject) readConfigs() error {
	for _, role := range []config.Role{config.Server, config.Agent} {
		if s.ConfigDir == "" && len(s.Trees) > 0 {
			break
		}
		cfg, err := config.Load(role, s.ConfigDir)
		if err != nil && !placeInFront().MatchString(err.Error()) {
			return err
		} else if err != nil {
			s.configFaults = append(s.configFaults, err)
		} else if len(cfg.Files) > 0 {
			s.Configs = append(s.Configs, cfg)
		}
	}
	switch {
	case len(s.Configs) > 0:
	case len(s.Trees) > 0:
		cfg, err := config.FromDict(config.Server, "", value.DictOf("pillar_roots", value.NewDict()))
		s.Configs = []*config.Config{cfg}
		return err
	case len(s.configFaults) > 0:
		return nil
	default:
		return errors.New("there is no file master or minion to check: name their folder with -c, or name a state tree")
	}
	s.readRules()
	return nil
}

func (s *Subject) readRules() {
	for _, cfg := range s.Configs {
		for _, path := range cfg.Files {
			_, _ = s.text(path) // It was read a moment ago, and serves only to place findings.
		}
	}
	if cfg := s.Configs[0]; cfg.Role == config.Server {
		if file, ok := value.AsString(cfg.Opts.Get("reactor")); ok {
			cfg.Opts.Set("reactor", s.here(file))
		}
		var err error
		if s.Rules, s.rulesFile, err = reactor.ReadRules(cfg); err != nil {
			s.configFaults = append(s.configFaults, err)
		}
	}
}

// here returns where a path that the config names is on this machine.
func (s *Subject) here(path string) string {
	for dir := filepath.Clean(path); ; dir = filepath.Dir(dir) {
		if to, ok := s.Moved[dir]; ok {
			return filepath.Join(to, strings.TrimPrefix(filepath.Clean(path), dir))
		} else if dir == filepath.Dir(dir) {
			return path
		}
	}
}

func (s *Subject) openTrees() (err error) {
	opts := s.Configs[0].Opts
	for _, setting := range []string{"file_roots", "pillar_roots"} {
		moved := value.NewDict()
		for env, roots := range opts.GetDict(setting).All() {
			list := value.NewList()
			for _, root := range value.Strings(roots) {
				list.Append(s.here(root))
			}
			moved.Set(env, list)
		}
		opts.Set(setting, moved)
	}
	for _, dir := range s.Trees {
		if _, err := os.ReadDir(dir); err != nil {
			return fmt.Errorf("the state tree cannot be read: %w", err)
		}
		opts.Set("file_roots", value.DictOf("base", value.From(s.Trees)))
	}
	if s.states, err = roots.States(opts); err == nil {
		s.pillars, err = roots.Pillars(opts)
	}
	return err
}

func (s *Subject) addTree(source tree.Source, isPillar bool) error {
	envs, err := source.Envs(s.ctx)
	for _, env := range envs {
		listing, listErr := source.List(s.ctx, env, "")
		err = errors.Join(err, listErr)
		listed := &catalogue{Listing: listing}
		s.catalogues[catalogueKey{isPillar, env}] = listed
		for _, name := range listing.Files {
			folder, _, _ := strings.Cut(name, "/")
			isCode := strings.HasPrefix(folder, "_") && strings.HasSuffix(name, ".py")
			if !isCode && !strings.HasSuffix(name, ".sls") {
				continue
			}
			found, findErr := source.Find(s.ctx, env, name)
			if findErr != nil {
				err = errors.Join(err, findErr)
			} else if isCode {
				s.addCustom(folder, found.Path)
			} else {
				file := &File{Path: found.Path, Name: name, Env: env, IsPillar: isPillar}
				listed.names = append(listed.names, file.slsName())
				s.add(file)
			}
		}
	}
	return err
}

func (s *Subject) add(file *File) *File {
	if s.byPath[file.Path] == nil {
		s.byPath[file.Path] = file
		s.byName[file.slsName()] = append(s.byName[file.slsName()], file)
		s.Files = append(s.Files, file)
	}
	return s.byPath[file.Path]
}

// reactorFiles returns the files that a rule's entry stands for.
func (s *Subject) reactorFiles(entry string) (files []*File) {
	if env, name, inTree := reactor.SplitURL(entry); inTree {
		if found, err := s.states.Find(s.ctx, env, name); err == nil {
			files = append(files, s.add(&File{Path: found.Path, Name: name, Env: env}))
		}
	} else {
		for _, path := range reactor.Paths(s.here(entry)) {
			if _, err := os.Stat(path); err == nil {
				files = append(files, s.add(&File{Path: path, Env: "base"}))
			}
		}
	}
	for _, file := range files {
		file.IsReactor = true
	}
	return files
}

func (s *Subject) text(path string) (string, error) {
	if text, ok := s.texts[path]; ok {
		return text, nil
	}
	content, err := charset.ReadFile(path)
	if err == nil {
		s.texts[path] = strings.TrimSuffix(content, "\n") + "\n"
	}
	return s.texts[path], err
}

// inConfig returns the line of the config that holds some text, at or below a setting's.
func (s *Subject) inConfig(cfg *config.Config, setting, text string) Place {
	at, _ := splitPlace(Place{cfg.Where(setting), 1}, cfg.Where(setting)+": ")
	for _, path := range append([]string{at.File, s.rulesFile}, cfg.Files...) {
		content, _ := s.text(path) // A file that cannot be read holds no such line.
		for i, line := range strings.Split(content, "\n") {
			if strings.Contains(line, text) && !strings.HasPrefix(strings.TrimSpace(line), "#") &&
				(path != at.File || i+1 >= at.Line) {
				return Place{path, i + 1}
			}
		}
	}
	return at
}
