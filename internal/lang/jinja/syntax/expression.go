package syntax

import "slices"

// tuple reads one item, or several with commas between them and no need of parentheses.
func (p *parser) tuple(item func() Expr, parenthesised bool) Expr {
	tuple := &Tuple{At: p.here()}
	for {
		if t := p.peek(); t.kind == blockEnd || t.kind == variableEnd || t.is(")") {
			if len(tuple.Items) == 0 && !parenthesised {
				p.fail("expected an expression, but found %s", t)
			}
			return tuple
		}
		tuple.Items = append(tuple.Items, item())
		if p.accept(",") {
			continue
		}
		if len(tuple.Items) == 1 {
			return tuple.Items[0]
		}
		return tuple
	}
}

func (p *parser) expression() Expr {
	defer p.restore(p.deeper())
	needs := len(p.template.Needs)
	result := p.or()
	for p.accept("if") {
		p.deeper()
		conditional := &Conditional{At: At(result.Line()), Then: result, Test: p.or()}
		if p.accept("else") {
			conditional.Else = p.expression()
		}
		result, p.template.Needs = conditional, p.template.Needs[:needs]
	}
	return result
}

func (p *parser) binary(operand func() Expr, ops ...string) Expr {
	defer p.restore(p.nesting)
	left := operand()
	for slices.ContainsFunc(ops, p.peek().is) {
		p.deeper()
		left = &Binary{At: p.here(), Op: p.next().text, Left: left, Right: operand()}
	}
	return left
}

func (p *parser) or() Expr      { return p.binary(p.and, "or") }
func (p *parser) and() Expr     { return p.binary(p.not, "and") }
func (p *parser) sum() Expr     { return p.binary(p.concat, "+", "-") }
func (p *parser) product() Expr { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.binary(p.filtered, "**") }

func (p *parser) not() Expr {
	if !p.peek().is("not") {
		return p.comparison()
	}
	defer p.restore(p.deeper())
	return &Unary{At: p.here(), Op: p.next().text, Operand: p.not()}
}

func (p *parser) comparison() Expr {
	first := p.sum()
	var ops []string
	var rest []Expr
	for {
		switch t := p.peek(); {
		case slices.ContainsFunc([]string{"==", "!=", "<", "<=", ">", ">=", "in"}, t.is):
			ops = append(ops, p.next().text)
		case t.is("not") && p.lookAhead().is("in"):
			p.at += 2
			ops = append(ops, "not in")
		case ops == nil:
			return first
		default:
			return &Compare{At(first.Line()), ops, slices.Insert(rest, 0, first)}
		}
		rest = append(rest, p.sum())
	}
}

func (p *parser) concat() Expr {
	first := p.product()
	if !p.peek().is("~") {
		return first
	}
	concat := &Concat{At(first.Line()), []Expr{first}}
	for p.accept("~") {
		concat.Parts = append(concat.Parts, p.product())
	}
	return concat
}

func (p *parser) filtered() Expr {
	defer p.restore(p.nesting)
	for result := p.signed(); ; p.deeper() {
		switch {
		case p.accept("|"):
			result = p.filter(result)
		case p.accept("is"):
			result = p.test(result)
		case p.peek().is("("):
			result = &Call{p.here(), result, p.arguments()}
		default:
			return result
		}
	}
}

func (p *parser) signed() Expr {
	if !p.peek().is("-") && !p.peek().is("+") {
		return p.postfix()
	}
	defer p.restore(p.deeper())
	return &Unary{At: p.here(), Op: p.next().text, Operand: p.signed()}
}

func (p *parser) postfix() Expr {
	defer p.restore(p.nesting)
	for result := p.primary(); ; p.deeper() {
		switch at := p.here(); {
		case p.accept("."):
			if index, ok := p.peek().value.(int); ok {
				p.at++
				result = &Item{at, result, &Const{at, index}}
			} else {
				result = &Attr{at, result, p.name()}
			}
		case p.accept("["):
			result = p.subscript(at, result)
		case p.peek().is("("):
			result = &Call{at, result, p.arguments()}
		default:
			return result
		}
	}
}

