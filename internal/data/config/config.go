// Package config reads Salt's master and minion files. Each package declares the settings that it uses, and takes
// them with Read. tools/settings writes their reference from the declarations, and says which tags it needs.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/jointoken"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
)

// Role says whose configuration is read. Its value is Salt's name for the role and for its file.
type Role string

// The roles.
const (
	Server Role = "master"
	Agent  Role = "minion"
)

// folder is the role's name in the paths that brine writes.
func (r Role) folder() string {
	if r == Server {
		return "server"
	}
	return "agent"
}

// Config is one role's configuration.
type Config struct {
	Role Role
	// Dir holds the files, as an absolute path.
	Dir string
	ID  string
	// Opts is Salt's defaults with the files laid over them.
	Opts *value.Dict
	// Warnings are for the operator: each names a file or a setting.
	Warnings []string
	// Refusals name the settings that are not honoured although they forbid something, or decide what is applied.
	Refusals []string
	// Files lists what was read, in order.
	Files []string
	// Secrets is the process's set. It begins with the settings that came from sdb.
	Secrets *secret.Set
	// JoinToken is the setting join_token. Opts lacks it, so that no function or template can show it.
	JoinToken jointoken.Token

	// where holds "file:line" for each setting that was given.
	where map[string]string
	root  string
	// file replaces the role's name as that of the main file.
	file string
	// idFromHostName says that nothing gave the id. guessedID is then what to remember, if anything.
	idFromHostName bool
	guessedID      string
}

// Load reads a role's files from dir. With no dir it takes the one that DefaultDir finds.
func Load(role Role, dir string) (*Config, error) {
	return LoadWith(role, dir, nil)
}

// LoadWith is Load with settings from the command line, which win over the files.
func LoadWith(role Role, dir string, overrides *value.Dict) (*Config, error) {
	var warnings []string
	if dir == "" {
		dir, warnings = DefaultDir(role)
	} else if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("the config folder cannot be read: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder: name the folder that holds the file '%s'", dir, role)
	}
	cfg, err := blank(role, dir)
	if err != nil {
		return nil, err
	}
	cfg.Warnings = warnings
	given, err := cfg.readFiles()
	if err != nil {
		return nil, err
	}
	for key, item := range overrides.All() {
		given.Set(key, item)
		cfg.where[value.Str(key)] = "the command line"
	}
	return cfg, cfg.apply(given)
}

// LoadFile is Load with a main file of any name. One that is missing reads as empty.
func LoadFile(role Role, path string) (*Config, error) {
	cfg, err := blank(role, filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	cfg.file = filepath.Base(path)
	given, err := cfg.readFiles()
	if err != nil {
		return nil, err
	}
	return cfg, cfg.apply(given)
}

// FromDict makes the configuration that a file in dir holding opts would give.
func FromDict(role Role, dir string, opts *value.Dict) (*Config, error) {
	cfg, err := blank(role, dir)
	if err != nil {
		return nil, err
	}
	for key := range opts.All() {
		cfg.where[value.Str(key)] = cfg.mainFile()
	}
	return cfg, cfg.apply(opts.DeepCopy())
}

func blank(role Role, dir string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	return &Config{Role: role, Dir: dir, Secrets: secret.NewSet(), where: map[string]string{}}, err
}

// Read fills an S, a struct with decl's tags, from the settings that it declares. An error names the file and line.
func Read[S any](cfg *Config) (S, error) {
	settings, err := decl.Pick[S](cfg.Opts)
	if fault, ok := errors.AsType[*decl.ArgumentError](err); ok {
		err = fmt.Errorf("%s: %w", cfg.Where(fault.Name), err)
	}
	return settings, err
}

// Where returns "file:line" for a top-level setting, or the main file if the setting was not given.
func (c *Config) Where(key string) string {
	if place, ok := c.where[key]; ok {
		return place
	}
	return c.mainFile()
}

// IsSet tells a setting that was given from one that has its default.
func (c *Config) IsSet(key string) bool {
	_, ok := c.where[key]
	return ok
}

// Path returns path under root_dir. One that is already there stays as it is, as in Salt.
func (c *Config) Path(path string) string {
	if inside, err := filepath.Rel(c.root, path); err == nil && filepath.IsLocal(inside) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.root, path)
}

// DataDir is the folder for what must last. Whoever writes there first makes it, with mode 0700.
func (c *Config) DataDir() string {
	return filepath.Join(c.root, "var/lib/brine", c.Role.folder())
}

// CacheDir is the folder for what can be fetched again.
func (c *Config) CacheDir() string {
	if c.IsSet("cachedir") {
		// Salt's own cache may still be in it.
		return filepath.Join(c.Opts.GetString("cachedir"), "brine")
	}
	return c.Opts.GetString("cachedir")
}

// DatabaseDir holds the private Postgres.
func (c *Config) DatabaseDir() string {
	return filepath.Join(c.root, "var/lib/brine/postgres")
}

// SocketPath is where the server answers its own host's command lines. It may be too long for the net package: use
// package unixsock.
func (c *Config) SocketPath() string {
	return filepath.Join(c.root, "var/run/brine/server.sock")
}

func (c *Config) mainFile() string {
	return filepath.Join(c.Dir, cmp.Or(c.file, string(c.Role)))
}

func (c *Config) warn(format string, details ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, details...))
}
