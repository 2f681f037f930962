package decl

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

// Unmarshaler is a parameter type that reads its own value. Its error should read on from the parameter's name,
// as in "must be an octal mode".
type Unmarshaler interface {
	UnmarshalValue(v any) error
}

// convert stores v in a field of one of these types:
//
//	any, *value.Dict, value.Text    as given, marks included
//	string                          any scalar, printed, without marks
//	bool, int, float64              also from text that spells one
//	time.Duration                   from seconds
//	[]T                             a list, or one item on its own
//	map[string]T, a tagged struct   from a mapping
//	*T                              nil when absent or None
func convert(field reflect.Value, v any) error {
	if v == nil {
		return nil
	}
	switch target := field.Addr().Interface().(type) {
	case Unmarshaler:
		return target.UnmarshalValue(v)
	case *any:
		*target = v
		return nil
	case **value.Dict:
		dict, err := mapping(v)
		*target = dict
		return err
	case *value.Text:
		text, err := scalarText(v)
		*target = text
		return err
	case *time.Duration:
		seconds, err := number(v)
		*target = time.Duration(max(min(seconds, longestSeconds), -longestSeconds) * float64(time.Second))
		return err
	}
	return convertKind(field, v)
}

// A century stands for "for ever", and still fits a time.Duration.
const longestSeconds = 100 * 365 * 24 * 3600

func convertKind(field reflect.Value, v any) error {
	switch field.Kind() {
	case reflect.String:
		text, err := scalarText(v)
		field.SetString(text.S)
		return err
	case reflect.Bool:
		field.SetBool(boolean(v))
		return nil
	case reflect.Int, reflect.Int64:
		n, err := integer(v)
		field.SetInt(int64(n))
		return err
	case reflect.Float64:
		f, err := number(v)
		field.SetFloat(f)
		return err
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return convert(field.Elem(), v)
	case reflect.Slice:
		return convertSlice(field, value.Listify(v))
	case reflect.Map:
		return convertMap(field, v)
	case reflect.Struct:
		dict, err := mapping(v)
		if err == nil {
			_, err = signatureOf(field.Type()).bind(field, nil, dict)
		}
		return err
	default:
		panic(fmt.Sprintf("decl: a parameter cannot have the type %s", field.Type()))
	}
}

func convertSlice(field reflect.Value, items []any) error {
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if err := convert(field.Index(i), item); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

func convertMap(field reflect.Value, v any) error {
	dict, err := mapping(v)
	if err != nil {
		return err
	}
	field.Set(reflect.MakeMapWithSize(field.Type(), dict.Len()))
	for key, item := range dict.All() {
		converted := reflect.New(field.Type().Elem()).Elem()
		if err := convert(converted, item); err != nil {
			return fmt.Errorf("key '%s': %w", value.Str(key), err)
		}
		field.SetMapIndex(reflect.ValueOf(value.Str(key)), converted)
	}
	return nil
}

func mismatch(want string, v any) error {
	if _, isText := value.AsString(v); isText {
		return fmt.Errorf("must be %s, not %.60s", want, value.Repr(v))
	}
	return fmt.Errorf("must be %s, not a value of type %s", want, value.TypeName(v))
}

func mapping(v any) (*value.Dict, error) {
	if dict, ok := v.(*value.Dict); ok {
		return dict, nil
	}
	return nil, mismatch("a mapping", v)
}

func scalarText(v any) (value.Text, error) {
	switch v := v.(type) {
	case *value.Dict, *value.List, value.Tuple:
		return value.Text{}, mismatch("text", v)
	case []byte:
		return value.Text{S: string(v)}, nil
	}
	return value.StrText(v), nil
}

// boolean reads the text "False" as false, where Python's truth test would silently do the opposite of what it says.
func boolean(v any) bool {
	if text, ok := value.AsString(v); ok {
		switch strings.ToLower(text) {
		case "false", "no", "off", "none", "null", "~", "0":
			return false
		}
	}
	return value.Truth(v)
}

func integer(v any) (int, error) {
	switch n := v.(type) {
	case int:
		return n, nil
	case float64:
		if n == math.Trunc(n) && math.Abs(n) < 1<<63 {
			return int(n), nil
		}
	case string, value.Text:
		if parsed, err := strconv.Atoi(strings.TrimSpace(value.Str(n))); err == nil {
			return parsed, nil
		}
	}
	return 0, mismatch("a whole number", v)
}

func number(v any) (float64, error) {
	if f, err := strconv.ParseFloat(strings.TrimSpace(value.Str(v)), 64); err == nil && !math.IsNaN(f) {
		return f, nil
	}
	return 0, mismatch("a number", v)
}
