package sls

import (
	"cmp"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
)

// Options are what a run adds to compiling.
type Options struct {
	// OrchestrationJID, if set, is written into every chunk.
	OrchestrationJID string
	// DisabledRequisites is the setting of that name.
	DisabledRequisites []string
}

// Compile turns the states into chunks, and leaves h as it is. Its error is an Errors.
func (h *High) Compile(options Options) (*Compiled, error) {
	e := editor{High: h.clone()}
	e.applyExtends()
	if e.errors = append(e.errors, e.verify()...); len(e.errors) > 0 {
		return nil, e.errors
	}
	e.applyReverseRequisites(options.DisabledRequisites)
	if len(e.errors) > 0 {
		return nil, e.errors
	}
	e.applyExcludes()
	compiled, err := e.lower(options.OrchestrationJID)
	if err != nil {
		return nil, err
	}
	e.resolve(compiled.Chunks, options.DisabledRequisites)
	return compiled, nil
}

// Lower is Compile as state.show_low_sls has it: names and order apply, but not extend, exclude or requisites.
func (h *High) Lower() (*Compiled, error) {
	if err := h.Verify(); err != nil {
		return nil, err
	}
	return h.lower("")
}

// Verify checks the declarations without compiling them, as state.show_sls does. Its error is an Errors.
func (h *High) Verify() error {
	return h.verify().orNil()
}

func (h *High) lower(orchestrationJID string) (*Compiled, error) {
	var chunks []*Chunk
	var errs Errors
	for _, declared := range h.declarations {
		for _, s := range declared.states {
			low, function, names := h.flatten(s, orchestrationJID)
			if function == "" {
				continue
			}
			lows, err := expandNames(s, low, names)
			errs = append(errs, err...)
			for _, low := range lows {
				low.Set("fun", function)
				chunks = append(chunks, &Chunk{
					State: s.module, Fun: function, ID: declared.key, SLS: declared.sls, Env: declared.env,
					File: s.at.File, Line: s.at.Line, Low: low,
				})
			}
		}
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return &Compiled{Chunks: inOrder(chunks)}, nil
}

func (h *High) flatten(s *state, orchestrationJID string) (low *value.Dict, function string, names []any) {
	low = value.DictOf("state", s.module, "name", s.owner.id)
	if orchestrationJID != "" {
		low.Set("__orchestration_jid__", orchestrationJID)
	}
	s.owner.addOrigin(low)
	low.Set("__id__", s.owner.id)
	for _, arg := range s.args {
		if text, ok := value.AsString(arg); ok {
			function = text
		}
		dict, _ := arg.(*value.Dict)
		for key, given := range dict.All() {
			_, isText := value.AsString(given)
			switch keyword := value.Str(key); {
			case keyword == "names":
				names = append(names, value.Listify(given)...)
			case keyword == "state":
			case keyword == "name" && !isText:
				h.warn(s.at, "the name of '%s' is a %s, so the ID is used instead; quote it", s.owner.key,
					value.TypeName(given))
				low.Set(key, s.owner.id)
			default:
				low.Set(key, given)
			}
		}
	}
	return low, function, names
}

// expandNames returns a copy of low for each distinct entry of names, or one copy if there is none.
func expandNames(s *state, low *value.Dict, names []any) (lows []*value.Dict, errs Errors) {
	if len(names) == 0 {
		return []*value.Dict{low.DeepCopy()}, nil
	}
	seen := map[string]bool{}
	for _, entry := range names {
		printed := value.Repr(entry)
		if seen[printed] {
			continue
		}
		seen[printed] = true
		named := low.Clone()
		named.Set("name", entry)
		if dict, ok := entry.(*value.Dict); ok && dict.Len() > 0 {
			name := dict.Keys()[0]
			named.Set("name", name)
			for _, arg := range value.Listify(dict.Get(name)) {
				own, ok := arg.(*value.Dict)
				if !ok {
					errs = append(errs, s.at.Say("the arguments of '%v' in the names of '%s' must be key: value pairs",
						name, s.owner.key))
				}
				// Where the author expects a name, a sender can put a mapping, which would replace the author's
				// arguments.
				if value.HasMarks(value.Tuple(own.Keys())) {
					errs = append(
						errs, s.at.Say("an event gives arguments to '%v' in the names of '%s', and only the file may",
							name, s.owner.key))
				}
				named.Update(own)
			}
		}
		named.Set("name_order", len(seen))
		lows = append(lows, named.DeepCopy())
	}
	return lows, errs
}

// Salt's arithmetic for orders, which state.show_lowstate shows.
const (
	gapAfterHighest = 100
	lastOffset      = 1_000_000
	namesPerOrder   = 10000.0
)

// inOrder gives each chunk a numeric order, and sorts by that and then by module, name and function.
func inOrder(chunks []*Chunk) []*Chunk {
	unordered := 1
	for _, chunk := range chunks {
		if order, ok := chunk.Low.Get("order").(int); ok && order >= unordered {
			unordered = order + gapAfterHighest
		}
	}
	type ranked struct {
		chunk *Chunk
		order float64
		// among is its place among the entries of names, which can be too many for the order's fraction.
		among int
		label string
	}
	ranks := make([]ranked, len(chunks))
	for i, chunk := range chunks {
		order, among := numberOrder(chunk.Low, unordered)
		ranks[i] = ranked{chunk, order, among, chunk.State + value.Str(chunk.Name()) + chunk.Fun}
	}
	slices.SortStableFunc(ranks, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.among, b.among), cmp.Compare(a.label, b.label))
	})
	for i, rank := range ranks {
		chunks[i], rank.chunk.Index = rank.chunk, i
	}
	return chunks
}

// numberOrder writes a low chunk's order as a number, and returns it with the place among names.
func numberOrder(low *value.Dict, unordered int) (order float64, among int) {
	given, ok := low.Lookup("order")
	if !ok {
		low.Set("order", unordered)
		return float64(unordered), 0
	}
	fractional := false
	switch given := given.(type) {
	case int:
		order = float64(given)
	case float64:
		order, fractional = given, true
	default:
		order = float64(unordered)
		if value.Equal(given, "last") {
			order += lastOffset
		} else if value.Equal(given, "first") {
			order = 0
		}
	}
	shown := order
	if place, named := low.Delete("name_order"); named {
		among, _ = place.(int)
		shown, fractional = order+float64(among)/namesPerOrder, true
		order += min(float64(among), namesPerOrder-1) / namesPerOrder
	}
	if order < 0 {
		order, shown = order+float64(unordered+lastOffset), shown+float64(unordered+lastOffset)
	}
	if fractional {
		low.Set("order", shown)
	} else {
		low.Set("order", int(shown))
	}
	return order, among
}
