package sls

import (
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/render"
)

// index finds chunks by a name, or by a glob of names.
type index struct {
	chunks map[string][]int
	// sorted lists the names, once a glob or a hint needs them.
	sorted []string
}

func (x *index) add(name string, chunk int) {
	if listed := x.chunks[name]; len(listed) == 0 || listed[len(listed)-1] != chunk {
		x.chunks[name] = append(listed, chunk)
	}
}

func (x *index) names() []string {
	if x.sorted == nil {
		x.sorted = slices.Sorted(maps.Keys(x.chunks))
	}
	return x.sorted
}

func (x *index) find(pattern string) []int {
	found := slices.Clone(x.chunks[pattern])
	if !glob.IsPattern(pattern) {
		return found
	}
	prefix := pattern[:strings.IndexAny(pattern, "*?[")]
	first, _ := slices.BinarySearch(x.names(), prefix)
	for _, name := range x.sorted[first:] {
		if !strings.HasPrefix(name, prefix) {
			break
		}
		if glob.Match(pattern, name) {
			found = append(found, x.chunks[name]...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// resolver turns requisites into the chunks that they name.
type resolver struct {
	*High
	chunks        []*Chunk
	byName, bySLS index
	found         map[[2]string][]int
	hints         int
}

func (h *High) resolve(chunks []*Chunk, disabled []string) {
	r := resolver{High: h, chunks: chunks, found: map[[2]string][]int{}}
	r.byName.chunks, r.bySLS.chunks = make(map[string][]int, len(chunks)), map[string][]int{}
	for _, chunk := range chunks {
		r.byName.add(chunk.ID, chunk.Index)
		r.byName.add(value.Str(chunk.Name()), chunk.Index)
		r.bySLS.add(chunk.SLS, chunk.Index)
	}
	for _, chunk := range chunks {
		for key, given := range chunk.Low.All() {
			if kind := Kind(value.Str(key)); slices.Contains(Kinds, kind) && !slices.Contains(disabled, string(kind)) {
				r.requisite(chunk, kind, value.Listify(given))
			}
		}
	}
}

func (r *resolver) requisite(chunk *Chunk, kind Kind, items []any) {
	var all []int
	for _, item := range items {
		module, given, ok := splitReference(item)
		if !ok {
			module, given = anyModule, item
		}
		module, _, _ = strings.Cut(module, ".")
		name := value.Str(given)
		switch found := r.find(module, name); {
		case given == nil:
			r.warn(render.Position{File: chunk.File, Line: chunk.Line}, "an entry of %s in '%s' is empty", kind, chunk.ID)
		case len(found) == 0:
			chunk.Missing = append(chunk.Missing, Reference{
				Kind: kind, State: module, Name: name, Hint: r.hint(module, name),
			})
		case all == nil:
			all = slices.Clip(found)
		default:
			all = append(all, found...)
		}
	}
	if len(all) == 0 {
		return
	}
	if chunk.Requisites == nil {
		chunk.Requisites = map[Kind][]int{}
	}
	chunk.Requisites[kind] = all
}

func (r *resolver) indexFor(module string) *index {
	if module == "sls" {
		return &r.bySLS
	}
	return &r.byName
}

func (r *resolver) find(module, name string) []int {
	found, known := r.found[[2]string{module, name}]
	if known {
		return found
	}
	found = r.indexFor(module).find(name)
	if module != "sls" && module != anyModule {
		found = slices.DeleteFunc(found, func(at int) bool { return r.chunks[at].State != module })
	}
	r.found[[2]string{module, name}] = found
	return found
}

func (r *resolver) hint(module, name string) string {
	r.hints++
	if r.hints > mostHints {
		return ""
	}
	if others := r.byName.chunks[name]; len(others) > 0 {
		return "; did you mean '" + r.chunks[others[0]].State + ": " + name + "'?"
	}
	return suggest.Hint(name, r.indexFor(module).names())
}
