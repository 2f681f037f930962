package secret

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// longestStart is how many of a form's first bytes a Set remembers.
const longestStart = 4

// starts has a bit for each way in which a form begins.
type starts [1 << filterBits / 64]uint64

func (s *starts) add(form string) {
	for length := 1; length <= min(len(form), longestStart); length++ {
		word, bit := filterPlace(uint32(xxhash.Sum64String(form[:length])))
		s[word] |= bit
	}
}

func (s *starts) mayBegin(text string) bool {
	word, bit := filterPlace(uint32(xxhash.Sum64String(text[:min(len(text), longestStart)])))
	return s != nil && s[word]&bit != 0
}

// Settled returns how much of a text that is still being written can be masked and shown now: its whole lines, and as
// much of its last as cannot turn out to be part of a secret. The rest is to be asked about again with what follows.
func (s *Set) Settled(text string) int {
	if hunk := openHunk(text); s != nil && hunk >= 0 {
		return hunk
	}
	lineStart := strings.LastIndexByte(text, '\n') + 1
	line := text[lineStart:]
	cut := s.firstDoubt(line)
	found := joined(s.search(line))
	for before := -1; cut != before; {
		before = cut
		if at := slices.IndexFunc(found, func(each span) bool { return each.end > cut }); at >= 0 {
			cut = min(cut, found[at].start)
		}
		cut = beforeURL(line, cut)
	}
	return lineStart + cut
}

// openHunk returns where the diff's hunk begins that a text ends within, or -1. A line yet to come may hold a secret,
// and so show that the removed lines hold the old one.
func openHunk(text string) int {
	const longestHeld = 64 << 10
	start, at := -1, 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, hunkStart) || strings.HasPrefix(hunkStart, line) {
			start = at
		} else if !strings.Contains(` +-\`, line[:1]) {
			start = -1
		}
		at += len(line)
	}
	if len(text)-start > longestHeld {
		return -1
	}
	return start
}

// firstDoubt returns the first place at which a secret may begin that the line does not yet hold in full.
func (s *Set) firstDoubt(line string) int {
	if s == nil {
		return len(line)
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	at := max(len(line)-longestPiece, 0)
	// A fingerprint does not tell how its secret begins.
	for !s.hasLearned && at < len(line) && !s.starts.mayBegin(line[at:]) {
		at++
	}
	return at
}

// beforeURL moves a cut to the start of its word if that is a URL, or may become one: HideLogins needs all of it.
func beforeURL(line string, cut int) int {
	const breaks = " \t\r\""
	start := strings.LastIndexAny(line[:cut], breaks) + 1
	word := strings.ToLower(line[start:])
	end := strings.IndexAny(word, breaks)
	if end >= 0 {
		word = word[:end]
	}
	if strings.Contains(word, "://") {
		return start
	}
	for _, opening := range []string{"https://", "http://", "://"} {
		for length := len(opening) - 1; end < 0 && length > 0; length-- {
			if strings.HasSuffix(word, opening[:length]) {
				return min(cut, max(len(line)-length, 0))
			}
		}
	}
	return cut
}

// Lines is Text for what a command prints. It also masks a short secret that is the whole of any line.
func (s *Set) Lines(text string) string {
	var masked strings.Builder
	for line := range strings.Lines(s.maskText(text)) {
		masked.WriteString(s.maskText(line))
	}
	return HideLogins(masked.String())
}
