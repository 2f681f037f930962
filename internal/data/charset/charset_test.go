package charset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTextReadsAsACleanFileDoes(t *testing.T) {
	for saved, want := range map[string]string{
		"":                       "",
		"é":                      "é",
		"\ufeff":                 "",
		"\ufeffé\n":              "é\n",
		"\xff\xfe\xe9\x00\n\x00": "é\n",
		"\xfe\xff\x00\xe9\x00\n": "é\n",
		"caf\xe9":                "caf\xe9",
		"\ufeffcaf\xe9":          "caf\xe9",
		"a\ufeff":                "a\ufeff",
	} {
		assert.Equal(t, want, Text([]byte(saved)), "%q", saved)
	}
}

// The bytes are those of Python's str.encode.
func TestEncodingsByName(t *testing.T) {
	for _, c := range []struct{ names, text, data string }{
		{"ascii US-ASCII", "a", "a"},
		{"utf-8 UTF8 utf_8", "é", "é"},
		{"utf-8-sig utf_8_sig", "é", "\ufeffé"},
		{"utf-16", "é", "\xff\xfe\xe9\x00"},
		{"utf-16-be UTF-16BE", "é", "\x00\xe9"},
		{"utf-32-le", "é", "\xe9\x00\x00\x00"},
		{"latin-1 latin_1 ISO-8859-1 iso8859_1", "é\u0080", "\xe9\x80"},
		{"latin2 iso-8859-2", "ł", "\xb3"},
		{"cp1252 Windows-1252", "€", "\x80"},
		{"cp437 IBM437 cp850 cp858", "é", "\x82"},
		{"cp037", "a", "\x81"},
		{"koi8-r koi8_r", "я", "\xd1"},
		{"mac_roman macintosh", "é", "\x8e"},
		{"shift_jis sjis cp932 Windows-31J", "日", "\x93\xfa"},
		{"iso-2022-jp", "日本a", "\x1b$BF|K\\\x1b(Ba"},
		{"gbk gb2312 gb18030", "日", "\xc8\xd5"},
		{"big5", "日", "\xa4\xe9"},
		{"euc-kr cp949", "한", "\xc7\xd1"},
	} {
		for name := range strings.FieldsSeq(c.names) {
			encoding, err := Lookup(name)
			require.NoError(t, err)
			data, err := encoding.Encode(c.text, "strict")
			require.NoError(t, err, name)
			assert.Equal(t, c.data, data, name)
			assert.Equal(t, c.text, encoding.Decode(c.data), name)
		}
	}
	_, err := Lookup("klingon")
	assert.EqualError(t, err, "'klingon' is not a known encoding")
}

func TestErrorHandlers(t *testing.T) {
	ascii, err := Lookup("ascii")
	require.NoError(t, err)
	for handler, want := range map[string]string{
		"ignore": "ab", "replace": "a??b", "xmlcharrefreplace": "a&#233;&#8364;b", "backslashreplace": `a\xe9\u20acb`,
	} {
		data, err := ascii.Encode("aé€b", handler)
		require.NoError(t, err)
		assert.Equal(t, want, data)
	}
	_, err = ascii.Encode("aé", "strict")
	assert.EqualError(t, err, "the character U+00E9 'é' cannot be encoded as ascii")

	for handler, want := range map[string]string{"ignore": "ab", "replace": "a\ufffdb"} {
		text, err := UTF8.DecodeWith("a\xffb", handler)
		require.NoError(t, err)
		assert.Equal(t, want, text)
	}
	_, err = ascii.DecodeWith("a\xe9", "strict")
	assert.ErrorContains(t, err, "cannot be decoded as ascii")
	text, err := UTF8.DecodeWith("a\ufffd", "strict")
	require.NoError(t, err)
	assert.Equal(t, "a\ufffd", text)
}
