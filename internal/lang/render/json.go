package render

import (
	"crypto/rand"
	"errors"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

func (r *rendering) json(text value.Text) (any, error) {
	if strings.HasPrefix(text.S, "#!") {
		// The line break stays, so that lines keep their numbers.
		text = text.Slice(len(firstLine(text.S)), len(text.S))
	}
	if strings.TrimSpace(text.S) == "" {
		return value.NewDict(), nil
	}
	hider := jsonHider{text: text, fence: rand.Text()}
	loaded, err := value.FromJSON(hider.hide())
	if fault, ok := errors.AsType[*value.JSONError](err); ok {
		return nil, r.document.faultAt(fault.Line, text.S, "invalid JSON: "+fault.Cause)
	}
	if err != nil || !text.IsMarked() {
		return loaded, err
	}
	return hider.restore(loaded)
}

// jsonHider keeps event text from the JSON parser, behind the span's number between two fences.
type jsonHider struct {
	text  value.Text
	fence string
	// bare says of each span that it stood outside quotes, as a value of its own.
	bare []bool
}

func (h *jsonHider) hide() []byte {
	var out []byte
	from, quoted := 0, false
	for i, span := range h.text.Spans {
		own := h.text.S[from:span.Start]
		for at := 0; at < len(own); at++ {
			switch own[at] {
			case '\\':
				at++
			case '"':
				quoted = !quoted
			}
		}
		token := h.fence + strconv.Itoa(i) + h.fence
		h.bare = append(h.bare, !quoted)
		if !quoted {
			token = `"` + token + `"`
		}
		out = append(append(out, own...), token...)
		from = span.End
	}
	return append(out, h.text.S[from:]...)
}

func (h *jsonHider) restore(v any) (any, error) {
	switch v := v.(type) {
	case string:
		return h.restoreString(v)
	case *value.List:
		for i, item := range v.Items {
			var err error
			if v.Items[i], err = h.restore(item); err != nil {
				return nil, err
			}
		}
	case *value.Dict:
		restored := value.NewDict()
		for key, item := range v.All() {
			key, keyErr := h.restore(key)
			item, itemErr := h.restore(item)
			if err := errors.Join(keyErr, itemErr); err != nil {
				return nil, err
			}
			if key = value.StrText(key).Value(); restored.Has(key) {
				return nil, errors.New("event text repeats the JSON key " + value.Repr(key))
			}
			restored.Set(key, item)
		}
		return restored, nil
	}
	return v, nil
}

func (h *jsonHider) restoreString(s string) (any, error) {
	var out value.Builder
	for i, part := range strings.Split(s, h.fence) {
		if i%2 == 0 {
			out.Add(part)
			continue
		}
		index, _ := strconv.Atoi(part)
		hidden := spanText(h.text, index)
		if h.bare[index] {
			// A whole value is typed by the same rules as in YAML.
			return yaml.Load("", hidden)
		}
		out.AddText(hidden)
	}
	return out.Text().WithoutPlainWords().Value(), nil
}

// spanText returns one span of a text, with its mark.
func spanText(text value.Text, index int) value.Text {
	span := text.Spans[index]
	return span.Cover(text.S[span.Start:span.End])
}
