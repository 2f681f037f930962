package module

import (
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/value"
)

// Evaluate calls a function for a template or a slot, whose result may go on into YAML or a command. Its retcode
// says nothing of whether the job succeeded.
//
// A function that reads an argument as text can return it in any form, without its marks. So its whole result counts
// as event text, unless it kept marks itself, or the event gave only a name, by which something was looked up.
func (c *Call) Evaluate(function *Function, args []any, kwargs *value.Dict) (any, error) {
	result, err := c.WithOwnRetcode().Run(function, args, kwargs)
	if err == nil && readsFreeText(function, args, kwargs) && !value.HasMarks(result) {
		result = value.MarkAll(result)
	}
	return result, err
}

func readsFreeText(function *Function, args []any, kwargs *value.Dict) bool {
	if function.Signature == nil || !value.HasMarks(value.Tuple(args)) && !value.HasMarks(kwargs) {
		return false
	}
	return holdsFreeText(value.Tuple(function.Signature().Converted(args, kwargs)), 0)
}

func holdsFreeText(v any, depth int) bool {
	items, _ := value.AsSlice(v)
	switch v := v.(type) {
	case *value.Dict:
		items = append(v.Keys(), v.Values()...)
	case value.Text:
		for _, span := range v.Spans {
			if span.Mark != value.Safe && !isName(v.S[span.Start:span.End]) {
				return true
			}
		}
	}
	for _, item := range items {
		if depth >= value.MaxDepth || holdsFreeText(item, depth+1) {
			return true
		}
	}
	return false
}

// isName tells whether text is one word to a shell, to YAML and to the reader of key=value arguments, and no option.
func isName(text string) bool {
	return !strings.HasPrefix(text, "-") && !strings.HasSuffix(text, ":") && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_@+:./-", r)
	})
}
