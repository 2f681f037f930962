// Package sls compiles state files into the ordered states that a run applies.
//
// The stages are Top (which files), Render (files to high data, includes followed) and High.Compile (extend, the
// reverse requisites, exclude, names, order, and requisites resolved to states).
package sls

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/statetag"
	"github.com/brine-sh/brine/internal/data/value"
)

// Kind is a requisite's keyword.
type Kind string

// The requisites that remain after compiling. The other _in forms and use are folded into these and into arguments.
const (
	Require      Kind = "require"
	RequireAny   Kind = "require_any"
	Watch        Kind = "watch"
	WatchAny     Kind = "watch_any"
	Prereq       Kind = "prereq"
	OnFail       Kind = "onfail"
	OnFailAny    Kind = "onfail_any"
	OnFailAll    Kind = "onfail_all"
	OnChanges    Kind = "onchanges"
	OnChangesAny Kind = "onchanges_any"
	// Prerequired lists the states that name this one in their prereq.
	Prerequired Kind = "prerequired"
	Listen      Kind = "listen"
	// ListenIn lists the states that listen to this one. It is not folded into their Listen, because listeners
	// fire in the order of the states that declare them.
	ListenIn Kind = "listen_in"
)

// Kinds lists every requisite, in the order in which Salt visits them.
var Kinds = []Kind{
	Require, RequireAny, Watch, WatchAny, Prereq, OnFail, OnFailAny, OnFailAll, OnChanges, OnChangesAny,
	Prerequired, Listen, ListenIn,
}

// Compiled is a run's states. It survives encoding/json whole, marks included.
type Compiled struct {
	// Chunks are sorted by their order. Requisites can still pull a later one forward, and can form a cycle.
	Chunks []*Chunk `json:"chunks"`
}

// Chunk is one call of one state function: Salt's low chunk.
type Chunk struct {
	// Index is its place in Compiled.Chunks.
	Index int    `json:"index"`
	State string `json:"state"`
	Fun   string `json:"fun"`
	ID    string `json:"id"`
	SLS   string `json:"sls"`
	Env   string `json:"env"`
	// File and Line say where in the source it is declared. Line is 0 if that is unknown.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Low is the whole declaration as state.show_lowstate prints it.
	Low *value.Dict `json:"low"`
	// Requisites holds indexes into Compiled.Chunks, in written order. Chunks share these slices.
	Requisites map[Kind][]int `json:"requisites,omitempty"`
	// Missing are the requisites that match no state.
	Missing []Reference `json:"missing,omitempty"`
}

// Reference is one requisite as it is written, such as "require: pkg: nginx".
type Reference struct {
	Kind Kind `json:"kind"`
	// State is a state module, "sls", or "id" for a bare name.
	State string `json:"state"`
	Name  string `json:"name"`
	// Hint is "; did you mean 'x'?", or empty.
	Hint string `json:"hint,omitempty"`
}

// Name is the state's name argument, with its marks. An entry of names may be of any type.
func (c *Chunk) Name() any { return c.Low.Get("name") }

// Function is the state function's full name, such as file.managed.
func (c *Chunk) Function() string { return c.State + "." + c.Fun }

// Tag is the key of the state's result.
func (c *Chunk) Tag() string {
	return statetag.Tag{Module: c.State, ID: c.ID, Name: value.Str(c.Name()), Function: c.Fun}.String()
}

// Lows returns the chunks as state.show_lowstate prints them.
func (c *Compiled) Lows() *value.List {
	lows := value.NewList()
	for _, chunk := range c.Chunks {
		lows.Append(chunk.Low)
	}
	return lows
}

// Errors is everything that is wrong with a tree. A state function returns it as a list, as Salt's do.
type Errors []string

func (e Errors) Error() string { return strings.Join(e, "\n") }

func (e Errors) orNil() error {
	if len(e) == 0 {
		return nil
	}
	return e
}
