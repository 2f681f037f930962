package file

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// encodingArgs say how text is stored.
type encodingArgs struct {
	Encoding string `arg:"encoding" help:"The encoding for contents: UTF-8, UTF-16, UTF-32, ASCII, a code page, or an East Asian one such as Shift_JIS."`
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
	if wide := eastAsianEncoding(name); wide != nil {
		return a.encodeWhole(wide, text)
	}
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

// encodeWhole substitutes first, because an encoding such as ISO-2022-JP carries its state from one character on.
func (a encodingArgs) encodeWhole(wide encoding.Encoding, text string) (string, error) {
	var known strings.Builder
	for _, r := range text {
		piece := string(r)
		if _, err := wide.NewEncoder().String(piece); err != nil {
			if piece, err = a.substitute(r); err != nil {
				return "", err
			}
		}
		known.WriteString(piece)
	}
	return wide.NewEncoder().String(known.String())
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

func eastAsianEncoding(name string) encoding.Encoding {
	return map[string]encoding.Encoding{
		"shiftjis": japanese.ShiftJIS, "sjis": japanese.ShiftJIS, "cp932": japanese.ShiftJIS, "eucjp": japanese.EUCJP, "iso2022jp": japanese.ISO2022JP,
		"gb2312": simplifiedchinese.GBK, "gbk": simplifiedchinese.GBK, "cp936": simplifiedchinese.GBK, "gb18030": simplifiedchinese.GB18030,
		"big5": traditionalchinese.Big5, "cp950": traditionalchinese.Big5, "euckr": korean.EUCKR, "cp949": korean.EUCKR,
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
