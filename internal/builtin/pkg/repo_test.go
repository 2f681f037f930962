package pkg

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const stanzaFile = "/etc/apt/sources.list.d/debian.sources"

func reposOf(texts map[string][]string) aptRepos {
	f := &files{texts, map[string][]string{}}
	f.revert()
	return aptRepos{f}
}

// inUse lists each type, address, release and component that apt would read.
func inUse(r aptRepos) (found []string) {
	for _, s := range r.all() {
		for _, comp := range s.comps {
			if !s.disabled {
				found = append(found, strings.Join([]string{s.kind, s.uri, s.dist, comp}, " "))
			}
		}
	}
	slices.Sort(found)
	return found
}

func TestAnEditToStanzasTouchesOnlyItsOwnSource(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some := func(words ...string) []string {
			return rapid.SliceOfNDistinct(rapid.SampledFrom(words), 1, -1, rapid.ID).Draw(t, words[0])
		}
		var lines []string
		for range rapid.IntRange(1, 3).Draw(t, "stanzas") {
			s := stanza{"# a comment"}.with(typesField, some("deb", "deb-src")...).with(urisField,
				some("http://a", "http://b")...).
				with(suitesField, some("old", "new")...).with(compsField, some("main", "contrib", "free")...).
				with("Signed-By", rapid.SampledFrom([][]string{nil, {"/k.gpg"}}).Draw(t,
					"key")...).withDisabled(rapid.Bool().Draw(t, "off"))
			lines = append(append(lines, s...), "")
		}
		r := reposOf(map[string][]string{stanzaFile: lines[:len(lines)-rapid.IntRange(0, 1).Draw(t, "no blank line")]})
		head, comps := "deb http://a old ", some("main", "contrib", "free")
		args := repoArgs{
			Name: head + strings.Join(comps, " "), SignedBy: rapid.SampledFrom([]string{"", "/new.gpg"}).Draw(t, "new key"),
		}
		action := rapid.SampledFrom([]string{"enable", "disable", "drop"}).Draw(t, "action")
		args.Enabled = new(action == "enable")
		edit := repoStore.put
		if action == "drop" {
			edit = repoStore.drop
		}

		want := inUse(r)
		for _, comp := range comps {
			if action != "enable" {
				want = without(want, []string{head + comp})
			} else if !slices.Contains(want, head+comp) {
				want = append(want, head+comp)
			}
		}
		require.NoError(t, edit(r, args))
		require.ElementsMatch(t, want, inUse(r))

		again := reposOf(r.lines)
		require.NoError(t, edit(again, args))
		require.Empty(t, again.changed())
	})
}

func TestAStanzaIsReadAsPeopleWriteIt(t *testing.T) {
	s := stanza{
		"types:deb", "# deb http://old a main", "URIs: http://a", "# http://b", "\thttp://c/", "Suites : ./",
		"Signed-By:", " -----BEGIN PGP", " .",
	}
	var lines []string
	for _, source := range reposOf(map[string][]string{stanzaFile: s}).all() {
		lines = append(lines, source.String())
	}
	assert.Equal(t, []string{"deb http://a ./", "deb http://c/ ./"}, lines)
}

func TestALineKeepsItsOtherComponentsUnlessCompsIsGiven(t *testing.T) {
	r := reposOf(map[string][]string{sourcesList: {"deb http://a old main contrib"}})
	require.NoError(t, r.put(repoArgs{Name: "deb http://a old main"}))
	assert.Empty(t, r.changed())
	require.NoError(t, r.put(repoArgs{Name: "deb [arch=amd64] http://a old main"}))
	assert.Equal(t, []string{"deb [arch=amd64] http://a old main contrib"}, r.lines[sourcesList])
	require.NoError(t, r.put(repoArgs{Name: "deb http://a old main", Comps: []string{"main"}}))
	assert.Equal(t, []string{"deb http://a old main"}, r.lines[sourcesList])
}
