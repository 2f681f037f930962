package docker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// items returns a list's items, or the parts of text with commas.
func items(v any) []any {
	if text, isText := value.AsString(v); isText {
		v = value.From(decl.SplitCommas(text))
	}
	return value.Listify(v)
}

// authorsItems is items without the commas in an event's text, which must not add a key.
func authorsItems(v any) (all []any) {
	text, _ := value.AsText(v)
	if !text.IsMarked() {
		return items(v)
	}
	start := 0
	for at := range len(text.S) {
		if text.S[at] == ',' && !text.Slice(at, at+1).IsMarked() {
			all, start = append(all, text.S[start:at]), at+1
		}
	}
	return append(all, text.S[start:])
}

// words is a list, or text with commas.
type words []string

// UnmarshalValue implements decl.Unmarshaler.
func (w *words) UnmarshalValue(v any) error {
	*w = words{}
	for _, item := range items(v) {
		if _, isMapping := item.(*value.Dict); isMapping {
			return errors.New("must be a list of texts, without mappings")
		}
		*w = append(*w, value.Str(item))
	}
	return nil
}

// pairs is a mapping, or a list of mappings and key=value texts, or such texts with commas.
type pairs map[string]string

// UnmarshalValue implements decl.Unmarshaler.
func (p *pairs) UnmarshalValue(v any) error {
	all := authorsItems(v)
	// A=1,2 is one value with a comma.
	if slices.ContainsFunc(all, func(item any) bool { return !strings.Contains(value.Str(item), "=") }) {
		all = value.Listify(v)
	}
	*p = pairsOf(all)
	return nil
}

// labels is pairs whose values may be left out.
type labels map[string]string

// UnmarshalValue implements decl.Unmarshaler.
func (l *labels) UnmarshalValue(v any) error {
	*l = pairsOf(authorsItems(v))
	return nil
}

func pairsOf(all []any) map[string]string {
	found := map[string]string{}
	for _, item := range all {
		mapping, isMapping := item.(*value.Dict)
		if !isMapping {
			key, content, _ := strings.Cut(value.Str(item), "=")
			found[strings.TrimSpace(key)] = strings.TrimSpace(content)
		}
		for key, content := range mapping.All() {
			found[value.Str(key)] = value.Str(cmp.Or(content, any("")))
		}
	}
	return found
}

func (p pairs) lines() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		all = append(all, name+"="+p[name])
	}
	return all
}

// colonPairs is texts of the form a:b, which may be written as mappings too.
type colonPairs []string

// UnmarshalValue implements decl.Unmarshaler.
func (c *colonPairs) UnmarshalValue(v any) error {
	for _, item := range items(v) {
		mapping, isMapping := item.(*value.Dict)
		if pair, isList := value.AsSlice(item); isList && len(pair) == 2 {
			mapping = value.DictOf(pair...)
		} else if !isMapping {
			*c = append(*c, value.Str(item))
		}
		for key, content := range mapping.All() {
			*c = append(*c, strings.TrimSuffix(value.Str(key)+":"+value.Str(cmp.Or(content, any(""))), ":"))
		}
	}
	return nil
}

// binds is mounts of the form source:path[:options]. A mapping leads from a source to its path, or to bind and mode.
type binds []string

// UnmarshalValue implements decl.Unmarshaler.
func (b *binds) UnmarshalValue(v any) error {
	for _, item := range items(v) {
		mapping, isMapping := item.(*value.Dict)
		if !isMapping {
			*b = append(*b, value.Str(item))
		}
		for source, place := range mapping.All() {
			mode := "rw"
			if details, ok := place.(*value.Dict); ok {
				place, mode = details.Get("bind"), cmp.Or(details.GetString("mode"), mode)
				if value.Truth(details.Get("ro")) {
					mode = "ro"
				}
			}
			if place == nil {
				return fmt.Errorf("gives no path for %s", value.Str(source))
			}
			*b = append(*b, value.Str(source)+":"+value.Str(place)+":"+mode)
		}
	}
	return nil
}

// bindTargets returns the paths inside the container.
func bindTargets(all []string) (paths []string) {
	for _, bind := range all {
		if parts := strings.Split(bind, ":"); len(parts) > 1 {
			paths = append(paths, parts[1])
		}
	}
	return paths
}

// size is a number of bytes, which may be written as 512m.
type size int

// UnmarshalValue implements decl.Unmarshaler.
func (s *size) UnmarshalValue(v any) error {
	text := strings.TrimSuffix(strings.ToLower(value.Str(v)), "b")
	digits := strings.TrimRight(text, "kmg")
	shift, known := map[string]int{"": 0, "k": 10, "m": 20, "g": 30}[text[len(digits):]]
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || !known {
		return errors.New("must be a size such as 512m")
	}
	*s = size(number * float64(int(1)<<shift))
	return nil
}

// merged reads a mapping, or a list of mappings as one.
func merged(v any) (*value.Dict, error) {
	all := value.NewDict()
	for _, item := range value.Listify(v) {
		mapping, ok := item.(*value.Dict)
		if !ok {
			return nil, errors.New("must be a mapping, or a list of mappings")
		}
		all.Update(mapping)
	}
	return all, nil
}

// respell returns a mapping under the API's names. Its keys may be those in any case, and with underscores.
func respell(v any, names ...string) (*value.Dict, error) {
	written, err := merged(v)
	fields := value.NewDict()
	for key, content := range written.All() {
		at := slices.IndexFunc(names, func(name string) bool {
			return strings.EqualFold(name, strings.ReplaceAll(value.Str(key), "_", ""))
		})
		if at < 0 {
			return nil, fmt.Errorf("has the key '%s', which is none of %s", value.Str(key), strings.Join(names, ", "))
		}
		fields.Set(names[at], content)
	}
	return fields, err
}

func setOf(keys []string) *value.Dict {
	set := value.NewDict()
	for _, key := range keys {
		set.Set(key, value.NewDict())
	}
	return set
}

func keysOf(mapping *value.Dict) []string { return value.Strings(value.Tuple(mapping.Keys())) }
