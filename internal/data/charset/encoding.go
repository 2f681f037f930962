package charset

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/brine-sh/brine/internal/data/value"
)

// Encoding is a character encoding. The zero value leaves bytes as they are. As a parameter's type, it refuses an
// unknown name before the function runs.
type Encoding struct {
	name  string
	codec encoding.Encoding
}

// UTF8 is the encoding of that name. Unlike the zero value, it decodes to valid text.
var UTF8 = Encoding{"utf-8", unicode.UTF8}

// Lookup finds an encoding by Python's name for it, or IANA's.
func Lookup(name string) (Encoding, error) {
	codec, known := codecs()[normalise(name)]
	if !known {
		return Encoding{}, fmt.Errorf("'%.40s' is not a known encoding", name)
	}
	return Encoding{name, codec}, nil
}

// UnmarshalValue implements decl.Unmarshaler.
func (e *Encoding) UnmarshalValue(given any) (err error) {
	if !value.Truth(given) {
		return nil
	}
	if *e, err = Lookup(value.Str(given)); err != nil {
		return fmt.Errorf("must name an encoding, such as utf-8 or latin-1: %w", err)
	}
	return nil
}

// IsZero tells whether no encoding was named.
func (e Encoding) IsZero() bool { return e.codec == nil }

// Decode returns data as UTF-8, with U+FFFD for each byte that the encoding does not have.
func (e Encoding) Decode(data string) string {
	text, _ := cmp.Or(e.codec, encoding.Nop).NewDecoder().String(data) // Decoders reject nothing.
	return text
}

// Decoding is Decode for data that is written bit by bit. Closing it writes the rest, and does not close out.
func (e Encoding) Decoding(out io.Writer) io.WriteCloser {
	return transform.NewWriter(out, cmp.Or(e.codec, encoding.Nop).NewDecoder())
}

// DecodeWith is Decode with one of Python's error handlers: strict, ignore or replace.
func (e Encoding) DecodeWith(data, handler string) (string, error) {
	text := e.Decode(data)
	at := strings.IndexRune(text, utf8.RuneError)
	if at < 0 || handler == "replace" {
		return text, nil
	}
	if again, err := e.Encode(text, "strict"); err == nil && again == data {
		return text, nil // The data itself holds U+FFFD.
	}
	if handler == "ignore" {
		return strings.ReplaceAll(text, "\ufffd", ""), nil
	}
	return "", fmt.Errorf("the bytes after %d characters cannot be decoded as %s",
		utf8.RuneCountInString(text[:at]), e.name)
}

// Encode returns text in the encoding. The handler is Python's word for what becomes of a character that it lacks:
// strict, ignore, replace, xmlcharrefreplace or backslashreplace.
func (e Encoding) Encode(text, handler string) (string, error) {
	if e.IsZero() || e.codec == unicode.UTF8 {
		return text, nil
	}
	// Substitutes go in first, since an encoding such as ISO-2022-JP carries its state from one character to the next.
	encoder, checked := e.codec.NewEncoder(), map[rune]string{}
	var encodable strings.Builder
	for _, r := range text {
		if _, done := checked[r]; !done {
			checked[r] = string(r)
			if _, err := encoder.String(string(r)); err != nil {
				if checked[r], err = e.substitute(r, handler); err != nil {
					return "", err
				}
			}
		}
		encodable.WriteString(checked[r])
	}
	return encoder.String(encodable.String())
}

func (e Encoding) substitute(r rune, handler string) (string, error) {
	switch handler {
	case "ignore":
		return "", nil
	case "replace":
		return "?", nil
	case "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", r), nil
	case "backslashreplace":
		return value.EscapeRune(r), nil
	}
	return "", fmt.Errorf("the character %#U cannot be encoded as %s", r, e.name)
}

var spelling = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("ibm code page", "cp", "windows code page", "cp", "windows", "cp", "ibm", "cp",
		"-", "", "_", "", " ", "")
})

// normalise drops the differences between spellings of a name, such as Windows-1252 and cp1252.
func normalise(name string) string { return spelling().Replace(strings.ToLower(name)) }

// codecs holds the library's encodings under its own names, and under those that only Python or the web has for them.
var codecs = sync.OnceValue(func() map[string]encoding.Encoding {
	ascii, _ := ianaindex.IANA.Encoding("US-ASCII") // The library exports it in no other way.
	byName := map[string]encoding.Encoding{}
	for _, codec := range slices.Concat(charmap.All, japanese.All, korean.All, simplifiedchinese.All,
		traditionalchinese.All) {
		byName[normalise(fmt.Sprint(codec))] = codec
	}
	for names, codec := range map[string]encoding.Encoding{
		"utf8":                           unicode.UTF8,
		"utf8sig":                        unicode.UTF8BOM,
		"utf16":                          unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf16le":                        unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16be":                        unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"utf32":                          utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"utf32le":                        utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
		"utf32be":                        utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
		"ascii usascii ansix3.41968":     ascii,
		"latin1 latin l1 cp819":          charmap.ISO8859_1,
		"latin2 l2":                      charmap.ISO8859_2,
		"latin3 l3":                      charmap.ISO8859_3,
		"latin4 l4":                      charmap.ISO8859_4,
		"cyrillic":                       charmap.ISO8859_5,
		"arabic":                         charmap.ISO8859_6,
		"greek":                          charmap.ISO8859_7,
		"hebrew":                         charmap.ISO8859_8,
		"latin5 l5":                      charmap.ISO8859_9,
		"latin6 l6":                      charmap.ISO8859_10,
		"latin7 l7":                      charmap.ISO8859_13,
		"latin8 l8":                      charmap.ISO8859_14,
		"latin9 l9":                      charmap.ISO8859_15,
		"latin10 l10":                    charmap.ISO8859_16,
		"macroman":                       charmap.Macintosh,
		"maccyrillic":                    charmap.MacintoshCyrillic,
		"tis620":                         charmap.Windows874,
		"sjis cp932 ms932 cp31j mskanji": japanese.ShiftJIS,
		"gb2312 cp936 ms936":             simplifiedchinese.GBK,
		"cp950":                          traditionalchinese.Big5,
		"cp949 ksc56011987":              korean.EUCKR,
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = codec
		}
	}
	return byName
})
