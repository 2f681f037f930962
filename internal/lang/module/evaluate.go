package module

import (
	"github.com/brine-sh/brine/internal/data/value"
)

// Evaluate calls a function for a template or a slot, whose result may go on into YAML or a command. Its retcode
// says nothing of whether the job succeeded.
//
// A function that reads an argument as text can return it in any form, without its marks. So its whole result counts
// as marked, unless it kept marks itself, or the marked text was only a word, by which something was looked up.
func (c *Call) Evaluate(function *Function, args []any, kwargs *value.Dict) (any, error) {
	result, err := c.WithOwnRetcode().Run(function, args, kwargs)
	if err != nil || !readsFreeText(function, args, kwargs) {
		return result, err
	}
	if _, keptMarks := value.OriginOf(result); keptMarks {
		return result, nil
	}
	return value.MarkLike(value.Tuple{value.Tuple(args), kwargs}, result), nil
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
			if span.Mark != value.Safe && !value.IsPlainWord(v.S[span.Start:span.End]) {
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
