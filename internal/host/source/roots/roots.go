package roots

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
)

// anyEnv serves every environment that has no entry of its own. In its paths it stands for the environment's name.
const anyEnv = "__env__"

// Roots is a tree in folders on this machine. It sees changes at once, and is safe for concurrent use.
type Roots struct {
	options Options
	envs    []string
	folders map[string][]string
	ignored []*pyre.Regexp
	hashes  hashCache
	// confined says that no link is followed out of its root, whatever the options.
	confined bool
}

// New returns the tree that a file_roots or pillar_roots setting describes.
func New(roots *value.Dict, options Options) (*Roots, error) {
	r := &Roots{options: options, folders: map[string][]string{}}
	for key, folders := range roots.All() {
		if err := r.addEnv(value.Str(key), value.Listify(folders)); err != nil {
			return nil, err
		}
	}
	if roots.Has(anyEnv) && !roots.Has("base") {
		r.envs = slices.Insert(r.envs, 0, "base")
	}
	for _, pattern := range options.IgnoreRegex {
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return nil, fmt.Errorf("file_ignore_regex: %w", err)
		}
		r.ignored = append(r.ignored, compiled)
	}
	return r, nil
}

// Confined is New for folders that someone else made, whose links must show nothing more of this machine.
func Confined(roots *value.Dict, options Options) (*Roots, error) {
	r, err := New(roots, options)
	if err == nil {
		r.confined = true
	}
	return r, err
}

func (r *Roots) addEnv(env string, folders []any) error {
	if env != anyEnv {
		r.envs = append(r.envs, env)
	}
	r.folders[env] = nil
	for _, folder := range folders {
		path, _ := value.AsString(folder)
		if path == "" {
			return fmt.Errorf("the environment '%s' lists %s, which is not a path", env, value.Repr(folder))
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		r.folders[env] = append(r.folders[env], absolute)
	}
	return nil
}

// Envs implements tree.Source.
func (r *Roots) Envs(context.Context) ([]string, error) {
	return slices.Clone(r.envs), nil
}

// Folders returns the roots of an environment as they are now, first the one that wins.
func (r *Roots) Folders(env string) ([]string, error) {
	configured, own := r.folders[env]
	if !own && isSafeEnv(env) {
		configured = r.folders[anyEnv]
	}
	var folders []string
	for _, folder := range configured {
		if !own {
			folder = strings.ReplaceAll(folder, anyEnv, env)
		}
		expanded, err := expand(folder)
		if err != nil {
			return nil, err
		}
		folders = append(folders, expanded...)
	}
	return folders, nil
}

// isSafeEnv tells whether a name that an agent chose may become part of a path.
func isSafeEnv(env string) bool {
	return fs.ValidPath(env) && env != "." && !glob.IsPattern(env)
}

// expand returns the paths that match a pattern, sorted. As in a shell, a wildcard skips hidden names.
func expand(pattern string) ([]string, error) {
	if !glob.IsPattern(pattern) {
		return []string{pattern}, nil
	}
	parents, err := expand(filepath.Dir(pattern))
	if err != nil {
		return nil, err
	}
	var paths []string
	last := filepath.Base(pattern)
	for _, parent := range parents {
		entries, err := os.ReadDir(parent)
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		for _, entry := range entries {
			if name := entry.Name(); glob.Match(last, name) && (name[0] != '.' || last[0] == '.') {
				paths = append(paths, filepath.Join(parent, name))
			}
		}
	}
	return paths, nil
}

// Find implements tree.Source. A path that would leave its root is not found.
func (r *Roots) Find(_ context.Context, env, path string) (tree.File, error) {
	folders, err := r.Folders(env)
	if err != nil {
		return tree.File{}, err
	}
	if filepath.IsLocal(path) {
		for _, root := range folders {
			if file, err := r.findIn(root, filepath.Clean(path)); !isAbsent(err) {
				return file, err
			}
		}
	}
	return tree.File{}, fmt.Errorf("%w: '%s' in the environment '%s'", tree.ErrNotFound, path, env)
}

func (r *Roots) findIn(root, path string) (tree.File, error) {
	full := filepath.Join(root, path)
	info, err := os.Stat(full)
	if err != nil {
		return tree.File{}, err
	}
	hidden, err := r.hides(root, path)
	if err != nil {
		return tree.File{}, err
	}
	if hidden || !info.Mode().IsRegular() {
		return tree.File{}, fs.ErrNotExist
	}
	return r.hashes.describe(full, info)
}

// hides tells whether the settings keep an existing path out of the tree.
func (r *Roots) hides(root, path string) (bool, error) {
	full := filepath.Join(root, path)
	if ignored, err := r.ignores(full); ignored || err != nil {
		return true, err
	}
	if r.options.FollowSymlinks && !r.options.IgnoreSymlinks && !r.confined {
		return false, nil
	}
	resolved, err := resolveWithin(root, full)
	if r.options.IgnoreSymlinks {
		return resolved != path, err
	}
	return !filepath.IsLocal(resolved), err
}

func (r *Roots) ignores(path string) (bool, error) {
	for _, pattern := range r.ignored {
		if match, err := pattern.Search(path); match != nil || err != nil {
			return true, err
		}
	}
	return slices.ContainsFunc(r.options.IgnoreGlob, func(pattern string) bool { return glob.Match(pattern, path) }), nil
}

// resolveWithin follows every link in a path, and returns where it leads relative to the root.
func resolveWithin(root, full string) (string, error) {
	realRoot, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	realPath, err := filepath.EvalSymlinks(full)
	if err != nil {
		return "", err
	}
	return filepath.Rel(realRoot, realPath)
}

// isAbsent tells a path that names nothing from one that could not be read.
func isAbsent(err error) bool {
	causes := []error{fs.ErrNotExist, syscall.ENOTDIR, syscall.ELOOP, syscall.ENAMETOOLONG, syscall.EINVAL}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}
