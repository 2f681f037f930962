package pkg

import (
	"slices"
	"strings"
)

// A stanza is the lines of one paragraph of a .sources file. It stands for every combination of its types, URIs,
// suites and components. Its methods return edited copies.
type stanza []string

const (
	typesField  = "Types"
	urisField   = "URIs"
	suitesField = "Suites"
	compsField  = "Components"
)

func isStanzaFile(path string) bool { return strings.HasSuffix(path, ".sources") }

// span returns the lines of a field, which may go on over indented ones. A missing field's span is empty, at the end.
func (s stanza) span(name string) (start, end int) {
	start = slices.IndexFunc(s, func(line string) bool {
		key, _, _ := strings.Cut(line, ":")
		return strings.EqualFold(strings.TrimRight(key, " \t"), name)
	})
	if start < 0 {
		return len(s), len(s)
	}
	end = start + 1
	for i := end; i < len(s) && strings.ContainsAny(s[i][:1], " \t#"); i++ {
		if s[i][0] != '#' {
			end = i + 1
		}
	}
	return start, end
}

func (s stanza) words(name string) (words []string) {
	start, end := s.span(name)
	for i, line := range s[start:end] {
		if i == 0 {
			_, line, _ = strings.Cut(line, ":")
		}
		if !strings.HasPrefix(line, "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return words
}

// with sets a field, or given no words removes it.
func (s stanza) with(name string, words ...string) stanza {
	if slices.Equal(s.words(name), words) {
		return s
	}
	start, end := s.span(name)
	if len(words) == 0 {
		return slices.Concat(s[:start], s[end:])
	}
	return slices.Concat(s[:start], stanza{name + ": " + strings.Join(words, " ")}, s[end:])
}

func (s stanza) disabled() bool {
	return slices.Contains([]string{"no", "false", "off", "0", "without", "disable"},
		strings.ToLower(strings.Join(s.words("Enabled"), "")))
}

func (s stanza) withDisabled(disabled bool) stanza {
	if disabled {
		return s.with("Enabled", "no")
	}
	return s.with("Enabled")
}

// fieldOf names the field that holds one of a line's options, such as arch+ or signed-by.
func fieldOf(option string) string {
	name := strings.TrimRight(option, "+-")
	suffix := map[string]string{"+": "-Add", "-": "-Remove"}[option[len(name):]]
	long, renamed := map[string]string{"arch": "Architectures", "lang": "Languages", "target": "Targets"}[name]
	if renamed {
		return long + suffix
	}
	parts := strings.Split(name, "-")
	for i, part := range parts {
		if part != "" {
			parts[i] = strings.ToUpper(part[:1]) + part[1:]
		}
	}
	return strings.Join(parts, "-") + suffix
}

// withOptions sets the fields for a line's options, and leaves the other fields alone.
func (s stanza) withOptions(options []string) stanza {
	for _, option := range options {
		name, setting, _ := strings.Cut(option, "=")
		if !sameSet(splitNames(s.words(fieldOf(name))...), splitNames(setting)) {
			s = s.with(fieldOf(name), splitNames(setting)...)
		}
	}
	return s
}

// as returns a stanza for one source alone, with this one's other fields.
func (s stanza) as(source aptSource) stanza {
	return s.with(typesField, source.kind).with(urisField, source.uri).with(suitesField, source.dist).with(compsField,
		source.comps...).
		withOptions(source.options).withDisabled(source.disabled)
}

// sources returns the lines that the stanza stands for. A key that is written out in it has no place in a line.
func (s stanza) sources() (found []aptSource) {
	var options []string
	for _, option := range []string{"arch", "signed-by", "trusted"} {
		if words := s.words(fieldOf(option)); len(words) > 0 && !slices.Contains(words, "-----BEGIN") {
			options = append(options, option+"="+strings.Join(splitNames(words...), ","))
		}
	}
	for _, kind := range s.words(typesField) {
		for _, uri := range s.words(urisField) {
			for _, dist := range s.words(suitesField) {
				found = append(found, aptSource{
					disabled: s.disabled(), kind: kind, uri: uri, dist: dist, options: options, comps: s.words(compsField),
				})
			}
		}
	}
	return found
}

// A filter chooses some of a field's words.
type filter struct {
	field   string
	chooses func(word string) bool
}

func oneOf(field string, words ...string) filter {
	return filter{field, func(word string) bool { return len(words) == 0 || slices.Contains(words, word) }}
}

// ofRelease chooses all that one release at one address has, for which apt insists on one key.
func ofRelease(source aptSource) []filter {
	return []filter{
		{urisField, func(uri string) bool { return sameURI(uri, source.uri) }}, oneOf(suitesField, source.dist),
	}
}

func ofKind(source aptSource) []filter {
	return append(ofRelease(source), oneOf(typesField, source.kind))
}

func ofSource(source aptSource) []filter {
	return append(ofKind(source), oneOf(compsField, source.comps...))
}

// divide returns the part of the stanza that the filters choose, if any, and stanzas for all the rest of it.
func (s stanza) divide(filters []filter) (chosen stanza, rest []stanza) {
	for _, f := range filters {
		all := s.words(f.field)
		taken := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return !f.chooses(word) })
		if len(taken) == 0 && (len(all) > 0 || f.field != compsField) {
			return nil, nil
		}
		if len(taken) < len(all) {
			rest = append(rest, s.with(f.field, slices.DeleteFunc(all, f.chooses)...))
		}
		s = s.with(f.field, taken...)
	}
	return s, rest
}

