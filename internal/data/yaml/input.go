package yaml

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
)

const byteOrderMark = "\ufeff"

// input is text made ready for the parser. What the parser must not see is hidden behind a token: a character that
// the text lacks, a number or a letter, and that character again. Scalars get the hidden text back afterwards.
type input struct {
	name, text string
	// fence is the token's character, or empty if nothing is hidden.
	fence  string
	hidden []hiddenSpan
}

// PyYAML reads these two, and yaml.v3 does not.
const (
	tokenSlash    = "s" // the escape \/
	tokenQuestion = "q" // a ? inside a plain scalar in a flow collection
)

// hiddenSpan is a run of marked text.
type hiddenSpan struct {
	text value.Text
	// line is where its token stands, and margin that line's indentation.
	line, margin int
	// breaks counts the line breaks hidden so far, its own included.
	breaks int
}

func prepare(name string, text value.Text) (*input, error) {
	in := &input{name: name, text: text.S}
	if text.IsMarked() || strings.Contains(text.S, "?") || strings.Contains(text.S, `\/`) {
		if in.fence = unusedCharacter(text); in.fence == "" {
			return nil, in.fail(1, "the text uses too many private-use characters")
		}
		in.text = in.hideUnreadable(in.hideSpans(text))
	}
	// A later line opens with a BOM where files were joined.
	in.text = strings.ReplaceAll(strings.TrimPrefix(in.text, byteOrderMark), "\n"+byteOrderMark, "\n")
	if rest, ok := strings.CutPrefix(in.text, "%YAML 1.2"); ok {
		in.text = "%YAML 1.1" + rest
	}
	return in, nil
}

// unusedCharacter picks a private-use character that the author's text has neither in itself nor as an escape.
func unusedCharacter(text value.Text) string {
	var own strings.Builder
	from := 0
	for _, span := range text.Spans {
		own.WriteString(text.S[from:span.Start])
		own.WriteByte(' ')
		from = span.End
	}
	own.WriteString(text.S[from:])
	upper := strings.ToUpper(own.String())
	for char := rune(0x10FFC0); char < 0x10FFFE; char++ {
		if !strings.ContainsRune(upper, char) && !strings.Contains(upper, fmt.Sprintf(`\U%08X`, char)) {
			return string(char)
		}
	}
	return ""
}

func (in *input) hideSpans(text value.Text) string {
	if !text.IsMarked() {
		return text.S
	}
	var out strings.Builder
	from, line, margin, breaks := 0, 1, 0, 0
	for i, span := range text.Spans {
		own := text.S[from:span.Start]
		if lineStart := strings.LastIndexByte(own, '\n') + 1; lineStart > 0 || i == 0 {
			line += strings.Count(own, "\n")
			margin = leadingSpaces(own[lineStart:])
		}
		content := text.S[span.Start:span.End]
		breaks += strings.Count(content, "\n")
		from = span.End
		in.hidden = append(in.hidden, hiddenSpan{span.Cover(content), line, margin, breaks})
		out.WriteString(own)
		out.WriteString(in.withSplice(in.fence+strconv.Itoa(i)+in.fence, span, content))
	}
	out.WriteString(text.S[from:])
	return out.String()
}

func leadingSpaces(s string) int {
	return len(s) - len(strings.TrimLeft(s, " "))
}

func (in *input) hideUnreadable(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, `\\`):
			out.WriteString(`\\`)
			i++
		case strings.HasPrefix(rest, `\/`):
			out.WriteString(in.fence + tokenSlash + in.fence)
			i++
		case rest[0] == '?' && !opensNode(text[:i]):
			out.WriteString(in.fence + tokenQuestion + in.fence)
		default:
			out.WriteByte(rest[0])
		}
	}
	return out.String()
}

// opensNode tells whether a node could start after this text, so that a ? there could announce a key.
func opensNode(before string) bool {
	trimmed := strings.TrimRight(before, " \t")
	last, _ := utf8.DecodeLastRuneInString(trimmed)
	return trimmed == "" || strings.ContainsRune("\r\n[{,\ufeff", last) ||
		len(trimmed) < len(before) && strings.ContainsRune("-?:", last)
}

// originalLine turns a line of the prepared text into one of the text that was given.
func (in *input) originalLine(line int) int {
	if before := sort.Search(len(in.hidden), func(i int) bool { return in.hidden[i].line >= line }); before > 0 {
		return line + in.hidden[before-1].breaks
	}
	return line
}

func (in *input) fail(line int, cause string) error {
	return &Error{File: in.name, Line: in.originalLine(line), Cause: cause}
}
