package pyre

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNesting = 200

// translator rewrites a Python pattern in regexp2's syntax. Named groups become plain ones, because regexp2 numbers
// them after all the others.
type translator struct {
	rest  string
	out   []byte
	flags Flags
	// names has an item for each group so far, group 0 included.
	names []string
	open  []openGroup
	// atom is where in out the item starts that a quantifier would repeat, or -1.
	atom int
}

type openGroup struct {
	start int
	outer Flags
}

func translate(pattern string, flags Flags) (*translator, error) {
	t := &translator{rest: pattern, flags: flags, names: []string{""}, atom: -1}
	for t.rest != "" {
		position := len(pattern) - len(t.rest)
		if err := t.item(); err != nil {
			return nil, fmt.Errorf("%w at position %d", err, position)
		}
	}
	if len(t.open) > 0 {
		return nil, errors.New("missing ), unterminated subpattern")
	}
	return t, nil
}

func (t *translator) next() rune {
	r, size := decodeRune(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) emit(text string) { t.out = append(t.out, text...) }

func (t *translator) emitAtom(text string) {
	t.atom = len(t.out)
	t.emit(text)
}

func (t *translator) item() error {
	r := t.next()
	switch {
	case t.flags&Verbose != 0 && strings.ContainsRune(" \t\n\r\v\f", r):
	case t.flags&Verbose != 0 && r == '#':
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	case r == '\\':
		return t.escape()
	case r == '[':
		return t.class()
	case r == '(':
		return t.openGroup()
	case r == ')':
		return t.closeGroup()
	case r == '*' || r == '+' || r == '?':
		return t.quantify(string(r))
	case r == '{':
		return t.braces()
	case r == '|' || r == '^' || r == '$':
		t.emit(string(r))
		t.atom = -1
	case r == '.':
		t.emitAtom(".")
	default:
		t.emitAtom(literal(r))
	}
	return nil
}

// literal spells one character so that it means itself, inside a class or out.
func literal(r rune) string {
	if r < utf8.RuneSelf && !isASCIILetter(r) || !utf8.ValidRune(r) {
		return fmt.Sprintf(`\u%04x`, r)
	}
	return string(r)
}

func isASCIILetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

// braces reads {m,n}. Anything else that starts with a brace is text.
func (t *translator) braces() error {
	after := strings.TrimLeft(t.rest, "0123456789,")
	bounds := t.rest[:len(t.rest)-len(after)]
	if bounds == "" || strings.Count(bounds, ",") > 1 || !strings.HasPrefix(after, "}") {
		t.emitAtom(literal('{'))
		return nil
	}
	t.rest = after[1:]
	return t.quantify("{0" + bounds + "}")
}

func (t *translator) quantify(quantifier string) error {
	if t.atom < 0 {
		return errors.New("nothing to repeat")
	}
	t.emit(quantifier)
	if t.accept("?") {
		t.emit("?")
	} else if t.accept("+") {
		t.out = append(slices.Insert(t.out, t.atom, []byte("(?>")...), ')')
	}
	t.atom = -1
	return nil
}

func (t *translator) push(opening string) error {
	if len(t.open) >= maxNesting {
		return fmt.Errorf("groups are nested more than %d deep", maxNesting)
	}
	t.open = append(t.open, openGroup{start: len(t.out), outer: t.flags})
	t.emit(opening)
	t.atom = -1
	return nil
}

func (t *translator) closeGroup() error {
	if len(t.open) == 0 {
		return errors.New("unbalanced parenthesis")
	}
	group := t.open[len(t.open)-1]
	t.open, t.flags, t.atom = t.open[:len(t.open)-1], group.outer, group.start
	t.emit(")")
	return nil
}

func (t *translator) openGroup() error {
	if !t.accept("?") {
		t.names = append(t.names, "")
		return t.push("(")
	}
	for _, kind := range []string{":", "=", "!", "<=", "<!", ">"} {
		if t.accept(kind) {
			return t.push("(?" + kind)
		}
	}
	switch {
	case t.accept("P<"):
		return t.namedGroup()
	case t.accept("P="):
		number, err := t.groupReference()
		t.emitAtom(`\k<` + strconv.Itoa(number) + ">")
		return err
	case t.accept("("):
		number, err := t.groupReference()
		return errors.Join(err, t.push("(?("+strconv.Itoa(number)+")"))
	case t.accept("#"):
		_, err := t.until(")")
		return err
	}
	return t.inlineFlags()
}

func (t *translator) until(end string) (string, error) {
	text, rest, found := strings.Cut(t.rest, end)
	if !found {
		return "", fmt.Errorf("missing %s", end)
	}
	t.rest = rest
	return text, nil
}

func (t *translator) namedGroup() error {
	name, err := t.until(">")
	if err != nil {
		return err
	}
	first, _ := utf8.DecodeRuneInString(name)
	foreign := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name == "" || unicode.IsDigit(first) || strings.ContainsFunc(name, foreign) {
		return fmt.Errorf("bad group name '%s'", name)
	}
	if slices.Contains(t.names, name) {
		return fmt.Errorf("redefinition of group name '%s'", name)
	}
	t.names = append(t.names, name)
	return t.push("(")
}

func (t *translator) groupReference() (int, error) {
	name, err := t.until(")")
	if err != nil {
		return 0, err
	}
	return groupNumber(t.names, name)
}

// groupNumber resolves a group's name or number.
func groupNumber(names []string, name string) (int, error) {
	if number, err := strconv.Atoi(name); err == nil {
		if number < 0 || number >= len(names) {
			return 0, fmt.Errorf("invalid group reference %d", number)
		}
		return number, nil
	}
	if number := slices.Index(names, name); number > 0 {
		return number, nil
	}
	return 0, fmt.Errorf("unknown group name '%s'", name)
}

func (t *translator) flagLetters() (flags Flags) {
	for t.rest != "" && strings.Contains("aiLmsux", t.rest[:1]) {
		flags |= flagNamed(string(t.next()))
	}
	return flags
}

// inlineFlags reads (?i) and (?i-s:...). The first holds for the whole pattern wherever it stands, as up to
// Python 3.10, on which Salt 3006 runs.
func (t *translator) inlineFlags() error {
	on, off := t.flagLetters(), Flags(0)
	if on != 0 && t.accept(")") {
		t.flags |= on
		for i := range t.open {
			t.open[i].outer |= on
		}
		return nil
	}
	if t.accept("-") {
		off = t.flagLetters()
	}
	if on|off == 0 || !t.accept(":") {
		return errors.New("unknown extension")
	}
	opening := "(?" + on.letters()
	if off.letters() != "" {
		opening += "-" + off.letters()
	}
	err := t.push(opening + ":")
	t.flags = (t.flags | on) &^ off
	return err
}
