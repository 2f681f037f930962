package fetch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Options say how a source is fetched and checked.
type Options struct {
	// Sum is what the content must hash to, unless it is the zero value.
	Sum Sum
	// UseETag asks the server whether the cached copy is current.
	UseETag bool
	// ReuseCached takes any cached copy as it is, where there is neither a sum nor UseETag to go by.
	ReuseCached bool
	// Insecure turns off the check of the server's certificate.
	Insecure bool
	// Signing is for Choice.Sum and CheckSignature.
	Signing Signing
	// probing is set for a request that only asks whether the source exists.
	probing bool
}

// File is a source that can be read on this machine. It may be the tree's own file, and must not be changed.
type File struct {
	Path string
	// Mode is not set for a download.
	Mode hostfs.Mode
	// Sum is the content's hash where that is known without reading it.
	Sum Sum
}

// Identity is a hash of the content, for Step.Want.
func (f File) Identity() string {
	if !f.Sum.IsZero() {
		return f.Sum.Hex
	}
	sum, _ := HashFile(f.Path, "sha256") // Whoever reads the file reports the error.
	return sum.Hex
}

// RefuseOverwrite fails if dest, with what is known of it, is the file itself: a template's result would destroy it.
func (f File) RefuseOverwrite(dest fs.FileInfo) error {
	own, err := os.Stat(f.Path)
	if err == nil && dest != nil && os.SameFile(own, dest) {
		//nolint:staticcheck // Salt's words.
		return fmt.Errorf("Source file cannot be the same as destination: its result would replace the template %s", f.Path)
	}
	return err
}

// Path fetches a source without a hash, and returns where to read it.
func Path(call *module.Call, source, env string) (string, error) {
	parsed, err := Parse(source, Env(call, env))
	if err != nil {
		return "", err
	}
	file, err := parsed.Get(call, Options{})
	if err == nil {
		state.WantSource(call.Context, source, file.Identity)
	}
	return file.Path, err
}

// Get makes the source readable here, and checks it.
func (s Source) Get(call *module.Call, options Options) (File, error) {
	if s.Kind == Remote {
		return s.download(call, options)
	}
	file, err := s.find(call)
	if err != nil || options.Sum.IsZero() || options.Sum == file.Sum {
		return file, err
	}
	actual, err := HashFile(file.Path, options.Sum.Type)
	if err == nil {
		err = options.Sum.check(s, actual)
	}
	return file, err
}

func (s Source) find(call *module.Call) (File, error) {
	if s.Kind == Tree {
		return s.ofTree(call.Files().Find(call.Context, s.Env, s.Path))
	}
	info, err := hostfs.Stat(s.Path, true)
	switch {
	case err != nil:
		return File{}, err
	case info == nil:
		return File{}, notFound(fmt.Sprintf("local source %s does not exist", s))
	case !info.Mode().IsRegular():
		return File{}, fmt.Errorf("local source %s is not a regular file", s)
	}
	return File{Path: s.Path, Mode: hostfs.ModeOf(info)}, nil
}

// Describe returns the mode and hash of a file of the tree, without fetching it.
func (s Source) Describe(call *module.Call) (File, error) {
	if remote, ok := call.Files().(tree.Remote); ok {
		return s.ofTree(remote.Describe(call.Context, s.Env, s.Path))
	}
	return s.find(call)
}

func (s Source) ofTree(found tree.File, err error) (File, error) {
	if errors.Is(err, ErrNotFound) {
		err = notFound(fmt.Sprintf("source file %s not found in saltenv '%s'", s, s.Env))
	}
	mode := hostfs.Mode{Bits: int(found.Mode.Perm()), Set: true}
	return File{Path: found.Path, Mode: mode, Sum: Sum{Type: "sha256", Hex: found.Hash}}, err
}

// CachePath returns where Cache keeps the source. A local one is its own cache.
func (s Source) CachePath(call *module.Call) string {
	switch s.Kind {
	case Tree:
		return filepath.Join(call.Host.CacheDir, "files", safeName(s.Env), s.Path)
	case Remote:
		// The digest tells apart URLs that differ only in their query or login, and shows neither.
		digest := sha256.Sum256([]byte(s.url.String()))
		return filepath.Join(call.Host.CacheDir, "extrn_files", safeName(s.url.Host), fmt.Sprintf("%x", digest[:12]),
			safeName(path.Base(s.Path)))
	default:
		return s.Path
	}
}

// safeName makes one path element of any text. It keeps the end, by which tools tell a file's type.
func safeName(text string) string {
	if strings.Trim(text, "./") == "" {
		return "_"
	}
	if strings.ContainsAny(text, "/\x00") {
		text = url.PathEscape(text)
	}
	return text[max(0, len(text)-200):]
}

// Cache is Get for callers that hand the path on: a file of the tree is copied to the cache under its own name.
func (s Source) Cache(call *module.Call, options Options) (string, error) {
	file, err := s.Get(call, options)
	if err != nil || s.Kind != Tree {
		return file.Path, err
	}
	cached := s.CachePath(call)
	if file.Sum.Describes(cached) {
		return cached, nil
	}
	if err := os.MkdirAll(filepath.Dir(cached), 0o700); err != nil {
		return "", err
	}
	return cached, hostfs.CopyFile(file.Path, cached, hostfs.Perms{})
}

// copies returns the files and folders in which the cache may hold the source.
func (s Source) copies(call *module.Call) []string {
	switch s.Kind {
	case Remote:
		return []string{filepath.Dir(s.CachePath(call))}
	case Tree:
		if remote, ok := call.Files().(tree.Remote); ok {
			return []string{s.CachePath(call), remote.CacheDir(s.Env, s.Path)}
		}
		return []string{s.CachePath(call)}
	default:
		return nil
	}
}

// IsCached tells whether Forget has anything to remove.
func (s Source) IsCached(call *module.Call) bool {
	return slices.ContainsFunc(s.copies(call), hostfs.Exists)
}

// Forget removes every cached copy.
func (s Source) Forget(call *module.Call) (err error) {
	for _, path := range s.copies(call) {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}
