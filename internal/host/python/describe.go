package python

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// description is what importing a file showed.
type description struct {
	// names are those that the module goes by, and functions gives each one's doc, outputter and argspec.
	names     []string
	functions *value.Dict
	// declined is why its __virtual__ turned it down, and fault why it could not be imported.
	declined string
	fault    error
}

// describe imports a file, once. One that does not load is tried again, since a state may install what it lacks;
// but not one that hangs or crashes Python, which is too costly to learn twice.
func (b *Bridge) describe(call *module.Call, f *file) *description {
	// A nested call never waits: its own caller may be importing the file.
	if f.described() == nil && call.Context.Value(depthKey{}) == nil {
		select {
		case f.importing <- struct{}{}:
			defer func() { <-f.importing }()
		case <-call.Context.Done():
			return &description{fault: context.Cause(call.Context)}
		}
	}
	if known := f.described(); known != nil {
		return known
	}
	reply, err := b.newExchange(call.WithOwnRetcode(), f.kind,
		"importing "+f.path).withLoadTimeout().run(value.DictOf("op", "describe", "path", f.path))
	facts, _ := reply.(*value.Dict)
	found := &description{
		names: value.Strings(facts.Get("names")), functions: facts.GetDict("functions"),
		declined: facts.GetString("declined"), fault: err,
	}
	_, broken := errors.AsType[*brokenError](err)
	if len(found.names) > 0 || broken && call.Context.Err() == nil {
		f.mu.Lock()
		f.known = found
		f.mu.Unlock()
	}
	return found
}

func (f *file) described() *description {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.known
}

// definition is a function in a file that has loaded.
type definition struct {
	file *file
	*description
	// name is the full name, and function the part after the dot.
	name, function string
}

func (d *definition) facts() *value.Dict {
	return d.functions.GetDict(d.function)
}

// request calls one of the file's functions.
func (d *definition) request(op string, fields ...any) *value.Dict {
	return value.DictOf(append([]any{"op", op, "path", d.file.path, "function", d.function}, fields...)...)
}

// define finds a custom function. It returns neither that nor an error if no file has anything to say of the name.
// A built-in function does not stand in for a file that means to replace it and is broken.
func (b *Bridge) define(call *module.Call, kind, name string, builtIn bool) (*definition, error) {
	owner, function, _ := strings.Cut(name, ".")
	if function == "" || call.Context.Value(builtInOnlyKey{}) != nil {
		return nil, nil
	}
	var reasons []string
	for _, f := range b.libraryOf(call).candidates(kind, name, builtIn) {
		switch found := b.describe(call, f); {
		case slices.Contains(found.names, owner) && found.functions.Has(function):
			return &definition{f, found, name, function}, nil
		case call.Context.Err() != nil:
			return nil, found.fault
		case !slices.Contains(f.outline().names, owner):
		case found.fault != nil:
			reasons = append(reasons, found.fault.Error())
		case found.declined != "" && !builtIn:
			reasons = append(reasons, fmt.Sprintf("'%s' __virtual__ returned False: %s", f.stem, found.declined))
		}
	}
	if len(reasons) > 0 {
		return nil, &module.NotAvailableError{Name: name, Detail: strings.Join(reasons, "\n")}
	}
	return nil, nil
}

// withCustomNames adds the names in each file that loads, and sorts them.
func (b *Bridge) withCustomNames(call *module.Call, kind string, names []string) []string {
	for _, f := range b.libraryOf(call).files[kind] {
		found := b.describe(call, f)
		for _, owner := range found.names {
			for function := range found.functions.All() {
				names = append(names, owner+"."+value.Str(function))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ownersOf returns the modules among names that have a function.
func ownersOf(function string, names []string) (owners []string) {
	for _, name := range names {
		if owner, ok := strings.CutSuffix(name, "."+function); ok {
			owners = append(owners, owner)
		}
	}
	return owners
}
