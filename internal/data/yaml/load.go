// Package yaml reads and writes YAML as Salt does. yaml.v3 serves only as the parser: scalars, duplicate keys and
// merges follow PyYAML and Salt's loader, and the writer follows libyaml's layout.
package yaml

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	syntax "gopkg.in/yaml.v3"

	"github.com/brine-sh/brine/internal/data/value"
)

// Error says where YAML is wrong. Line counts from 1, in the text that was loaded.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Load reads one document; an empty one is None. Marked spans of text never become structure.
func Load(name string, text value.Text) (any, error) {
	return load(name, text, builder{})
}

// LoadWithLines is Load for a whole file: it also says where keys and items stand, and its dicts are Ordered, as those
// of Salt's yaml renderer are.
func LoadWithLines(name string, text value.Text) (any, *Lines, error) {
	lines := newLines()
	loaded, err := load(name, text, builder{lines: lines})
	return loaded, lines, err
}

func newLines() *Lines { return &Lines{keys: map[keyPlace]int{}, items: map[*value.List][]int{}} }

func load(name string, text value.Text, b builder) (any, error) {
	input, err := prepare(name, text)
	if err != nil {
		return nil, err
	}
	b.input = input
	var simple simpleReader
	defer simple.release()
	if root := simple.parse(input.text); root != nil {
		return b.build(root, 0)
	}
	root, second, err := parse(input.text)
	switch {
	case err != nil:
		return nil, input.fail(lineOfFault(input.text, err), explain(err))
	case second != nil:
		return nil, input.fail(second.Line-1, "found a second document; a file holds only one")
	case root == nil:
		return nil, nil
	}
	return b.build(root, 0)
}

// parse returns the first document's root, and the second document if there is one. It puts a blank line first,
// because yaml.v3 words an error differently when it begins on the first line. So nodes' lines are one too high.
func parse(text string) (root, second *syntax.Node, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the YAML parser failed: %v", cause)
		}
	}()
	decoder := syntax.NewDecoder(strings.NewReader("\n" + text))
	var first, next syntax.Node
	if err = decoder.Decode(&first); err == nil {
		root = first.Content[0]
		if err = decoder.Decode(&next); err == nil {
			return root, &next, nil
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return root, nil, err
}

// Past this size the search for a fault's line would delay the error.
const largestSearched = 1 << 20

// lineOfFault finds the first line by which the text is already wrong in this way. yaml.v3 itself names the start
// of the enclosing mapping, which is often the top of the file.
func lineOfFault(text string, fault error) int {
	if len(text) > largestSearched {
		line := 2
		_, _ = fmt.Sscanf(fault.Error(), "yaml: line %d:", &line) // Some errors name no line.
		return max(line-1, 1)
	}
	var ends []int
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(line int) bool {
		_, _, err := parse(text[:ends[line]])
		return err != nil && err.Error() == fault.Error()
	})
}

func explain(fault error) string {
	cause := strings.TrimPrefix(fault.Error(), "yaml: ")
	if strings.HasPrefix(cause, "line ") {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	switch cause {
	case "mapping values are not allowed in this context":
		return cause + "; check the indentation, and quote text that holds ': '"
	case "did not find expected key", "did not find expected '-' indicator":
		return cause + "; check the indentation and the quotes"
	case "found character that cannot start any token":
		return cause + "; indent with spaces, not tabs, and quote text that starts with %, @ or `"
	case "found unexpected end of stream":
		return "a quote is never closed"
	}
	if strings.HasPrefix(cause, "exceeded max depth") {
		return tooDeep
	}
	return cause
}
