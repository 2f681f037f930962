package secret

import (
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/statetag"
	"github.com/brine-sh/brine/internal/data/value"
)

// A smaller number is more likely a count or an exit code than the secret that it equals.
const smallestNumber = 1000

// Value returns v as Text would leave each of its texts and keys. It changes nothing, and copies only what differs.
// Keys that would then be the same are numbered, and an old value is hidden beside a new one that holds a secret.
func (s *Set) Value(v any) any {
	masked, _ := (&masker{set: s}).mask(v, 0)
	return masked
}

// Dict is Value for a dict.
func (s *Set) Dict(dict *value.Dict) *value.Dict {
	masked, _ := s.Value(dict).(*value.Dict)
	return masked
}

// StateResults is Value for the states' results in v alone. The rest stays real.
func (s *Set) StateResults(v any) any {
	masked, _ := (&masker{set: s, resultsOnly: true}).mask(v, 0)
	return masked
}

// HideNamedLogins hides logins throughout the result of each state whose name or ID has one, its key included.
func HideNamedLogins(results *value.Dict) *value.Dict {
	var logins masker
	names := map[string]string{}
	for key, result := range results.All() {
		tag := value.Str(key)
		if hidden := logins.key(tag); hidden != tag {
			names[tag] = hidden
			results.Set(key, logins.set.Value(result))
		}
	}
	if len(names) == 0 {
		return results
	}
	return rename(results, names)
}

// Blank masks everything in v but its keys, and what is empty or a truth value.
func Blank(v any) any {
	masked, _ := (&masker{everything: true}).mask(v, 0)
	return masked
}

// masker is one walk over a value. Each method tells whether it changed anything.
type masker struct {
	set                     *Set
	resultsOnly, everything bool
	// secrets counts the texts that held one.
	secrets int
	// tooDeep ends the walk of a value that contains itself.
	tooDeep bool
}

func (m *masker) mask(v any, depth int) (any, bool) {
	if m.tooDeep = m.tooDeep || depth > value.MaxDepth; m.tooDeep {
		return Mask, true
	}
	switch v := v.(type) {
	case *value.Dict:
		return m.dict(v, depth)
	case *value.List, value.Tuple:
		return m.list(v, depth)
	}
	if m.resultsOnly {
		return v, false
	}
	if m.everything && v != true && value.Truth(v) {
		return Mask, true
	}
	text, isText := textOf(v)
	if !isText {
		return v, false
	}
	masked := m.text(text)
	if masked == text {
		return v, false
	}
	if marked, ok := v.(value.Text); ok {
		return marked.Derive(masked).Value(), true
	}
	return masked, true
}

// textOf reads a value that could be a secret.
func textOf(v any) (string, bool) {
	switch v := v.(type) {
	case []byte:
		return string(v), true
	case int:
		if v >= smallestNumber {
			return strconv.Itoa(v), true
		}
	}
	return value.AsString(v)
}

func (m *masker) text(text string) string {
	masked := m.set.maskText(text)
	if masked != text {
		m.secrets++
	}
	return HideLogins(masked)
}

func (m *masker) list(list any, depth int) (any, bool) {
	items, _ := value.AsSlice(list)
	var copied []any
	for i, item := range items {
		if masked, changed := m.mask(item, depth+1); changed {
			if copied == nil {
				copied = slices.Clone(items)
			}
			copied[i] = masked
		}
	}
	if copied == nil {
		return list, false
	}
	return value.NewList(copied...), true
}

// replacedKey names, for the key of a new value in a state's changes, the key of the old one.
var replacedKey = map[string]string{"new": "old", "after": "before"}

func (m *masker) dict(dict *value.Dict, depth int) (any, bool) {
	items, keys := dict, map[string]string(nil)
	set := func(key, item any) {
		if items == dict {
			items = dict.Clone()
		}
		items.Set(key, item)
	}
	var replaced []string
	outer := m.resultsOnly
	resultsOnly := outer && !isStateResult(dict)
	for key, item := range dict.All() {
		name, _ := value.AsString(key)
		if name == "__run_num__" || name == "__sls__" {
			continue
		}
		m.resultsOnly = resultsOnly && !isStateResult(item)
		before := m.secrets
		if masked, changed := m.mask(item, depth+1); changed {
			set(key, masked)
		}
		if m.secrets > before && dict.Get(replacedKey[name]) != nil {
			replaced = append(replaced, replacedKey[name])
		}
		if masked := m.key(name); masked != name {
			if keys == nil {
				keys = map[string]string{}
			}
			keys[name] = masked
		}
	}
	m.resultsOnly = outer
	for _, key := range replaced {
		set(key, Blank(dict.Get(key)))
	}
	if keys != nil {
		items = rename(items, keys)
	}
	return items, items != dict
}

func isStateResult(v any) bool {
	result, _ := v.(*value.Dict)
	return result.Has("__run_num__")
}

// key leaves a short secret alone, since it may be a word such as "name" that gives a value its shape.
func (m *masker) key(key string) string {
	if m.resultsOnly || len(key) < shortestInside || m.set == nil && !strings.Contains(key, "://") {
		return key
	}
	if strings.Count(key, statetag.Separator) < 3 {
		return m.text(key)
	}
	// Part by part, or a URL in the ID and an address in the name would read as one login.
	parts := strings.Split(key, statetag.Separator)
	for i := 1; i < len(parts)-1; i++ {
		parts[i] = m.text(parts[i])
	}
	return strings.Join(parts, statetag.Separator)
}

// rename gives keys their masked names, and numbers those that are taken, so that no value takes another's place.
func rename(dict *value.Dict, names map[string]string) *value.Dict {
	renamed, uses := value.NewDict(), map[string]int{}
	for key, item := range dict.All() {
		name, _ := value.AsString(key)
		if masked, ok := names[name]; ok {
			for key = name; dict.Has(key) || renamed.Has(key); {
				uses[masked]++
				key = numbered(masked, uses[masked])
			}
		}
		renamed.Set(key, item)
	}
	return renamed
}

func numbered(masked string, number int) string {
	if number == 1 {
		return masked
	}
	suffix := "-" + strconv.Itoa(number)
	masked = strings.ReplaceAll(masked, Mask, Mask+suffix)
	return strings.ReplaceAll(masked, Redacted, strings.TrimSuffix(Redacted, ">")+suffix+">")
}
