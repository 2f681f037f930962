package schema

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Field is a property at the top of a schema.
type Field struct {
	Name, Title, Description string
	// Type is "" unless the schema names just one.
	Type     string
	Required bool
	Default  any
	// Choices are the values that it may have, or for an array those that its items may.
	Choices []any
}

// Fields lists the properties in the order in which they were written. A nil schema has none.
func (s *Schema) Fields() (fields []Field) {
	if s == nil {
		return nil
	}
	root := s.followed(s.written)
	for key := range root.GetDict("properties").All() {
		name, property := value.Str(key), s.followed(root.GetDict("properties").GetDict(key))
		field := Field{
			Name: name, Title: property.GetString("title"), Description: property.GetString("description"),
			Required: slices.Contains(value.Strings(root.Get("required")), name),
			Default:  property.Get("default"),
		}
		if types := value.Strings(property.Get("type")); len(types) == 1 {
			field.Type = types[0]
		}
		if field.Type == "array" {
			property = s.followed(property.GetDict("items"))
		}
		field.Choices = value.Listify(property.Get("enum"))
		fields = append(fields, field)
	}
	return fields
}

// followed lays a part of the schema over the one that its $ref names.
func (s *Schema) followed(part *value.Dict) *value.Dict {
	pointer, isLocal := strings.CutPrefix(part.GetString("$ref"), "#")
	if !isLocal || !strings.HasPrefix(pointer, "/") {
		return part
	}
	merged := s.at(pointer).Clone()
	for key, item := range part.All() {
		merged.Set(key, item)
	}
	return merged
}
