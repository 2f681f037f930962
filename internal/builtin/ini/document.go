// Package ini edits INI files, for Salt's ini states and functions.
package ini

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
)

// entry is an option, or if it has no key, a line that is kept as it is.
type entry struct {
	key, text string
}

type section struct {
	name    string
	entries []entry
}

// document is an INI file. Its first section has no name, and holds what precedes the others.
type document struct {
	path, separator, bom string
	sections             []*section
	encoding             charset.Encoding
}

// load reads a file. A missing one is empty.
func load(path string, format formatArgs) (*document, error) {
	if format.Separator == "" {
		return nil, errors.New("'separator' cannot be empty")
	}
	d := &document{path: hostfs.ExpandUser(path), separator: format.Separator, encoding: format.Encoding}
	d.sections = []*section{{}}
	data, err := os.ReadFile(d.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text, err := d.encoding.DecodeWith(string(data), "strict")
	if err != nil {
		return nil, err
	}
	d.bom, text = charset.CutBOM(text)
	current, optionIndent := d.sections[0], 0
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		bare, last := strings.TrimSpace(line), len(current.entries)-1
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		key, item, isOption := d.parseOption(line)
		switch {
		case len(bare) > 2 && bare[0] == '[' && bare[len(bare)-1] == ']':
			current = d.ensure(bare[1 : len(bare)-1])
		case bare == "" || bare[0] == '#' || bare[0] == ';':
			current.entries = append(current.entries, entry{text: line})
		case indent > optionIndent && last >= 0 && current.entries[last].key != "":
			current.entries[last].text += "\n" + line
		case isOption:
			current.entries, optionIndent = append(current.entries, entry{key, item}), indent
		default:
			current.entries = append(current.entries, entry{text: line})
		}
	}
	for _, section := range d.sections {
		section.trim()
	}
	return d, nil
}

func (d *document) parseOption(line string) (key, text string, ok bool) {
	key, text, ok = strings.Cut(strings.TrimLeft(line, " \t"), d.separator)
	key = strings.TrimSpace(key)
	return key, strings.TrimLeft(text, " \t"), ok && key != ""
}

// trim drops the blank lines at both ends.
func (s *section) trim() {
	blank := func(e entry) bool { return e.key == "" && strings.TrimSpace(e.text) == "" }
	for len(s.entries) > 0 && blank(s.entries[0]) {
		s.entries = s.entries[1:]
	}
	for len(s.entries) > 0 && blank(s.entries[len(s.entries)-1]) {
		s.entries = s.entries[:len(s.entries)-1]
	}
}

// save writes in Salt's layout: spaces around the separator, and a blank line before each section.
func (d *document) save() error {
	separator := " " + d.separator + " "
	if d.separator == " " {
		separator = " "
	}
	var text strings.Builder
	for _, section := range d.sections {
		if section.name != "" && text.Len() > 0 {
			text.WriteString("\n")
		}
		if section.name != "" {
			text.WriteString("[" + section.name + "]\n")
		}
		for _, entry := range section.entries {
			if entry.key != "" {
				text.WriteString(entry.key + separator)
			}
			text.WriteString(entry.text + "\n")
		}
	}
	content, err := d.encoding.Encode(d.bom+text.String(), "strict")
	if err != nil {
		return err
	}
	return hostfs.Rewrite(d.path, content)
}

// find returns a section, or nil. The empty name is that of the top level.
func (d *document) find(name string) *section {
	if at := slices.IndexFunc(d.sections, func(s *section) bool { return s.name == name }); at >= 0 {
		return d.sections[at]
	}
	return nil
}

func (d *document) ensure(name string) *section {
	if d.find(name) == nil {
		d.sections = append(d.sections, &section{name: name})
	}
	return d.find(name)
}

// removeSection returns the options that the section had, or nil if there was none.
func (d *document) removeSection(name string) *value.Dict {
	found := d.find(name)
	if found == nil || name == "" {
		return nil
	}
	d.sections = slices.DeleteFunc(d.sections, func(s *section) bool { return s == found })
	return found.options()
}

// options gives the last value of each key. A nil section has none.
func (s *section) options() *value.Dict {
	options := value.NewDict()
	if s != nil {
		for _, entry := range s.entries {
			if entry.key != "" {
				options.Set(entry.key, entry.text)
			}
		}
	}
	return options
}

// remove returns the value that the option had, or None.
func (s *section) remove(key string) any {
	old := s.options().Get(key)
	if old != nil {
		s.entries = slices.DeleteFunc(s.entries, func(e entry) bool { return e.key == key })
	}
	return old
}

// set returns the change, or nil. A new option takes the place of a commented one of its name.
func (d *document) set(s *section, key, text string) *value.Dict {
	old := s.options().Get(key)
	if old == text {
		return nil
	}
	at := slices.IndexFunc(s.entries, func(e entry) bool {
		if old != nil {
			return e.key == key
		}
		commented, _, _ := d.parseOption(strings.TrimLeft(e.text, "#"))
		return e.key == "" && strings.HasPrefix(e.text, "#") && commented == key
	})
	s.remove(key)
	if at < 0 {
		at = len(s.entries)
	} else if old == nil {
		s.entries = slices.Delete(s.entries, at, at+1)
	}
	s.entries = slices.Insert(s.entries, at, entry{key, text})
	return change(old, text)
}

func change(before, after any) *value.Dict { return value.DictOf("before", before, "after", after) }
