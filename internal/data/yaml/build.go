package yaml

import (
	"fmt"
	"slices"

	syntax "gopkg.in/yaml.v3"

	"github.com/brine-sh/brine/internal/data/value"
)

// Aliases share what they name, but whatever walks or prints the value pays for each of them in full.
const (
	maxAliasedNodes = 1_000_000
	maxAliasedBytes = 64 << 20
)

var tooDeep = fmt.Sprintf("nesting is deeper than the limit of %d", value.DefaultNesting)

// builder turns nodes into values.
type builder struct {
	input   *input
	lines   *Lines
	anchors map[string]*anchor
	// built is all that has been built, with aliases expanded; aliased is the part of it that they added.
	built, aliased extent
	deepest        int
	// extended says that the text is yamlex.
	extended bool
}

type extent struct {
	nodes, bytes int
}

func (e *extent) add(more extent) {
	e.nodes += more.nodes
	e.bytes += more.bytes
}

type anchor struct {
	value    any
	size     extent
	height   int
	complete bool
}

func (b *builder) fail(node *syntax.Node, format string, args ...any) error {
	return b.input.fail(node.Line-1, fmt.Sprintf(format, args...))
}

func (b *builder) lineOf(node *syntax.Node) int {
	return b.input.originalLine(node.Line - 1)
}

func (b *builder) build(node *syntax.Node, depth int) (any, error) {
	if node.Kind == syntax.AliasNode {
		return b.alias(node, depth)
	}
	if node.Anchor == "" {
		return b.content(node, depth)
	}
	if b.anchors[node.Anchor] != nil {
		return nil, b.fail(node, "the anchor '%s' is defined twice", node.Anchor)
	}
	if b.anchors == nil {
		b.anchors = map[string]*anchor{}
	}
	named, before, deepest := &anchor{}, b.built, b.deepest
	b.anchors[node.Anchor], b.deepest = named, depth
	built, err := b.content(node, depth)
	*named = anchor{built, extent{b.built.nodes - before.nodes, b.built.bytes - before.bytes}, b.deepest - depth, true}
	b.deepest = max(b.deepest, deepest)
	return built, err
}

func (b *builder) alias(node *syntax.Node, depth int) (any, error) {
	named := b.anchors[node.Value]
	if named == nil || !named.complete {
		return nil, b.fail(node, "the alias '%s' is inside its own anchor", node.Value)
	}
	b.built.add(named.size)
	b.aliased.add(named.size)
	if b.aliased.nodes > maxAliasedNodes || b.aliased.bytes > maxAliasedBytes {
		return nil, b.fail(node, "aliases expand past the limit of %d values or %d MiB", maxAliasedNodes,
			maxAliasedBytes>>20)
	}
	return named.value, b.reach(node, depth+named.height)
}

func (b *builder) reach(node *syntax.Node, depth int) error {
	if depth > value.DefaultNesting {
		return b.fail(node, "%s", tooDeep)
	}
	b.deepest = max(b.deepest, depth)
	return nil
}

func (b *builder) content(node *syntax.Node, depth int) (any, error) {
	if b.extended && (node.Tag == aggregateTag || node.Tag == resetTag) {
		return b.extendedContent(node, depth)
	}
	b.built.nodes++
	if node.Kind == syntax.ScalarNode {
		return b.scalar(node)
	}
	if err := b.reach(node, depth+1); err != nil {
		return nil, err
	}
	switch isMapping := node.Kind == syntax.MappingNode; {
	case !isMapping && node.Tag == "!!seq":
		return b.sequence(node, depth+1)
	case isMapping && (node.Tag == "!!map" || node.Tag == "!!omap"):
		return b.mapping(node, depth+1)
	case isMapping && node.Tag == "!!set":
		members, err := b.mapping(node, depth+1)
		return value.NewList(members.Keys()...), err
	}
	return nil, b.fail(node, "%v", unknownTag(node.Tag))
}

func isPlain(node *syntax.Node, word string) bool {
	return node.Kind == syntax.ScalarNode && node.Style == 0 && node.Value == word
}

