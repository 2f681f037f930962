package syntax

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	endOfFile kind = iota
	data
	blockBegin
	blockEnd
	variableBegin
	variableEnd
	name
	operator
	literal
	// The kinds below open a tag, but never become tokens.
	comment
	lineStatement
	lineComment
)

type token struct {
	kind  kind
	line  int
	text  string
	value any
}

// opener is one way to start a tag, and where it next occurs.
type opener struct {
	kind kind
	text string
	// start is where the text before the tag ends, and end where the opener does.
	start, end int
}

type lexer struct {
	Settings
	source  string
	at      int
	line    int
	openers []opener
	tokens  []token
}

// IsSpace is Python's str.isspace for one character.
func IsSpace(r rune) bool {
	return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f
}

// tokenise returns the tokens up to the first mistake, if there is one, and then the end of the file.
func tokenise(source string, settings Settings) ([]token, *Error) {
	source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	if !settings.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	l := lexer{
		Settings: settings.withDefaults(), source: source, line: 1, tokens: make([]token, 0, min(len(source)/4+4, 4096)),
	}
	for kind, text := range map[kind]string{
		blockBegin: l.BlockStart, variableBegin: l.VariableStart, comment: l.CommentStart,
		lineStatement: l.LineStatementPrefix, lineComment: l.LineCommentPrefix,
	} {
		if text != "" {
			l.openers = append(l.openers, opener{kind: kind, text: text, start: -1})
		}
	}
	slices.SortFunc(l.openers, func(a, b opener) int { return cmp.Or(len(b.text)-len(a.text), int(a.kind)-int(b.kind)) })
	l.skipHeader()
	mistake := attempt(func() {
		for l.at < len(source) {
			l.textAndTag()
		}
	})
	l.emit(endOfFile, "", nil)
	return l.tokens, mistake
}

// skipHeader passes over the header, and takes the #! line before it as text.
func (l *lexer) skipHeader() {
	for line := range strings.Lines(l.source) {
		if l.line > l.HeaderLine {
			return
		} else if l.line < l.HeaderLine {
			l.emitData(line)
		}
		l.moveTo(l.at + len(line))
	}
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) moveTo(at int) {
	l.line += strings.Count(l.source[l.at:at], "\n")
	l.at = at
}

func (l *lexer) emit(kind kind, text string, value any) {
	l.tokens = append(l.tokens, token{kind, l.line, text, value})
}

func (l *lexer) emitData(text string) {
	if text != "" {
		l.emit(data, strings.ReplaceAll(text, "\n", l.NewlineSequence), nil)
	}
}

func (l *lexer) afterSpace(at int) int {
	return len(l.source) - len(strings.TrimLeftFunc(l.source[at:], IsSpace))
}

func (l *lexer) startsLine(at int) bool { return at == 0 || l.source[at-1] == '\n' }

// find moves an opener to its next occurrence, or past the end.
func (l *lexer) find(o *opener) {
	for from := l.at; ; from = o.end {
		index := strings.Index(l.source[from:], o.text)
		if index < 0 {
			o.start = len(l.source)
			return
		}
		o.start, o.end = from+index, from+index+len(o.text)
		if o.kind == lineStatement || o.kind == lineComment {
			o.start = l.at + len(strings.TrimRight(l.source[l.at:o.start], " \t\v"))
		}
		if o.kind != lineStatement || l.startsLine(o.start) {
			return
		}
	}
}

func (l *lexer) nextOpener() opener {
	nearest := opener{start: len(l.source)}
	for i := range l.openers {
		o := &l.openers[i]
		if o.start < l.at {
			l.find(o)
		}
		if o.start < nearest.start {
			nearest = *o
		}
	}
	return nearest
}

func (l *lexer) textAndTag() {
	tag := l.nextOpener()
	if tag.kind == endOfFile {
		l.emitData(l.rest())
		l.moveTo(len(l.source))
		return
	}
	sign := l.signAt(tag.end)
	l.emitData(l.textBefore(tag.start, sign, tag.kind != variableBegin))
	l.moveTo(tag.end + len(sign))
	switch tag.kind {
	case comment:
		l.skipComment()
	case lineComment:
		text, _, _ := strings.Cut(l.rest(), "\n")
		l.moveTo(l.at + len(text))
	case variableBegin:
		l.tag(variableBegin, variableEnd, func() int { return l.closer(l.at, l.VariableEnd, false) })
	case lineStatement:
		l.tag(blockBegin, blockEnd, l.lineEnd)
	default:
		if end := l.bareTag(l.at, "raw"); end >= 0 {
			l.raw(end)
			return
		}
		l.tag(blockBegin, blockEnd, func() int { return l.closer(l.at, l.BlockEnd, true) })
	}
}

func (l *lexer) signAt(at int) string {
	if at < len(l.source) && (l.source[at] == '-' || l.source[at] == '+') {
		return l.source[at : at+1]
	}
	return ""
}

