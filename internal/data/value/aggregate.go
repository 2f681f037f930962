package value

// Aggregating returns v as yamlex's !aggregate makes it: a scalar becomes a list of one, and None an empty list.
func Aggregating(v any) any {
	if dict, ok := v.(*Dict); ok {
		dict = dict.Clone()
		dict.Aggregates = true
		return dict
	}
	return &List{Items: append([]any{}, Listify(v)...), Aggregates: true}
}

// Aggregate joins two lists or two dicts if both aggregate, and otherwise takes the later value. Under a key that two
// dicts share it does the same, whether or not they aggregate themselves. It changes neither value.
func Aggregate(earlier, later any) any {
	return aggregate(earlier, later, map[[2]*Dict]*Dict{})
}

// aggregate remembers each pair of dicts, so that shared parts and cycles take no extra time.
func aggregate(earlier, later any, met map[[2]*Dict]*Dict) any {
	switch own := earlier.(type) {
	case *List:
		if other, ok := later.(*List); ok && own.Aggregates && other.Aggregates {
			return joined(own, other)
		}
	case *Dict:
		other, ok := later.(*Dict)
		if !ok || own == nil || other == nil {
			return later
		}
		pair := [2]*Dict{own, other}
		if met[pair] == nil {
			base := other
			if own.Aggregates && other.Aggregates {
				base = own
			}
			met[pair] = base.Clone()
			for key, item := range other.All() {
				met[pair].Set(key, aggregate(own.Get(key), item, met))
			}
		}
		return met[pair]
	}
	return later
}