func (b *builder) scalar(node *syntax.Node) (any, error) {
	text, err := b.input.restore(node)
	if err != nil {
		return nil, b.fail(node, "%v", err)
	}
	b.built.bytes += len(text.S)
	switch {
	case node.Style&syntax.TaggedStyle != 0:
		typed, err := taggedScalar(node.Tag, text)
		if err != nil {
			return nil, b.fail(node, "%v", err)
		}
		return typed, nil
	case node.Style != 0:
		return text.WithoutPlainWords().Value(), nil
	case text.IsMarked():
		return markedScalar(text), nil
	case text.S == "=" || text.S == "<<":
		return nil, b.fail(node, "a bare %s has a special meaning in YAML; quote it", text.S)
	}
	return Scalar(text.S), nil
}

func (b *builder) sequence(node *syntax.Node, depth int) (*value.List, error) {
	list := &value.List{Items: make([]any, 0, len(node.Content))}
	var lines []int
	for _, child := range node.Content {
		if spliced, ok := b.input.splicedList(child); ok {
			list.Items = append(list.Items, spliced.Items...)
		} else if item, err := b.build(child, depth); err == nil {
			list.Append(item)
		} else {
			return nil, err
		}
		for b.lines != nil && len(lines) < list.Len() {
			lines = append(lines, b.lineOf(child))
		}
	}
	if b.lines != nil {
		b.lines.items[list] = lines
	}
	return list, nil
}

func (b *builder) newDict(room int) *value.Dict {
	dict := value.SizedDict(room)
	dict.Ordered = b.lines != nil
	return dict
}

func (b *builder) mapping(node *syntax.Node, depth int) (*value.Dict, error) {
	if b.extended {
		return b.extendedMapping(node, depth)
	}
	dict := b.newDict(len(node.Content) / 2)
	var merged []*value.Dict
	for pair := range slices.Chunk(node.Content, 2) {
		if isPlain(pair[0], "<<") {
			sources, err := b.mergeSources(pair[1], depth)
			if err != nil {
				return nil, err
			}
			merged = append(merged, sources...)
			continue
		}
		if err := b.addPair(dict, pair[0], pair[1], depth); err != nil {
			return nil, err
		}
	}
	if merged == nil {
		return dict, nil
	}
	return b.merge(node, merged, dict)
}

func (b *builder) addPair(dict *value.Dict, keyNode, itemNode *syntax.Node, depth int) error {
	if spliced, ok := b.input.splicedDict(keyNode, itemNode); ok {
		for key, item := range spliced.All() {
			if err := b.set(dict, keyNode, key, item); err != nil {
				return err
			}
		}
		return nil
	}
	key, err := b.key(keyNode, depth)
	if err != nil {
		return err
	}
	item, err := b.build(itemNode, depth)
	if err != nil {
		return err
	}
	return b.set(dict, keyNode, key, item)
}

func (b *builder) set(dict *value.Dict, keyNode *syntax.Node, key, item any) error {
	if dict.Has(key) {
		return b.fail(keyNode, "found conflicting ID '%s'", value.Str(key))
	}
	dict.Set(key, item)
	if b.lines != nil {
		b.lines.note(dict, key, b.lineOf(keyNode))
	}
	return nil
}

func (b *builder) key(node *syntax.Node, depth int) (any, error) {
	if isPlain(node, "=") {
		return "=", nil
	}
	key, err := b.build(node, depth)
	if err == nil && !value.Hashable(key) {
		return nil, b.fail(node, "a %s cannot be a key; is this a {{ … }} that was not rendered?", value.TypeName(key))
	}
	return key, err
}

func (b *builder) mergeSources(node *syntax.Node, depth int) ([]*value.Dict, error) {
	built, err := b.build(node, depth)
	if err != nil {
		return nil, err
	}
	items, isList := value.AsSlice(built)
	if !isList {
		items = []any{built}
	}
	var sources []*value.Dict
	for _, item := range slices.Backward(items) {
		source, ok := item.(*value.Dict)
		if !ok {
			return nil, b.fail(node, "<< takes a mapping or a list of mappings, not a %s", value.TypeName(item))
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// merge puts merged keys first. Own keys win, and two sources may not both bring a key.
func (b *builder) merge(node *syntax.Node, sources []*value.Dict, own *value.Dict) (*value.Dict, error) {
	dict := b.newDict(own.Len())
	for _, source := range append(sources, own) {
		for key, item := range source.All() {
			if source != own && own.Has(key) {
				continue
			}
			if dict.Has(key) {
				return nil, b.fail(node, "found conflicting ID '%s' in two merged mappings", value.Str(key))
			}
			dict.Set(key, item)
			if b.lines != nil {
				b.lines.note(dict, key, b.lines.Key(source, key))
			}
		}
	}
	return dict, nil
}
