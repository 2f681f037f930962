package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/action"
	"github.com/brine-sh/brine/internal/data/schema"
	"github.com/brine-sh/brine/internal/data/value"
)

// actionForm is the form of an action's schema. One whose schema names no fields takes the whole Body as JSON.
type actionForm struct {
	action.Action
	Inputs        []*input
	Body, Problem string
}

// input is a field as a form draws it.
type input struct {
	schema.Field
	// Control is select, boxes, checkbox, text, number or json.
	Control string
	// Values are what it holds, as the browser sends them: text as it is, and all else as JSON.
	Values  []string
	Invalid bool
}

type choice struct {
	Value, Label string
	Chosen       bool
}

func newActionForm(of action.Action) *actionForm {
	form := &actionForm{Action: of}
	for _, field := range of.Schema.Fields() {
		in := &input{Field: field, Control: controlOf(field)}
		switch {
		case field.Default == nil:
		case in.Control == "text":
			in.Values = []string{value.Str(field.Default)}
		case in.Control == "boxes":
			for _, item := range value.Listify(field.Default) {
				in.Values = append(in.Values, asJSON(item))
			}
		default:
			in.Values = []string{asJSON(field.Default)}
		}
		form.Inputs = append(form.Inputs, in)
	}
	return form
}

func controlOf(field schema.Field) string {
	switch {
	case len(field.Choices) > 0 && field.Type == "array":
		return "boxes"
	case len(field.Choices) > 0:
		return "select"
	case field.Type == "boolean":
		return "checkbox"
	case field.Type == "integer" || field.Type == "number":
		return "number"
	case field.Type == "array" || field.Type == "object":
		return "json"
	}
	return "text"
}

func asJSON(v any) string {
	encoded, _ := value.ToJSON(v, value.JSONOptions{}) // The whole schema has been written as JSON before.
	return string(encoded)
}

// Key is its name in the form, apart from the form's own fields.
func (in *input) Key() string { return "field-" + in.Name }

func (in *input) Label() string { return cmp.Or(in.Title, in.Name) }

func (in *input) Value() string { return strings.Join(in.Values, "") }

func (in *input) Options() (options []choice) {
	for _, each := range in.Choices {
		options = append(options, choice{asJSON(each), value.Str(each), slices.Contains(in.Values, asJSON(each))})
	}
	return options
}

// parse returns what was entered. A field that is left empty is not given, but a box without a tick is an answer.
func (in *input) parse() (entered any, given bool, err error) {
	text := in.Value()
	switch {
	case in.Control == "checkbox":
		return text == "true", true, nil
	case in.Control == "boxes" && (text != "" || in.Required || in.Default != nil):
		text = "[" + strings.Join(in.Values, ",") + "]"
	case text == "":
		return nil, false, nil
	case in.Control == "text":
		return text, true, nil
	}
	entered, err = value.FromJSON([]byte(text))
	return entered, true, err
}

// read keeps what was sent, in case the form is shown again, and returns it as the hook's body.
func (f *actionForm) read(sent url.Values) ([]byte, error) {
	if len(f.Inputs) == 0 {
		f.Body = sent.Get("body")
		return []byte(f.Body), nil
	}
	for _, in := range f.Inputs {
		in.Values = sent[in.Key()]
	}
	body := value.NewDict()
	for _, in := range f.Inputs {
		entered, given, err := in.parse()
		if err != nil {
			return nil, &action.Refused{
				Status: http.StatusUnprocessableEntity, Field: in.Name,
				Cause: fmt.Sprintf("'%s' cannot be read: %v", in.Name, err),
			}
		}
		if given {
			body.Set(in.Name, entered)
		}
	}
	return value.ToJSON(body, value.JSONOptions{AllowNaN: true})
}

// blame shows a refusal, and marks the input that it is about.
func (f *actionForm) blame(refused *action.Refused) {
	f.Problem = refused.Cause
	for _, in := range f.Inputs {
		rest, found := strings.CutPrefix(refused.Field, in.Name)
		in.Invalid = found && (rest == "" || rest[0] == '.' || rest[0] == '[')
	}
}
