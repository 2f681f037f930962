package jinja

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// wrapper breaks lines where Python's textwrap does.
type wrapper struct {
	size                      int
	breakLong, breakOnHyphens bool
}

func wordWrap(c *call) any {
	w := wrapper{c.intArg(0, 79), c.flag(1, true), c.flag(3, true)}
	if w.size <= 0 {
		fail("the width of wordwrap() must be above 0")
	}
	source := c.text().S
	c.fits(len(source), itemBytes/2)
	var lines []any
	for _, line := range c.lines(source) {
		c.spend(1 + (line.end-line.start)/8)
		wrapped := w.wrap(w.chunks([]rune(source[line.start:line.end])))
		if len(wrapped) == 0 {
			wrapped = []any{""}
		}
		lines = append(lines, wrapped...)
	}
	return c.join(c.textArg(2, cmp.Or(c.options.NewlineSequence, "\n")), lines)
}

// chunks splits a line into runs of white space, words, and the parts of hyphenated words.
func (w wrapper) chunks(line []rune) (chunks [][]rune) {
	isBlank := func(at int) bool { return line[at] == ' ' || line[at] == '\t' }
	start := 0
	for at := 1; at <= len(line); at++ {
		if at == len(line) || isBlank(at) != isBlank(at-1) || w.breakOnHyphens && breaksAtHyphen(line, at) {
			chunks, start = append(chunks, line[start:at]), at
		}
	}
	return chunks
}

// breaksAtHyphen tells whether a word can break before at: after a hyphen between letters, or around a dash.
func breaksAtHyphen(line []rune, at int) bool {
	get := func(i int) rune {
		if i < 0 || i >= len(line) {
			return ' '
		}
		return line[i]
	}
	letter := func(i int) bool { return isWordCharacter(get(i)) && !unicode.IsDigit(get(i)) }
	endsWord := func(i int) bool { return isWordCharacter(get(i)) || strings.ContainsRune(`!"'&.,?`, get(i)) }
	dashes := func(from, step int) (count int) {
		for get(from+count*step) == '-' {
			count++
		}
		return count
	}
	if get(at-1) != '-' {
		after := dashes(at, 1)
		return after >= 2 && endsWord(at-1) && isWordCharacter(get(at+after))
	}
	if !isWordCharacter(get(at)) {
		return false
	}
	if before := dashes(at-1, -1); before >= 2 {
		return endsWord(at - 1 - before)
	}
	return letter(at-2) && (letter(at-3) || get(at-3) == '-' && letter(at-4)) &&
		letter(at) && (letter(at+1) || get(at+1) == '-' && letter(at+2))
}

func isBlankChunk(chunk []rune) bool {
	return !slices.ContainsFunc(chunk, func(r rune) bool { return !unicode.IsSpace(r) })
}

func (w wrapper) wrap(chunks [][]rune) (lines []any) {
	for len(chunks) > 0 {
		if len(lines) > 0 && isBlankChunk(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		room := w.size
		for len(chunks) > 0 && len(chunks[0]) <= room {
			line, room, chunks = append(line, chunks[0]), room-len(chunks[0]), chunks[1:]
		}
		if tooLong := len(chunks) > 0 && len(chunks[0]) > w.size; tooLong && w.breakLong {
			end := w.breakPoint(chunks[0], room)
			line, chunks[0] = append(line, chunks[0][:end]), chunks[0][end:]
		} else if tooLong && len(line) == 0 {
			line, chunks = append(line, chunks[0]), chunks[1:]
		}
		if len(line) > 0 && isBlankChunk(line[len(line)-1]) {
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

func (w wrapper) breakPoint(word []rune, room int) int {
	for at := room - 1; w.breakOnHyphens && at > 0; at-- {
		if word[at] == '-' {
			if slices.ContainsFunc(word[:at], func(r rune) bool { return r != '-' }) {
				return at + 1
			}
			break
		}
	}
	return room
}
