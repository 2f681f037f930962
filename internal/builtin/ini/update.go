package ini

import (
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// update sets top-level options and the options of sections, and returns the changes in Salt's shape. With strict it
// also removes the other options of the top level and of those sections.
func (d *document) update(wanted *value.Dict, strict bool) (*value.Dict, error) {
	top := wanted.Clone()
	for name, item := range wanted.All() {
		if _, isSection := item.(*value.Dict); isSection {
			top.Delete(name)
		}
	}
	changes, err := d.updateSection(d.sections[0], top, strict)
	for _, key := range wanted.Keys() {
		options, name := wanted.GetDict(key), value.Str(key)
		if options == nil || err != nil {
			continue
		} else if strings.ContainsAny(name, "\r\n") {
			return nil, fmt.Errorf("the section name %s has a line break", value.Repr(name))
		}
		isNew := d.find(name) == nil
		var changed *value.Dict
		changed, err = d.updateSection(d.ensure(name), options, strict)
		if isNew {
			changes.Set(name, change(nil, d.find(name).options()))
		} else if changed.Len() > 0 {
			changes.Set(name, changed)
		}
	}
	return changes, err
}

func (d *document) updateSection(s *section, wanted *value.Dict, strict bool) (*value.Dict, error) {
	changes, unwanted := value.NewDict(), s.options()
	for name, item := range wanted.All() {
		key, text := value.Str(name), value.Str(item)
		if err := d.checkOption(key, item); err != nil {
			return changes, err
		}
		unwanted.Delete(key)
		if changed := d.set(s, key, strings.TrimRight(strings.TrimLeft(text, " \t"), "\n")); changed != nil {
			changes.Set(key, changed)
		}
	}
	for key := range unwanted.All() {
		if strict {
			changes.Set(key, change(s.remove(value.Str(key)), nil))
		}
	}
	return changes, nil
}

// checkOption refuses what would be read back as something else.
func (d *document) checkOption(key string, item any) error {
	if _, nested := item.(*value.Dict); nested {
		return fmt.Errorf("the option '%s' is a mapping, but sections cannot be nested", key)
	}
	if key == "" || strings.ContainsAny(key, "\r\n") || strings.Contains(key, d.separator) {
		return fmt.Errorf("the option name %s is empty, or has a line break or the separator", value.Repr(key))
	}
	for _, line := range strings.Split(strings.TrimRight(value.Str(item), "\n"), "\n")[1:] {
		if strings.TrimLeft(line, " \t") == line {
			return fmt.Errorf("the value of '%s' has several lines, so those after the first must be indented", key)
		}
	}
	return nil
}
