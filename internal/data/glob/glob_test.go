package glob

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestMatchIsFnmatch(t *testing.T) {
	for _, c := range []struct{ pattern, hit, miss string }{
		{"", "", "a"}, {"a/*", "a/b/c", "a"}, {"?", "é", "ab"}, {"[a-c]x", "bx", "dx"}, {"[!a]", "b", "a"},
		{"[]a]", "]", "["}, {"[!]]", "a", "]"}, {"[a-]", "-", "b"}, {"[", "[", "a"}, {"[]", "[]", "]"},
		{"[!]", "[!]", "a"}, {`\*`, `\a`, "*"}, {"[^a]", "^", "b"}, {"[é]", "é", "e"}, {
			strings.Repeat("*a", 50) + "b", strings.Repeat("a", 500) + "b", strings.Repeat("a", 500),
		},
	} {
		assert.True(t, Match(c.pattern, c.hit), "%q and %q", c.pattern, c.hit)
		assert.False(t, Match(c.pattern, c.miss), "%q and %q", c.pattern, c.miss)
	}
}

func TestMatchAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`([ab*?]|\[!?[ab]\]){0,6}`).Draw(t, "pattern")
		text := rapid.StringMatching(`[ab/]{0,6}`).Draw(t, "text")
		expression := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".", "!", "^").Replace(pattern) + "$")
		assert.Equal(t, expression.MatchString(text), Match(pattern, text))
	})
}
