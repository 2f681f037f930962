package python

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/charset"
)

// library is a host's custom files at one moment. A process serves one library, so no stale import outlives a change.
type library struct {
	epoch int64
	stamp [sha256.Size]byte
	files map[string][]*file

	mu sync.Mutex
	// tail has the installed packages' files, of the kinds that have been asked for.
	tail *library
}

// file is one module, or a package's __init__.py.
type file struct {
	kind, stem, path string
	// from is nil for a file of the tree.
	from    *installedPackage
	outline func() outline
	// names are the outline's. They are kept apart, so that hundreds of files' text is not kept with them.
	names func() []string

	// importing has room for one, so that a burst of calls imports the file once.
	importing chan struct{}

	mu sync.Mutex
	// known is what importing it showed, if that holds for as long as the file does.
	known *description
}

// deepestPackage bounds the walk of a folder, whose links may form a loop.
const deepestPackage = 8

func scan(where places, epoch int64) *library {
	found := &library{epoch: epoch, files: map[string][]*file{}}
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, epoch)
	// Every job looks, and on most hosts all these folders have a parent that does not exist.
	absent := map[string]bool{}
	for _, kind := range slices.Sorted(maps.Keys(where.folders)) {
		for _, folder := range where.folders[kind] {
			parent := filepath.Dir(folder)
			if _, looked := absent[parent]; !looked {
				_, err := os.Stat(parent)
				absent[parent] = err != nil
			}
			if absent[parent] {
				continue
			}
			for _, path := range stampFolder(digest, folder, deepestPackage) {
				if !slices.Contains(where.disabled[kind], stemOf(path)) {
					found.add(kind, path, nil)
				}
			}
		}
	}
	digest.Sum(found.stamp[:0])
	return found
}

// stampFolder writes what tells a change to any Python file under folder, and returns the modules directly in it.
func stampFolder(digest io.Writer, folder string, depth int) (modules []string) {
	entries, _ := os.ReadDir(folder) // Most of these folders do not exist.
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__" {
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir() && depth > 0:
			if initial := filepath.Join(path, packageFile); slices.Contains(stampFolder(digest, path, depth-1), initial) {
				modules = append(modules, initial)
			}
		case info.Mode().IsRegular() && filepath.Ext(path) == ".py":
			_, _ = fmt.Fprintln(digest, path, info.Size(), info.ModTime().UnixNano())
			modules = append(modules, path)
		}
	}
	return modules
}

const packageFile = "__init__.py"

func (l *library) add(kind, path string, from *installedPackage) {
	stem := stemOf(path)
	if strings.HasPrefix(stem, "_") || slices.ContainsFunc(l.files[kind], func(f *file) bool { return f.stem == stem }) {
		return
	}
	read := func() outline {
		source, _ := charset.ReadFile(path) // Python reports it, if the file is asked for by name.
		return outlineOf(stem, source)
	}
	l.files[kind] = append(l.files[kind], &file{
		importing: make(chan struct{}, 1), kind: kind, stem: stem, path: path, from: from,
		outline: sync.OnceValue(read), names: sync.OnceValue(func() []string { return read().names }),
	})
}

// origin names the package that a file belongs to.
func (f *file) origin() string {
	return strings.TrimSpace(f.from.name + " " + f.from.version)
}

func stemOf(path string) string {
	if filepath.Base(path) == packageFile {
		return filepath.Base(filepath.Dir(path))
	}
	return strings.TrimSuffix(filepath.Base(path), ".py")
}

// candidates returns the files that may define a function, without running any. Only an import shows the name that a
// file goes by. So for a built-in function, which must not start Python for nothing, it takes the names that a file
// spells out; for another, also the files that work theirs out.
func (l *library) candidates(kind, name string, builtIn bool) []*file {
	owner, function, _ := strings.Cut(name, ".")
	var named, possible []*file
	for _, f := range l.files[kind] {
		switch o := f.outline(); {
		case builtIn && !o.defines(function):
		case slices.Contains(o.names, owner):
			named = append(named, f)
		case !builtIn && o.computesName && o.defines(function):
			possible = append(possible, f)
		}
	}
	return append(named, possible...)
}

// outline is what a file's text says of it.
type outline struct {
	source       string
	names        []string
	computesName bool
}

var (
	naming = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^(?:[ \t]*__virtual(?:name|_aliases)__[^=\n]*=\s*(?:[(\[][^)\]]*|.*)|` +
				`def __virtual__.*\n(?:[ \t#\r].*\n?|\n)*)`)
	})
	quotedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`["'](\w+)["']`) })
)

func outlineOf(stem, source string) outline {
	o := outline{source: source, names: []string{stem}}
	// The pattern is tried only on the lines that may match, since Salt's modules are 10 MB of text.
	offset := 0
	for line := range strings.Lines(source) {
		if strings.Contains(line, "__virtual") {
			o.computesName = true
			for _, match := range quotedName().FindAllStringSubmatch(naming().FindString(source[offset:]), -1) {
				o.names = append(o.names, strings.Clone(match[1]))
			}
		}
		offset += len(line)
	}
	return o
}

// NamesOf returns the names that a Python file may go by, as far as its text tells. Stem is its name without .py.
func NamesOf(stem, source string) []string { return outlineOf(stem, source).names }

// defines tells whether the name stands by itself in the text: as in a def, an assignment or an alias, and not as in
// salt['test.ping'].
func (o outline) defines(function string) bool {
	isPartOfName := func(c byte) bool {
		return c == '_' || c == '.' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
	}
	for rest := o.source; function != ""; {
		before, after, found := strings.Cut(rest, function)
		if !found {
			break
		}
		if (before == "" || !isPartOfName(before[len(before)-1])) && (after == "" || !isPartOfName(after[0])) {
			return true
		}
		rest = after
	}
	return strings.Contains(o.source, "import *")
}

// makesFunctions tells whether a file may define functions that its text does not name.
func (o outline) makesFunctions() bool {
	return strings.Contains(o.source, "globals()[") || strings.Contains(o.source, "sys.modules[__name__]")
}
