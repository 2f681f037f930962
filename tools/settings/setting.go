package main

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// setting is a struct's field, with the tags that it inherits.
type setting struct {
	reflect.StructTag
	goType, file string
}

func (s setting) table() string { return cmp.Or(s.Get("under"), s.Get("topic")) }

// names are its spellings in its own place, the chief one first.
func (s setting) names() []string { return s.withPrefixes(strings.Split(s.Get("prefix"), ",")) }

// sharedNames are the top-level spellings of a nested setting.
func (s setting) sharedNames() []string { return s.withPrefixes(decl.SplitCommas(s.Get("also"))) }

func (s setting) withPrefixes(prefixes []string) (names []string) {
	own, _, _ := strings.Cut(s.Get("arg"), ",")
	for _, prefix := range prefixes {
		for _, name := range decl.SplitCommas(own, s.Get("alias")) {
			names = append(names, prefix+name)
		}
	}
	return names
}

// paths are all its spellings from the top, as in rest_cherrypy:port.
func (s setting) paths() (paths []string) {
	for _, name := range s.names() {
		paths = append(paths, strings.TrimPrefix(s.Get("under")+":"+name, ":"))
	}
	return append(paths, s.sharedNames()...)
}

// blank holds each role's settings as they are with no files.
var blank = sync.OnceValue(func() map[string]*value.Dict {
	all := map[string]*value.Dict{}
	for by, role := range map[string]config.Role{"server": config.Server, "agent": config.Agent} {
		cfg, err := config.FromDict(role, "/", value.DictOf("id", "any"))
		if err != nil {
			panic(err)
		}
		all[by] = cfg.Opts
	}
	return all
})

// defaults returns what the setting is in the opts of those who read it, the server first, or else its tag's default.
func (s setting) defaults() (texts []string) {
	for _, by := range []string{"server", "agent"} {
		if given := blank()[by].Get(s.paths()[0]); given != nil && slices.Contains([]string{by, "both"}, s.Get("by")) {
			texts = append(texts, asYAML(given))
		}
	}
	if len(texts) == 0 {
		return []string{s.taggedDefault()}
	}
	return slices.Compact(texts)
}

func (s setting) taggedDefault() string {
	text := s.Get("default")
	if text == "" && s.goType == "bool" {
		text = "false"
	}
	if parsed, err := value.FromJSON([]byte(text)); err == nil {
		return asYAML(parsed)
	}
	return text
}

// asYAML is empty for what holds nothing.
func asYAML(given any) string {
	if text := strings.ReplaceAll(value.Str(given), "'", ""); text != "[]" && text != "{}" {
		return text
	}
	return ""
}
