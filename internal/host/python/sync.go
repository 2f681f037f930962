package python

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// Sync implements module.CustomCode. It fetches every file before it changes one, so a tree that cannot be read leaves
// the host's code as it was.
func (b *Bridge) Sync(call *module.Call, request module.SyncRequest) (module.Synced, error) {
	wanted, err := b.fetch(call, request)
	if err != nil {
		return module.Synced{}, err
	}
	synced := module.Synced{Changed: map[string][]string{}}
	if _, err := os.Stat(b.places.synced); len(wanted) == 0 && errors.Is(err, fs.ErrNotExist) {
		return synced, nil
	}
	if err := os.MkdirAll(b.places.synced, 0o700); err != nil {
		return synced, err
	}
	unlock, err := atomicfile.Lock(b.places.synced + ".lock")
	if err != nil {
		return synced, err
	}
	defer unlock()
	err = b.install(wanted, &synced)
	if clean, set := call.Opts().Lookup("clean_dynamic_modules"); err == nil && (!set || value.Truth(clean)) {
		err = b.removeOthers(request.Kinds, wanted, &synced)
	}
	if len(synced.Touched) > 0 {
		b.Reload()
	}
	return synced, err
}

// fetch returns where to read each file, by its path under the synced folder. A later environment wins.
func (b *Bridge) fetch(call *module.Call, request module.SyncRequest) (map[string]string, error) {
	wanted := map[string]string{}
	for _, env := range request.Envs {
		listing, err := call.Files().List(call.Context, env, "_")
		if err != nil {
			return nil, fmt.Errorf("listing the environment '%s': %w", env, err)
		}
		for _, name := range listing.Files {
			kind, dotted := dottedName(name[1:])
			if !slices.Contains(request.Kinds, kind) || !isCode(name) || !filepath.IsLocal(name[1:]) ||
				!request.Wants(kind, dotted) {
				continue
			}
			if _, loaded := b.places.folders[kind]; !loaded {
				b.log.Warn("custom code of this kind is not supported, and is not synced", "file", name, "saltenv", env)
				continue
			}
			found, err := call.Files().Find(call.Context, env, name)
			if err != nil {
				return nil, fmt.Errorf("%s in environment '%s': %w", name, env, err)
			}
			wanted[name[1:]] = found.Path
		}
	}
	return wanted, nil
}

func isCode(name string) bool {
	return slices.Contains([]string{".py", ".so"}, path.Ext(name))
}

// dottedName splits modules/a/b.py into modules and a.b.
func dottedName(name string) (kind, dotted string) {
	kind, rest, _ := strings.Cut(name, "/")
	return kind, strings.ReplaceAll(strings.TrimSuffix(rest, path.Ext(rest)), "/", ".")
}

func (b *Bridge) install(wanted map[string]string, synced *module.Synced) error {
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		content, err := os.ReadFile(wanted[name])
		if err != nil {
			return err
		}
		destination := filepath.Join(b.places.synced, name)
		if present, err := os.ReadFile(destination); err == nil && bytes.Equal(present, content) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(destination), 0o700); err != nil {
			return err
		}
		if err := atomicfile.Write(destination, content, 0o600); err != nil {
			return err
		}
		kind, dotted := dottedName(name)
		synced.Changed[kind], synced.Touched = append(synced.Changed[kind], kind+"."+dotted), append(synced.Touched, kind)
	}
	return nil
}

func (b *Bridge) removeOthers(kinds []string, wanted map[string]string, synced *module.Synced) error {
	return fs.WalkDir(os.DirFS(b.places.synced), ".", func(name string, entry fs.DirEntry, err error) error {
		kind, _ := dottedName(name)
		if _, kept := wanted[name]; err != nil || kept || entry.IsDir() || !slices.Contains(kinds, kind) {
			return err
		}
		synced.Touched = append(synced.Touched, kind)
		return os.Remove(filepath.Join(b.places.synced, name))
	})
}

// MayReplace tells whether custom code may stand in for a built-in function of one of wire's kinds: on this host, or
// on agents that have synced the call's tree. It runs no Python.
func (b *Bridge) MayReplace(call *module.Call, taskKind, name string) bool {
	kind := taskKind + "s"
	if len(b.libraryOf(call).candidates(kind, name, true)) > 0 {
		return true
	}
	if kind != kindModules {
		return false
	}
	envs, _ := call.Files().Envs(call.Context) // A tree that cannot be read replaces nothing.
	wanted, _ := b.fetch(call, module.SyncRequest{
		Kinds: []string{kind}, Envs: envs, Wants: func(string, string) bool { return true },
	})
	inTree := library{files: map[string][]*file{}}
	for _, source := range wanted {
		inTree.add(kind, source, nil)
	}
	return len(inTree.candidates(kind, name, true)) > 0
}
