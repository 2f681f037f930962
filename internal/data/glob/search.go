package glob

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// SearchPattern turns what a person typed into a regular expression, which Go and Postgres read alike. It matches any
// part of a text in any case, and only * and ? are special. Cases are spelt out, since a database's locale may know
// only ASCII's.
func SearchPattern(typed string) string {
	var pattern strings.Builder
	pattern.WriteString("(?s)")
	for _, char := range strings.Trim(typed, "*") {
		switch {
		case char == '*':
			pattern.WriteString(".*")
		case char == '?':
			pattern.WriteString(".")
		case unicode.SimpleFold(char) == char:
			pattern.WriteString(regexp.QuoteMeta(string(char)))
		default:
			cases := string(char)
			for other := unicode.SimpleFold(char); other != char; other = unicode.SimpleFold(other) {
				cases += string(other)
			}
			pattern.WriteString("[" + cases + "]")
		}
	}
	return pattern.String()
}

// Search returns the items whose names SearchPattern matches. A name that is typed whole finds only itself, so that
// web1 can be had without web10.
func Search[T any](typed string, items []T, nameOf func(T) string) []T {
	if typed == "" {
		return items
	}
	for _, matches := range []func(string) bool{
		func(name string) bool { return name == typed },
		func(name string) bool { return strings.EqualFold(name, typed) },
		regexp.MustCompile(SearchPattern(typed)).MatchString,
	} {
		found := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(nameOf(item)) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}
