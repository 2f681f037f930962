// Package decl turns a tagged struct into a function's signature: its binder and its documentation.
//
// Fields are parameters, in positional order unless InOrder gives another. Embedded structs add theirs in place.
//
//	Name  string `arg:"name,required" help:"The file to manage."`
//	Mode  any    `arg:"mode" alias:"file_mode" help:"..."`
//	Diff  bool   `arg:"show_changes" default:"true" help:"..."`
//
// Options after the name: required; keyword (never positional); rest (a []any for Python's *args); extra (a
// *value.Dict for **kwargs); nullable (None is kept as the zero value, where it would otherwise mean the default).
// A default is JSON, or bare text.
//
// A blank field describes the arguments that have no field:
//
//	_ struct{} `unknown:"warn" unsupported:"selinux,attrs" ignored:"win_owner"`
//
// Unknown keywords are an error unless unknown is "warn", which is for functions whose Salt original takes
// **kwargs; a later "refuse" takes that back. Unsupported ones are Salt's and would change the outcome, so any value
// but None is an error. Ignored ones have no meaning here. Keywords that start with two underscores are Salt's own, and
// are never refused.
package decl

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
)

// Doc is what users read about a function.
type Doc struct {
	// Name is the full name, such as "file.managed".
	Name string
	// Summary says in its first sentence what the function does. Its limits and differences from Salt may follow.
	Summary string
	// Example holds the arguments of one call, as a YAML mapping, or "" if it takes none. A test binds it.
	Example string
	// ArgSpec is what sys.argspec shows of a custom function, which has no Signature.
	ArgSpec *value.Dict
}

// Synopsis is the summary's first sentence, for lists of functions.
func (d Doc) Synopsis() string {
	if first, _, more := strings.Cut(d.Summary, ". "); more {
		return first + "."
	}
	return d.Summary
}

// Param is one parameter.
type Param struct {
	Name     string
	Aliases  []string
	Help     string
	Required bool
	Nullable bool
	// Default is None unless the declaration gives one.
	Default any
	Type    reflect.Type

	index []int
}

// Signature is the parameters of one function.
type Signature struct {
	Params []Param
	// Positional names the arguments that can be given by position, in order. Besides Params it may name unsupported
	// and ignored ones, which keep the places that they have in Salt.
	Positional []string
	// OnRedHat replaces the signature on hosts of that os_family, where Salt's pkg functions have another order.
	OnRedHat *Signature
	// Rest and Extra are Python's *args and **kwargs, or nil.
	Rest, Extra *Param
	WarnUnknown bool
	Unsupported []string
	Ignored     []string

	declared reflect.Type
	byName   map[string]int
}

var signatures sync.Map

// For returns the signature that the struct A declares. It is worked out on first use, to keep start-up quick.
func For[A any]() *Signature {
	return signatureOf(reflect.TypeFor[A]())
}

func signatureOf(declared reflect.Type) *Signature {
	if known, ok := signatures.Load(declared); ok {
		return known.(*Signature)
	}
	signature := &Signature{declared: declared, byName: map[string]int{}}
	signature.addFields(declared, nil)
	signatures.Store(declared, signature)
	return signature
}

func (s *Signature) addFields(declared reflect.Type, parent []int) {
	for i := range declared.NumField() {
		field, index := declared.Field(i), append(slices.Clone(parent), i)
		switch {
		case field.Name == "_":
			if unknown, said := field.Tag.Lookup("unknown"); said {
				s.WarnUnknown = unknown == "warn"
			}
			s.Unsupported = append(s.Unsupported, words(field.Tag.Get("unsupported"))...)
			s.Ignored = append(s.Ignored, words(field.Tag.Get("ignored"))...)
		case field.Tag.Get("arg") != "":
			s.addParam(field, index)
		case field.Anonymous:
			s.addFields(field.Type, index)
		}
	}
}

func (s *Signature) addParam(field reflect.StructField, index []int) {
	options := words(field.Tag.Get("arg"))
	name, options := options[0], options[1:]
	param := Param{
		Name:     name,
		Aliases:  words(field.Tag.Get("alias")),
		Help:     field.Tag.Get("help"),
		Required: slices.Contains(options, "required"),
		Nullable: slices.Contains(options, "nullable"),
		Type:     field.Type,
		index:    index,
	}
	if text, ok := field.Tag.Lookup("default"); ok {
		param.Default = text
		if parsed, err := value.FromJSON([]byte(text)); err == nil {
			param.Default = parsed
		}
	}
	switch {
	case slices.Contains(options, "rest"):
		s.Rest = &param
	case slices.Contains(options, "extra"):
		s.Extra = &param
	default:
		for _, name := range append([]string{name}, param.Aliases...) {
			if _, taken := s.byName[name]; taken {
				panic(fmt.Sprintf("decl: the parameter %q is declared twice", name))
			}
			s.byName[name] = len(s.Params)
		}
		s.Params = append(s.Params, param)
		if s.Rest == nil && !slices.Contains(options, "keyword") {
			s.Positional = append(s.Positional, name)
		}
	}
}

// InOrder returns the signature with only these arguments positional. Each list has names with commas between them.
func (s *Signature) InOrder(lists ...string) *Signature {
	ordered := *s
	ordered.Positional = words(strings.Join(lists, ","))
	for i, name := range ordered.Positional {
		if param := s.Param(name); param != nil {
			ordered.Positional[i] = param.Name
		} else if !slices.Contains(s.Ignored, name) && !slices.Contains(s.Unsupported, name) {
			panic(fmt.Sprintf("decl: the order names %q, which %s does not declare", name, s.declared))
		}
	}
	return &ordered
}

// Variants returns each signature by which some host binds a call: this one, and OnRedHat if there is one.
func (s *Signature) Variants() []*Signature {
	if s.OnRedHat == nil {
		return []*Signature{s}
	}
	return []*Signature{s, s.OnRedHat}
}

func words(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// Has tells whether a parameter goes by this name.
func (s *Signature) Has(name string) bool {
	_, ok := s.byName[name]
	return ok
}

// Param returns the parameter that goes by this name, or nil.
func (s *Signature) Param(name string) *Param {
	if at, ok := s.byName[name]; ok {
		return &s.Params[at]
	}
	return nil
}

// Names lists the parameters as they are declared.
func (s *Signature) Names() []string {
	names := make([]string, len(s.Params))
	for i, param := range s.Params {
		names[i] = param.Name
	}
	return names
}
