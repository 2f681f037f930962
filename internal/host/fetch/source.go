// Package fetch finds the sources that states name: files of the state tree (salt://), local paths and URLs. It
// checks them against their hashes, and caches downloads.
package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

// ErrNotFound means that a source does not exist. Other errors mean that it could not be read.
var ErrNotFound = tree.ErrNotFound

// Kind is where a source lives.
type Kind int

// The kinds of source.
const (
	Local Kind = iota
	Tree
	Remote
)

// Source is one parsed source.
type Source struct {
	Kind Kind
	// Path is on this machine, in the tree or on the remote server.
	Path string
	// Env is the tree's environment.
	Env string

	url *url.URL
}

// Env returns the environment for a call that names none: the job's saltenv, or base.
func Env(call *module.Call, given string) string {
	if given != "" {
		return given
	}
	return cmp.Or(call.Opts().GetString("saltenv"), "base")
}

// Parse reads a source. A salt:// one is in env, unless it ends in ?saltenv=.
func Parse(source, env string) (Source, error) {
	scheme, rest, isURL := strings.Cut(source, "://")
	if !isURL || strings.Contains(scheme, "/") {
		return Source{Kind: Local, Path: hostfs.ExpandUser(source)}, nil
	}
	switch strings.ToLower(scheme) {
	case "file":
		return Source{Kind: Local, Path: hostfs.ExpandUser(rest)}, nil
	case "salt":
		rest, _, _ = strings.Cut(rest, "?env=")
		rest, named, _ := strings.Cut(rest, "?saltenv=")
		if strings.HasPrefix(path.Clean(rest)+"/", "../") {
			return Source{}, fmt.Errorf("source %s leads out of the state tree", source)
		}
		return Source{Kind: Tree, Path: path.Clean("/" + strings.TrimPrefix(rest, "|"))[1:], Env: cmp.Or(named, env)}, nil
	case "http", "https", "ftp", "s3":
		parsed, err := url.Parse(source)
		if err != nil || parsed.Host == "" {
			// The parser's message quotes the URL, password included.
			return Source{}, fmt.Errorf(
				"the %s source is not a valid URL; special characters in a password need percent-encoding", scheme)
		}
		return Source{Kind: Remote, Path: parsed.Path, url: parsed}, nil
	}
	return Source{}, fmt.Errorf(
		"brine cannot fetch %s:// sources; it has salt://, http://, https://, ftp://, s3://, file:// and local paths",
		scheme)
}

// String names the source for results and logs. It hides a URL's login, and its query, which often holds a token.
func (s Source) String() string {
	switch s.Kind {
	case Tree:
		return "salt://" + s.Path
	case Remote:
		login, query := "", ""
		if s.url.User != nil {
			login = "<redacted>@"
		}
		if s.url.RawQuery != "" {
			query = "?<redacted>"
		}
		return s.url.Scheme + "://" + login + s.url.Host + s.url.EscapedPath() + query
	default:
		return s.Path
	}
}

// Choice is the source that Choose settled on.
type Choice struct {
	Source
	// Given is the source as it was written, credentials included.
	Given string
	// Hash is its source_hash, not yet resolved.
	Hash string
}

// Choose reads a state's source argument. Of a list it takes the first that exists; an item may be a mapping from a
// source to its own hash. A source that cannot be examined is an error, so that an outage never selects a fallback.
func Choose(call *module.Call, given any, hash, env string, options Options) (Choice, error) {
	candidates, isList := value.AsSlice(given)
	if !isList {
		return parseChoice(given, hash, env)
	}
	var tried []string
	for _, candidate := range candidates {
		choice, err := parseChoice(candidate, hash, env)
		if err != nil {
			return Choice{}, err
		}
		if err = choice.probe(call, options); err == nil {
			return choice, nil
		} else if choice.Kind == Remote {
			// Remote sources in a list are mirrors, there for just such an outage.
			tried = append(tried, err.Error())
		} else if errors.Is(err, ErrNotFound) {
			tried = append(tried, choice.String())
		} else {
			return Choice{}, err
		}
	}
	return Choice{}, fmt.Errorf("none of the specified sources were found: %s", strings.Join(tried, ", "))
}

func parseChoice(given any, hash, env string) (Choice, error) {
	if pair, ok := given.(*value.Dict); ok && pair.Len() == 1 {
		if given = pair.Keys()[0]; value.Truth(pair.Get(given)) {
			hash = value.Str(pair.Get(given))
		}
	}
	text, ok := value.AsString(given)
	if !ok {
		return Choice{}, fmt.Errorf(
			"a source must be text, or a mapping from one source to its hash, not a value of type %s",
			value.TypeName(given))
	}
	source, err := Parse(text, env)
	return Choice{Source: source, Given: text, Hash: hash}, err
}

// probe checks that a file or directory exists.
func (s Source) probe(call *module.Call, options Options) error {
	switch s.Kind {
	case Remote:
		return s.head(call, options)
	case Tree:
		_, err := s.Describe(call)
		if errors.Is(err, ErrNotFound) {
			_, err = s.List(call)
		}
		return err
	default:
		info, err := hostfs.Stat(s.Path, true)
		if info == nil && err == nil {
			return ErrNotFound
		}
		return err
	}
}

// List returns what lies under a directory of the tree, by paths relative to it.
func (s Source) List(call *module.Call) (tree.Listing, error) {
	all, err := call.Files().List(call.Context, s.Env, s.Path)
	if err != nil {
		return tree.Listing{}, err
	}
	prefix := strings.TrimPrefix(s.Path+"/", "/")
	below := func(paths []string) (relative []string) {
		for _, path := range paths {
			if rest, ok := strings.CutPrefix(path, prefix); ok && rest != "." && filepath.IsLocal(rest) {
				relative = append(relative, rest)
			}
		}
		return relative
	}
	listing := tree.Listing{
		Files: below(all.Files), Dirs: below(all.Dirs), EmptyDirs: below(all.EmptyDirs), Symlinks: map[string]string{},
	}
	for _, link := range below(slices.Collect(maps.Keys(all.Symlinks))) {
		listing.Symlinks[link] = all.Symlinks[prefix+link]
	}
	if len(listing.Files)+len(listing.Dirs) == 0 && !slices.Contains(all.Dirs, s.Path) {
		return listing, notFound(fmt.Sprintf("the directory '%s' does not exist in saltenv '%s'", s.Path, s.Env))
	}
	return listing, nil
}

// Join returns a file under a directory of the tree.
func (s Source) Join(relative string) Source {
	s.Path = path.Join(s.Path, relative)
	return s
}

// notFound is ErrNotFound in better words.
type notFound string

func (e notFound) Error() string { return string(e) }
func (e notFound) Unwrap() error { return ErrNotFound }
