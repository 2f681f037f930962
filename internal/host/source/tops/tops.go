// Package tops asks the sources that master_tops names which states an agent gets, beside those of the top files.
package tops

import (
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Source returns {environment: [SLS names]} for the agent whose id and grains the call's host has. Its options are
// its value in master_tops.
type Source func(call *module.Call, options any) (*value.Dict, error)

var builtIn = map[string]Source{"ext_nodes": fromClassifier}

// SourceError is the failure of a source. Its cause may quote what the source knows of other agents.
type SourceError struct {
	Name  string
	Cause error
}

func (e *SourceError) Error() string {
	return fmt.Sprintf("the master_tops source '%s' failed: %v", e.Name, e.Cause)
}

// Assigned joins what all sources assign to the call's agent. If one fails, there is no answer.
func Assigned(call *module.Call) (*value.Dict, error) {
	setting := call.Host.Opts.Get("master_tops")
	sources, ok := setting.(*value.Dict)
	if !ok && value.Truth(setting) {
		return nil, fmt.Errorf("master_tops must be a mapping of sources, not a %s", value.TypeName(setting))
	}
	assigned := value.NewDict()
	for key, options := range sources.All() {
		name := value.Str(key)
		source, err := find(call, name)
		if source == nil {
			return nil, errors.Join(fmt.Errorf("the master_tops source '%s' is not available", name), err)
		}
		more, err := source(call, options)
		if err == nil {
			err = add(assigned, more)
		}
		if err != nil {
			return nil, &SourceError{name, err}
		}
	}
	return assigned, nil
}

func find(call *module.Call, name string) (Source, error) {
	if call.Host.Custom == nil {
		return builtIn[name], nil
	}
	function, err := call.Host.Custom.Find(call, "tops", name+".top", builtIn[name] != nil)
	if err != nil {
		return nil, err
	} else if function == nil {
		return builtIn[name], nil
	}
	// A source in Python reads its options from __opts__.
	return func(call *module.Call, _ any) (*value.Dict, error) {
		opts := call.Opts().Clone()
		opts.Set("grains", call.Grains())
		returned, err := call.Run(function, nil, value.DictOf("opts", opts, "grains", call.Grains()))
		assigned, ok := returned.(*value.Dict)
		if err == nil && !ok && returned != nil {
			err = fmt.Errorf("it must return a mapping, not a value of type %s", value.TypeName(returned))
		}
		return assigned, err
	}, nil
}

func add(assigned, more *value.Dict) error {
	for key, listed := range more.All() {
		env := value.Str(key)
		items, ok := value.AsSlice(listed)
		if !ok {
			return fmt.Errorf("the environment '%s' has a %s, not a list of SLS names", env, value.TypeName(listed))
		}
		names := value.Strings(assigned.Get(env))
		for _, item := range items {
			name, ok := value.AsString(item)
			if !ok {
				return fmt.Errorf("%.80s is not the name of an SLS", value.Repr(item))
			}
			names = append(names, name)
		}
		assigned.Set(env, value.From(names))
	}
	return nil
}

// IsBuiltIn tells whether a source of master_tops needs no Python.
func IsBuiltIn(name string) bool { return builtIn[name] != nil }