func (p *parser) subscript(at At, of Expr) Expr {
	bound := func() Expr {
		if p.peek().is(":") || p.peek().is("]") {
			return nil
		}
		return p.expression()
	}
	key := bound()
	if p.accept(":") {
		slice := &Slice{At: at, Of: of, Start: key, Stop: bound()}
		if p.accept(":") {
			slice.Step = bound()
		}
		p.expect("]")
		return slice
	}
	if key == nil {
		key = &Tuple{At: at}
	} else if p.peek().is(",") {
		keys := &Tuple{at, []Expr{key}}
		for p.accept(",") {
			keys.Items = append(keys.Items, p.expression())
		}
		key = keys
	}
	p.expect("]")
	return &Item{at, of, key}
}

func (p *parser) primary() Expr {
	at := p.here()
	switch t := p.peek(); {
	case t.kind == name:
		return p.word()
	case t.kind == literal:
		return p.literal()
	case p.accept("("):
		inner := p.tuple(p.expression, true)
		p.expect(")")
		return inner
	case p.accept("["):
		list := &List{At: at}
		p.commaSeparated("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case !p.accept("{"):
		p.fail("expected an expression, but found %s", t)
	}
	dict := &Dict{At: at}
	p.commaSeparated("}", func() {
		dict.Keys = append(dict.Keys, p.expression())
		p.expect(":")
		dict.Values = append(dict.Values, p.expression())
	})
	return dict
}

func (p *parser) word() Expr {
	at, word := p.here(), p.next().text
	switch word {
	case "true", "True":
		return &Const{at, true}
	case "false", "False":
		return &Const{at, false}
	case "none", "None":
		return &Const{at, nil}
	}
	for _, macro := range p.macros {
		macro.Varargs = macro.Varargs || word == "varargs"
		macro.Kwargs = macro.Kwargs || word == "kwargs"
		macro.Caller = macro.Caller || word == "caller"
	}
	return &Name{at, word}
}

// literal reads a number, or adjacent strings as one.
func (p *parser) literal() Expr {
	at := p.here()
	if _, isString := p.peek().value.(string); !isString {
		return &Const{at, p.next().value}
	}
	var joined []byte
	for ; ; p.at++ {
		part, isString := p.peek().value.(string)
		if !isString {
			return &Const{at, string(joined)}
		}
		joined = append(joined, part...)
	}
}

func (p *parser) arguments() (a Arguments) {
	p.expect("(")
	p.commaSeparated(")", func() {
		switch {
		case a.StarStar != nil:
			p.fail("no argument can follow a ** argument")
		case a.Star == nil && p.accept("*"):
			a.Star = p.expression()
		case p.accept("**"):
			a.StarStar = p.expression()
		case p.peek().kind == name && p.lookAhead().is("="):
			keyword := p.name()
			p.at++
			a.Keywords = append(a.Keywords, Keyword{keyword, p.expression()})
		case a.Star != nil || a.Keywords != nil:
			p.fail("a positional argument cannot follow a named or * argument")
		default:
			a.Args = append(a.Args, p.expression())
		}
	})
	return a
}

func (p *parser) filter(of Expr) *Filter {
	filter := &Filter{At: p.here(), Of: of, Name: p.name()}
	for p.accept(".") {
		filter.Name += "." + p.name()
	}
	if p.conditions == 0 {
		p.template.Needs = append(p.template.Needs, filter)
	}
	if p.peek().is("(") {
		filter.Arguments = p.arguments()
	}
	return filter
}

func (p *parser) test(of Expr) Expr {
	negated := p.accept("not")
	test := p.filter(of)
	test.IsTest = true
	t, hasParentheses := p.peek(), p.tokens[p.at-1].is(")")
	isOperand := t.kind == literal || t.is("[") || t.is("{") ||
		t.kind == name && !t.is("else") && !t.is("or") && !t.is("and")
	if isOperand && !hasParentheses {
		if t.is("is") {
			p.fail("tests cannot be chained with 'is'")
		}
		test.Args = []Expr{p.postfix()}
	}
	if negated {
		return &Unary{test.At, "not", test}
	}
	return test
}
