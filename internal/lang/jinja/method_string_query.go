package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// window returns the part of a string between a method's start and end arguments, and the index where it starts.
func (c *call) window() (part string, start int, exists bool) {
	s := c.text().S
	if !c.given(1) && !c.given(2) {
		return s, 0, true
	}
	within := strideOf(width(s), c.arg(1, nil), c.arg(2, nil), nil)
	stop := strideOf(width(s), nil, c.arg(2, nil), nil).count
	rest := s[byteOffset(s, within.start):]
	return rest[:byteOffset(rest, within.count)], within.start, max(within.start, c.intArg(1, 0)) <= stop
}

func findSubstring(c *call) any {
	part, start, exists := c.window()
	search := strings.Index
	if c.native.name[0] == 'r' {
		search = strings.LastIndex
	}
	if at := search(part, c.textArg(0, "").S); at >= 0 && exists {
		return start + width(part[:at])
	}
	if strings.HasSuffix(c.native.name, "index") {
		fail("the substring %s was not found", quoted(c.args[0]))
	}
	return -1
}

func hasAffix(c *call) any {
	part, _, exists := c.window()
	has := strings.HasPrefix
	if c.native.name == "endswith" {
		has = strings.HasSuffix
	}
	affixes, isTuple := c.args[0].(value.Tuple)
	if !isTuple {
		affixes = c.args[:1]
	}
	for _, affix := range affixes {
		text, ok := value.AsString(affix)
		if !ok {
			panic(wrongType(affix, c.describe(0), "a string or a tuple of strings"))
		}
		if exists && has(part, text) {
			return true
		}
	}
	return false
}

func every(s string, holds func(rune) bool) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !holds(r) })
}

// hasOnlyCase tells whether s has letters with case, all of the given one.
func hasOnlyCase(s string, is func(rune) bool) bool {
	return strings.ContainsFunc(s, is) && every(s, func(r rune) bool { return is(r) || !isCased(r) })
}

func isTitle(s string) bool {
	afterCased := false
	for _, r := range s {
		if isCased(r) && unicode.IsLower(r) != afterCased {
			return false
		}
		afterCased = isCased(r)
	}
	return strings.ContainsFunc(s, isCased)
}

func addStringQueries(t table) {
	t.deriving("find|rfind|index|rindex(sub, start=, end=)", findSubstring)
	t.deriving("startswith|endswith(affix, start=, end=)", hasAffix)
	t.deriving("count(sub, start=, end=)", func(c *call) any {
		if part, _, exists := c.window(); exists {
			return strings.Count(part, c.textArg(0, "").S)
		}
		return 0
	})
	query := func(name string, holds func(string) bool) {
		t.deriving(name+"()", func(c *call) any { return holds(c.text().S) })
	}
	for name, class := range map[string]func(rune) bool{
		"isalpha": unicode.IsLetter, "isdecimal": unicode.IsDigit, "isnumeric": unicode.IsNumber, "isspace": syntax.IsSpace,
		"isdigit": func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹", r) },
		"isalnum": func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) },
	} {
		query(name, func(s string) bool { return s != "" && every(s, class) })
	}
	query("isascii", func(s string) bool { return every(s, func(r rune) bool { return r < utf8.RuneSelf }) })
	query("isprintable", func(s string) bool { return every(s, unicode.IsPrint) })
	query("islower", func(s string) bool { return hasOnlyCase(s, unicode.IsLower) })
	query("isupper", func(s string) bool { return hasOnlyCase(s, unicode.IsUpper) })
	query("istitle", isTitle)
	query("isidentifier", func(s string) bool {
		first, _ := utf8.DecodeRuneInString(s)
		return (first == '_' || unicode.IsLetter(first)) && every(s, syntax.IsWordPart)
	})
}
