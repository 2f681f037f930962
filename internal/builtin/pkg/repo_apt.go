package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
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
		s.options = append(slices.DeleteFunc(s.options, func(o string) bool { return strings.HasPrefix(o, name+"=") }),
			name+"="+setting)
	}
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func without(words, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(unwanted, word) })
}

func sameURI(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

// overlaps tells whether two lines are versions of one repository. Lines with no component in common are not.
func (s aptSource) overlaps(other aptSource) bool {
	shared := slices.ContainsFunc(s.comps, func(comp string) bool { return slices.Contains(other.comps, comp) })
	return s.kind == other.kind && s.dist == other.dist && sameURI(s.uri, other.uri) &&
		(shared || len(s.comps) == 0 || len(other.comps) == 0)
}

// satisfies allows further components, which other states may want.
func (s aptSource) satisfies(want aptSource) bool {
	return s.disabled == want.disabled && len(without(want.comps, s.comps)) == 0 && sameSet(s.options, want.options) &&
		(want.comment == "" || want.comment == s.comment)
}

// splitNames divides its items further, at commas and at spaces.
func splitNames(items ...string) []string {
	return strings.FieldsFunc(strings.Join(items, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

func (s aptSource) describe(path string) *value.Dict {
	return value.DictOf("file", path, "comps", s.comps, "disabled", s.disabled, "dist", s.dist,
		"type", s.kind, "uri", s.uri, "line", s.String(), "architectures", splitNames(s.option("arch")),
		"signedby", s.option("signed-by"))
}

func (a repoArgs) source() (aptSource, error) {
	line := a.Name
	if a.archive != nil {
		line = a.archive.line()
	}
	source, ok := parseSource(line)
	source.disabled, source.dist = source.disabled || !a.enabled(), cmp.Or(a.Dist, source.dist)
	source.uri = cmp.Or(a.Settings.GetString("uri"), source.uri)
	source.comment = cmp.Or(strings.Join(a.Comments, " "), source.comment)
	if len(a.Comps) > 0 {
		source.comps = splitNames(a.Comps...)
	}
	source.setOption("arch", strings.Join(splitNames(a.Archs...), ","))
	source.setOption("signed-by", a.SignedBy)
	if !ok || strings.ContainsAny(strings.TrimSpace(line)+source.String(), "\r\n") {
		return source, fmt.Errorf("%s is not a line of sources.list, such as 'deb URL RELEASE COMPONENT'",
			value.Repr(hidden("name", a.Name)))
	}
	return source, nil
}

type aptRepos struct{ *files }

type placedSource struct {
	aptSource
	path string
	// line is its index, unless it is part of a stanza.
	line int
}

func (s placedSource) inStanza() bool { return isStanzaFile(s.path) }

func (r aptRepos) all() (found []placedSource) {
	for _, path := range sortedKeys(r.lines) {
		if isStanzaFile(path) {
			for _, span := range paragraphs(r.lines[path]) {
				for _, source := range stanza(r.lines[path][span[0]:span[1]]).sources() {
					found = append(found, placedSource{aptSource: source, path: path})
				}
			}
			continue
		}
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
	switch {
	case err != nil:
		return err
	case args.CleanFile && args.File == "":
		return errors.New("clean_file needs file")
	case !strings.HasSuffix(path, ".list") && !isStanzaFile(path):
		return fmt.Errorf("apt would not read '%s': its name must end in .list or .sources", path)
	}
	r.place(want, path, len(args.Comps) > 0)
	if args.CleanFile && len(r.changed()) > 0 {
		r.revert()
		r.lines[path] = nil
		r.place(want, path, len(args.Comps) > 0)
	}
	if args.Consolidate {
		r.consolidate()
	}
	return nil
}

// place changes a source where it is, or else adds it to a file. With exact, it keeps no other components.
func (r aptRepos) place(want aptSource, path string, exact bool) {
	existing, found := r.find(want)
	inLine := found && !existing.inStanza()
	if (!inLine || existing.disabled || want.disabled) && r.putInStanzas(want, exact) && (!inLine || existing.disabled) {
		r.disableLines(want)
		return
	}
	switch {
	case inLine && existing.satisfies(want) && (!exact || sameSet(existing.comps, want.comps)):
	case inLine:
		if !exact && len(without(want.comps, existing.comps)) == 0 {
			want.comps = existing.comps
		}
		r.lines[existing.path][existing.line] = want.String()
	case isStanzaFile(path):
		if len(r.lines[path]) > 0 {
			r.lines[path] = append(r.lines[path], "")
		}
		if want.comment != "" {
			r.lines[path] = append(r.lines[path], "# "+want.comment)
		}
		r.lines[path] = append(r.lines[path], stanza{}.as(want)...)
	default:
		r.lines[path] = append(r.lines[path], want.String())
	}
	r.disableLines(want)
}

// disableLines leaves no second entry in use of a source that is to be disabled.
func (r aptRepos) disableLines(want aptSource) {
	for _, s := range r.all() {
		if want.disabled && !s.disabled && !s.inStanza() && s.overlaps(want) {
			s.disabled = true
			r.lines[s.path][s.line] = s.String()
		}
	}
}

// consolidate moves the lines of every .list file to sources.list, one for each set of components, and drops all else.
func (r aptRepos) consolidate() {
	var merged []aptSource
	for _, s := range r.all() {
		at := slices.IndexFunc(merged, func(m aptSource) bool {
			return m.disabled == s.disabled && m.kind == s.kind && m.dist == s.dist && sameURI(m.uri, s.uri) &&
				sameSet(m.options, s.options)
		})
		if s.inStanza() {
			continue
		} else if at < 0 {
			merged = append(merged, s.aptSource)
		} else {
			merged[at].comps = append(merged[at].comps, without(s.comps, merged[at].comps)...)
			merged[at].comment = cmp.Or(s.comment, merged[at].comment)
		}
	}
	for path, lines := range r.lines {
		if !isStanzaFile(path) {
			// A line that is not understood here may be one that apt reads.
			r.lines[path] = slices.DeleteFunc(lines, func(line string) bool {
				_, moved := parseSource(line)
				return moved || strings.TrimSpace(line) == "" || strings.HasPrefix(strings.TrimSpace(line), "#")
			})
		}
	}
	for _, s := range merged {
		r.lines[sourcesList] = append(r.lines[sourcesList], s.String())
	}
}

func (r aptRepos) drop(args repoArgs) error {
	want, err := args.source()
	if err == nil {
		r.dropSource(want)
	}
	return err
}

// dropSource takes the named components off each entry, and the entry itself once it has none.
func (r aptRepos) dropSource(want aptSource) {
	r.editStanzas(ofSource(want), func(stanza) []stanza { return nil })
	for _, s := range slices.Backward(r.all()) {
		if s.inStanza() || !s.overlaps(want) {
			continue
		}
		if s.comps = without(s.comps, want.comps); len(s.comps) > 0 && len(want.comps) > 0 {
			r.lines[s.path][s.line] = s.String()
		} else {
			r.lines[s.path] = slices.Delete(r.lines[s.path], s.line, s.line+1)
		}
	}
}
