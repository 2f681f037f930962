package syntax

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/value"
)

// MaxDigits is Python's limit on an integer that is read from text.
const MaxDigits = 4300

const decimalDigits = "0123456789"

// digitsEnd returns the end of a run of digits, between which single underscores may stand.
func digitsEnd(s string, at int, digits string) int {
	isDigit := func(i int) bool { return i < len(s) && strings.IndexByte(digits, s[i]) >= 0 }
	for start := at; isDigit(at) || at > start && isDigit(at+1) && s[at] == '_'; {
		at++
	}
	return at
}

// floatEnd returns the length of the float that s starts with, or 0.
func floatEnd(s string) int {
	whole := digitsEnd(s, 0, decimalDigits)
	end := whole
	if strings.HasPrefix(s[end:], ".") {
		if fraction := digitsEnd(s, end+1, decimalDigits); fraction > end+1 {
			end = fraction
		}
	}
	if end+1 < len(s) && s[end]|0x20 == 'e' {
		start := end + 1
		if s[start] == '+' || s[start] == '-' {
			start++
		}
		if exponent := digitsEnd(s, start, decimalDigits); exponent > start {
			end = exponent
		}
	}
	if end == whole {
		return 0
	}
	return end
}

func integerEnd(s string) int {
	if s[0] != '0' {
		return digitsEnd(s, 0, decimalDigits)
	}
	if len(s) > 2 {
		digits := map[byte]string{'b': "01", 'o': "01234567", 'x': decimalDigits + "abcdefABCDEF"}[s[1]|0x20]
		start := len(s) - len(strings.TrimPrefix(s[2:], "_"))
		if end := digitsEnd(s, start, digits); end > start {
			return end
		}
	}
	return digitsEnd(s, 0, "0")
}

func (l *lexer) number() {
	// After a dot, 0.1 is two indexes.
	if end := floatEnd(l.rest()); end > 0 && l.source[l.at-1] != '.' {
		text := l.rest()[:end]
		// Out of range gives an infinity, as in Python.
		f, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		l.emit(literal, text, f)
		l.at += end
		return
	}
	text := l.rest()[:integerEnd(l.rest())]
	if len(text) > MaxDigits {
		failAt(l.line, "an integer has more than %d digits", MaxDigits)
	}
	n, _ := new(big.Int).SetString(text, 0)
	l.emit(literal, text, value.Integer(n))
	l.at += len(text)
}

func (l *lexer) string() {
	rest := l.rest()
	for end := 1; end < len(rest); end++ {
		switch rest[end] {
		case '\\':
			end++
		case rest[0]:
			l.emit(literal, rest[:end+1], l.unescape(strings.ReplaceAll(rest[1:end], "\n", l.NewlineSequence)))
			l.moveTo(l.at + end + 1)
			return
		}
	}
	failAt(l.line, "the string is never closed: %c is missing", rest[0])
}

// unescape reads Python's escapes. One that Python does not know keeps its backslash.
func (l *lexer) unescape(s string) string {
	const letters, meanings = `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		switch letter := after[0]; {
		case letter == '\n':
			s = after[1:]
		case strings.IndexByte(letters, letter) >= 0:
			out.WriteByte(meanings[strings.IndexByte(letters, letter)])
			s = after[1:]
		case letter >= '0' && letter <= '7':
			size := min(3, len(after)-len(strings.TrimLeft(after, "01234567")))
			out.WriteRune(l.character(after, size, 8))
			s = after[size:]
		case letter == 'x' || letter == 'u' || letter == 'U':
			size := 2 << strings.IndexByte("xuU", letter)
			out.WriteRune(l.character(after[1:], size, 16))
			s = after[1+size:]
		case letter == 'N':
			failAt(l.line, `brine does not read \N{name} escapes; write the character itself, or \uXXXX`)
		default:
			out.WriteByte('\\')
			s = after
		}
	}
}

func (l *lexer) character(digits string, size, base int) rune {
	code, err := strconv.ParseUint(digits[:min(size, len(digits))], base, 32)
	if err != nil || len(digits) < size || code > unicode.MaxRune {
		failAt(l.line, `a string has a malformed \x, \u or \U escape`)
	}
	return rune(code)
}
