package output

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// color is the parameters of an ANSI sequence.
type color string

const (
	red          color = "31"
	green        color = "32"
	blue         color = "34"
	magenta      color = "35"
	cyan         color = "36"
	lightRed     color = "1;31"
	lightGreen   color = "1;32"
	lightYellow  color = "1;33"
	lightBlue    color = "1;34"
	lightMagenta color = "1;35"
)

// paint colours text, which must already be harmless.
func (o Options) paint(c color, text string) string {
	if !o.Color {
		return text
	}
	return "\x1b[0;" + string(c) + "m" + text + "\x1b[0;0m"
}

// Harmless replaces with "?" each control character but newline and tab. An agent's output could otherwise redraw the
// operator's terminal, and hide its own failure or another's.
func Harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '?'
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// splitLines is Python's str.splitlines.
func splitLines(text string) []string {
	var lines []string
	for text = strings.ReplaceAll(text, "\r\n", "\n"); text != ""; {
		end := strings.IndexAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		lines, text = append(lines, text[:end]), text[end+size:]
	}
	return lines
}

func spaces(n int) string { return strings.Repeat(" ", n) }

// wrap fills lines of up to width characters with text's words.
func wrap(text string, width int) []string {
	var lines []string
	for _, word := range strings.Fields(text) {
		last := len(lines) - 1
		if last >= 0 && utf8.RuneCountInString(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
