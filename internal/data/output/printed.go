package output

import (
	imagecolor "image/color"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/brine-sh/brine/internal/data/value"
)

// Span is a stretch of what a program printed, in one style.
type Span struct {
	Text string
	Style
}

// Style is as much of a terminal's as cannot hide text: no background, and no shade of black or white.
type Style struct {
	// Hue is red, green, yellow, blue, magenta, cyan or grey, or "" for the usual ink.
	Hue  string
	Bold bool
}

// Spans reads text that was printed for a terminal. It keeps the colours and drops all other control codes, so none
// can erase what went before. A line that is drawn again becomes a new line.
func Spans(text string) (spans []Span) {
	var style Style
	var pending strings.Builder
	flush := func() {
		if pending.Len() > 0 {
			spans = append(spans, Span{pending.String(), style})
			pending.Reset()
		}
	}
	lineOpen := false
	parser := new(ansi.Parser)
	parser.SetParamsSize(32)
	parser.SetDataSize(1)
	parser.SetHandler(ansi.Handler{
		Print: func(char rune) {
			pending.WriteRune(char)
			lineOpen = true
		},
		Execute: func(control byte) {
			if control == '\t' {
				pending.WriteByte(control)
			} else if control == '\r' && lineOpen {
				pending.WriteByte('\n')
				lineOpen = false
			}
		},
		HandleCsi: func(command ansi.Cmd, params ansi.Params) {
			if next := style.after(params); command == 'm' && next != style {
				flush()
				style = next
			}
		},
	})
	for line := range strings.Lines(text) {
		// Each line starts afresh, or a code that never ends would swallow the rest.
		parser.Reset()
		for _, each := range []byte(strings.Map(understood, strings.TrimRight(line, "\r\n"))) {
			parser.Advance(each)
		}
		if lineOpen = false; strings.HasSuffix(line, "\n") {
			pending.WriteByte('\n')
		}
	}
	flush()
	return spans
}

// understood drops the control characters that Spans has no use for.
func understood(char rune) rune {
	if unicode.IsControl(char) && !strings.ContainsRune("\t\r\a\x1b", char) {
		return -1
	}
	return char
}

// Plain is the text of Spans.
func Plain(text string) string {
	if Harmless(text) == text {
		return text
	}
	var plain strings.Builder
	for _, span := range Spans(text) {
		plain.WriteString(span.Text)
	}
	return plain.String()
}

// PlainValue copies a value, with the control codes taken out of its texts.
func PlainValue(data any) any {
	if text, ok := value.AsString(data); ok {
		return Plain(text)
	}
	if dict, ok := data.(*value.Dict); ok {
		plain := value.NewDict()
		for key, item := range dict.All() {
			plain.Set(key, PlainValue(item))
		}
		return plain
	}
	if items, ok := value.AsSlice(data); ok {
		plain := value.NewList()
		for _, item := range items {
			plain.Append(PlainValue(item))
		}
		return plain
	}
	return data
}

var hues = [8]string{"grey", "red", "green", "yellow", "blue", "magenta", "cyan", ""}

// after returns the style that follows a code for "select graphic rendition".
func (s Style) after(params ansi.Params) Style {
	if len(params) == 0 {
		return Style{}
	}
	for i := 0; i < len(params); i++ {
		switch code := params[i].Param(0); {
		case code == 0:
			s = Style{}
		case code == 1 || code == 22:
			s.Bold = code == 1
		case code >= 30 && code <= 37 || code >= 90 && code <= 97:
			s.Hue = hues[code%10]
		case code == 39:
			s.Hue = ""
		case code == 38 || code == 48 || code == 58:
			var exact imagecolor.Color
			i += max(ansi.ReadStyleColor(params[i:], &exact)-1, 0)
			if code == 38 && exact != nil {
				s.Hue = hues[ansi.Convert16(exact)%8]
			}
		}
	}
	return s
}
