package jinja

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

func addSaltTextFilters(t table) {
	t.tracing("quote()", shellQuote)
	t.tracing("regex_escape()", func(c *call) any { return c.convert(c.text(), pyre.Escape) })
	t.tracing("regex_search(rgx, ignorecase=, multiline=)", func(c *call) any {
		return c.groups(must(c.regexp(1).Search(c.text().S)))
	})
	t.tracing("regex_match(rgx, ignorecase=, multiline=)", func(c *call) any {
		return c.groups(must(c.regexp(1).Match(c.text().S)))
	})
	t.tracing("regex_replace(rgx, val, ignorecase=, multiline=)", regexReplace)
	t.deriving("to_bytes(encoding=, errors=)", func(c *call) any {
		if data, ok := c.self.([]byte); ok {
			return data
		}
		return encode(c.text().S, c.textArg(0, "utf-8").S, c.textArg(1, "strict").S)
	})
	t.deriving("is_hex()", func(c *call) any {
		s, _ := value.AsString(c.self)
		_, ok := parseInt(s, 16)
		return ok
	})
	t.deriving("contains_whitespace()", func(c *call) any { return strings.ContainsFunc(c.text().S, syntax.IsSpace) })
	t.deriving("human_to_bytes(default_unit=, handle_metric=)", humanToBytes)
	t.deriving("check_whitelist_blacklist(whitelist=, blacklist=)", func(c *call) any {
		return !c.matchesAny(c.arg(1, nil)) && (!value.Truth(usable(c.arg(0, nil))) || c.matchesAny(c.args[0]))
	})
	t.deriving("to_snake_case()", snakeCase)
	t.deriving("to_camelcase(uppercamel=)", func(c *call) any {
		joined, raise := c.newBuilder(), c.flag(0, false)
		for word := range strings.SplitSeq(c.text().S, "_") {
			c.spend(1)
			if raise {
				word = value.Str(c.capitalize(plain(word)))
			}
			joined.add(word)
			raise = true
		}
		return joined.value()
	})
	t.deriving("path_join(*, **)", func(c *call) any {
		parts := []string{path.Clean(c.text().S)}
		for _, part := range c.rest {
			parts = append(parts, path.Clean(textOf(part, "a part of a path").S))
		}
		return path.Join(parts...)
	})
}

func shellQuote(c *call) any {
	if !value.Truth(usable(c.self)) && !value.HasMarks(c.self) {
		return "''"
	}
	text := c.text().WithoutPlainWords()
	word := text.S
	if word == "" || !every(word,
		func(r rune) bool { return isASCIIAlphanumeric(r) || strings.ContainsRune("_@%+=:,./-", r) }) {
		word = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
	}
	if text.IsMarked() {
		return value.Span{Mark: value.Quoted, Origin: text.Origin()}.Cover(word)
	}
	return word
}

// regexp compiles the first argument, with the ignorecase and multiline arguments that start at flagsAt.
func (c *call) regexp(flagsAt int) *pyre.Regexp {
	var flags pyre.Flags
	if c.flag(flagsAt, false) {
		flags |= pyre.IgnoreCase
	}
	if c.flag(flagsAt+1, false) {
		flags |= pyre.Multiline
	}
	c.spend(8 + shallowSize(c.self)/64)
	return must(pyre.Compile(c.textArg(0, "").S, flags))
}

func (c *call) groups(match *pyre.Match) any {
	if match == nil {
		return nil
	}
	groups := value.Tuple(match.Groups())
	for i := range groups {
		if start, end := match.Span(i + 1); start >= 0 {
			groups[i] = cut(c.text(), start, end).Value()
		}
	}
	return groups
}

func regexReplace(c *call) any {
	text, template, pattern := c.text(), c.textArg(1, ""), c.regexp(2)
	// A substitution cannot be stopped once it runs, so the most that it could build is measured first.
	references := strings.Count(template.S, `\`)
	if (len(text.S)+1)*(len(template.S)+references) > c.limits.Bytes {
		c.fits(len(must(pattern.FindAll(text.S, c.limits.Bytes/max(len(template.S), entryCost)+1))),
			max(len(template.S), entryCost))
		c.fits(references, len(text.S)/totalFactor)
	}
	replaced, _, err := pattern.SubText(template, text, 0)
	check(err)
	if text.IsMarked() && !replaced.IsMarked() {
		return text.Derive(replaced.S)
	}
	return replaced.Value()
}

func humanToBytes(c *call) any {
	text := strings.TrimSpace(c.printed().S)
	unit := strings.TrimLeft(text, "0123456789.")
	amount := toNumber(text[:len(text)-len(unit)])
	if unit = strings.TrimSpace(unit); unit == "" {
		unit = c.textArg(0, "B").S
	}
	unit = strings.ToLower(unit)
	for power, letter := range "bkmgtpezy" {
		suffix, found := strings.CutPrefix(unit, string(letter))
		if !found || !isNumber(amount) || suffix != "" && (power == 0 || suffix != "b" && suffix != "ib") {
			continue
		}
		base := 1024
		if suffix == "b" && c.flag(1, false) {
			base = 1000
		}
		return toNumber(arithmetic("*", amount, arithmetic("**", base, power)))
	}
	return 0
}

// matchesAny tries each pattern as a glob, and then as a regular expression.
func (c *call) matchesAny(patterns any) bool {
	if !value.Truth(usable(patterns)) {
		return false
	}
	subject := c.text().S
	return slices.ContainsFunc(value.Listify(exported(patterns)), func(item any) bool {
		c.spend(8)
		pattern := textOf(item, "a pattern").S
		if pattern == subject || glob.Match(pattern, subject) {
			return true
		}
		expression, err := pyre.Compile(`\A`+pattern+`\Z`, 0)
		return err == nil && must(expression.Match(subject)) != nil
	})
}

func snakeCase(c *call) any {
	var snake strings.Builder
	letters := []rune(c.text().S)
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) &&
			(unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(letter))
	}
	return snake.String()
}
