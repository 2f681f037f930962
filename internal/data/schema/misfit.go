package schema

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Misfit says where a value breaks its schema. It never quotes the value, which may be a secret.
type Misfit struct {
	// Field is a path such as hosts[].port, or "" for the whole value.
	Field string
	Cause string
}

func (m *Misfit) Error() string {
	if m.Field == "" {
		return "the body " + m.Cause
	}
	return fmt.Sprintf("'%s' %s", m.Field, m.Cause)
}

// demands put a keyword's value into words.
var demands = map[string]string{
	"type": "must be of the type %s", "enum": "must be one of %s", "const": "must be %s", "pattern": "must match %s",
	"minimum": "must be at least %s", "maximum": "must be at most %s", "multipleOf": "must be a multiple of %s",
	"exclusiveMinimum": "must be above %s", "exclusiveMaximum": "must be below %s",
	"minLength": "must have at least %s characters", "maxLength": "must have at most %s characters",
	"minItems": "must have at least %s items", "maxItems": "must have at most %s items",
}

// explain reads the library's error, which has only text: "validating POINTER" for each schema that it entered, around
// "KEYWORD: cause".
func (s *Schema) explain(err error) *Misfit {
	var field, pointer string
	for inner := errors.Unwrap(err); inner != nil; err, inner = inner, errors.Unwrap(inner) {
		pointer = strings.TrimPrefix(strings.TrimSuffix(err.Error(), ": "+inner.Error()), "validating ")
		switch steps := strings.Split(pointer, "/"); {
		case steps[0] != "":
			pointer = ""
		case steps[len(steps)-2] == "properties":
			field += "." + unescape(steps[len(steps)-1])
		case steps[len(steps)-1] == "items":
			field += "[]"
		}
	}
	text := err.Error()
	keyword := text[:max(strings.IndexAny(text, ": ["), 0)]
	cause := fmt.Sprintf("does not fit the schema's '%s'", keyword)
	switch demand := s.at(pointer).Get(keyword); {
	case keyword == "required" || keyword == "dependentRequired":
		field, cause = field+"."+firstListed(text), "is required"
	case keyword == "unexpected":
		field, cause = field+"."+firstListed(text), "is not a field that the schema allows"
	case demands[keyword] != "" && demand != nil:
		cause = fmt.Sprintf(demands[keyword], strings.Join(value.Strings(demand), ", "))
	}
	return &Misfit{Field: value.Shorten(strings.TrimPrefix(field, "."), 200), Cause: cause}
}

// firstListed returns the first name of the quoted list in a message.
func firstListed(message string) string {
	_, list, _ := strings.Cut(message, " [")
	quoted, _ := strconv.QuotedPrefix(list)
	name, _ := strconv.Unquote(quoted)
	return name
}
