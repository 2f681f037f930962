// Package manual writes what users read about functions and states, from their declarations.
package manual

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Entry is a function or a state.
type Entry struct {
	decl.Doc
	Aliases []string
	// Signature is nil for users' own code.
	Signature *decl.Signature
	IsState   bool
	// Client is salt-api's name for a runner or a wheel function, and "" for any other.
	Client string
}

// OfFunction describes an execution function, a runner or a wheel function.
func OfFunction(function *module.Function) Entry {
	return Entry{function.Doc, function.Aliases, signatureOf(function.Signature), false, ""}
}

// OfState describes a state function.
func OfState(function *state.Function) Entry {
	return Entry{function.Doc, function.Aliases, signatureOf(function.Signature), true, ""}
}

func signatureOf(declared func() *decl.Signature) *decl.Signature {
	if declared == nil {
		return nil
	}
	return declared()
}

// Positional lists the arguments that can be given by position, in order. A state's are all given by name.
func (e Entry) Positional() (params []decl.Param) {
	if e.Signature == nil || e.IsState {
		return nil
	}
	for _, name := range e.Signature.Positional {
		switch param := e.Signature.Param(name); {
		case param != nil:
			params = append(params, *param)
		case slices.Contains(e.Signature.Ignored, name):
			params = append(params, decl.Param{Name: name, Help: "Has no effect here."})
		default:
			params = append(params, decl.Param{Name: name, Help: "Not supported: it must be None."})
		}
	}
	return params
}

// Params lists the parameters, the positional ones first, with Python's stars before those that take any number.
func (e Entry) Params() []decl.Param {
	if e.Signature == nil {
		return nil
	}
	params := e.Positional()
	if rest := e.Signature.Rest; rest != nil {
		params = append(params, decl.Param{Name: "*" + rest.Name, Help: rest.Help})
	}
	for _, param := range e.Signature.Params {
		if e.IsState || !slices.Contains(e.Signature.Positional, param.Name) {
			params = append(params, param)
		}
	}
	if extra := e.Signature.Extra; extra != nil {
		params = append(params, decl.Param{Name: "**" + extra.Name, Help: extra.Help})
	}
	return params
}

// orderNote says how far the order of Params binds. It is empty if all of it does. code writes a list of names.
func (e Entry) orderNote(code func([]string) string) string {
	if e.Signature == nil || e.IsState {
		return ""
	}
	var notes []string
	positional := e.Signature.Positional
	byNameOnly := func(param decl.Param) bool { return !slices.Contains(positional, param.Name) }
	if first := slices.IndexFunc(e.Signature.Params, byNameOnly); first >= 0 {
		notes = append(notes, "By name only: "+code([]string{e.Signature.Params[first].Name})+" and all after it.")
	}
	if other := e.Signature.OnRedHat; other != nil {
		notes = append(notes, "On Red Hat and its kin the order is "+code(other.Positional)+".")
	}
	return strings.Join(notes, " ")
}

// ExampleArguments reads the example.
func (e Entry) ExampleArguments() (*value.Dict, error) {
	loaded, err := yaml.Load("the example of "+e.Name, value.Text{S: e.Example})
	arguments, ok := loaded.(*value.Dict)
	if err == nil && loaded != nil && !ok {
		err = fmt.Errorf("the example of %s is not a mapping", e.Name)
	}
	return arguments, err
}

// Usage is the example as users would write it: a call in a template, or a state in an SLS file.
func (e Entry) Usage() string {
	arguments, _ := e.ExampleArguments()
	var parts []string
	for key, item := range arguments.All() {
		if e.IsState {
			data, _ := value.ToJSON(item, value.JSONOptions{})
			parts = append(parts, fmt.Sprintf("\n    - %s: %s", value.Str(key), data))
		} else {
			parts = append(parts, value.Str(key)+"="+value.Repr(item))
		}
	}
	if e.IsState {
		return fmt.Sprintf("example:\n  %s:%s", e.Name, strings.Join(parts, ""))
	}
	if e.Client != "" {
		return fmt.Sprintf("salt['saltutil.%s'](%s)", e.Client,
			strings.Join(append([]string{value.Repr(e.Name)}, parts...), ", "))
	}
	return fmt.Sprintf("salt['%s'](%s)", e.Name, strings.Join(parts, ", "))
}

// Text is the entry for a terminal.
func (e Entry) Text() string {
	if e.Signature == nil {
		return e.Summary
	}
	var out strings.Builder
	out.WriteString("\n    " + e.Summary + "\n\n")
	for _, param := range e.Params() {
		if usual := defaultOf(param); usual != "" {
			param.Name += " (" + usual + ")"
		}
		fmt.Fprintf(&out, "    %s\n        %s\n\n", param.Name, param.Help)
	}
	if note := e.orderNote(func(names []string) string { return strings.Join(names, ", ") }); note != "" {
		out.WriteString("    " + note + "\n\n")
	}
	out.WriteString("    Example:\n\n        " + strings.ReplaceAll(e.Usage(), "\n", "\n        ") + "\n")
	return out.String()
}

func defaultOf(param decl.Param) string {
	switch {
	case param.Required:
		return "required"
	case param.Default == nil:
		return ""
	}
	return value.Repr(param.Default)
}
