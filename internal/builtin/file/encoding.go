package file

import (
	"github.com/brine-sh/brine/internal/data/charset"
)

// encodingArgs say how text is stored.
type encodingArgs struct {
	Encoding charset.Encoding `arg:"encoding" help:"The encoding for contents: UTF-8, UTF-16, UTF-32, ASCII, a code page, or an East Asian one such as Shift_JIS."`
	Errors   string           `arg:"encoding_errors" default:"strict" help:"For characters that it lacks: strict, ignore, replace, xmlcharrefreplace or backslashreplace."`
}

func (a encodingArgs) encode(text string) (string, error) { return a.Encoding.Encode(text, a.Errors) }
