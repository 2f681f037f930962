package state

import (
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

const slotPrefix = "__slot__:"

// fillSlots replaces each slot with what its function returns, in place. It looks as deep as Salt does: at an
// argument, at the items or values of one, and at the values of a mapping in a list.
func fillSlots(step *Step, kwargs *value.Dict) (*value.Dict, error) {
	filler := slotFiller{step: step}
	for key, argument := range kwargs.All() {
		if list, ok := argument.(*value.List); ok {
			for i, item := range list.Items {
				list.Items[i] = filler.fillWithin(item)
			}
		} else {
			kwargs.Set(key, filler.fillWithin(argument))
		}
	}
	return kwargs, filler.err
}

type slotFiller struct {
	step *Step
	err  error
}

func (f *slotFiller) fillWithin(v any) any {
	dict, ok := v.(*value.Dict)
	if !ok {
		return f.fill(v)
	}
	for key, item := range dict.All() {
		dict.Set(key, f.fill(item))
	}
	return dict
}

func (f *slotFiller) fill(v any) any {
	text, ok := value.AsText(v)
	if !ok || f.err != nil || !strings.HasPrefix(text.S, slotPrefix) {
		return v
	}
	// Event text can be an argument of the author's slot, but never any of what comes before those.
	if opening := strings.IndexByte(text.S, '('); text.IsMarked() && (opening < 0 || text.Spans[0].Start <= opening) {
		return v
	}
	parsed, ok := parseSlot(text)
	if !ok {
		f.err = fmt.Errorf("in '%s': a slot reads __slot__:salt:module.function(arguments)", text.S)
		return v
	}
	filled, err := parsed.evaluate(f.step)
	if err != nil {
		f.err = fmt.Errorf("in '%s': %w", text.S, err)
	}
	return filled
}

// slot is `__slot__:salt:function(args, key=value).path ~ suffix`.
type slot struct {
	function string
	args     []any
	kwargs   *value.Dict
	path     string
	suffix   value.Text
}

func (s slot) evaluate(step *Step) (any, error) {
	function, err := step.Host.Functions.Resolve(step.Call, s.function)
	if err != nil {
		return nil, err
	}
	returned, err := step.Evaluate(function, s.args, s.kwargs)
	if err != nil {
		return nil, err
	}
	if s.path != "" {
		returned, _ = value.Traverse(returned, s.path, ".")
	}
	text, isText := value.AsText(returned)
	if !isText {
		if s.suffix.S != "" {
			return nil, fmt.Errorf("nothing can be appended to the result of %s, which is not text", s.function)
		}
		return returned, nil
	}
	var joined value.Builder
	joined.AddText(text)
	joined.AddText(s.suffix)
	return joined.Text().Value(), nil
}

func parseSlot(text value.Text) (slot, bool) {
	const prefix = slotPrefix + "salt:"
	opening := strings.IndexByte(text.S, '(')
	if !strings.HasPrefix(text.S, prefix) || opening < 0 {
		return slot{}, false
	}
	parsed := slot{function: strings.TrimSpace(text.S[len(prefix):opening]), kwargs: value.NewDict()}
	rest, ok := parsed.readArguments(text.Slice(opening+1, len(text.S)))
	path, suffix, _ := strings.Cut(rest.S, "~")
	if !ok || rest.IsMarked() && len(path) > rest.Spans[0].Start {
		return slot{}, false
	}
	parsed.path = strings.TrimPrefix(strings.TrimSpace(path), ".")
	start := len(rest.S) - len(strings.TrimLeft(suffix, " \t\n"))
	parsed.suffix = rest.Slice(start, start+len(strings.Trim(suffix, " \t\n")))
	return parsed, true
}

// readArguments reads up to the closing parenthesis, and returns what follows it. As in Salt every argument is
// text, and spaces count only inside quotes.
func (s *slot) readArguments(text value.Text) (rest value.Text, ok bool) {
	var word value.Builder
	var key string
	var quote byte
	depth, started, spans := 0, false, text.Spans
	for i := 0; i < len(text.S); i++ {
		if len(spans) > 0 && spans[0].Start <= i {
			word.AddText(text.Slice(spans[0].Start, spans[0].End))
			i, started, spans = spans[0].End-1, true, spans[1:]
			continue
		}
		switch c := text.S[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(text.S) && (len(spans) == 0 || spans[0].Start > i+1) &&
			(quote == 0 || text.S[i+1] == quote || text.S[i+1] == c):
			i++
			word.Add(text.S[i : i+1])
		case quote != 0:
			word.Add(text.S[i : i+1])
		case c == '"' || c == '\'':
			quote, started = c, true
		case c == ' ' || c == '\t' || c == '\n':
		case depth == 0 && c == '=' && !word.Text().IsMarked():
			key, word = word.Text().S, value.Builder{}
		case depth == 0 && (c == ',' || c == ')'):
			if key != "" {
				s.kwargs.Set(key, word.Text().Value())
			} else if started || word.Len() > 0 {
				s.args = append(s.args, word.Text().Value())
			}
			if c == ')' {
				return text.Slice(i+1, len(text.S)), true
			}
			key, word, started = "", value.Builder{}, false
		default:
			depth += strings.Count("([{", string(c)) - strings.Count(")]}", string(c))
			word.Add(text.S[i : i+1])
		}
	}
	return value.Text{}, false
}
