package pkg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// ppaRepos finds a PPA however it was added: under any of its addresses, and in the .sources files that
// add-apt-repository writes. A second entry beside one of those would make apt refuse all of its sources.
type ppaRepos struct {
	aptRepos
	*ppa
}

// entries are the PPA's for its release, those for source packages too.
func (r ppaRepos) entries() []placedSource {
	return slices.DeleteFunc(r.all(), func(s placedSource) bool {
		_, ours := r.servedAt(s.uri)
		return !ours || s.dist != r.dist
	})
}

// entry prefers one that is in use.
func (r ppaRepos) entry() (best placedSource, found bool) {
	for _, s := range r.entries() {
		if s.kind == "deb" && (!found || best.disabled && !s.disabled) {
			best, found = s, true
		}
	}
	return best, found
}

func (r ppaRepos) get(args repoArgs) (*value.Dict, error) {
	_, err := args.source()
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
	if existing, found := r.entry(); found {
		// A stanza with no login may have one in auth.conf.
		login, _ := r.servedAt(existing.uri)
		if r.login != "" && login != r.login && (login != "" || !existing.inStanza()) {
			r.readdress(existing, want.uri)
			existing.uri = want.uri
		}
		// The entry keeps its address and options.
		existing.disabled, existing.comps = false, want.comps
		args.Name, args.archive = existing.String(), nil
	}
	args.File = cmp.Or(args.File,
		fmt.Sprintf("%s.d/%s-%s-%s.list", sourcesList, r.owner, r.name, strings.ReplaceAll(r.dist, "/", "-")))
	return r.aptRepos.put(args)
}

func (r ppaRepos) readdress(entry placedSource, uri string) {
	if entry.inStanza() {
		r.editStanzas(ofRelease(entry.aptSource), func(s stanza) []stanza { return []stanza{s.with(urisField, uri)} })
		return
	}
	entry.uri = uri
	r.lines[entry.path][entry.line] = entry.String()
}

func (r ppaRepos) drop(repoArgs) error {
	for _, s := range r.entries() {
		s.comps = nil
		r.dropSource(s.aptSource)
	}
	return nil
}
