package syntax

import (
	"slices"
	"strings"
)

// templateTag reads the tags by which templates use one another.
func (p *parser) templateTag(at At, tag string) Statement {
	switch tag {
	case "include":
		include := &Include{At: at, Template: p.expression()}
		if p.accept("ignore") {
			p.expect("missing")
			include.IgnoreMissing = true
		}
		include.WithContext = p.context(true)
		return include
	case "import", "import_yaml", "import_json", "import_text":
		statement := &Import{At: at, Template: p.expression()}
		if format, isData := strings.CutPrefix(tag, "import_"); isData {
			statement.Filter = "load_" + format
		}
		p.expect("as")
		statement.Target, statement.WithContext = p.variable(), p.context(false)
		return statement
	case "from":
		return p.fromTag(at)
	case "extends":
		if p.inner > 0 {
			p.fail("'extends' must stand at the top level of a template")
		}
		return &Extends{at, p.expression()}
	case "block":
		return p.blockTag(at)
	}
	return nil
}

func (p *parser) atContext() bool {
	return (p.peek().is("with") || p.peek().is("without")) && p.lookAhead().is("context")
}

func (p *parser) context(byDefault bool) bool {
	if !p.atContext() {
		return byDefault
	}
	with := p.next().is("with")
	p.at++
	return with
}

func (p *parser) fromTag(at At) Statement {
	statement := &Import{At: at, Template: p.expression()}
	p.expect("import")
	for more := true; more && !p.atContext(); more = p.accept(",") {
		name := p.variable()
		if strings.HasPrefix(name, "_") {
			p.fail("'%s' cannot be imported, since it starts with an underscore", name)
		}
		alias := Alias{name, name}
		if p.accept("as") {
			alias.As = p.variable()
		}
		statement.Names = append(statement.Names, alias)
	}
	statement.WithContext = p.context(false)
	return statement
}

func (p *parser) blockTag(at At) Statement {
	block := &Block{At: at, Name: p.name(), Scoped: p.accept("scoped"), Required: p.accept("required")}
	if p.template.Blocks[block.Name] != nil {
		p.fail("the block '%s' is defined twice", block.Name)
	}
	p.template.Blocks[block.Name] = block
	block.Body = p.function("endblock")
	if block.Required && slices.ContainsFunc(block.Body, func(statement Statement) bool {
		text, ok := statement.(*Text)
		return !ok || strings.TrimSpace(text.S) != ""
	}) {
		failAt(at.Line(), "a required block can hold only comments and white space")
	}
	p.accept(block.Name)
	return block
}