// paragraphs returns where each run of lines starts and ends.
func paragraphs(lines []string) (spans [][2]int) {
	start := 0
	for i, line := range slices.Concat(lines, []string{""}) {
		if line == "" {
			if i > start {
				spans = append(spans, [2]int{start, i})
			}
			start = i + 1
		}
	}
	return spans
}

// editStanzas replaces the chosen part of each stanza, in order, with what edit makes of it. Where that differs, the
// stanza is divided, so that its other repositories stay as they are.
func (r aptRepos) editStanzas(filters []filter, edit func(stanza) []stanza) {
	for _, path := range sortedKeys(r.lines) {
		if !isStanzaFile(path) {
			continue
		}
		original, growth := slices.Clone(r.lines[path]), 0
		for _, span := range paragraphs(original) {
			chosen, rest := stanza(original[span[0]:span[1]]).divide(filters)
			if chosen == nil {
				continue
			}
			edited := edit(chosen)
			if len(edited) == 1 && slices.Equal(edited[0], chosen) {
				continue
			}
			var lines []string
			for _, s := range append(rest, edited...) {
				lines = append(append(lines, s...), "")
			}
			end := min(span[1]+1, len(original))
			if span[1] == len(original) {
				lines = lines[:max(0, len(lines)-1)]
			}
			r.lines[path] = slices.Replace(r.lines[path], span[0]+growth, end+growth, lines...)
			growth += len(lines) - (end - span[0])
		}
	}
}

// editLive is editStanzas for one replacement of each stanza that is in use.
func (r aptRepos) editLive(filters []filter, edit func(stanza) stanza) {
	r.editStanzas(filters, func(s stanza) []stanza {
		if !s.disabled() {
			s = edit(s)
		}
		return []stanza{s}
	})
}

// lacking returns what the stanzas in use do not have of a source, and whether there is any such thing.
func (r aptRepos) lacking(want aptSource) (aptSource, bool) {
	missing, found := want, false
	r.editLive(ofSource(want), func(s stanza) stanza {
		missing.comps, found = without(missing.comps, s.words(compsField)), true
		return s
	})
	return missing, !found || len(missing.comps) > 0
}

// putInStanzas brings the stanzas in line with a source, and tells whether they have it now. With exact, they keep no
// other components beside its own.
func (r aptRepos) putInStanzas(want aptSource, exact bool) bool {
	if want.disabled {
		r.editLive(ofSource(want), func(s stanza) stanza { return s.withDisabled(true) })
		return slices.ContainsFunc(r.all(), func(s placedSource) bool { return s.inStanza() && s.overlaps(want) })
	}
	r.supply(want)
	if _, lacks := r.lacking(want); lacks {
		return false
	}
	trust := slices.DeleteFunc(slices.Clone(want.options), func(o string) bool {
		return !strings.HasPrefix(o, "signed-by=") && !strings.HasPrefix(o, "trusted=")
	})
	r.editLive(ofRelease(want), func(s stanza) stanza { return s.withOptions(trust) })
	if exact {
		r.editLive(ofKind(want), func(s stanza) stanza {
			if others := without(s.words(compsField), want.comps); len(others) < len(s.words(compsField)) {
				return s.with(compsField, without(s.words(compsField), others)...)
			}
			return s
		})
	}
	r.editLive(ofSource(want), func(s stanza) stanza { return s.withOptions(want.options) })
	return true
}

// supply adds what is lacking of a source, if stanzas are the place for it. It turns on what is there, or else adds
// components to what is in use, or else copies a stanza that names the release's key: apt refuses all its sources if
// two entries for a release differ in that.
func (r aptRepos) supply(want aptSource) {
	attempt := func(filters []filter, edit func(s stanza, missing aptSource) []stanza) {
		missing, lacks := r.lacking(want)
		r.editStanzas(filters, func(s stanza) []stanza {
			if lacks {
				if edited := edit(s, missing); edited != nil {
					lacks = false
					return edited
				}
			}
			return []stanza{s}
		})
	}
	missing, _ := r.lacking(want)
	attempt(ofSource(missing), func(s stanza, _ aptSource) []stanza {
		if !s.disabled() {
			return nil
		}
		return []stanza{s.withDisabled(false)}
	})
	attempt(ofKind(want), func(s stanza, missing aptSource) []stanza {
		if have := s.words(compsField); !s.disabled() && len(without(have, want.comps)) < len(have) {
			return []stanza{s.with(compsField, append(have, missing.comps...)...)}
		}
		return nil
	})
	attempt(ofRelease(want), func(s stanza, missing aptSource) []stanza {
		if s.disabled() || len(s.words("Signed-By"))+len(s.words("Trusted")) == 0 {
			return nil
		}
		return []stanza{s, s.as(missing)}
	})
}
