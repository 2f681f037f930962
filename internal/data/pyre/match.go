package pyre

import (
	"fmt"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// Match is one match of a pattern.
type Match struct {
	text string
	// spans holds each group's start and end, or -1 for a group that took no part.
	spans [][2]int
}

// Span returns where a group starts and ends, or -1 twice if it took no part. Group 0 is the whole match.
func (m *Match) Span(group int) (start, end int) { return m.spans[group][0], m.spans[group][1] }

// Matched tells whether a group took part. Python gives None for one that did not.
func (m *Match) Matched(group int) bool { return m.spans[group][0] >= 0 }

// Group returns a group's text, which is empty if it took no part.
func (m *Match) Group(group int) string {
	if !m.Matched(group) {
		return ""
	}
	return m.text[m.spans[group][0]:m.spans[group][1]]
}

// Groups is Python's match.groups(): a string or None for each group from 1.
func (m *Match) Groups() []any {
	groups := make([]any, len(m.spans)-1)
	for i := range groups {
		if m.Matched(i + 1) {
			groups[i] = m.Group(i + 1)
		}
	}
	return groups
}

// subject is a text as the engine reads it.
type subject struct {
	text  string
	runes []rune
	// offsets gives each rune's place in text. It is nil when every rune is one byte.
	offsets []int
}

// decodeRune gives a stray byte a code of its own, as Python's surrogateescape does.
func decodeRune(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	if r == utf8.RuneError && size == 1 {
		return 0xDC00 + rune(text[0]), 1
	}
	return r, size
}

func newSubject(text string) subject {
	s := subject{text: text, runes: make([]rune, 0, utf8.RuneCountInString(text))}
	if cap(s.runes) != len(text) {
		s.offsets = make([]int, 1, cap(s.runes)+1)
	}
	for at := 0; at < len(text); {
		r, size := decodeRune(text[at:])
		s.runes, at = append(s.runes, r), at+size
		if s.offsets != nil {
			s.offsets = append(s.offsets, at)
		}
	}
	return s
}

func (s subject) offset(index int) int {
	if s.offsets == nil {
		return index
	}
	return s.offsets[index]
}

// find searches from a rune's index, and also returns the index at which the match ends.
func (re *Regexp) find(engine *regexp2.Regexp, s subject, from int) (*Match, int, error) {
	found, err := engine.FindRunesMatchStartingAt(s.runes, from)
	if err != nil {
		// The engine's own error quotes the whole text, which may be secret.
		return nil, 0, fmt.Errorf("regular expression '%.200s': %w (over %s)", re.pattern, ErrTimeout, engine.MatchTimeout)
	}
	if found == nil {
		return nil, 0, nil
	}
	match := &Match{text: s.text, spans: make([][2]int, re.groups+1)}
	for i := range match.spans {
		match.spans[i] = [2]int{-1, -1}
		if group := found.GroupByNumber(i); group != nil && len(group.Captures) > 0 {
			match.spans[i] = [2]int{s.offset(group.Index), s.offset(group.Index + group.Length)}
		}
	}
	return match, found.Index + found.Length, nil
}

func (re *Regexp) findWith(variant func() (*regexp2.Regexp, error), text string) (*Match, error) {
	engine, err := variant()
	if err != nil {
		return nil, err
	}
	match, _, err := re.find(engine, newSubject(text), 0)
	return match, err
}

// Search returns the first match anywhere in text, or nil.
func (re *Regexp) Search(text string) (*Match, error) {
	match, _, err := re.find(re.anywhere, newSubject(text), 0)
	return match, err
}

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.findWith(re.atStart, text) }

// FullMatch returns the match of all of text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.findWith(re.whole, text) }

// FindAll is re.finditer. It stops after limit matches, unless limit is 0 or less.
func (re *Regexp) FindAll(text string, limit int) ([]*Match, error) {
	var matches []*Match
	s, engine, from := newSubject(text), re.anywhere, 0
	for limit <= 0 || len(matches) < limit {
		match, end, err := re.find(engine, s, from)
		if match == nil {
			return matches, err
		}
		matches, engine, from = append(matches, match), re.anywhere, end
		if match.Group(0) == "" {
			if engine, err = re.advancing(); err != nil {
				return nil, err
			}
		}
	}
	return matches, nil
}

// Split is re.split: the pieces of text, with each match's groups (a string or None) between them. A limit of 0 means
// none.
func (re *Regexp) Split(text string, limit int) ([]any, error) {
	matches, err := re.FindAll(text, limit)
	var pieces []any
	done := 0
	for _, match := range matches {
		start, end := match.Span(0)
		pieces, done = append(append(pieces, text[done:start]), match.Groups()...), end
	}
	return append(pieces, text[done:]), err
}
