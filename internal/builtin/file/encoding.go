package file

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// encodingArgs say how text is stored.
type encodingArgs struct {
	Encoding string `arg:"encoding" help:"The encoding for contents: UTF-8, UTF-16, UTF-32, ASCII or a single-byte code page."`
	Errors   string `arg:"encoding_errors" default:"strict" help:"For characters that it lacks: strict, ignore, replace, xmlcharrefreplace or backslashreplace."`
}

func (a encodingArgs) encode(text string) (string, error) {
	if a.Encoding == "" {
		return text, nil
	}
	name := squash(a.Encoding)
	if wide := unicodeEncoding(name); wide != nil {
		return wide.NewEncoder().String(text)
	}
	encodeRune := codePage(name)
	if encodeRune == nil {
		return "", fmt.Errorf("brine does not have the encoding '%s'", a.Encoding)
	}
	var encoded []byte
	for _, r := range text {
		if b, ok := encodeRune(r); ok {
			encoded = append(encoded, b)
			continue
		}
		substitute, err := a.substitute(r)
		if err != nil {
			return "", err
		}
		encoded = append(encoded, substitute...)
	}
	return string(encoded), nil
}

func (a encodingArgs) substitute(r rune) (string, error) {
	switch {
	case a.Errors == "ignore":
		return "", nil
	case a.Errors == "replace":
		return "?", nil
	case a.Errors == "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", r), nil
	case a.Errors != "backslashreplace":
		return "", fmt.Errorf("the encoding '%s' has no %U", a.Encoding, r)
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r), nil
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r), nil
	}
	return fmt.Sprintf(`\U%08x`, r), nil
}

// squash drops the differences between spellings of an encoding's name.
func squash(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "", "windows", "cp", "ibmcodepage", "cp").Replace(strings.ToLower(name))
}

func unicodeEncoding(name string) encoding.Encoding {
	return map[string]encoding.Encoding{
		"utf8":    unicode.UTF8,
		"utf8sig": unicode.UTF8BOM,
		"utf16":   unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"utf32":   utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"utf32le": utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
		"utf32be": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	}[name]
}

func codePage(name string) func(rune) (byte, bool) {
	switch name {
	case "ascii", "usascii":
		return func(r rune) (byte, bool) { return byte(r), r < 0x80 }
	case "latin1":
		return charmap.ISO8859_1.EncodeRune
	}
	for _, candidate := range charmap.All {
		if page, ok := candidate.(*charmap.Charmap); ok && squash(page.String()) == name {
			return page.EncodeRune
		}
	}
	return nil
}
