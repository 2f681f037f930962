package yaml

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Style is PyYAML's default_flow_style.
type Style int

// The layouts of lists and dicts.
const (
	// Auto writes a collection of scalars in brackets, and any other as a block: default_flow_style=None.
	Auto Style = iota
	// Block is default_flow_style=False.
	Block
	// Flow is default_flow_style=True.
	Flow
)

// DumpOptions are those of PyYAML's dump. The zero value is Salt's safe_dump.
type DumpOptions struct {
	Style Style
	// Indent is from 2 to 9. Width is where long lines fold: 80 if it is 0, and nowhere if it is negative.
	Indent, Width int
	// KeepOrder is sort_keys=False.
	KeepOrder bool
	// SpareOrdered leaves unsorted only the dicts that are Ordered, as Salt's yaml filter does and its serializer does
	// not.
	SpareOrdered bool
	// ExplicitStart and ExplicitEnd write --- and ... around the document.
	ExplicitStart, ExplicitEnd bool
	// ASCII is allow_unicode=False.
	ASCII bool
	// Quote is default_style, for every scalar: a single or a double quote, or |.
	Quote byte
	// Readable is for people, and not for parsers: no character is escaped, and text of several lines keeps them.
	Readable bool
}

// Dump writes v byte for byte as Salt's safe_dump does. Marks are dropped.
func Dump(v any, options DumpOptions) (string, error) {
	r := representer{options: options, seen: map[any]*node{}}
	root, err := r.represent(v, 0)
	if err != nil {
		return "", err
	}
	return emit(root, options), nil
}

// node is a value ready to be written: a scalar, or a collection whose children are its items, or its keys and
// values in turn.
type node struct {
	kind     nodeKind
	text     string
	style    byte
	children []*node
	flow     bool
	anchor   string
	written  bool
}

type nodeKind int

const (
	stringNode nodeKind = iota
	// typedNode is a scalar that must be unquoted to keep its type.
	typedNode
	binaryNode
	sequenceNode
	mappingNode
)

type representer struct {
	options DumpOptions
	seen    map[any]*node
	anchors int
	size    int
}

func (r *representer) represent(v any, depth int) (*node, error) {
	const nodeSize = 64
	r.size += nodeSize
	if depth > value.MaxDepth || r.size > value.MaxPrinted {
		return nil, value.ErrTooLarge
	}
	switch v := v.(type) {
	case string, value.Text:
		return r.scalar(stringNode, strings.ToValidUTF8(value.Str(v), "\ufffd")), nil
	case []byte:
		binary := r.scalar(binaryNode, base64Lines(v))
		binary.style = '|'
		return binary, nil
	case nil:
		return r.scalar(typedNode, "null"), nil
	case bool:
		return r.scalar(typedNode, strconv.FormatBool(v)), nil
	case int, *big.Int:
		return r.scalar(typedNode, value.Repr(v)), nil
	case float64:
		return r.scalar(typedNode, formatFloat(v)), nil
	case value.Tuple:
		return r.collection(&node{kind: sequenceNode}, v, depth)
	case *value.List, *value.Dict:
		return r.shared(v, depth)
	case interface{ Serialised() any }:
		return r.represent(v.Serialised(), depth+1)
	}
	// Salt writes this for whatever it cannot represent.
	return r.scalar(typedNode, "NULL"), nil
}

func (r *representer) scalar(kind nodeKind, text string) *node {
	r.size += len(text)
	return &node{kind: kind, text: text, style: r.options.Quote}
}

// shared represents a list or dict, which gets an anchor when it is met again.
func (r *representer) shared(v any, depth int) (*node, error) {
	if known := r.seen[v]; known != nil {
		if known.anchor == "" {
			r.anchors++
			known.anchor = fmt.Sprintf("id%03d", r.anchors)
		}
		return known, nil
	}
	made := &node{kind: sequenceNode}
	r.seen[v] = made
	dict, isDict := v.(*value.Dict)
	if !isDict {
		return r.collection(made, value.Listify(v), depth)
	}
	made.kind = mappingNode
	var children []any
	for _, key := range r.keysOf(dict) {
		children = append(children, key, dict.Get(key))
	}
	return r.collection(made, children, depth)
}

// keysOf sorts the keys, unless they are of kinds that Python cannot order.
func (r *representer) keysOf(dict *value.Dict) []any {
	keys := dict.Keys()
	if r.options.KeepOrder || r.options.SpareOrdered && dict != nil && dict.Ordered {
		return keys
	}
	for _, key := range keys {
		if _, err := value.Compare(keys[0], key); err != nil {
			return keys
		}
	}
	slices.SortStableFunc(keys, value.CompareKeys)
	return keys
}

func (r *representer) collection(made *node, children []any, depth int) (*node, error) {
	onlyScalars := true
	for _, item := range children {
		child, err := r.represent(item, depth+1)
		if err != nil {
			return nil, err
		}
		onlyScalars = onlyScalars && child.kind < sequenceNode && child.style == 0
		made.children = append(made.children, child)
	}
	made.flow = r.options.Style == Flow || r.options.Style == Auto && onlyScalars
	return made, nil
}

func formatFloat(f float64) string {
	text := value.FormatFloat(f)
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 0):
		return strings.Replace(text, "inf", ".inf", 1)
	case !strings.Contains(text, "."):
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}

func base64Lines(data []byte) string {
	const bytesPerLine = 57
	var lines strings.Builder
	for part := range slices.Chunk(data, bytesPerLine) {
		lines.WriteString(base64.StdEncoding.EncodeToString(part) + "\n")
	}
	return lines.String()
}

// readsAsString tells whether an unquoted word would come back as a string from any YAML 1.1 reader.
func readsAsString(word string) bool {
	if startsLikeNumber(word) {
		return !integerForm().MatchString(word) && !floatForm().MatchString(word) && !timeForm().MatchString(word)
	}
	_, isString := Scalar(word).(string)
	return isString && word != "=" && word != "<<"
}
