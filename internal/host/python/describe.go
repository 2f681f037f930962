package python

import (
	"cmp"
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
	if known := f.described(); known != nil {
		return known
	}
	release, err := takeTurn(call, f.importing)
	if err != nil {
		return &description{fault: err}
	}
	defer release()
	if known := f.described(); known != nil {
		return known
	}
	reply, err := b.newExchange(call.WithOwnRetcode(), f.kind, "importing "+f.path).withLoadTimeout().
		run(value.DictOf("op", "describe", "path", f.path, "installed", f.from != nil))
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

// takeTurn waits for the one place in turn. A nested call never waits: its own caller may hold the place.
func takeTurn(call *module.Call, turn chan struct{}) (release func(), err error) {
	if call.Context.Value(depthKey{}) != nil {
		return func() {}, nil
	}
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-call.Context.Done():
		return nil, context.Cause(call.Context)
	}
}

func (d *description) fullNames() (names []string) {
	for _, owner := range d.names {
		for function := range d.functions.All() {
			names = append(names, owner+"."+value.Str(function))
		}
	}
	return names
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
	return value.DictOf(append([]any{
		"op", op, "path", d.file.path, "installed", d.file.from != nil, "function", d.function,
	}, fields...)...)
}

func splitName(name string) (owner, function string) {
	owner, function, _ = strings.Cut(name, ".")
	return owner, function
}

// define finds a function in the tree's files, and then, unless it is built in, in the long tail. It returns neither
// that nor an error if no file has anything to say of the name.
func (b *Bridge) define(call *module.Call, kind, name string, builtIn bool) (*definition, error) {
	if _, function := splitName(name); function == "" || call.Context.Value(builtInOnlyKey{}) != nil {
		return nil, nil
	}
	found, isBroken, err := b.defineIn(call, b.libraryOf(call).candidates(kind, name, builtIn), name)
	switch {
	case found != nil || isBroken:
		// Nothing stands in for a file that means to have the name, and is broken.
		return found, err
	case builtIn:
		return nil, nil
	}
	found, _, tailErr := b.defineIn(call, b.tailCandidates(call, kind, name), name)
	if found != nil {
		return found, nil
	}
	return nil, cmp.Or(err, tailErr)
}

// defineIn tries files in order. Its error has the reasons of those that declined, or could not be imported.
func (b *Bridge) defineIn(call *module.Call, files []*file, name string) (_ *definition, isBroken bool, _ error) {
	owner, function := splitName(name)
	var reasons []string
	for _, f := range files {
		switch found := b.describe(call, f); {
		case slices.Contains(found.names, owner) && found.functions.Has(function):
			return &definition{f, found, name, function}, false, nil
		case call.Context.Err() != nil:
			return nil, true, found.fault
		case !slices.Contains(f.outline().names, owner):
		case found.fault != nil:
			reasons, isBroken = append(reasons, found.fault.Error()), true
		case found.declined != "":
			reason := fmt.Sprintf("'%s' __virtual__ returned False: %s", owner, found.declined)
			if f.stem != owner {
				reason += " (in " + f.stem + ".py)"
			}
			reasons = append(reasons, reason)
		case f.stem == owner && !slices.Contains(found.names, owner):
			reasons = append(reasons, fmt.Sprintf("%s.py goes by the name '%s'", owner, found.names[0]))
		}
	}
	if len(reasons) > 0 {
		return nil, isBroken, &module.NotAvailableError{Name: name, Detail: strings.Join(reasons, "\n")}
	}
	return nil, false, nil
}

// defineOver is define, given the error with which brine's own resolver answered. It returns neither a definition nor
// an error if the built-in function stands.
func (b *Bridge) defineOver(call *module.Call, kind, name string, missing error) (*definition, error) {
	if missing == nil && b.handsOver(call, kind, name) {
		missing = &module.NotAvailableError{Name: name, Detail: "This system's own module of that name lacks it"}
	}
	// What the settings forbid of brine's own, they forbid of Salt's too.
	found, err := b.define(call, kind, name, missing == nil || isForbidden(missing))
	if found == nil && err == nil && missing != nil {
		err = b.withAdvice(call, kind, name, missing)
	}
	return found, err
}

// defineUnless is defineOver for a kind whose built-ins have no resolver.
func (b *Bridge) defineUnless(call *module.Call, kind, name string, builtIn bool) (*definition, error) {
	if builtIn {
		return b.define(call, kind, name, true)
	}
	return b.defineOver(call, kind, name, &module.NotAvailableError{Name: name})
}

func isForbidden(err error) bool {
	missing, ok := errors.AsType[*module.NotAvailableError](err)
	return ok && missing.Forbidden
}

// withCustomNames adds to the built-in names those in each file that loads, and sorts them.
func (b *Bridge) withCustomNames(call *module.Call, kind string, names []string) []string {
	wanted, whole := module.TakeNarrowing(call)
	names = slices.DeleteFunc(names, func(name string) bool {
		owner, _ := splitName(name)
		return wanted.Includes(owner) && b.handsOver(whole, kind, name)
	})
	for _, f := range b.libraryOf(call).files[kind] {
		names = append(names, b.describe(whole, f).fullNames()...)
	}
	names = append(names, b.tailNames(call, kind)...)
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