// textBefore returns the text up to a tag, less the white space that the tag strips.
func (l *lexer) textBefore(end int, sign string, isBlock bool) string {
	text := l.source[l.at:end]
	if sign == "-" {
		return strings.TrimRightFunc(text, IsSpace)
	}
	if sign == "" && isBlock && l.LstripBlocks {
		lastLine := strings.LastIndexByte(text, '\n') + 1
		if l.startsLine(l.at+lastLine) && strings.TrimLeftFunc(text[lastLine:], IsSpace) == "" {
			return text[:lastLine]
		}
	}
	return text
}

// closer returns where the text resumes if a tag closes at the given place, and else -1.
func (l *lexer) closer(at int, delimiter string, isBlock bool) int {
	if sign := l.signAt(at); sign != "" && strings.HasPrefix(l.source[at+1:], delimiter) {
		if sign == "-" {
			return l.afterSpace(at + 1 + len(delimiter))
		}
		if isBlock {
			return at + 1 + len(delimiter)
		}
	}
	if !strings.HasPrefix(l.source[at:], delimiter) {
		return -1
	}
	at += len(delimiter)
	if isBlock && l.TrimBlocks && strings.HasPrefix(l.source[at:], "\n") {
		at++
	}
	return at
}

// lineEnd is closer for a line statement, which takes the blank lines after it too.
func (l *lexer) lineEnd() int {
	end := l.afterSpace(l.at)
	if end == len(l.source) {
		return end
	}
	if newline := strings.LastIndexByte(l.source[l.at:end], '\n'); newline >= 0 {
		return l.at + newline + 1
	}
	return -1
}

func (l *lexer) skipComment() {
	index := strings.Index(l.rest(), l.CommentEnd)
	if index < 0 {
		failAt(l.line, "the comment is never closed: '%s' is missing", l.CommentEnd)
	}
	if index > 0 && l.signAt(l.at+index-1) != "" {
		index--
	}
	l.moveTo(l.closer(l.at+index, l.CommentEnd, true))
}

// bareTag is closer for a tag that holds only the given word.
func (l *lexer) bareTag(at int, word string) int {
	at = l.afterSpace(at)
	if !strings.HasPrefix(l.source[at:], word) {
		return -1
	}
	at = l.afterSpace(at + len(word))
	if word == "raw" {
		// trim_blocks does not apply to this one tag.
		return l.closer(at, l.BlockEnd, false)
	}
	return l.closer(at, l.BlockEnd, true)
}

func (l *lexer) raw(start int) {
	opened := l.line
	l.moveTo(start)
	for from := start; ; {
		index := strings.Index(l.source[from:], l.BlockStart)
		if index < 0 {
			failAt(opened, "the 'raw' block is never closed: 'endraw' is missing")
		}
		tagStart := from + index
		from = tagStart + len(l.BlockStart)
		sign := l.signAt(from)
		if end := l.bareTag(from+len(sign), "endraw"); end >= 0 {
			l.emitData(l.textBefore(tagStart, sign, true))
			l.moveTo(end)
			return
		}
	}
}

// tag reads the tokens of one tag. It can close only where every bracket has.
func (l *lexer) tag(begin, end kind, closes func() int) {
	opened := l.line
	l.emit(begin, "", nil)
	var brackets []byte
	for {
		if len(brackets) == 0 {
			if after := closes(); after >= 0 {
				l.emit(end, "", nil)
				l.moveTo(after)
				return
			}
		}
		if l.at == len(l.source) {
			failAt(opened, "the tag is never closed")
		}
		first, _ := utf8.DecodeRuneInString(l.rest())
		switch {
		case IsSpace(first):
			l.moveTo(l.afterSpace(l.at))
		case first >= '0' && first <= '9':
			l.number()
		case first == '_' || unicode.IsLetter(first):
			word := l.rest()[:len(l.rest())-len(strings.TrimLeftFunc(l.rest(), IsWordPart))]
			l.emit(name, word, nil)
			l.at += len(word)
		case first == '\'' || first == '"':
			l.string()
		default:
			brackets = l.operator(first, brackets)
		}
	}
}

// IsWordPart tells whether a character can stand inside a name.
func IsWordPart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (l *lexer) operator(first rune, brackets []byte) []byte {
	const openings, closings = "([{", ")]}"
	text := l.rest()[:min(2, len(l.rest()))]
	switch text {
	case "**", "//", "==", "!=", "<=", ">=":
	default:
		if !strings.ContainsRune("+-*/%~<>=.:|,;"+openings+closings, first) {
			failAt(l.line, "unexpected character %q", first)
		}
		text = text[:1]
	}
	if index := strings.IndexRune(openings, first); index >= 0 {
		brackets = append(brackets, closings[index])
	} else if strings.ContainsRune(closings, first) {
		if len(brackets) == 0 {
			failAt(l.line, "unexpected '%s'", text)
		}
		if expected := brackets[len(brackets)-1]; expected != text[0] {
			failAt(l.line, "unexpected '%s', expected '%c'", text, expected)
		}
		brackets = brackets[:len(brackets)-1]
	}
	l.emit(operator, text, nil)
	l.at += len(text)
	return brackets
}
