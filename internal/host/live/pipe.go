package live

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/output"
)

// largestPiece bounds a piece, and with that a request.
const largestPiece = 16 << 10

// pipe is one of a command's outputs.
type pipe struct {
	*scope
	source string
	// written belongs to the command's writer, and hasGap is under Log.mutex.
	written, hasGap bool

	// The rest is under Log.reading. raw and cleaned are held back, since what follows may show them to be secret.
	raw, cleaned string
	// skipping drops the rest of a line whose start is left out, and lineOpen says that a line is partly shown.
	skipping, lineOpen bool
}

// Write implements io.Writer.
func (p *pipe) Write(data []byte) (int, error) {
	if len(data) > 0 {
		p.written = true
		p.log.add(p, data, false)
	}
	return len(data), nil
}

// Close implements io.Closer.
func (p *pipe) Close() error {
	if p.written {
		p.log.add(p, nil, true)
	}
	return nil
}

// show returns what can be shown after one more chunk. It masks both before and after it takes the control codes out,
// since a secret may hold some, and a colour may begin in the middle of one.
func (p *pipe) show(next chunk) string {
	text := string(next.data)
	if next.afterGap {
		p.raw, p.cleaned, p.skipping = "", "", true
	}
	if p.skipping {
		var found bool
		_, text, found = strings.Cut(text, "\n")
		p.skipping = !found
	}
	secrets := p.log.secrets
	settle := func(held *string, more string) string {
		all := *held + more
		cut := len(all)
		if !next.last {
			cut = wholeCodes(all[:secrets.Settled(all[:wholeCodes(all)])])
		}
		*held = all[cut:]
		return secrets.Lines(all[:cut])
	}
	shown := settle(&p.cleaned, plain(settle(&p.raw, text)))
	if shown != "" {
		p.lineOpen = !strings.HasSuffix(shown, "\n")
	}
	if next.last && p.lineOpen {
		return shown + "\n"
	}
	return shown
}

var patterns = sync.OnceValue(func() (p struct{ code, unfinished, lineEnd, redrawn *regexp.Regexp }) {
	// ECMA-48's control sequences, its commands to the system, and its other escapes.
	p.code = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|[ -/]*[0-~])`)
	p.unfinished = regexp.MustCompile(`(?:\x1b(?:\[[0-?]*[ -/]*|\][^\a\x1b\n]*\x1b?|[ -/]*)|\r)$`)
	p.lineEnd = regexp.MustCompile(`\r+\n`)
	p.redrawn = regexp.MustCompile(`\r(?:[^\n]*\r)?`)
	return p
})

// wholeCodes returns the length of a text without the character, control code or line break that it ends within.
func wholeCodes(text string) int {
	const longestCode = 2048
	from := max(len(text)-longestCode, 0)
	if at := patterns().unfinished.FindStringIndex(text[from:]); at != nil {
		return from + at[0]
	}
	for at := len(text) - 1; at >= max(len(text)-utf8.UTFMax, 0); at-- {
		if utf8.RuneStart(text[at]) && !utf8.FullRuneInString(text[at:]) {
			return at
		}
	}
	return len(text)
}

// plain takes out what would act on a terminal. Of a line that is drawn again and again it keeps the first and the
// last form, each as a line.
func plain(text string) string {
	p := patterns()
	text = p.lineEnd.ReplaceAllString(p.code.ReplaceAllString(text, ""), "\n")
	text = p.redrawn.ReplaceAllString(strings.TrimRight(text, "\r"), "\n")
	return output.Harmless(strings.ToValidUTF8(text, "?"))
}

// split divides a text into pieces, at the ends of lines where it can.
func split(text string) (pieces []string) {
	for len(text) > largestPiece {
		cut := strings.LastIndexByte(text[:largestPiece], '\n') + 1
		if cut == 0 {
			cut = wholeCodes(text[:largestPiece])
		}
		pieces, text = append(pieces, text[:cut]), text[cut:]
	}
	if text != "" {
		pieces = append(pieces, text)
	}
	return pieces
}
