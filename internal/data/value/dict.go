package value

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
)

// Most dicts are a state's arguments or a template's variables, for which a scan beats building a map.
const indexFrom = 33

// Dict is Python's dict: ordered, with keys of any hashable kind. A nil Dict reads as an empty one.
type Dict struct {
	// Ordered stands for Python's OrderedDict, whose keys Salt's YAML writer does not sort. As on Salt's wire, it does
	// not survive Encode.
	Ordered bool
	// Aggregates stands for yamlex's tag !aggregate. It does not survive Encode either.
	Aggregates bool

	entries []entry
	index   map[any]int
}

type entry struct {
	hash, key, value any
}

// compoundKey stands for a key that Go cannot compare by value.
type compoundKey string

// NewDict returns an empty dict.
func NewDict() *Dict {
	return &Dict{}
}

// SizedDict returns an empty dict with room for some keys.
func SizedDict(room int) *Dict {
	return &Dict{entries: make([]entry, 0, room)}
}

// DictOf returns a dict of alternating keys and values. Go's slices and maps are converted as by From.
func DictOf(pairs ...any) *Dict {
	dict := SizedDict(len(pairs) / 2)
	for pair := range slices.Chunk(pairs, 2) {
		dict.Set(pair[0], From(pair[1]))
	}
	return dict
}

// Hashable tells whether Python would accept v as a key.
func Hashable(v any) bool {
	switch v := v.(type) {
	case *List, *Dict:
		return false
	case Tuple:
		return !slices.ContainsFunc(v, func(item any) bool { return !Hashable(item) })
	}
	return true
}

// hashOf maps keys that Python holds equal, such as 1, 1.0 and True, to one comparable Go value.
func hashOf(key any) any {
	switch k := key.(type) {
	case nil, string, int, *List, *Dict:
		return key
	case Text:
		return k.S
	case bool:
		if k {
			return 1
		}
		return 0
	case float64:
		if k == math.Trunc(k) && math.Abs(k) < 1<<63 {
			return int(k)
		}
		return key
	case Tuple:
		var joined strings.Builder
		for _, item := range k {
			fmt.Fprintf(&joined, "%T%#[1]v,", hashOf(item))
		}
		return compoundKey("(" + joined.String())
	case *big.Int:
		return compoundKey(k.String())
	}
	return compoundKey(Repr(key))
}

func (d *Dict) find(key any) int {
	if d == nil {
		return -1
	}
	hash := hashOf(key)
	if d.index != nil {
		if at, ok := d.index[hash]; ok {
			return at
		}
		return -1
	}
	if text, isText := hash.(string); isText {
		// Comparing strings is inline, and several times as fast as comparing interfaces.
		for at := range d.entries {
			if other, ok := d.entries[at].hash.(string); ok && other == text {
				return at
			}
		}
		return -1
	}
	for at := range d.entries {
		if d.entries[at].hash == hash {
			return at
		}
	}
	return -1
}

// add appends a key that is known to be absent.
func (d *Dict) add(key, item any) {
	hash := hashOf(key)
	d.entries = append(d.entries, entry{hash, key, item})
	if d.index != nil {
		d.index[hash] = len(d.entries) - 1
	} else if len(d.entries) >= indexFrom {
		d.index = make(map[any]int, cap(d.entries))
		d.reindex(0)
	}
}

func (d *Dict) reindex(from int) {
	for at := from; at < len(d.entries); at++ {
		d.index[d.entries[at].hash] = at
	}
}

// Len returns the number of keys.
func (d *Dict) Len() int {
	if d == nil {
		return 0
	}
	return len(d.entries)
}

// Lookup returns the value under key, and whether there is one.
func (d *Dict) Lookup(key any) (any, bool) {
	if at := d.find(key); at >= 0 {
		return d.entries[at].value, true
	}
	return nil, false
}

// Get returns the value under key, or None.
func (d *Dict) Get(key any) any {
	item, _ := d.Lookup(key)
	return item
}

// Has tells whether key is present.
func (d *Dict) Has(key any) bool {
	return d.find(key) >= 0
}

// GetString returns the string under key without its marks, or "" if there is no string.
func (d *Dict) GetString(key any) string {
	text, _ := AsString(d.Get(key))
	return text
}

// GetDict returns the dict under key, or nil if there is no dict.
func (d *Dict) GetDict(key any) *Dict {
	dict, _ := d.Get(key).(*Dict)
	return dict
}

// Set stores a value under key, which keeps its place if it is already present.
func (d *Dict) Set(key, item any) {
	if at := d.find(key); at >= 0 {
		d.entries[at].value = item
		return
	}
	d.add(key, item)
}

// Delete removes key, and returns the value that it had and whether it was present.
func (d *Dict) Delete(key any) (any, bool) {
	at := d.find(key)
	if at < 0 {
		return nil, false
	}
	removed := d.entries[at]
	d.entries = slices.Delete(d.entries, at, at+1)
	if d.index != nil {
		delete(d.index, removed.hash)
		d.reindex(at)
	}
	return removed.value, true
}

// Clear removes every key.
func (d *Dict) Clear() {
	d.entries, d.index = nil, nil
}

// Update sets each of other's keys, as Python's dict.update does.
func (d *Dict) Update(other *Dict) {
	for key, item := range other.All() {
		d.Set(key, item)
	}
}

// Clone returns a shallow copy, which is never nil.
func (d *Dict) Clone() *Dict {
	if d == nil {
		return NewDict()
	}
	// A clone is mostly made to be added to.
	entries := append(make([]entry, 0, len(d.entries)+len(d.entries)/16), d.entries...)
	return &Dict{Ordered: d.Ordered, Aggregates: d.Aggregates, entries: entries, index: maps.Clone(d.index)}
}

// DeepCopy is Copy for a dict; the result is never nil.
func (d *Dict) DeepCopy() *Dict {
	return Copy(d).(*Dict)
}

// All yields the keys and values in order. To delete while looping, range over Keys instead.
func (d *Dict) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for at := 0; at < d.Len(); at++ {
			if !yield(d.entries[at].key, d.entries[at].value) {
				return
			}
		}
	}
}

// Keys returns a new slice of the keys, in order.
func (d *Dict) Keys() []any {
	keys := make([]any, 0, d.Len())
	for key := range d.All() {
		keys = append(keys, key)
	}
	return keys
}

// Values returns a new slice of the values, in order.
func (d *Dict) Values() []any {
	values := make([]any, 0, d.Len())
	for _, item := range d.All() {
		values = append(values, item)
	}
	return values
}
