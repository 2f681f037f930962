// Package plan lays an orchestration's states out as steps, and decides which start next. It is pure: it knows
// nothing of databases, agents or clocks.
package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// Role says why a step is in the plan.
type Role string

// The roles.
const (
	// Written is a state as its author wrote it.
	Written Role = ""
	// Prediction is the dry run of a state that another names in its prereq. It is not among the results.
	Prediction Role = "prediction"
	// Listener is a state's watch handler, which runs after all else if a state that it listens to changed.
	Listener Role = "listener"
)

// Plan is a run's steps. It survives encoding/json whole.
type Plan struct {
	// Steps are in the order in which Salt would run them, so a step only ever waits for earlier ones.
	Steps []Step `json:"steps"`
	// Lanes is empty unless the run asks for them.
	Lanes []Lane `json:"lanes,omitempty"`
	// LaneLimit is how many lanes may be under way at once, or 0 for all.
	LaneLimit int `json:"lane_limit,omitempty"`
	// MaxFailures is how many lanes of one group may fail before no more of it start.
	MaxFailures int `json:"max_failures,omitempty"`
}

// Step is one call of one state function.
type Step struct {
	Chunk      *sls.Chunk `json:"chunk"`
	Role       Role       `json:"role,omitempty"`
	Requisites []Edge     `json:"requisites,omitempty"`
	Parallel   bool       `json:"parallel,omitempty"`
	FailHard   bool       `json:"failhard,omitempty"`
	// Lane is 1 + the index of its lane, or 0.
	Lane int `json:"lane,omitempty"`
}

// Edge is a requisite, resolved to an earlier step.
type Edge struct {
	Kind sls.Kind `json:"kind"`
	Step int      `json:"step"`
}

// IsOnFail tells whether the edge is one of the onfail requisites.
func (e Edge) IsOnFail() bool {
	return e.Kind == sls.OnFail || e.Kind == sls.OnFailAny || e.Kind == sls.OnFailAll
}

// IsApproval tells whether the step asks a person to let the run go on.
func (s Step) IsApproval() bool {
	return s.Role == Written && s.Chunk.State == "salt" && s.Chunk.Fun == "approval"
}

// HandlesFailure tells whether the step has an onfail requisite.
func (s Step) HandlesFailure() bool {
	return slices.ContainsFunc(s.Requisites, Edge.IsOnFail)
}

// Where is "file:line: id", to begin a message about the step.
func (s Step) Where() string {
	if s.Chunk.File == "" {
		return s.Chunk.ID
	}
	return fmt.Sprintf("%s:%d: %s", s.Chunk.File, s.Chunk.Line, s.Chunk.ID)
}

// Build orders compiled states. The opts give failhard and test mode. It fails if requisites form a circle.
func Build(compiled *sls.Compiled, opts *value.Dict) (*Plan, error) {
	b := builder{
		chunks: compiled.Chunks, opts: opts, placed: map[node]int{}, visiting: map[node]bool{}, byTag: map[string]int{},
	}
	for _, chunk := range b.chunks {
		if _, err := b.place(node{chunk.Index, Written}); err != nil {
			return nil, err
		}
	}
	b.addListeners()
	return &Plan{Steps: b.steps}, nil
}

type node struct {
	chunk int
	role  Role
}

type builder struct {
	chunks   []*sls.Chunk
	opts     *value.Dict
	steps    []Step
	placed   map[node]int
	visiting map[node]bool
	path     []node
	// byTag makes states with one tag one step, as in Salt.
	byTag map[string]int
}

// place adds a step after all that it depends on, and returns its index.
func (b *builder) place(n node) (int, error) {
	if at, ok := b.placed[n]; ok {
		return at, nil
	}
	chunk := b.chunks[n.chunk]
	if at, ok := b.byTag[chunk.Tag()]; ok && n.role == Written {
		b.placed[n] = at
		return at, nil
	}
	if b.visiting[n] {
		return 0, b.circle(n)
	}
	b.visiting[n], b.path = true, append(b.path, n)
	edges, err := b.placeRequisites(n)
	if err != nil {
		return 0, err
	}
	b.visiting[n], b.path = false, b.path[:len(b.path)-1]
	b.placed[n] = len(b.steps)
	if n.role == Written {
		b.byTag[chunk.Tag()] = len(b.steps)
	}
	b.steps = append(b.steps, Step{
		Chunk: chunk, Role: n.role, Requisites: edges, Parallel: value.Truth(chunk.Low.Get("parallel")),
		FailHard: n.role == Written && state.FailsHard(b.opts, chunk),
	})
	return b.placed[n], nil
}

func (b *builder) placeRequisites(n node) (edges []Edge, err error) {
	for _, kind := range sls.Kinds {
		for _, other := range b.chunks[n.chunk].Requisites[kind] {
			wanted := node{other, Written}
			switch {
			case kind == sls.Listen || kind == sls.ListenIn:
				continue
			case kind == sls.Prereq:
				wanted.role = Prediction
			case n.role == Prediction && (kind == sls.Prerequired || b.waitsForPath(other, map[int]bool{})):
				// A prediction cannot wait for what waits for it.
				continue
			}
			at, err := b.place(wanted)
			if err != nil {
				return nil, err
			}
			edges = append(edges, Edge{kind, at})
		}
	}
	return edges, nil
}

func (b *builder) waitsForPath(chunk int, seen map[int]bool) bool {
	if _, placed := b.placed[node{chunk, Written}]; placed || seen[chunk] {
		return false
	}
	seen[chunk] = true
	if b.visiting[node{chunk, Written}] {
		return true
	}
	for kind, others := range b.chunks[chunk].Requisites {
		if kind != sls.Listen && kind != sls.ListenIn && slices.ContainsFunc(others, func(other int) bool {
			return kind == sls.Prereq && b.visiting[node{other, Prediction}] ||
				kind != sls.Prereq && b.waitsForPath(other, seen)
		}) {
			return true
		}
	}
	return false
}

func (b *builder) circle(again node) error {
	var ids []string
	for _, n := range append(b.path[slices.Index(b.path, again):], again) {
		ids = append(ids, b.chunks[n.chunk].ID)
	}
	return fmt.Errorf("%s: the requisites form a circle: %s", Step{Chunk: b.chunks[again.chunk]}.Where(),
		strings.Join(ids, " needs "))
}

func (b *builder) addListeners() {
	listeners := map[int]int{}
	listen := func(listener, source int) {
		at, ok := listeners[listener]
		if !ok {
			handler := *b.chunks[listener]
			handler.ID = "listener_" + handler.ID
			at, listeners[listener] = len(b.steps), len(b.steps)
			b.steps = append(b.steps, Step{Chunk: &handler, Role: Listener})
		}
		b.steps[at].Requisites = append(b.steps[at].Requisites, Edge{sls.Listen, b.placed[node{source, Written}]})
	}
	for _, chunk := range b.chunks {
		for _, source := range chunk.Requisites[sls.Listen] {
			listen(chunk.Index, source)
		}
		for _, listener := range chunk.Requisites[sls.ListenIn] {
			listen(listener, chunk.Index)
		}
	}
}
