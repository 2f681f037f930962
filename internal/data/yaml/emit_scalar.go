package yaml

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

func isBreak(char rune) bool {
	return char == '\n' || char == '\r' || char == 0x85 || char == 0x2028 || char == 0x2029
}

func isBlank(char rune) bool {
	return char == ' ' || char == '\t' || char == 0 || isBreak(char)
}

func (e *emitter) printable(char rune) bool {
	if e.readable {
		return true
	} else if char < utf8.RuneSelf || e.ascii {
		return char == '\n' || char >= ' ' && char <= '~'
	}
	return char >= 0xA0 && char <= 0xFFFD && char != 0xFEFF
}

// runeAt returns 0 outside the text.
func runeAt(chars []rune, i int) rune {
	if i < 0 || i >= len(chars) {
		return 0
	}
	return chars[i]
}

// styles says how a text can be written, besides in double quotes.
type styles struct {
	plain, singleQuoted, block bool
}

func (e *emitter) stylesFor(text string, chars []rune) styles {
	if text == "" {
		return styles{plain: e.flowLevel == 0, singleQuoted: true}
	}
	endsInSpace := strings.HasSuffix(text, " ")
	can := styles{
		plain:        chars[0] != ' ' && !endsInSpace && !strings.HasPrefix(text, "---") && !strings.HasPrefix(text, "..."),
		singleQuoted: true,
		block:        !endsInSpace,
	}
	for i, char := range chars {
		before, after := runeAt(chars, i-1), runeAt(chars, i+1)
		if !e.printable(char) || isBreak(char) && before == ' ' {
			return styles{}
		}
		if isBreak(char) || e.isIndicator(char, i == 0, isBlank(before), isBlank(after)) {
			can.plain = false
		}
		if char == ' ' && isBreak(before) {
			can.singleQuoted = false
		}
	}
	return can
}

func (e *emitter) isIndicator(char rune, first, afterBlank, beforeBlank bool) bool {
	inFlow := e.flowLevel > 0
	switch char {
	case ':':
		return inFlow || beforeBlank
	case '?':
		return inFlow || first && beforeBlank
	case '-':
		return first && beforeBlank
	case '#':
		return afterBlank
	case ',', '[', ']', '{', '}':
		return inFlow || first
	case '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`':
		return first
	}
	return false
}

func (e *emitter) scalar(n *node, simpleKey bool) {
	chars := []rune(n.text)
	can, style := e.stylesFor(n.text, chars), n.style
	if e.readable && strings.Contains(n.text, "\n") {
		style, can.block = '|', true
	}
	if style == 0 && (!can.plain || n.kind == stringNode && !readsAsString(n.text)) {
		style = '\''
	}
	if style == '\'' && !can.singleQuoted || style == '|' && (!can.block || e.flowLevel > 0 || simpleKey) {
		style = '"'
	}
	if n.kind == binaryNode {
		e.word("!!binary")
	} else if n.kind == typedNode && style != 0 {
		e.word("!")
	}
	switch style {
	case 0:
		e.word("")
		e.folded(chars, !simpleKey, false)
	case '\'':
		e.word("'")
		e.folded(chars, !simpleKey, true)
		e.attach("'")
	case '|':
		e.literal(chars)
	default:
		e.doubleQuoted(chars, !simpleKey)
	}
}

// foldsAt tells whether the space at i is where a long line ends.
func (e *emitter) foldsAt(chars []rune, i int) bool {
	return e.column > e.width && i > 0 && i < len(chars)-1 && chars[i-1] != ' '
}

// folded writes a plain or single-quoted scalar's content.
func (e *emitter) folded(chars []rune, mayFold, quoted bool) {
	for i, char := range chars {
		afterBreak := isBreak(runeAt(chars, i-1))
		switch {
		case char == ' ' && mayFold && e.foldsAt(chars, i) && chars[i+1] != ' ':
			e.newLine()
		case isBreak(char):
			if char == '\n' && !afterBreak {
				e.lineBreak('\n')
			}
			e.lineBreak(char)
		default:
			if afterBreak {
				e.newLine()
			}
			if quoted && char == '\'' {
				e.attach("'")
			}
			e.attach(string(char))
		}
	}
	if isBreak(runeAt(chars, len(chars)-1)) {
		e.newLine()
	}
}

func (e *emitter) doubleQuoted(chars []rune, mayFold bool) {
	e.word(`"`)
	for i, char := range chars {
		switch {
		case !e.printable(char) || isBreak(char) || char == '"' || char == '\\':
			e.attach(escape(char))
		case char == ' ' && mayFold && e.foldsAt(chars, i):
			e.newLine()
			if chars[i+1] == ' ' {
				e.attach(`\`)
			}
		default:
			e.attach(string(char))
		}
	}
	e.attach(`"`)
}

func escape(char rune) string {
	const escaped, letters = "\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029", `0abtnvfre"\N_LP`
	if at := strings.IndexRune(escaped, char); at >= 0 {
		return `\` + string(letters[utf8.RuneCountInString(escaped[:at])])
	}
	switch {
	case char <= 0xFF:
		return fmt.Sprintf(`\x%02X`, char)
	case char <= 0xFFFF:
		return fmt.Sprintf(`\u%04X`, char)
	}
	return fmt.Sprintf(`\U%08X`, char)
}

func (e *emitter) literal(chars []rune) {
	e.word("|")
	if chars[0] == ' ' || isBreak(chars[0]) {
		e.attach(strconv.Itoa(e.step))
	}
	last := len(chars) - 1
	e.openEnded = isBreak(chars[last]) && (last == 0 || isBreak(chars[last-1]))
	if e.openEnded {
		e.attach("+")
	} else if !isBreak(chars[last]) {
		e.attach("-")
	}
	e.lineBreak('\n')
	e.spaced = true
	for i, char := range chars {
		if isBreak(char) {
			e.lineBreak(char)
			e.spaced = true
			continue
		}
		if i == 0 || isBreak(chars[i-1]) {
			e.newLine()
		}
		e.attach(string(char))
	}
}
