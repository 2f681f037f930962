package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/cli/check/sketch"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/lang/topfile"
)

// Reference is an SLS's absolute name, or a glob of names, and where a file gives it.
type Reference struct {
	Place
	Env, Name string
	// orName is what a pillar's relative include may mean instead.
	orName string
}

// addIncludes reads the list under a file's key include.
func (f *File) addIncludes(b block, listed any) {
	for _, item := range value.Listify(listed) {
		env, name := f.Env, value.Str(item)
		if pair, ok := item.(*value.Dict); ok && pair.Len() > 0 && f.IsPillar {
			name = value.Str(pair.Keys()[0])
		} else if ok && pair.Len() > 0 {
			env, name = value.Str(pair.Keys()[0]), value.Str(pair.Values()[0])
		}
		included := Reference{Place: b.holding(name), Env: env, Name: name}
		if relative := strings.TrimLeft(name, "."); relative != name {
			included.Name = path.Join(f.Name, strings.Repeat("../", len(name)-len(relative)), relative)
			if f.IsPillar {
				included.orName = relative
			}
		}
		if included.Name = strings.ReplaceAll(included.Name, "/", "."); item != nil && sketch.IsKnown(item) {
			f.Includes = append(f.Includes, included)
		}
	}
}

func (s *Subject) isTop(file *File) bool {
	top := strings.TrimPrefix(s.Configs[0].Opts.GetString("state_top"), "salt://")
	return file.Name != "" && strings.HasSuffix("/"+top, "/"+file.Name)
}

// addTop reads a top file one target at a time, since two branches may give the same one.
func (s *Subject) addTop(file *File, drawing *sketch.Drawing) {
	for _, section := range blocksOf(drawing) {
		for _, each := range section.children() {
			loaded, _, _ := yaml.LoadWithLines(drawing.File, each.text) // checkSyntax judges the whole.
			top, _ := loaded.(*value.Dict)
			for env, body := range top.All() {
				targets, _ := body.(*value.Dict)
				for expression, items := range targets.All() {
					file.addEntry(each, topfile.Entry{Env: value.Str(env), Target: expression, Items: value.Listify(items)})
				}
			}
		}
	}
}

func (f *File) addEntry(b block, entry topfile.Entry) {
	kind, expression := target.Compound, value.Str(entry.Target)
	if named := entry.Option("match"); named != nil {
		kind = value.Str(named)
	}
	// The nodegroups may be another machine's, and a gap may hold the option match.
	isPlain := kind != target.Nodegroup && !strings.Contains(expression, "N@") && sketch.IsKnown(kind+expression)
	if _, err := target.Compile(entry.Target, kind, target.Options{}); err != nil && isPlain && !b.hasGap() {
		at := b.place(2)
		f.faults = append(f.faults, fmt.Errorf("%s:%d: %w", at.File, at.Line, err))
	}
	if f.IsPillar && value.Truth(entry.Option("ignore_missing")) {
		return
	}
	for _, name := range entry.Names() {
		if sketch.IsKnown(name) {
			at := b.holding("- " + name)
			f.Includes = append(f.Includes, Reference{Place: at, Env: entry.Env, Name: strings.ReplaceAll(name, "/", ".")})
		}
	}
}

func (s *Subject) treeOf(file *File) tree.Source {
	if file.IsPillar {
		return s.pillars
	}
	return s.states
}

// catalogue is one environment of a tree.
type catalogue struct {
	tree.Listing
	// names has the dotted name of each SLS.
	names []string
}

type catalogueKey struct {
	isPillar bool
	env      string
}

// catalogueFor returns an environment of a file's tree, or nil if that is not among those that are checked.
func (s *Subject) catalogueFor(file *File, env string) *catalogue {
	return s.catalogues[catalogueKey{file.IsPillar, env}]
}

func (c *catalogue) hasSLS(name string) bool {
	if glob.IsPattern(name) {
		return slices.ContainsFunc(c.names, func(known string) bool { return glob.Match(name, known) })
	}
	stem := strings.ReplaceAll(name, ".", "/")
	return c.hasFile(path.Clean(stem+".sls")) || c.hasFile(path.Clean(stem+"/init.sls"))
}

func (c *catalogue) hasFile(name string) bool {
	_, found := slices.BinarySearch(c.Files, name)
	return found
}

// under returns the files in a folder, at any depth.
func (c *catalogue) under(dir string) []string {
	if dir == "" {
		return c.Files
	}
	// In sorted names, '0' follows '/'.
	from, _ := slices.BinarySearch(c.Files, dir+"/")
	to, _ := slices.BinarySearch(c.Files, dir+"0")
	return c.Files[from:to]
}

func (c *catalogue) hasPath(name string) bool {
	_, isDir := slices.BinarySearch(c.Dirs, name)
	return isDir || c.hasFile(name) || len(c.under(name)) > 0
}
