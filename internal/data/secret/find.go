package secret

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
)

// PillarSetting names the setting whose globs make more of a pillar's keys secret.
const PillarSetting = "secret_pillar"

// A key is compared with these in lower case, and without its underscores and hyphens.
var secretEndings = []string{"password", "passwd", "passphrase", "secret", "token", "privatekey", "secretkey", "apikey"}

// IsKey tells whether a key's name alone makes the text under it secret.
func IsKey(key string) bool {
	return slices.ContainsFunc(secretEndings, func(ending string) bool { return endsIn(key, ending) })
}

func endsIn(key, ending string) bool {
	const lowerCase = 0x20
	for at := len(key) - 1; at >= 0 && ending != ""; at-- {
		if key[at] == '_' || key[at] == '-' {
			continue
		}
		if key[at]|lowerCase != ending[len(ending)-1] {
			return false
		}
		ending = ending[:len(ending)-1]
	}
	return ending == ""
}

// InPillar lists the texts of a pillar that are secret by a key above them. The settings' globs name a key by itself,
// or by its path with colons.
func InPillar(pillar, opts *value.Dict) []string {
	search := keySearch{globs: value.Strings(opts.Get(PillarSetting))}
	search.inPillar(pillar, "", 0)
	return search.found
}

// InArguments lists the secrets of a job's arguments: those of a pillar among them, and the text of a keyword such
// as password.
func InArguments(args []any, kwargs, opts *value.Dict) []string {
	search := keySearch{globs: value.Strings(opts.Get(PillarSetting))}
	search.inArguments(value.Tuple{value.Tuple(args), kwargs}, 0)
	return search.found
}

var assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w-]+)['"]?\s*[:=]\s*`) })

// InQuotedLines lists the secrets of the indented lines that an error quotes from a pillar file. The file could not be
// read, so all that follows a secret key on its line is taken for one, unless that is a template's expression.
func InQuotedLines(message string, opts *value.Dict) (found []string) {
	globs := value.Strings(opts.Get(PillarSetting))
	for line := range strings.Lines(message) {
		for _, at := range assignment().FindAllStringSubmatchIndex(line, -1) {
			key, rest := line[at[2]:at[3]], line[at[1]:]
			isSecret := IsKey(key) || slices.ContainsFunc(globs, func(pattern string) bool {
				return glob.Match(pattern[strings.LastIndex(pattern, ":")+1:], key)
			})
			if isSecret && line[0] == ' ' && !strings.Contains(rest, "{{") {
				found = append(found, rest)
			}
		}
	}
	return found
}

// keySearch gathers what is secret by its key. Its methods return false for a value that contains itself.
type keySearch struct {
	globs, found []string
}

func (k *keySearch) inPillar(v any, parents string, depth int) bool {
	return eachChild(v, depth, func(key string, item any) bool {
		path := parents
		if len(k.globs) > 0 && key != "" {
			path += key + ":"
		}
		_, isMapping := item.(*value.Dict)
		switch {
		case key != "" && k.names(key, strings.TrimSuffix(path, ":")):
			k.found = append(k.found, textsOf(item)...)
			return true
		case IsKey(key):
			// A mapping may only describe a secret, and a number may be a limit. Short ones are found everywhere.
			walk(item, false, depth, func(leaf any) {
				text, isText := textOf(leaf)
				_, isNumber := leaf.(int)
				if isText && (!isMapping && !isNumber || len(text) >= shortestInside) {
					k.found = append(k.found, text)
				}
			})
		}
		return k.inPillar(item, path, depth+1)
	})
}

func (k *keySearch) inArguments(v any, depth int) bool {
	return eachChild(v, depth, func(key string, item any) bool {
		if key == "pillar" {
			return k.inPillar(item, "", depth+1)
		}
		if text, ok := value.AsString(item); ok && IsKey(key) {
			k.found = append(k.found, text)
		}
		return k.inArguments(item, depth+1)
	})
}

func (k *keySearch) names(key, path string) bool {
	return slices.ContainsFunc(k.globs, func(pattern string) bool {
		return glob.Match(pattern, key) || glob.Match(pattern, path)
	})
}

// AddValue makes all of a value secret but its keys.
func (s *Set) AddValue(v any) {
	s.Add(textsOf(v)...)
}

func textsOf(v any) (texts []string) {
	walk(v, false, 0, func(leaf any) {
		if text, ok := textOf(leaf); ok {
			texts = append(texts, text)
		}
	})
	return texts
}

// Find lists the secrets that values hold, as they are written there. Whoever is given the values learns nothing
// more from the list, and can mask them by it in their other forms too.
func (s *Set) Find(values ...any) []string {
	texts := map[string]bool{}
	s.eachHolder(values, func(text string, found []span) {
		for _, each := range slices.Concat(joined(found), found) {
			texts[text[each.start:each.end]] = true
		}
		if first := joined(found)[0]; strings.TrimSpace(text) == text[first.start:first.end] {
			// Its last line break is part of its base64.
			texts[text] = true
		}
	})
	return slices.Sorted(maps.Keys(texts))
}

// eachHolder visits the texts and keys that hold secrets.
func (s *Set) eachHolder(values []any, visit func(text string, found []span)) {
	if s.isEmpty() {
		return
	}
	walk(value.Tuple(values), true, 0, func(leaf any) {
		if text, ok := textOf(leaf); ok {
			if found := s.search(text); len(found) > 0 {
				visit(text, found)
			}
		}
	})
}

// walk visits a value and all that it holds. It returns false for one that contains itself.
func walk(v any, withKeys bool, depth int, visit func(leaf any)) bool {
	visit(v)
	return eachChild(v, depth, func(key string, item any) bool {
		if withKeys && len(key) >= shortestInside {
			visit(key)
		}
		return walk(item, withKeys, depth+1, visit)
	})
}

// eachChild visits the entries of a dict, or the items of a list with no key, for as long as visit returns true.
func eachChild(v any, depth int, visit func(key string, item any) bool) bool {
	if depth > value.MaxDepth {
		return false
	}
	dict, _ := v.(*value.Dict)
	for key, item := range dict.All() {
		if !visit(value.Str(key), item) {
			return false
		}
	}
	items, _ := value.AsSlice(v)
	return !slices.ContainsFunc(items, func(item any) bool { return !visit("", item) })
}
