package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
)

func (c *compiler) nodegroup(name string) (node, error) {
	if done, ok := c.groups[name]; ok {
		return done, nil
	}
	if slices.Contains(c.open, name) {
		return nil, fmt.Errorf("the nodegroup '%s' includes itself", name)
	}
	definition, ok := value.Child(c.Nodegroups, name)
	if !ok {
		known := value.Strings(value.Tuple(c.Nodegroups.Keys()))
		return nil, fmt.Errorf("there is no nodegroup '%s'%s", name, suggest.Hint(name, known))
	}
	c.open = append(c.open, name)
	group, err := c.groupDefinition(definition)
	c.open = c.open[:len(c.open)-1]
	if err != nil {
		return nil, fmt.Errorf("in the nodegroup '%s': %w", name, err)
	}
	if _, literal := group.(*idList); !literal {
		group = &sharedGroup{group}
	}
	if c.groups == nil {
		c.groups = map[string]node{}
	}
	c.groups[name] = group
	return group, nil
}

// groupDefinition reads a compound expression or, as Salt does where no word has an operator, a prefix or a star,
// a list of ids or of regular expressions.
func (c *compiler) groupDefinition(definition any) (node, error) {
	if _, isMapping := definition.(*value.Dict); isMapping {
		return nil, fmt.Errorf("it must be text or a list, not a %s", value.TypeName(definition))
	}
	if definition == nil {
		return newIDList(nil), nil
	}
	words := wordsOf(definition)
	if slices.ContainsFunc(words, isCompoundWord) {
		return c.compound(words)
	}
	if joined := strings.Join(words, ","); !strings.ContainsAny(joined, `([{\?}])`) {
		return newIDList(strings.Split(joined, ",")), nil
	}
	return idRegexp(strings.Join(words, "|"))
}

func isCompoundWord(word string) bool {
	kind, _, _ := splitPrefix(word)
	return kind != Glob || strings.Contains(word, "*") || strings.HasPrefix(word, "R@") ||
		slices.Contains([]string{"and", "or", "not", "(", ")"}, word)
}

// Nodegroups returns the nodegroups setting, which may also be written as a list of mappings.
func Nodegroups(opts *value.Dict) *value.Dict {
	groups := value.NewDict()
	for _, part := range value.Listify(opts.Get("nodegroups")) {
		dict, _ := part.(*value.Dict)
		groups.Update(dict)
	}
	return groups
}
