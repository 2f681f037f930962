// Package schema checks values against a JSON Schema, and lists a schema's fields for a form.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/brine-sh/brine/internal/data/value"
)

// Schema is a compiled JSON Schema, of draft 2020-12 or 7.
type Schema struct {
	written  *value.Dict
	resolved *jsonschema.Resolved
}

// Compile refuses a schema with a part that would check nothing. It fetches no $ref.
func Compile(written *value.Dict) (*Schema, error) {
	var root jsonschema.Schema
	if err := decode(written, &root); err != nil {
		return nil, err
	}
	// By the standard, text or a list would pass a schema that only speaks of fields.
	if !written.Has("type") && (written.Has("properties") || written.Has("required")) {
		root.Type = "object"
	}
	if err := checkKeywords(&root); err != nil {
		return nil, err
	}
	resolved, err := root.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		return nil, err
	}
	return &Schema{written, resolved}, nil
}

func decode(from, into any) error {
	// NaN would otherwise be checked as null.
	encoded, err := value.ToJSON(from, value.JSONOptions{AllowNaN: true})
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// checkKeywords finds what the standard ignores, such as a misspelt keyword, which would let any value through.
func checkKeywords(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	for keyword := range s.Extra {
		if !strings.HasPrefix(keyword, "x-") {
			return fmt.Errorf("'%s' is not a keyword of JSON Schema", keyword)
		}
	}
	if s.Format != "" {
		return errors.New("'format' would not be checked; use 'pattern'")
	}
	types := []string{"string", "integer", "number", "boolean", "array", "object", "null"}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if name != "" && !slices.Contains(types, name) {
			return fmt.Errorf("a type is one of %s, not '%s'", strings.Join(types, ", "), name)
		}
	}
	var faults []error
	for _, field := range reflect.ValueOf(*s).Fields() {
		switch below := field.Interface().(type) {
		case *jsonschema.Schema:
			faults = append(faults, checkKeywords(below))
		case []*jsonschema.Schema:
			for _, each := range below {
				faults = append(faults, checkKeywords(each))
			}
		case map[string]*jsonschema.Schema:
			for _, each := range below {
				faults = append(faults, checkKeywords(each))
			}
		}
	}
	return errors.Join(faults...)
}

// Apply gives a mapping the defaults of the fields that it lacks, and returns nil if the value then fits.
func (s *Schema) Apply(v any) *Misfit {
	if mapping, ok := v.(*value.Dict); ok {
		for _, field := range s.Fields() {
			if field.Default != nil && !mapping.Has(field.Name) {
				mapping.Set(field.Name, field.Default)
			}
		}
	}
	var plain any
	if err := decode(v, &plain); err != nil {
		return &Misfit{Cause: "holds a value that JSON does not have"}
	}
	if err := s.resolved.Validate(plain); err != nil {
		return s.explain(err)
	}
	return nil
}

// at returns the part of the schema that a JSON pointer names, or nil.
func (s *Schema) at(pointer string) *value.Dict {
	var part any = s.written
	for _, step := range strings.Split(pointer, "/")[1:] {
		items, _ := value.AsSlice(part)
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(items) {
			part = items[index]
		} else {
			mapping, _ := part.(*value.Dict)
			part = mapping.Get(unescape(step))
		}
	}
	found, _ := part.(*value.Dict)
	return found
}

func unescape(step string) string { return strings.NewReplacer("~1", "/", "~0", "~").Replace(step) }
