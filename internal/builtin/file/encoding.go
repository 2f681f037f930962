package file

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/charset"
)

// encodingArgs say how text is stored.
type encodingArgs struct {
	Encoding charset.Encoding `arg:"encoding" help:"The encoding of the text in the file: UTF-8, UTF-16, UTF-32, ASCII, a code page, or an East Asian one such as Shift_JIS."`
	Errors   string           `arg:"encoding_errors" default:"strict" help:"For characters that it lacks: strict, ignore, replace, xmlcharrefreplace or backslashreplace. Unless it is strict, a file in another encoding is edited as bytes."`
}

func (a encodingArgs) encode(text string) (string, error) { return a.Encoding.Encode(text, a.Errors) }

// decode returns a file's text, and how to store it again. A lenient handler has a file that is not in the encoding
// edited as bytes, so that none is lost.
func (a encodingArgs) decode(name, data string) (string, encodingArgs, error) {
	if a.Encoding.IsZero() {
		return data, a, nil
	}
	text, err := a.Encoding.DecodeWith(data, "strict")
	if err != nil && a.Errors == "strict" {
		return "", a, fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		return data, encodingArgs{}, nil
	}
	return text, a, nil
}
