package output

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpansKeepColours(t *testing.T) {
	assert.Equal(t, []Span{
		{"a ", Style{}}, {"red\nstill", Style{"red", true}}, {"thin", Style{Hue: "red"}}, {" 🚀", Style{}},
		{"indexed", Style{Hue: "green"}}, {"exact", Style{Hue: "blue"}}, {"on a background", Style{}},
	}, Spans("a \x1b[01;31mred\nstill\x1b[22mthin\x1b[m\x1b[K 🚀\x1b[38;5;46mindexed\x1b[38;2;0;0;255mexact"+
		"\x1b[0;48;5;31;8mon a background"))
}

func TestNoControlCodeHidesWhatWasPrinted(t *testing.T) {
	for printed, want := range map[string]string{
		"failed\x1b[2K\x1b[1A\x1b[2Jok":                       "failedok",
		"\r10%\r100%\r\ndone\r\n":                             "10%\n100%\ndone\n",
		"a\b\x00\a\tb\u009b\x7f":                              "a\tb",
		"\x1b]8;;https://example.invalid\x1b\\link\x1b]8;;\a": "link",
		"\x1b]0;never ends\nthe error\x1b[":                   "\nthe error",
		"\x1b[" + strings.Repeat("38;", 99) + "mmany":         "many",
		"\x1b[38;5;999m\x1b[38;2m\x1b[38:2::1mshort":          "short",
		"Ünïcödé ✓ 日本語 👩‍🚀 \xff":                              "Ünïcödé ✓ 日本語 👩‍🚀 \ufffd",
	} {
		assert.Equal(t, want, Plain(printed), "%q", printed)
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("\x1b[1;38;5;1mé\x1b]0;é\a\x1bP1;2qé\x1b\\\r\n")
	f.Fuzz(func(t *testing.T, printed string) {
		plain := Plain(printed)
		assert.Equal(t, strings.ToValidUTF8(Harmless(plain), "?"), plain)
	})
}
