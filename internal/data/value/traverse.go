package value

import (
	"cmp"
	"strconv"
	"strings"
)

// DefaultDelimiter separates the keys of a path.
const DefaultDelimiter = ":"

// Traverse follows a path such as "app:users:0" through dicts and lists, as Salt's traverse_dict_and_list does.
// An empty delimiter means DefaultDelimiter. What it finds is not copied.
func Traverse(data any, key, delimiter string) (any, bool) {
	for part := range strings.SplitSeq(key, cmp.Or(delimiter, DefaultDelimiter)) {
		var ok bool
		if data, ok = Child(data, part); !ok {
			return nil, false
		}
	}
	return data, true
}

// TraverseValue is Traverse for a key as a user gives it: a path, a list of keys, or one key that is not text.
func TraverseValue(data, key any, delimiter string) (any, bool) {
	if path, ok := AsString(key); ok {
		return Traverse(data, path, delimiter)
	}
	keys, isList := AsSlice(key)
	if !isList {
		keys = []any{key}
	}
	for _, part := range keys {
		var ok bool
		if data, ok = Child(data, part); !ok {
			return nil, false
		}
	}
	return data, true
}

// Child follows one key of a path.
func Child(data, key any) (any, bool) {
	if items, ok := AsSlice(data); ok {
		return childOfList(items, key)
	}
	dict, _ := data.(*Dict)
	if found, ok := dict.Lookup(key); ok {
		return found, true
	}
	if typed, ok := typedKey(Str(key)); ok {
		return dict.Lookup(typed)
	}
	return nil, false
}

// childOfList prefers a key of a dict in the list to a position.
func childOfList(items []any, key any) (any, bool) {
	position, err := strconv.Atoi(strings.TrimSpace(Str(key)))
	if err == nil {
		key = position
	}
	for _, item := range items {
		dict, _ := item.(*Dict)
		if found, ok := dict.Lookup(key); ok {
			return found, true
		}
	}
	if position < 0 {
		position += len(items)
	}
	if err != nil || position < 0 || position >= len(items) {
		return nil, false
	}
	return items[position], true
}

// typedKey returns the key that YAML would have made of text, if that is not a string.
func typedKey(text string) (any, bool) {
	switch text {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	case "None", "null", "Null", "NULL", "~":
		return nil, true
	}
	if text == "" || strings.Trim(text, "+-.0123456789") != "" {
		return nil, false
	}
	if whole, err := strconv.Atoi(text); err == nil {
		return whole, true
	}
	fraction, err := strconv.ParseFloat(text, 64)
	return fraction, err == nil
}
