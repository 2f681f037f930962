package target

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
)

// parser reads a compound expression. "not" binds tightest, then "and", then "or".
type parser struct {
	*compiler
	words []string
}

func (c *compiler) compound(words []string) (node, error) {
	if len(words) == 0 {
		return nil, errors.New("it is empty")
	}
	p := parser{compiler: c, words: words}
	root, err := p.or()
	switch {
	case err != nil:
		return nil, err
	case p.next() == ")":
		return nil, errors.New("a ')' has no '('")
	case len(p.words) > 0:
		return nil, p.missingOperator()
	}
	return root, nil
}

func (p *parser) missingOperator() error {
	return fmt.Errorf("'and' or 'or' is missing before '%s'", p.next())
}

func (p *parser) next() string {
	if len(p.words) == 0 {
		return ""
	}
	return p.words[0]
}

func (p *parser) take(word string) bool {
	if p.next() != word {
		return false
	}
	p.words = p.words[1:]
	return true
}

func (p *parser) or() (node, error) {
	return p.series(yes, p.and, func() bool { return p.take("or") })
}

// and also reads "a not b", which means "a and not b".
func (p *parser) and() (node, error) {
	return p.series(no, p.operand, func() bool { return p.take("and") || p.next() == "not" })
}

func (p *parser) series(deciding verdict, part func() (node, error), continues func() bool) (node, error) {
	var parts []node
	for more := true; more; more = continues() {
		parsed, err := part()
		if err != nil {
			return nil, err
		}
		parts = append(parts, parsed)
	}
	return junction(deciding, parts), nil
}

func (p *parser) operand() (node, error) {
	p.depth++
	if p.depth > value.DefaultNesting {
		return nil, fmt.Errorf("it is nested more than %d deep", value.DefaultNesting)
	}
	defer func() { p.depth-- }()
	if len(p.words) == 0 {
		return nil, errors.New("it ends where a target should follow")
	}
	word := p.words[0]
	p.words = p.words[1:]
	switch word {
	case "not":
		inner, err := p.operand()
		return negation(inner), err
	case "(":
		return p.parenthesised()
	case "and", "or", ")":
		return nil, fmt.Errorf("a target is missing before '%s'", word)
	}
	return p.word(word)
}

func (p *parser) parenthesised() (node, error) {
	inner, err := p.or()
	switch {
	case err != nil || p.take(")"):
		return inner, err
	case len(p.words) > 0:
		return nil, p.missingOperator()
	}
	return nil, errors.New("a '(' has no ')'; parentheses need spaces around them")
}

func (p *parser) word(word string) (node, error) {
	kind, delimiter, pattern := splitPrefix(word)
	switch {
	case strings.HasPrefix(word, "("):
		return nil, fmt.Errorf("parentheses need spaces around them, in '%s'", word)
	case strings.HasPrefix(word, "R@"):
		return nil, errors.New("brine does not support range targets (R@)")
	case pattern == "":
		return nil, fmt.Errorf("nothing follows '%s'", word)
	}
	return p.term(kind, pattern, delimiter)
}

// The letters of a prefix, beside their kinds. The first four may name a delimiter before the @.
const (
	prefixLetters    = "GPIJLNSE"
	takingDelimiters = 4
)

var prefixKinds = [len(prefixLetters)]string{Grain, GrainPCRE, Pillar, PillarPCRE, List, Nodegroup, IPCIDR, PCRE}

func splitPrefix(word string) (kind, delimiter, pattern string) {
	if len(word) >= 2 {
		if at := strings.IndexByte(prefixLetters, word[0]); at >= 0 {
			own, size := utf8.DecodeRuneInString(word[1:])
			if rest, ok := strings.CutPrefix(word[1+size:], "@"); ok && at < takingDelimiters {
				return prefixKinds[at], string(own), rest
			}
			if own == '@' {
				return prefixKinds[at], value.DefaultDelimiter, word[2:]
			}
		}
	}
	return Glob, value.DefaultDelimiter, word
}
