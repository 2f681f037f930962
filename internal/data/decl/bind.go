package decl

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
)

// ArgumentError says what is wrong with one argument of a call.
type ArgumentError struct {
	// Name is the parameter, or "" if the fault lies with no single one.
	Name  string
	Cause string
}

func (e *ArgumentError) Error() string { return e.Cause }

func argumentError(name, format string, details ...any) error {
	return &ArgumentError{Name: name, Cause: fmt.Sprintf(format, details...)}
}

// Optional is a parameter of any type for which None differs from absence.
type Optional struct {
	Value any
	Given bool
}

// Bind fills an A from a call's arguments. The warnings name keywords that were let through unused.
func Bind[A any](args []any, kwargs *value.Dict) (bound A, warnings []string, err error) {
	return BindBy[A](For[A](), args, kwargs)
}

// BindBy is Bind by a signature of A that may have another order.
func BindBy[A any](signature *Signature, args []any, kwargs *value.Dict) (bound A, warnings []string, err error) {
	warnings, err = signature.bind(reflect.ValueOf(&bound).Elem(), args, kwargs)
	return bound, warnings, err
}

// Check binds a call's arguments and drops the result.
func (s *Signature) Check(args []any, kwargs *value.Dict) (warnings []string, err error) {
	return s.bind(reflect.New(s.declared).Elem(), args, kwargs)
}

// Pick fills an A from the keys of source that it declares, and leaves the others alone. It reads settings.
func Pick[A any](source *value.Dict) (A, error) {
	signature, picked := For[A](), value.NewDict()
	for key, item := range source.All() {
		if signature.Has(value.Str(key)) {
			picked.Set(key, item)
		}
	}
	bound, _, err := Bind[A](nil, picked)
	return bound, err
}

// Named returns a call's arguments under their parameters' own names, without converting them. Positional arguments
// that no parameter takes come back as rest. Access rules match on this, so that no spelling of a call escapes them.
func (s *Signature) Named(args []any, kwargs *value.Dict) (named *value.Dict, rest []any, err error) {
	named = value.NewDict()
	for _, name := range s.Positional[:min(len(args), len(s.Positional))] {
		named.Set(name, args[0])
		args = args[1:]
	}
	for key, item := range kwargs.All() {
		if at, ok := s.byName[value.Str(key)]; ok {
			key = s.Params[at].Name
			if earlier := named.Get(key); earlier != nil && item == nil {
				continue
			} else if earlier != nil && !value.Equal(earlier, item) {
				return nil, nil, argumentError(s.Params[at].Name, "'%s' is given twice", key)
			}
		}
		named.Set(key, item)
	}
	return named, args, nil
}

// Converted returns those of a call's arguments that the function does not receive as the values that they are.
func (s *Signature) Converted(args []any, kwargs *value.Dict) (converted []any) {
	named, _, _ := s.Named(args, kwargs) // Arguments that do not bind are never received.
	for _, param := range s.Params {
		switch param.Type {
		case reflect.TypeFor[any](), reflect.TypeFor[[]any](), reflect.TypeFor[Optional](),
			reflect.TypeFor[*value.Dict](), reflect.TypeFor[[]*value.Dict]():
		default:
			converted = append(converted, named.Get(param.Name))
		}
	}
	return converted
}

func (s *Signature) bind(into reflect.Value, args []any, kwargs *value.Dict) ([]string, error) {
	named, rest, err := s.Named(args, kwargs)
	if err != nil {
		return nil, err
	}
	if s.Rest != nil {
		into.FieldByIndex(s.Rest.index).Set(reflect.ValueOf(rest))
	} else if len(rest) > 0 {
		return nil, argumentError("", "too many arguments: got %d, takes %d", len(args), len(args)-len(rest))
	}
	var faults []error
	for i := range s.Params {
		faults = append(faults, s.Params[i].bind(into, named))
	}
	warnings, err := s.bindOthers(into, named)
	return warnings, joinFaults(append(faults, err))
}

// joinFaults reports every fault on one line: a missing argument is often explained by an unknown one.
func joinFaults(faults []error) error {
	var joined error
	for _, fault := range faults {
		if joined == nil {
			joined = fault
		} else if fault != nil {
			joined = fmt.Errorf("%w; %w", joined, fault)
		}
	}
	return joined
}

func (p *Param) bind(into reflect.Value, named *value.Dict) error {
	given, ok := named.Lookup(p.Name)
	field := into.FieldByIndex(p.index)
	if optional, isOptional := field.Addr().Interface().(*Optional); isOptional {
		*optional = Optional{Value: given, Given: ok}
		return nil
	}
	keepsNone := ok && (p.Nullable || field.Kind() == reflect.Interface)
	if given == nil && !keepsNone {
		if p.Required {
			return argumentError(p.Name, "'%s' is required", p.Name)
		}
		if p.Default == nil {
			return nil
		}
		given = value.Copy(p.Default)
	}
	if err := convert(field, given); err != nil {
		if _, nested := errors.AsType[*ArgumentError](err); nested {
			return argumentError(p.Name, "in '%s': %v", p.Name, err)
		}
		return argumentError(p.Name, "'%s' %v", p.Name, err)
	}
	return nil
}

func (s *Signature) bindOthers(into reflect.Value, named *value.Dict) (warnings []string, err error) {
	extra := value.NewDict()
	if s.Extra != nil {
		into.FieldByIndex(s.Extra.index).Set(reflect.ValueOf(extra))
	}
	for key, item := range named.All() {
		switch name := value.Str(key); {
		case s.Has(name), slices.Contains(s.Ignored, name):
		case slices.Contains(s.Unsupported, name):
			if item != nil {
				return nil, argumentError(name, "brine does not support Salt's '%s' here", name)
			}
		case s.Extra != nil:
			extra.Set(key, item)
		case strings.HasPrefix(name, "__"):
		case s.WarnUnknown:
			warnings = append(warnings,
				fmt.Sprintf("'%s' is unknown, and is ignored%s", name, suggest.Hint(name, s.Names())))
		default:
			return nil, argumentError(name, "'%s' is unknown%s", name, suggest.Hint(name, s.Names()))
		}
	}
	return warnings, nil
}
