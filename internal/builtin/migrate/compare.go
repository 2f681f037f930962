package migrate

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
)

// Absent stands for a value that one side lacks.
const Absent = "(absent)"

// Compiled is what one system makes of a host, as plain JSON values.
type Compiled struct {
	Grains, Pillar *value.Dict
	Chunks         []any
}

// Difference is one place where the two disagree.
type Difference struct {
	// Place starts with grains, pillar or states, and goes on with keys.
	Place, Salt, Brine string
}

// Options say how to compare.
type Options struct {
	// Grains names those to compare.
	Grains []string
	// HashKey hides the values of the pillar and of states. With none, they are shown.
	HashKey string
}

type differ struct {
	hashKey string
	// shown, if set, decides how a value is shown.
	shown func(any) string
	// ordered says that the order of keys counts, as it does for a template that loops over them.
	ordered bool
	// orderedWithin says so of all but the outermost keys.
	orderedWithin bool
	found         []Difference
}

// Differences lists where two compilations disagree.
func Differences(salt, brine Compiled, options Options) []Difference {
	grains, pillar, states := differ{}, differ{hashKey: options.HashKey, ordered: true}, differ{hashKey: options.HashKey}
	grains.walk("grains", only(salt.Grains, options.Grains), only(brine.Grains, options.Grains))
	pillar.walk("pillar", salt.Pillar, brine.Pillar)
	saltChunks, brineChunks := byName(salt.Chunks), byName(brine.Chunks)
	states.walk("states", saltChunks, brineChunks)
	states.order("states", saltChunks, brineChunks)
	return slices.Concat(grains.found, pillar.found, states.found)
}

// Between lists where two mappings disagree. The first stands as Salt, and a place starts with one of their keys.
func Between(first, second *value.Dict, show func(any) string) []Difference {
	d := differ{shown: show, orderedWithin: true}
	d.walk("", first, second)
	for i := range d.found {
		d.found[i].Place = d.found[i].Place[1:]
	}
	return d.found
}

// Reordered reports the first of the keys of both mappings that is out of place, if one is.
func Reordered(first, second *value.Dict) []Difference {
	var d differ
	d.order("", first, second)
	return d.found
}

func only(all *value.Dict, names []string) *value.Dict {
	chosen := value.NewDict()
	for _, name := range names {
		if item, ok := all.Lookup(name); ok {
			chosen.Set(name, item)
		}
	}
	return chosen
}

// byName keys chunks by what cannot be a secret, which a name can. Their sequence stands for their order numbers, all
// of which one more state would shift.
func byName(chunks []any) *value.Dict {
	named, count := value.NewDict(), map[string]int{}
	for _, item := range chunks {
		chunk, _ := item.(*value.Dict)
		name := fmt.Sprintf("%s:%s.%s", value.Str(chunk.Get("__id__")), chunk.GetString("state"), chunk.GetString("fun"))
		count[name]++
		if count[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, count[name])
		}
		chunk = chunk.Clone()
		chunk.Delete("order")
		named.Set(name, chunk)
	}
	return named
}

func (d *differ) walk(place string, salt, brine any) {
	saltDict, _ := salt.(*value.Dict)
	brineDict, _ := brine.(*value.Dict)
	if text, isText := salt.(string); isText && brine == any(text) {
		return
	} else if saltDict == nil || brineDict == nil {
		// As text, 1 differs from True and from 1.0, and so does the order of keys within a list.
		if value.Repr(salt) != value.Repr(brine) {
			d.found = append(d.found, Difference{place, d.show(salt), d.show(brine)})
		}
		return
	}
	for key, item := range saltDict.All() {
		if other, both := brineDict.Lookup(key); both {
			d.walk(place+":"+value.Str(key), item, other)
		} else {
			d.found = append(d.found, Difference{place + ":" + value.Str(key), d.show(item), Absent})
		}
	}
	for key, item := range brineDict.All() {
		if !saltDict.Has(key) {
			d.found = append(d.found, Difference{place + ":" + value.Str(key), Absent, d.show(item)})
		}
	}
	if d.ordered || d.orderedWithin && place != "" {
		d.order(place, saltDict, brineDict)
	}
}

// order reports the first of the shared keys that is out of place.
func (d *differ) order(place string, salt, brine *value.Dict) {
	shared := func(own, other *value.Dict) []any {
		return slices.DeleteFunc(slices.Clone(own.Keys()), func(key any) bool { return !other.Has(key) })
	}
	saltKeys, brineKeys := shared(salt, brine), shared(brine, salt)
	for i, key := range saltKeys {
		if first, second := value.Str(key), value.Str(brineKeys[i]); first != second {
			d.found = append(d.found, Difference{
				place + ":(order)", first + " before " + second, second + " before " + first,
			})
			return
		}
	}
}

func (d *differ) show(item any) string {
	if d.shown != nil {
		return d.shown(item)
	} else if d.hashKey == "" {
		return value.Repr(item)
	}
	hash := hmac.New(sha256.New, []byte(d.hashKey))
	hash.Write([]byte(value.Repr(item)))
	return fmt.Sprintf("%s, hashed %.6x", value.TypeName(item), hash.Sum(nil))
}
