package yaml

import (
	"slices"

	syntax "gopkg.in/yaml.v3"

	"github.com/brine-sh/brine/internal/data/value"
)

// The tags of yamlex.
const (
	aggregateTag = "!aggregate"
	resetTag     = "!reset"
)

// LoadExtended is LoadWithLines for Salt's yamlex, in which a key may come again. Its values are then joined by
// value.Aggregate, unless the later key has the tag !reset.
func LoadExtended(name string, text value.Text) (any, *Lines, error) {
	lines := newLines()
	loaded, err := load(name, text, builder{lines: lines, extended: true})
	return loaded, lines, err
}

func untagged(node *syntax.Node) *syntax.Node {
	bare := *node
	bare.Tag = map[syntax.Kind]string{syntax.MappingNode: "!!map", syntax.SequenceNode: "!!seq"}[node.Kind]
	bare.Style &^= syntax.TaggedStyle
	return &bare
}

// extendedContent builds a node that has one of the two tags.
func (b *builder) extendedContent(node *syntax.Node, depth int) (any, error) {
	built, err := b.content(untagged(node), depth)
	if err != nil || node.Tag == resetTag {
		return built, err
	}
	return value.Aggregating(built), nil
}

// extendedMapping reads what << brings as earlier values of its keys.
func (b *builder) extendedMapping(node *syntax.Node, depth int) (*value.Dict, error) {
	type pair struct {
		at        *syntax.Node
		key, item any
	}
	var merged, own []pair
	for nodes := range slices.Chunk(node.Content, 2) {
		at := nodes[0]
		if isPlain(at, "<<") {
			sources, err := b.mergeSources(nodes[1], depth)
			if err != nil {
				return nil, err
			}
			for _, source := range sources {
				for key, item := range source.All() {
					merged = append(merged, pair{at, key, item})
				}
			}
			continue
		}
		keyNode := at
		if at.Tag == aggregateTag {
			keyNode = untagged(at)
		}
		one := b.newDict(1)
		if err := b.addPair(one, keyNode, nodes[1], depth); err != nil {
			return nil, err
		}
		for key, item := range one.All() {
			own = append(own, pair{at, key, item})
		}
	}
	dict := b.newDict(len(own))
	for _, each := range append(merged, own...) {
		if each.at.Tag == aggregateTag {
			each.item = value.Aggregating(each.item)
		}
		earlier, repeated := dict.Lookup(each.key)
		if repeated && value.HasMarks(each.key) && !isPlain(each.at, "<<") {
			// Outside text must not pick a key of the author's, to replace its value.
			return nil, b.fail(each.at, "found conflicting ID '%s'", value.Str(each.key))
		} else if repeated && each.at.Tag != resetTag {
			each.item = value.Aggregate(earlier, each.item)
		}
		dict.Set(each.key, each.item)
		b.lines.note(dict, each.key, b.lineOf(each.at))
	}
	return dict, nil
}
