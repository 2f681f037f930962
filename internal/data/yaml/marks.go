package yaml

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	syntax "gopkg.in/yaml.v3"

	"github.com/brine-sh/brine/internal/data/value"
)

// indentation is the Value of a span that Indent put after a line break of event text.
const indentation = "indent"

// Indent is Jinja's indent filter for text with marks. A line break in event text stays marked, so it never ends a
// line of YAML, and Load takes the indentation after it out again. An Encoded span stays whole.
func Indent(text value.Text, prefix string, first, blank bool) value.Text {
	var out value.Builder
	if first {
		out.Add(prefix)
	}
	add := func(from, to int, span *value.Span) {
		for line := range strings.Lines(text.S[from:to]) {
			from += len(line)
			rest := text.S[from:]
			indented := strings.HasSuffix(line, "\n") && (blank || rest != "" && rest[0] != '\n')
			switch {
			case span == nil && indented:
				out.Add(line + prefix)
			case span == nil:
				out.Add(line)
			default:
				out.AddText(span.Part().Cover(line))
				if indented {
					out.AddText(value.Span{Mark: value.Safe, Origin: span.Origin, Value: indentation}.Cover(prefix))
				}
			}
		}
	}
	from := 0
	for _, span := range text.Spans {
		add(from, span.Start, nil)
		from = span.End
		if content := text.S[span.Start:span.End]; span.Mark == value.Encoded || !strings.Contains(content, "\n") {
			out.AddText(span.Cover(Indent(value.Text{S: content}, prefix, false, blank).S))
		} else {
			add(span.Start, span.End, &span)
		}
	}
	add(from, len(text.S), nil)
	return out.Text()
}

// restore puts the hidden text back into a scalar.
func (in *input) restore(node *syntax.Node) (value.Text, error) {
	if in.fence == "" || !strings.Contains(node.Value, in.fence) {
		return value.Text{S: node.Value}, nil
	}
	r := restorer{style: node.Style, block: node.Style&(syntax.LiteralStyle|syntax.FoldedStyle) != 0}
	parts := strings.Split(in.withoutSplices(node.Value), in.fence)
	for i, part := range parts {
		switch {
		case i%2 == 0:
			r.addOwn(part, i == 0, i == len(parts)-1)
		case part == tokenSplice:
			return value.Text{}, errMisplacedSplice
		case part == tokenQuestion:
			r.addOwn("?", false, false)
		case part == tokenSlash && node.Style&syntax.DoubleQuotedStyle != 0:
			r.addOwn("/", false, false)
		case part == tokenSlash:
			r.addOwn(`\/`, false, false)
		default:
			index, _ := strconv.Atoi(part)
			r.addHidden(in.hidden[index])
		}
	}
	return r.out.Text(), nil
}

type restorer struct {
	out   value.Builder
	style syntax.Style
	block bool
	// margin is the current line's indentation within the scalar.
	margin int
	// stripped is how much indentation has been taken out since the last event text.
	stripped int
	// afterBreak says that event text has just ended its line.
	afterBreak bool
}

func (r *restorer) addOwn(own string, first, last bool) {
	if lineStart := strings.LastIndexByte(own, '\n') + 1; lineStart > 0 || first {
		r.margin = leadingSpaces(own[lineStart:])
	}
	// A block ends in one line break, and the event's serves as that.
	if r.block && last && r.afterBreak && own == "\n" {
		return
	}
	r.afterBreak = r.afterBreak && own == ""
	r.out.Add(own)
}

func (r *restorer) addHidden(hidden hiddenSpan) {
	text, span := hidden.text, hidden.text.Spans[0]
	blockIndent := max(hidden.margin-r.margin, 0)
	if span.Mark == value.Safe && value.Equal(span.Value, indentation) {
		// Only a block keeps indentation, and only what goes beyond its own.
		if r.block {
			strip := min(leadingSpaces(text.S), max(blockIndent-r.stripped, 0))
			r.stripped += strip
			r.out.Add(text.S[strip:])
		}
		return
	}
	switch fromMachine := span.Origin != value.FromEvent; {
	case r.block && (span.Mark == value.Encoded || fromMachine):
		text = span.Cover(dedent(text.S, blockIndent))
	case fromMachine:
		text = unescaped(text, r.style)
	}
	r.stripped, r.afterBreak = 0, strings.HasSuffix(text.S, "\n")
	r.out.AddText(text)
}

// unescaped reads the escapes of a machine's text that stands in quotes, as Salt does, if all of it stays inside them.
// Trees write such escapes themselves, as in "{{ key | replace('\n', '\\n') }}".
func unescaped(text value.Text, style syntax.Style) value.Text {
	quote, escape := `"`, `\`
	if style&syntax.SingleQuotedStyle != 0 {
		quote, escape = "'", "''"
	} else if style&syntax.DoubleQuotedStyle == 0 {
		return text
	}
	if !strings.Contains(text.S, escape) || strings.Contains(text.S, "\n") {
		return text
	}
	// The full stop is lost if the text ends the quotes and starts a comment.
	loaded, _ := Load("", value.Text{S: quote + text.S + "." + quote})
	if content, _ := loaded.(string); strings.HasSuffix(content, ".") {
		return text.Spans[0].Part().Cover(strings.TrimSuffix(content, "."))
	}
	return text
}

// dedent takes width spaces from each line after the first, if all that are not empty have them.
func dedent(text string, width int) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines[1:] {
		if line != "" && leadingSpaces(line) < width {
			return text
		}
		lines[i+1] = line[min(width, len(line)):]
	}
	return strings.Join(lines, "\n")
}

// markedScalar types a plain scalar that has marks. A machine's plain words are typed as the author's are. Other text
// is typed only where its spelling survives.
func markedScalar(text value.Text) any {
	if span := text.Spans[0]; span.Mark == value.Encoded && span.Start == 0 && span.End == len(text.S) {
		return value.Copy(span.Value)
	}
	if text.Origin() != value.FromEvent {
		// YAML drops the space around a value, such as the line break that ends a file.
		end := len(strings.TrimRight(text.S, blanks))
		text = text.Slice(end-len(strings.TrimLeft(text.S[:end], blanks)), end).WithoutPlainWords()
		if typed := Scalar(text.S); typed != text.S {
			return typed
		}
		return text.Value()
	}
	if slices.Contains([]string{"true", "True", "false", "False"}, text.S) {
		return Scalar(text.S)
	}
	switch number := Scalar(text.S).(type) {
	case int, *big.Int, float64:
		if value.Repr(number) == text.S {
			return number
		}
	}
	return text.WithoutPlainWords()
}

const blanks = " \t\r\n"
