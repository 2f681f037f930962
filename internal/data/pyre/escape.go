package pyre

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

var errTrailingBackslash = errors.New("bad escape (end of pattern)")

const (
	asciiWord     = `[0-9A-Z_a-z]`
	asciiBoundary = `(?:(?<=` + asciiWord + `)(?!` + asciiWord + `)|(?<!` + asciiWord + `)(?=` + asciiWord + `))`
)

// escape translates what follows a backslash outside a class.
func (t *translator) escape() error {
	if t.rest == "" {
		return errTrailingBackslash
	}
	if anchor := t.anchor(); anchor != "" {
		t.rest, t.atom = t.rest[1:], -1
		t.emit(anchor)
		return nil
	}
	if category := t.category(); category != "" {
		t.emitAtom("[" + category + "]")
		return nil
	}
	if digits := groupDigits(t.rest); digits != "" {
		t.rest = t.rest[len(digits):]
		_, err := groupNumber(t.names, digits)
		t.emitAtom(`\k<` + digits + ">")
		return err
	}
	r, err := t.escapedCharacter()
	t.emitAtom(literal(r))
	return err
}

func (t *translator) anchor() string {
	switch letter := t.rest[0]; {
	case letter == 'Z':
		return `\z`
	case letter == 'b' && t.flags&ASCII != 0:
		return asciiBoundary
	case letter == 'B' && t.flags&ASCII != 0:
		return "(?!" + asciiBoundary + ")"
	case letter == 'A' || letter == 'b' || letter == 'B':
		return `\` + string(letter)
	}
	return ""
}

// category reads the letter of \d, \s, \w or an opposite, and returns it as the inside of a class.
func (t *translator) category() string {
	at := strings.IndexByte("dswDSW", t.rest[0])
	if at < 0 {
		return ""
	}
	letter := t.next()
	if t.flags&ASCII == 0 {
		return `\` + string(letter)
	}
	const last = string(unicode.MaxRune)
	return [...]string{
		`0-9`, `\t-\r\x20`, `0-9A-Z_a-z`,
		`\x00-/:-` + last, `\x00-\x08\x0e-\x1f!-` + last, `\x00-/:-@\x5b-\x5e\x60\x7b-` + last,
	}[at]
}

// groupDigits returns the group number that follows a backslash, or "" if an octal escape or no digit does.
func groupDigits(text string) string {
	if text[0] == '0' || len(leading(text, octalDigits, 3)) == 3 {
		return ""
	}
	return leading(text, "0123456789", 2)
}

const octalDigits = "01234567"

// leading returns the longest prefix of text, up to most bytes, that is made of set.
func leading(text, set string, most int) string {
	text = text[:min(most, len(text))]
	return text[:len(text)-len(strings.TrimLeft(text, set))]
}

// controlCharacter reads the escapes that patterns and templates share: \n and the like, and octal ones.
func controlCharacter(text string) (r rune, size int) {
	if at := strings.IndexByte("abfnrtv", text[0]); at >= 0 {
		return rune("\a\b\f\n\r\t\v"[at]), 1
	}
	digits := leading(text, octalDigits, 3)
	code, err := strconv.ParseUint(digits, 8, 8)
	if err != nil {
		return 0, 0
	}
	return rune(code), len(digits)
}

func (t *translator) escapedCharacter() (rune, error) {
	if r, size := controlCharacter(t.rest); size > 0 {
		t.rest = t.rest[size:]
		return r, nil
	}
	r := t.next()
	if at := strings.IndexRune("xuU", r); at >= 0 {
		digits := leading(t.rest, "0123456789abcdefABCDEF", 2<<at)
		code, err := strconv.ParseInt(digits, 16, 32)
		if err != nil || len(digits) < 2<<at || code > unicode.MaxRune {
			return 0, fmt.Errorf(`incomplete escape \%c%s`, r, digits)
		}
		t.rest = t.rest[len(digits):]
		return rune(code), nil
	}
	if isASCIILetter(r) || '0' <= r && r <= '9' {
		return 0, fmt.Errorf(`bad escape \%c`, r)
	}
	return r, nil
}

// class translates a set of characters, after its opening bracket.
func (t *translator) class() error {
	t.emitAtom("[")
	if t.accept("^") {
		t.emit("^")
	}
	for first := true; first || !t.accept("]"); first = false {
		if err := t.classItem(); err != nil {
			return err
		}
	}
	t.emit("]")
	return nil
}

func (t *translator) classItem() error {
	low, category, err := t.classMember()
	if err != nil {
		return err
	}
	if strings.HasPrefix(t.rest, "-]") || !t.accept("-") {
		if category == "" {
			category = literal(low)
		}
		t.emit(category)
		return nil
	}
	high, highCategory, err := t.classMember()
	if err == nil && (category != "" || highCategory != "" || high < low) {
		return errors.New("bad character range")
	}
	t.emit(literal(low) + "-" + literal(high))
	return err
}

func (t *translator) classMember() (r rune, category string, err error) {
	escaped := t.accept(`\`)
	if t.rest == "" {
		return 0, "", errors.New("unterminated character set")
	}
	if !escaped {
		return t.next(), "", nil
	}
	if category = t.category(); category == "" {
		r, err = t.escapedCharacter()
	}
	return r, category, err
}
