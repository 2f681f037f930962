package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

func upper(s string) string { return strings.ToUpper(strings.ReplaceAll(s, "ß", "SS")) }

func isCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

// recase raises each letter for which startsWord holds, given the character before it, and lowers the others.
// The first has -1 before it.
func (r *renderer) recase(t value.Text, startsWord func(previous rune) bool) any {
	previous := rune(-1)
	return r.convert(t, func(run string) string {
		return strings.Map(func(current rune) rune {
			starts := startsWord(previous)
			previous = current
			if starts {
				return unicode.ToTitle(current)
			}
			return unicode.ToLower(current)
		}, run)
	})
}

func (r *renderer) capitalize(t value.Text) any {
	return r.recase(t, func(previous rune) bool { return previous < 0 })
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// stripped reads a strip method's argument.
func (c *call) stripped() func(rune) bool {
	if !c.given(0) {
		return syntax.IsSpace
	}
	characters := map[rune]bool{}
	for _, r := range c.textArg(0, "").S {
		characters[r] = true
	}
	return func(r rune) bool { return characters[r] }
}

func (c *call) fill() value.Text {
	fill := c.textArg(1, " ")
	if width(fill.S) != 1 {
		fail("the fill character must be exactly one character long")
	}
	return fill
}

func addStringEdits(t table) {
	t.tracing("upper()", func(c *call) any { return c.convert(c.text(), upper) })
	t.tracing("lower()", func(c *call) any { return c.convert(c.text(), strings.ToLower) })
	t.tracing("casefold()", func(c *call) any {
		return c.convert(c.text(), func(s string) string { return strings.ToLower(upper(s)) })
	})
	t.tracing("swapcase()", func(c *call) any {
		return c.convert(c.text(), func(s string) string { return strings.Map(swapCase, s) })
	})
	t.tracing("capitalize()", func(c *call) any { return c.capitalize(c.text()) })
	t.tracing("title()", func(c *call) any { return c.recase(c.text(), func(r rune) bool { return !isCased(r) }) })
	t.tracing("strip|lstrip|rstrip(chars=)", func(c *call) any {
		return trimmed(c.text(), c.native.name != "rstrip", c.native.name != "lstrip", c.stripped()).Value()
	})
	t.tracing("removeprefix(prefix)", func(c *call) any {
		text := c.text()
		return cut(text, len(text.S)-len(strings.TrimPrefix(text.S, c.textArg(0, "").S)), len(text.S)).Value()
	})
	t.tracing("removesuffix(suffix)", func(c *call) any {
		return cut(c.text(), 0, len(strings.TrimSuffix(c.text().S, c.textArg(0, "").S))).Value()
	})
	t.tracing("replace(old, new, count=)", func(c *call) any {
		return c.replace(c.text(), c.textArg(0, "").S, c.textArg(1, ""), c.intArg(2, -1))
	})
	t.tracing("ljust(width, fillchar=)", func(c *call) any {
		return c.pad(c.text(), c.intArg(0, 0), c.fill(), '<').Value()
	})
	t.tracing("rjust(width, fillchar=)", func(c *call) any {
		return c.pad(c.text(), c.intArg(0, 0), c.fill(), '>').Value()
	})
	t.tracing("center(width, fillchar=)", func(c *call) any {
		return c.center(c.text(), c.intArg(0, 0), c.fill()).Value()
	})
	t.deriving("zfill(width)", func(c *call) any {
		digits, sign := c.text().S, ""
		if strings.HasPrefix(digits, "-") || strings.HasPrefix(digits, "+") {
			sign, digits = digits[:1], digits[1:]
		}
		return sign + c.pad(plain(digits), max(c.intArg(0, 0), 0)-len(sign), plain("0"), '>').S
	})
	t.tracing("join(iterable)", func(c *call) any {
		items := c.items(c.args[0])
		for _, item := range items {
			textOf(item, "each item that join() is given")
		}
		return c.join(c.text(), items)
	})
	t.tracing("format(*, **)", func(c *call) any { return c.braceFormat(c.text(), c.rest, c.kwargs) })
	t.tracing("format_map(mapping)", func(c *call) any {
		return c.braceFormat(c.text(), nil, dictOf(c.args[0], c.describe(0)))
	})
	t.deriving("expandtabs(tabsize=)", expandTabs)
	t.deriving("encode(encoding=, errors=)", func(c *call) any {
		return encode(c.text().S, c.textArg(0, "utf-8").S, c.textArg(1, "strict").S)
	})
	t.deriving("maketrans(x, y=, z=)", makeTranslation)
	t.deriving("translate(table)", translate)
}

func expandTabs(c *call) any {
	size, column, expanded := c.intArg(0, 8), 0, c.newBuilder()
	for _, r := range c.text().S {
		switch {
		case r == '\n' || r == '\r':
			column = 0
			expanded.add(string(r))
		case r != '\t':
			column++
			expanded.add(string(r))
		case size > 0:
			expanded.repeat(plain(" "), size-column%size)
			column = 0
		}
	}
	return expanded.value()
}

func makeTranslation(c *call) any {
	mapping := value.NewDict()
	if !c.given(1) {
		for key, item := range dictOf(c.args[0], c.describe(0)).All() {
			if character, ok := value.AsString(key); ok && width(character) == 1 {
				key = int([]rune(character)[0])
			}
			mapping.Set(intOf(key, "a key that is not one character"), item)
		}
		return mapping
	}
	from, to := []rune(c.textArg(0, "").S), []rune(c.textArg(1, "").S)
	if len(from) != len(to) {
		fail("the first two arguments of maketrans() must have equal length")
	}
	for i, r := range from {
		mapping.Set(int(r), int(to[i]))
	}
	for _, r := range c.textArg(2, "").S {
		mapping.Set(int(r), nil)
	}
	return mapping
}

func translate(c *call) any {
	mapping, translated := dictOf(c.args[0], c.describe(0)), c.newBuilder()
	for _, r := range c.text().S {
		switch replacement, found := mapping.Lookup(int(r)); {
		case !found:
			translated.add(string(r))
		case isNumber(replacement):
			translated.add(character(replacement))
		case replacement != nil:
			translated.add(textOf(replacement, "a translation").S)
		}
	}
	return translated.value()
}

func character(code any) string {
	n := intOf(code, "a character's code")
	if n < 0 || n > unicode.MaxRune {
		fail("%d is no character's code", n)
	}
	return string(rune(n))
}

func (c *call) separator() string {
	separator := c.textArg(0, "").S
	if separator == "" {
		fail("%s() cannot take an empty separator", c.native.name)
	}
	return separator
}

func addStringSplits(t table) {
	t.tracing("split(sep=, maxsplit=)", func(c *call) any { return c.split(false) })
	t.tracing("rsplit(sep=, maxsplit=)", func(c *call) any { return c.split(true) })
	t.tracing("splitlines(keepends=)", func(c *call) any {
		lines := value.NewList()
		for _, line := range c.lines(c.text().S) {
			if c.flag(0, false) {
				line.end = line.next
			}
			lines.Append(cut(c.text(), line.start, line.end).Value())
		}
		return lines
	})
	t.tracing("partition|rpartition(sep)", func(c *call) any {
		text, separator := c.text(), c.separator()
		at, whole := strings.Index(text.S, separator), value.Tuple{c.self, "", ""}
		if c.native.name == "rpartition" {
			at, whole = strings.LastIndex(text.S, separator), value.Tuple{"", "", c.self}
		}
		if at < 0 {
			return whole
		}
		end := at + len(separator)
		return value.Tuple{cut(text, 0, at).Value(), cut(text, at, end).Value(), cut(text, end, len(text.S)).Value()}
	})
}

// findSeparator returns the first or last separator in s. An empty one stands for a white space character.
func findSeparator(s, separator string, last bool) (at, size int) {
	switch {
	case separator != "" && last:
		return strings.LastIndex(s, separator), len(separator)
	case separator != "":
		return strings.Index(s, separator), len(separator)
	case last:
		at = strings.LastIndexFunc(s, syntax.IsSpace)
	default:
		at = strings.IndexFunc(s, syntax.IsSpace)
	}
	_, size = utf8.DecodeRuneInString(s[max(at, 0):])
	return at, size
}

func (c *call) split(fromRight bool) any {
	text, separator, parts := c.text(), "", value.NewList()
	if c.given(0) {
		separator = c.separator()
	}
	start, end := 0, len(text.S)
	for left := c.intArg(1, -1); ; left-- {
		if separator == "" && fromRight {
			end = start + len(strings.TrimRightFunc(text.S[start:end], syntax.IsSpace))
		} else if separator == "" {
			start = end - len(strings.TrimLeftFunc(text.S[start:end], syntax.IsSpace))
		}
		at, size := findSeparator(text.S[start:end], separator, fromRight)
		if at < 0 || left == 0 {
			break
		}
		at += start
		if fromRight {
			c.extendList(parts, cut(text, at+size, end).Value())
			end = at
		} else {
			c.extendList(parts, cut(text, start, at).Value())
			start = at + size
		}
	}
	if separator != "" || start < end {
		parts.Append(cut(text, start, end).Value())
	}
	if fromRight {
		slices.Reverse(parts.Items)
	}
	return parts
}
