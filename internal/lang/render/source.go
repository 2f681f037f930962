// Package render turns a tree's files into text or data, through Salt's renderer pipes and with Salt's variables.
package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Source is something to render.
type Source struct {
	// Name is its path in the tree, its absolute path if it is outside the tree, or a label. Errors name it.
	Name string
	// Path is where it is on this machine, if anywhere.
	Path string
	Text value.Text
	// Env is the environment that it imports from: base if empty.
	Env string
	// SLS is its name as a state or pillar file.
	SLS string
	// Renderer replaces the renderer setting, as the pipe for text with no #! line.
	Renderer string
	// IsReactor says that it reads an event as it came, where Salt too takes any text for true.
	IsReactor bool
}

// Find reads a file of the call's tree. If there is none, the error wraps tree.ErrNotFound.
func Find(call *module.Call, env, path string) (Source, error) {
	file, err := call.Files().Find(call.Context, env, path)
	if err != nil {
		return Source{}, fmt.Errorf("%s in environment '%s': %w", path, env, err)
	}
	source, err := readOnce(call, file)
	source.Name, source.Env = path, env
	return source, err
}

// readOnce reads each version of a file once in a job: hundreds of templates may import the same one.
func readOnce(call *module.Call, file tree.File) (Source, error) {
	read := func() (Source, error) { return ReadFile(file.Path) }
	if file.Hash == "" {
		return read()
	}
	type key tree.File
	return module.Memo(call, key(file), func() func() (Source, error) { return sync.OnceValues(read) })()
}

// ReadFile reads a file outside the tree, such as a reactor's.
func ReadFile(path string) (Source, error) {
	content, err := charset.ReadFile(path)
	return Source{Name: path, Path: path, Text: value.Text{S: content}}, err
}

// FindSLS is Find for a dotted name, such as app.conf: app/conf.sls, or else app/conf/init.sls.
func FindSLS(call *module.Call, env, name string) (Source, error) {
	stem := strings.ReplaceAll(name, ".", "/")
	source, err := Find(call, env, stem+".sls")
	if errors.Is(err, tree.ErrNotFound) {
		source, err = Find(call, env, stem+initSuffix)
	}
	source.SLS = name
	return source, err
}

const initSuffix = "/init.sls"

// IsInit tells whether the source is a folder's init.sls, and so inside the package that it names.
func (s Source) IsInit() bool {
	return strings.HasSuffix(s.Name, initSuffix)
}

type listingKey struct{ env string }

type listing struct {
	names []string
	err   error
}

// ListSLS returns the dotted names of an environment's SLS files, sorted. A job lists each environment once.
func ListSLS(call *module.Call, env string) ([]string, error) {
	listed := module.Memo(call, listingKey{env}, func() listing {
		all, err := call.Files().List(call.Context, env, "")
		var names []string
		for _, path := range all.Files {
			if strings.HasSuffix(path, ".sls") {
				stem, isInit := strings.CutSuffix(path, initSuffix)
				if !isInit {
					stem = strings.TrimSuffix(path, ".sls")
				}
				names = append(names, strings.ReplaceAll(stem, "/", "."))
			}
		}
		slices.Sort(names)
		return listing{slices.Compact(names), err}
	})
	return listed.names, listed.err
}

// MatchSLS returns the SLS names that a glob matches. A plain name, or a glob that matches none, stands for itself.
func MatchSLS(call *module.Call, env, pattern string) ([]string, error) {
	if !glob.IsPattern(pattern) {
		return []string{pattern}, nil
	}
	names, err := ListSLS(call, env)
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !glob.Match(pattern, name) })
	if len(names) == 0 {
		return []string{pattern}, err
	}
	return names, err
}

// HintSLS suggests the SLS that a missing name was meant to be.
func HintSLS(call *module.Call, env, name string) string {
	names, _ := ListSLS(call, env) // The missing file is the error to report, with or without a hint.
	return suggest.Hint(name, names)
}
