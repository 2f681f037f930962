// Package charset turns bytes into text and back. Everything else in brine works on UTF-8 with no byte order mark.
package charset

import (
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns the text that a person saved or sent: what follows a byte order mark, in the encoding that it names.
// Bytes that are not UTF-8 stay as they are, for the parser to report by line.
func Text(data []byte) string { return string(Bytes(data)) }

// Bytes is Text for a parser that reads bytes.
func Bytes(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Its decoders reject nothing.
	return text
}

// ReadFile returns the Text of a file. Content that is only copied or hashed is read with os.ReadFile instead.
func ReadFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	return Text(data), err
}

// CutBOM splits off a byte order mark, for code that writes the content back and must keep the mark first.
func CutBOM(content string) (bom, text string) {
	text = strings.TrimPrefix(content, "\ufeff")
	return content[:len(content)-len(text)], text
}

// IsText judges content by its start, as Salt does: no NUL, and either UTF-8 or mostly printable ASCII.
func IsText(content string) bool {
	const sampled = 512
	end := min(sampled, len(content))
	for end < len(content) && end < sampled+utf8.UTFMax && !utf8.RuneStart(content[end]) {
		end++
	}
	return IsTextSample(content[:end])
}

// IsTextSample is IsText for a sample that the caller chose.
func IsTextSample(sample string) bool {
	return !strings.Contains(sample, "\x00") && (utf8.ValidString(sample) || IsMostlyASCII(sample))
}

// IsMostlyASCII tells whether at least 70% of the bytes are printable ASCII or white space.
func IsMostlyASCII(sample string) bool {
	odd := 0
	for _, b := range []byte(sample) {
		if b > '~' || b < ' ' && !strings.ContainsRune("\n\r\t\f\b", rune(b)) {
			odd++
		}
	}
	return odd*10 <= len(sample)*3
}
