package syntax

import "fmt"

// Template is a parsed source. It is never changed, so renderings can share it.
type Template struct {
	Body   []Statement
	Blocks map[string]*Block
	// Needs lists the filters and tests that are used outside any condition, which Jinja requires to exist.
	Needs []*Filter
}

// Error is a mistake in a template's text.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func failAt(line int, format string, args ...any) {
	panic(&Error{line, fmt.Sprintf(format, args...)})
}

// attempt returns the mistake at which run called failAt, if it did.
func attempt(run func()) (mistake *Error) {
	defer func() {
		cause := recover()
		mistake, _ = cause.(*Error)
		if cause != nil && mistake == nil {
			panic(cause)
		}
	}()
	run()
	return nil
}

// At is the source line of a node.
type At int

// Line returns the source line, counted from 1.
func (a At) Line() int { return int(a) }

// Statement is a tag, or text between tags.
type Statement interface{ Line() int }

// Expr is an expression.
type Expr interface{ Line() int }

type (
	// Text is output as it stands.
	Text struct {
		At
		S string
	}
	// Print is {{ Value }}.
	Print struct {
		At
		Value Expr
	}
	// Do evaluates an expression for its effect.
	Do struct {
		At
		Value Expr
	}
	// If runs the first branch whose test holds.
	If struct {
		At
		Branches []Branch
		Else     []Statement
	}
	// Branch is an if or an elif.
	Branch struct {
		Test Expr
		Body []Statement
	}
	// For is a loop. Test may be nil.
	For struct {
		At
		Target, Items, Test Expr
		Body, Else          []Statement
		Recursive           bool
	}
	// Break leaves a loop.
	Break struct{ At }
	// Continue starts a loop's next turn.
	Continue struct{ At }
	// Set assigns to a Name, a Tuple of targets, or a namespace's Attr.
	Set struct {
		At
		Target, Value Expr
	}
	// Capture passes its body's output through Filters, and assigns it to Target, or prints it if there is none.
	// It stands for set blocks, filter blocks and Salt's load tags.
	Capture struct {
		At
		Target  Expr
		Filters []*Filter
		Body    []Statement
	}
	// With runs its body in a scope of its own.
	With struct {
		At
		Assignments []Set
		Body        []Statement
	}
	// Macro defines a function. The flags say which special names its body reads.
	Macro struct {
		At
		Name                    string
		Params                  []Keyword
		Body                    []Statement
		Varargs, Kwargs, Caller bool
	}
	// CallBlock calls a macro and hands it a body as `caller`.
	CallBlock struct {
		At
		Call   *Call
		Caller *Macro
	}
	// Include renders the first of the named templates that exists.
	Include struct {
		At
		Template                   Expr
		WithContext, IgnoreMissing bool
	}
	// Import binds a template to Target, after Filter for Salt's import tags, or else binds Names out of it.
	Import struct {
		At
		Template    Expr
		WithContext bool
		Target      string
		Filter      string
		Names       []Alias
	}
	// Alias is `Name as As`.
	Alias struct{ Name, As string }
	// Extends names the parent template.
	Extends struct {
		At
		Template Expr
	}
	// Block is a part that a child template can replace.
	Block struct {
		At
		Name             string
		Scoped, Required bool
		Body             []Statement
	}
	// Autoescape turns HTML escaping on or off for its body.
	Autoescape struct {
		At
		Enabled Expr
		Body    []Statement
	}
	// Profile times its body.
	Profile struct {
		At
		Label Expr
		Body  []Statement
	}
)

type (
	// Const is a literal that cannot be changed.
	Const struct {
		At
		Value any
	}
	// Name reads a variable.
	Name struct {
		At
		Name string
	}
	// List is [a, b].
	List struct {
		At
		Items []Expr
	}
	// Tuple is (a, b).
	Tuple struct {
		At
		Items []Expr
	}
	// Dict is {a: b}.
	Dict struct {
		At
		Keys, Values []Expr
	}
	// Unary is not, - or +.
	Unary struct {
		At
		Op      string
		Operand Expr
	}
	// Binary is arithmetic, and or or.
	Binary struct {
		At
		Op          string
		Left, Right Expr
	}
	// Concat is a ~ b ~ c.
	Concat struct {
		At
		Parts []Expr
	}
	// Compare is a chain such as a < b <= c, with one more operand than operators.
	Compare struct {
		At
		Ops      []string
		Operands []Expr
	}
	// Conditional is `Then if Test else Else`. Else may be nil.
	Conditional struct {
		At
		Test, Then, Else Expr
	}
	// Attr is Of.Name.
	Attr struct {
		At
		Of   Expr
		Name string
	}
	// Item is Of[Key].
	Item struct {
		At
		Of, Key Expr
	}
	// Slice is Of[Start:Stop:Step]. Each bound may be nil.
	Slice struct {
		At
		Of, Start, Stop, Step Expr
	}
	// Call is Callee(arguments).
	Call struct {
		At
		Callee Expr
		Arguments
	}
	// Filter is `Of | Name(arguments)`, or `Of is Name(arguments)`. Of is nil in a Capture.
	Filter struct {
		At
		Of     Expr
		Name   string
		IsTest bool
		Arguments
	}
	// Arguments are what stands between a call's parentheses. Star and StarStar may be nil.
	Arguments struct {
		Args           []Expr
		Keywords       []Keyword
		Star, StarStar Expr
	}
	// Keyword is Name=Value. A macro's parameter with no default has no Value.
	Keyword struct {
		Name  string
		Value Expr
	}
)
