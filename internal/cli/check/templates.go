package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/host/python"
)

// addTemplates reads the files that states render. It also corrects what was taken for a state file by its name,
// though nothing applies it: a template, a file that a state copies or Jinja imports, and data such as a sample pillar.
func (s *Subject) addTemplates() {
	// Each of these is true if it is rendered.
	content, applied := map[*File]bool{}, s.appliedFiles()
	for _, file := range slices.Clone(s.Files) {
		for _, path := range file.imports {
			if imported := s.byPath[path]; imported != nil && !content[imported] {
				content[imported] = false
			}
		}
		for _, d := range file.Declarations {
			for _, each := range d.uses(file.Env) {
				s.addContent(each, content)
			}
		}
	}
	for _, file := range s.Files {
		switch isRendered, isContent := content[file]; {
		case applied[file] || file.IsReactor || file.IsPillar:
		case isRendered:
			file.IsTemplate = true
			s.draw(file)
		case s.showsStates(file):
		case isContent:
			file.forget()
		case !slices.ContainsFunc(file.Declarations, func(d *Declaration) bool { return d.isDotted }):
			file.Declarations, file.malformed = nil, nil
		}
	}
}

func (s *Subject) addContent(each use, content map[*File]bool) {
	for _, source := range each.sources {
		for _, name := range s.filesOf(each, source) {
			if !each.isRendered && !strings.HasSuffix(name, ".sls") {
				continue
			}
			found, err := s.states.Find(s.ctx, source.Env, name)
			if err != nil {
				continue // It has gone since the tree was listed.
			}
			if text, _ := s.text(found.Path); charset.IsText(text) {
				file := s.add(&File{Path: found.Path, Name: name, Env: source.Env})
				content[file] = content[file] || each.isRendered
			}
		}
	}
}

// appliedFiles returns those that a top file, an include or a call names.
func (s *Subject) appliedFiles() map[*File]bool {
	names, applied := map[string]bool{}, map[*File]bool{}
	for _, file := range s.Files {
		for _, included := range file.Includes {
			names[included.Name] = names[included.Name] || !file.IsPillar
		}
		for _, name := range file.appliedNames() {
			names[name.Name] = true
		}
	}
	for _, file := range s.Files {
		applied[file] = names[file.slsName()] || s.isTop(file)
	}
	return applied
}

var dottedKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s(\w+\.\w+):`) })

// showsStates tells whether a file has a reaction or a known state, though it be malformed.
func (s *Subject) showsStates(file *File) bool {
	isKnown := func(name string) bool {
		_, err := s.States.Resolve(nil, name)
		return err == nil || s.isCustom("_states", name) || len(python.PackagesFor("states", name)) > 0
	}
	return slices.ContainsFunc(file.Declarations, func(d *Declaration) bool {
		return d.isReaction(file) || isKnown(d.Module+"."+d.Function)
	}) || len(file.malformed) > 0 &&
		slices.ContainsFunc(dottedKey().FindAllStringSubmatch(s.texts[file.Path], -1), func(match []string) bool {
			return isKnown(match[1])
		})
}
