package syntax

import "fmt"

// maxNesting bounds the depth of the tree, and so the stack that reading and running it takes.
// A chain such as a|b|c counts one level for each link.
const maxNesting = 500

type parser struct {
	tokens   []token
	at       int
	template *Template
	nesting  int
	// loops counts the loops that a break could leave from here.
	loops int
	// conditions counts the enclosing ifs.
	conditions int
	// inner counts the enclosing scopes.
	inner int
	// macros are the enclosing ones, which learn of the special names that are read.
	macros []*Macro
	// open is the innermost tag that awaits its end.
	open token
}

// Parse reads a template. CRLF line ends make no difference. Every error is an *Error.
func Parse(source string, settings Settings) (*Template, error) {
	if err := settings.Validate(); err != nil {
		return nil, &Error{1, err.Error()}
	}
	tokens, unreadable := tokenise(source, settings)
	p := parser{tokens: tokens, template: &Template{Blocks: map[string]*Block{}}}
	mistake := attempt(func() { p.template.Body, _ = p.statements() })
	// The earlier mistake is reported: a tag that is left open makes nonsense of the text long after it.
	if unreadable != nil && p.peek().kind == endOfFile {
		mistake = unreadable
	}
	if mistake != nil {
		return nil, mistake
	}
	return p.template, nil
}

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) lookAhead() token { return p.tokens[min(p.at+1, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != endOfFile {
		p.at++
	}
	return t
}

func (p *parser) here() At { return At(p.peek().line) }

// is tells whether the token is the given word or operator.
func (t token) is(text string) bool {
	return t.text == text && (t.kind == name || t.kind == operator)
}

func (t token) String() string {
	switch t.kind {
	case endOfFile:
		return "the end of the template"
	case blockEnd, variableEnd:
		return "the end of the tag"
	case literal:
		return fmt.Sprintf("%.60s", t.text)
	}
	return fmt.Sprintf("'%.60s'", t.text)
}

func (p *parser) accept(text string) bool {
	found := p.peek().is(text)
	if found {
		p.at++
	}
	return found
}

func (p *parser) fail(format string, args ...any) {
	failAt(p.peek().line, format, args...)
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail("expected '%s', but found %s", text, p.peek())
	}
}

func (p *parser) expectEnd(end kind) {
	if p.peek().kind != end {
		p.fail("expected the end of the tag, but found %s", p.peek())
	}
	p.at++
}

func (p *parser) name() string {
	if p.peek().kind != name {
		p.fail("expected a name, but found %s", p.peek())
	}
	return p.next().text
}

// deeper adds a level of nesting, and returns the former level for restore.
func (p *parser) deeper() int {
	p.nesting++
	if p.nesting > maxNesting {
		p.fail("the template nests or chains deeper than the limit of %d", maxNesting)
	}
	return p.nesting - 1
}

func (p *parser) restore(nesting int) { p.nesting = nesting }

// commaSeparated reads items up to and including a closing bracket. A last comma is allowed.
func (p *parser) commaSeparated(closing string, item func()) {
	for !p.accept(closing) {
		item()
		if !p.peek().is(closing) && !p.accept(",") {
			p.fail("expected ',' or '%s', but found %s", closing, p.peek())
		}
	}
}
