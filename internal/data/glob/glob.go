// Package glob matches text as Python's fnmatch does: * also crosses slashes, and a backslash is ordinary.
package glob

import (
	"strings"
	"unicode/utf8"
)

// IsPattern tells whether s has any character with a special meaning.
func IsPattern(s string) bool {
	return strings.ContainsAny(s, "*?[")
}

// Match tells whether all of text matches pattern.
func Match(pattern, text string) bool {
	// Only the latest star ever needs to take more, so the time is at most the product of the lengths.
	var afterStar, starText string
	starred := false
	for text != "" || pattern != "" {
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			starred, afterStar, starText = true, pattern, text
			continue
		}
		if text != "" && pattern != "" {
			char, size := utf8.DecodeRuneInString(text)
			if rest, ok := matchOne(pattern, char); ok {
				pattern, text = rest, text[size:]
				continue
			}
		}
		if !starred || starText == "" {
			return false
		}
		_, size := utf8.DecodeRuneInString(starText)
		starText = starText[size:]
		pattern, text = afterStar, starText
	}
	return true
}

// matchOne matches the first element of pattern against char, and returns what follows that element.
func matchOne(pattern string, char rune) (rest string, ok bool) {
	first, size := utf8.DecodeRuneInString(pattern)
	if first == '[' {
		set, negated := strings.CutPrefix(pattern[1:], "!")
		// A ] in first place is a member; with no closing one, [ is ordinary.
		if end := strings.IndexByte(set[min(1, len(set)):], ']'); end >= 0 {
			return set[end+2:], inSet([]rune(set[:end+1]), char) != negated
		}
	}
	return pattern[size:], first == '?' || first == char
}

func inSet(set []rune, char rune) bool {
	for i := 0; i < len(set); i++ {
		low, high := set[i], set[i]
		if i+2 < len(set) && set[i+1] == '-' {
			high = set[i+2]
			i += 2
		}
		if low <= char && char <= high {
			return true
		}
	}
	return false
}
