package pkg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/value"
)

// ppaRepos finds a PPA however it was added: under any of its addresses, and in the .sources files that
// add-apt-repository writes. A second entry beside one of those would make apt refuse all of its sources.
type ppaRepos struct {
	aptRepos
	*ppa
}

// entries are the PPA's lines for its release, those for source packages too.
func (r ppaRepos) entries() []placedSource {
	return slices.DeleteFunc(r.all(), func(s placedSource) bool {
		_, ours := r.servedAt(s.uri)
		return !ours || s.dist != r.dist
	})
}

// entry prefers a line that is in use.
func (r ppaRepos) entry() (best placedSource, found bool) {
	for _, s := range r.entries() {
		if s.kind == "deb" && (!found || best.disabled && !s.disabled) {
			best, found = s, true
		}
	}
	return best, found
}

// A stanza is the lines of one paragraph of a .sources file, from start up to end.
type stanza struct {
	path       string
	start, end int
}

// field returns a field's words, and its line or -1.
func (r ppaRepos) field(s stanza, name string) (words []string, line int) {
	line = -1
	for i := s.start; i < s.end; i++ {
		text := r.lines[s.path][i]
		if key, rest, _ := strings.Cut(text, ":"); strings.EqualFold(key, name) {
			words, line = strings.Fields(rest), i
		} else if line >= 0 && strings.ContainsAny(text[:1], " \t") {
			words = append(words, strings.Fields(text)...)
		} else if line >= 0 && text[0] != '#' {
			break
		}
	}
	return words, line
}

func (r ppaRepos) words(s stanza, name string) []string {
	words, _ := r.field(s, name)
	return words
}

func (r ppaRepos) stanzas() (found []stanza) {
	for _, path := range sortedKeys(r.lines) {
		if !strings.HasSuffix(path, ".sources") {
			continue
		}
		start := 0
		for i, line := range slices.Concat(r.lines[path], []string{""}) {
			if line != "" {
				continue
			}
			s := stanza{path, start, i}
			ours := slices.ContainsFunc(r.words(s, "URIs"), func(uri string) bool {
				_, ok := r.servedAt(uri)
				return ok
			})
			if start = i + 1; ours && slices.Contains(r.words(s, "Suites"), r.dist) {
				found = append(found, s)
			}
		}
	}
	return found
}

// binaryStanza is the first stanza that is not for source packages alone.
func (r ppaRepos) binaryStanza() (stanza, bool) {
	for _, s := range r.stanzas() {
		if slices.Contains(r.words(s, "Types"), "deb") {
			return s, true
		}
	}
	return stanza{}, false
}

func (r ppaRepos) asSource(s stanza) aptSource {
	off := slices.Contains([]string{"no", "false", "off", "0"}, strings.ToLower(strings.Join(r.words(s, "Enabled"), "")))
	return aptSource{disabled: off, kind: "deb", uri: r.words(s, "URIs")[0], dist: r.dist, comps: r.words(s, "Components")}
}

func (r ppaRepos) checkUnshared(s stanza) error {
	if len(r.words(s, "URIs")) > 1 || len(r.words(s, "Suites")) > 1 {
		return fmt.Errorf("the PPA shares its entry in %s with other repositories or releases: change that file instead", s.path)
	}
	return nil
}

func (r ppaRepos) get(args repoArgs) (*value.Dict, error) {
	_, err := args.source()
	if s, found := r.binaryStanza(); found {
		return r.asSource(s).describe(s.path), err
	}
	if s, found := r.entry(); found {
		return s.describe(s.path), err
	}
	return value.NewDict(), err
}

func (r ppaRepos) put(args repoArgs) error {
	want, err := args.source()
	if err != nil {
		return err
	}
	if s, found := r.binaryStanza(); found {
		return r.putStanza(s, args, want)
	}
	if existing, found := r.entry(); found {
		if login, _ := r.servedAt(existing.uri); r.login != "" && login != r.login {
			existing.uri = want.uri
			r.lines[existing.path][existing.line] = existing.String()
		}
		// The line keeps its address and options.
		existing.disabled, existing.comps = false, want.comps
		args.Name, args.archive = existing.String(), nil
	}
	args.File = cmp.Or(args.File, fmt.Sprintf("%s.d/%s-%s-%s.list", sourcesList, r.owner, r.name, strings.ReplaceAll(r.dist, "/", "-")))
	return r.aptRepos.put(args)
}

// putStanza can turn a stanza on or off, and refuses any other change.
func (r ppaRepos) putStanza(s stanza, args repoArgs, want aptSource) error {
	have := r.asSource(s)
	if login, _ := r.servedAt(have.uri); login != "" && r.login != "" && login != r.login ||
		len(args.Comps) > 0 && !sameSet(have.comps, want.comps) ||
		len(args.Archs) > 0 && !sameSet(r.words(s, "Architectures"), commaList(args.Archs...)) ||
		args.SignedBy != "" && !sameSet(r.words(s, "Signed-By"), commaList(args.SignedBy)) {
		return fmt.Errorf("the PPA is in %s with other settings, which brine cannot edit: remove it with pkgrepo.absent first", s.path)
	}
	if have.disabled == want.disabled {
		return nil
	}
	setting := map[bool]string{true: "Enabled: no", false: "Enabled: yes"}[want.disabled]
	if _, line := r.field(s, "Enabled"); line >= 0 {
		r.lines[s.path][line] = setting
	} else {
		r.lines[s.path] = slices.Insert(r.lines[s.path], s.start, setting)
	}
	return r.checkUnshared(s)
}

func (r ppaRepos) drop(repoArgs) error {
	for _, s := range slices.Backward(r.entries()) {
		r.lines[s.path] = slices.Delete(r.lines[s.path], s.line, s.line+1)
	}
	for _, s := range slices.Backward(r.stanzas()) {
		if err := r.checkUnshared(s); err != nil {
			return err
		}
		r.lines[s.path] = slices.Delete(r.lines[s.path], s.start, s.end)
	}
	return nil
}
