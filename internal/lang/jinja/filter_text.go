package jinja

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

func addTextFilters(t table) {
	t.tracing("upper()", func(c *call) any { return c.convert(c.printed(), upper) })
	t.tracing("lower()", func(c *call) any { return c.convert(c.printed(), strings.ToLower) })
	t.tracing("capitalize()", func(c *call) any { return c.capitalize(c.printed()) })
	t.tracing("title()", func(c *call) any {
		return c.recase(c.printed(), func(r rune) bool {
			return r < 0 || syntax.IsSpace(r) || strings.ContainsRune("-({[<", r)
		})
	})
	t.tracing("trim(chars=)", func(c *call) any { return trimmed(c.printed(), true, true, c.stripped()).Value() })
	t.tracing("center(width=)", func(c *call) any { return c.center(c.printed(), c.intArg(0, 80), plain(" ")).Value() })
	t.tracing("replace(old, new, count=)", func(c *call) any {
		return c.replace(c.printed(), c.str(c.args[0]).S, c.str(c.args[1]), c.intArg(2, -1))
	})
	t.tracing("format(*, **)", func(c *call) any {
		if c.kwargs.Len() == 0 {
			return c.percentFormat(c.printed(), value.Tuple(c.rest))
		}
		if len(c.rest) > 0 {
			fail("format() takes positional or keyword arguments, but not both")
		}
		return c.percentFormat(c.printed(), c.kwargs)
	})
	t.tracing("indent(width=, first=, blank=)", indent)
	t.tracing("truncate(length=, killwords=, end=, leeway=)", truncate)
	t.deriving("wordcount()", func(c *call) any {
		count := 0
		for range strings.FieldsFuncSeq(c.printed().S, func(r rune) bool { return !isWordCharacter(r) }) {
			count++
		}
		return count
	})
	t.deriving("wordwrap(width=, break_long_words=, wrapstring=, break_on_hyphens=)", wordWrap)
	t.deriving("urlencode()", urlEncode)
	t.tracing("safe()", func(c *call) any {
		text := c.printed()
		spans := make([]value.Span, len(text.Spans))
		for i, span := range text.Spans {
			spans[i] = value.Span{Start: span.Start, End: span.End, Mark: value.Safe, Origin: span.Origin}
		}
		return value.Text{S: text.S, Spans: spans}.Value()
	})
}

func isWordCharacter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

func indent(c *call) any {
	text, first, blank := c.text(), c.flag(1, false), c.flag(2, false)
	prefix, isText := value.AsText(c.arg(0, nil))
	if !isText {
		prefix = c.pad(prefix, c.intArg(0, 4), plain(" "), '<')
	}
	source := text.S + "\n"
	lines := c.lines(source)
	c.fits(len(lines), len(prefix.S))
	if text.IsMarked() && !prefix.IsMarked() {
		return yaml.Indent(text, prefix.S, first, blank).Value()
	}
	indented := c.newBuilder()
	for i, line := range lines {
		if i > 0 {
			indented.add("\n")
		}
		if i == 0 && first || i > 0 && (blank || line.start < line.end) {
			indented.add(prefix.S)
		}
		indented.add(source[line.start:line.end])
	}
	return prefix.Derive(indented.Text().S).Value()
}

func truncate(c *call) any {
	text, size, end, leeway := c.text(), c.intArg(0, 255), c.textArg(2, "..."), c.intArg(3, 5)
	if size < width(end.S) || leeway < 0 {
		fail("truncate() needs a length of at least %d, and a leeway of at least 0", width(end.S))
	}
	if width(text.S)-leeway <= size {
		return c.self
	}
	kept := byteOffset(text.S, size-width(end.S))
	if space := strings.LastIndexByte(text.S[:kept], ' '); space >= 0 && !c.flag(1, false) {
		kept = space
	}
	return c.join(value.Text{}, []any{cut(text, 0, kept), end})
}

func isASCIIAlphanumeric(r rune) bool {
	return r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}

func (c *call) percentEncode(v any, inQuery bool) string {
	data, isBytes := v.([]byte)
	if !isBytes {
		data = []byte(c.str(v).S)
	}
	c.spend(len(data) / 8)
	var encoded []byte
	for _, b := range data {
		switch {
		case isASCIIAlphanumeric(rune(b)) || strings.IndexByte("_.-~", b) >= 0 || b == '/' && !inQuery:
			encoded = append(encoded, b)
		case b == ' ' && inQuery:
			encoded = append(encoded, '+')
		default:
			encoded = fmt.Appendf(encoded, "%%%02X", b)
		}
	}
	return string(encoded)
}

func urlEncode(c *call) any {
	pairs, isSequence := sequenceOf(c.self)
	if dict, ok := c.self.(*value.Dict); ok {
		pairs = c.pairsOf(dict)
	} else if !isSequence {
		return c.percentEncode(c.self, false)
	}
	fields := make([]string, len(pairs))
	for i, item := range pairs {
		pair := c.unpack(item, 2)
		fields[i] = c.percentEncode(pair[0], true) + "=" + c.percentEncode(pair[1], true)
	}
	return strings.Join(fields, "&")
}
