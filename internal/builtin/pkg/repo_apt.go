package pkg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/value"
)

const sourcesList = "/etc/apt/sources.list"

// An aptSource is one line of a sources.list.
type aptSource struct {
	disabled                 bool
	kind, uri, dist, comment string
	options, comps           []string
}

func parseSource(line string) (source aptSource, ok bool) {
	line, source.disabled = strings.CutPrefix(strings.TrimSpace(line), "#")
	line, comment, _ := strings.Cut(line, "#")
	source.comment = strings.TrimSpace(comment)
	head, rest := cutFields(line, 1)
	if inside, hasOptions := strings.CutPrefix(rest, "["); hasOptions {
		inside, rest, _ = strings.Cut(inside, "]")
		source.options = strings.Fields(inside)
	}
	fields := strings.Fields(rest)
	if len(fields) < 2 || head[0] != "deb" && head[0] != "deb-src" || !strings.Contains(fields[0], ":") {
		return source, false
	}
	source.kind, source.uri, source.dist, source.comps = head[0], fields[0], fields[1], fields[2:]
	return source, true
}

func (s aptSource) String() string {
	words := []string{s.kind}
	if s.disabled {
		words = []string{"#", s.kind}
	}
	if len(s.options) > 0 {
		words = append(words, "["+strings.Join(s.options, " ")+"]")
	}
	words = append(append(words, s.uri, s.dist), s.comps...)
	if s.comment != "" {
		words = append(words, "#", s.comment)
	}
	return strings.Join(words, " ")
}

func (s aptSource) option(name string) string {
	for _, option := range s.options {
		if setting, ok := strings.CutPrefix(option, name+"="); ok {
			return setting
		}
	}
	return ""
}

func (s *aptSource) setOption(name, setting string) {
	if setting != "" {
		s.options = append(slices.DeleteFunc(s.options, func(o string) bool { return strings.HasPrefix(o, name+"=") }), name+"="+setting)
	}
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// overlaps tells whether two lines are versions of one repository. Lines with no component in common are not.
func (s aptSource) overlaps(other aptSource) bool {
	shared := slices.ContainsFunc(s.comps, func(comp string) bool { return slices.Contains(other.comps, comp) })
	return s.kind == other.kind && s.dist == other.dist && strings.TrimRight(s.uri, "/") == strings.TrimRight(other.uri, "/") &&
		(shared || len(s.comps) == 0 || len(other.comps) == 0)
}

func (s aptSource) satisfies(want aptSource) bool {
	return s.disabled == want.disabled && sameSet(s.comps, want.comps) && sameSet(s.options, want.options) &&
		(want.comment == "" || want.comment == s.comment)
}

func commaList(items ...string) []string {
	return strings.FieldsFunc(strings.Join(items, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

func (s aptSource) describe(path string) *value.Dict {
	return value.DictOf("file", path, "comps", s.comps, "disabled", s.disabled, "dist", s.dist, "type", s.kind, "uri", s.uri,
		"line", s.String(), "architectures", commaList(s.option("arch")), "signedby", s.option("signed-by"))
}

func (a repoArgs) source() (aptSource, error) {
	line := a.Name
	if a.archive != nil {
		line = a.archive.line()
	}
	source, ok := parseSource(line)
	source.disabled, source.dist = source.disabled || !a.enabled(), cmp.Or(a.Dist, source.dist)
	source.comment = cmp.Or(strings.Join(a.Comments, " "), source.comment)
	if len(a.Comps) > 0 {
		source.comps = commaList(a.Comps...)
	}
	source.setOption("arch", strings.Join(commaList(a.Archs...), ","))
	source.setOption("signed-by", a.SignedBy)
	if !ok || strings.ContainsAny(strings.TrimSpace(line)+source.String(), "\r\n") {
		return source, fmt.Errorf("%s is not a line of sources.list, such as 'deb URL RELEASE COMPONENT'", value.Repr(hidden("name", a.Name)))
	}
	return source, nil
}

type aptRepos struct{ *files }

type placedSource struct {
	aptSource
	path string
	line int
}

func (r aptRepos) all() (found []placedSource) {
	for _, path := range sortedKeys(r.lines) {
		for i, line := range r.lines[path] {
			if source, ok := parseSource(line); ok {
				found = append(found, placedSource{source, path, i})
			}
		}
	}
	return found
}

// find prefers the line that is as wanted, and then one that is in use.
func (r aptRepos) find(want aptSource) (best placedSource, found bool) {
	rank := func(s placedSource) int {
		switch {
		case !s.disabled && s.satisfies(want):
			return 3
		case !s.disabled:
			return 2
		case s.satisfies(want):
			return 1
		}
		return 0
	}
	for _, s := range r.all() {
		if s.overlaps(want) && (!found || rank(s) > rank(best)) {
			best, found = s, true
		}
	}
	return best, found
}

func (r aptRepos) list() *value.Dict {
	byURI := value.NewDict()
	for _, s := range r.all() {
		byURI.Set(s.uri, value.NewList(append(value.Listify(byURI.Get(s.uri)), s.describe(s.path))...))
	}
	return byURI
}

func (r aptRepos) get(args repoArgs) (*value.Dict, error) {
	want, err := args.source()
	if s, found := r.find(want); found {
		return s.describe(s.path), err
	}
	return value.NewDict(), err
}

func (r aptRepos) put(args repoArgs) error {
	want, err := args.source()
	path := cmp.Or(args.File, sourcesList)
	if args.CleanFile && args.File == "" {
		return fmt.Errorf("clean_file needs file")
	} else if !strings.HasSuffix(path, ".list") {
		return fmt.Errorf("apt would not read '%s': its name must end in .list", path)
	}
	existing, found := r.find(want)
	if found && existing.satisfies(want) {
		return err
	}
	if args.CleanFile {
		r.lines[path] = nil
		existing, found = r.find(want)
	}
	if found {
		r.lines[existing.path][existing.line] = want.String()
	} else {
		r.lines[path] = append(r.lines[path], want.String())
	}
	return err
}

// drop takes the named components off each line, and the line itself once it has none.
func (r aptRepos) drop(args repoArgs) error {
	want, err := args.source()
	for _, s := range slices.Backward(r.all()) {
		if !s.overlaps(want) {
			continue
		}
		s.comps = slices.DeleteFunc(s.comps, func(comp string) bool { return len(want.comps) == 0 || slices.Contains(want.comps, comp) })
		if len(s.comps) > 0 {
			r.lines[s.path][s.line] = s.String()
		} else {
			r.lines[s.path] = slices.Delete(r.lines[s.path], s.line, s.line+1)
		}
	}
	return err
}
