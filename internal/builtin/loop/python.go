package loop

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja"
)

// identityTest matches strings too, so that what is inside them is passed over.
var identityTest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\bis\s+(?:not\s+)?(?:None|True|False)\b`)
})

// asJinja respells Python's "is None", "is True" and "is False". Otherwise the two languages' expressions nearly agree.
func asJinja(expression string) string {
	return identityTest().ReplaceAllStringFunc(expression, func(found string) string {
		if strings.HasPrefix(found, "is") {
			return strings.ToLower(found)
		}
		return found
	})
}

// pythonFunctions are the built-in functions of Python that conditions use.
func pythonFunctions() *value.Dict {
	functions := value.NewDict()
	for name, function := range map[string]func(any) (any, error){
		"str":   func(v any) (any, error) { return value.Str(v), nil },
		"bool":  func(v any) (any, error) { return value.Truth(v), nil },
		"float": func(v any) (any, error) { return strconv.ParseFloat(strings.TrimSpace(value.Str(v)), 64) },
		"int":   integer,
		"len":   onItems(func(all []any) any { return len(all) }),
		"list":  onItems(func(all []any) any { return value.NewList(all...) }),
		"any":   onItems(func(all []any) any { return slices.ContainsFunc(all, value.Truth) }),
		"all": onItems(func(all []any) any {
			return !slices.ContainsFunc(all, func(v any) bool { return !value.Truth(v) })
		}),
	} {
		functions.Set(name, jinja.Func(func(args []any, _ *value.Dict) (any, error) {
			if len(args) != 1 {
				return nil, fmt.Errorf("%s takes one argument", name)
			}
			return function(args[0])
		}))
	}
	return functions
}

func integer(v any) (any, error) {
	switch v := v.(type) {
	case float64:
		return int(v), nil
	case bool:
		if v {
			return 1, nil
		}
		return 0, nil
	}
	return strconv.Atoi(strings.TrimSpace(value.Str(v)))
}

func onItems(use func([]any) any) func(any) (any, error) {
	return func(v any) (any, error) {
		if text, ok := value.AsString(v); ok {
			v = value.From(strings.Split(text, ""))
		} else if mapping, ok := v.(*value.Dict); ok {
			v = value.Tuple(mapping.Keys())
		}
		all, ok := value.AsSlice(v)
		if !ok {
			return nil, errors.New("a list, a mapping or a string is needed, not a value of type " + value.TypeName(v))
		}
		return use(all), nil
	}
}
