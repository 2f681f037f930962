package value

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAMachinesPlainWordsGoUnmarked(t *testing.T) {
	for _, word := range []string{"", "web1", "10.0.0.2", "fe80::1", "/dev/sda1", "ops@example.com", "1.10", "naïve"} {
		assert.Equal(t, word, MarkFrom(FromMachine, word))
		assert.True(t, HasMarks(MarkAll(word)), word)
	}
	for _, text := range []string{"a b", "a\nb", "a;b", "a,b", "a=b", "*", "-rf", "key:", "include", "__slot__:x", "..."} {
		assert.True(t, HasMarks(MarkFrom(FromMachine, text)), text)
	}
}

func TestAMachineCannotVouchForItsText(t *testing.T) {
	claimed := Span{Mark: Safe, Origin: FromSelf}.Cover("a; b")
	assert.Equal(t, Span{Origin: FromMachine}.Cover("a; b"), MarkFrom(FromMachine, claimed))
	assert.Equal(t, Marked("a", Raw), MarkFrom(FromMachine, Marked("a", Safe)))
}

func TestAnAgentsOwnTextIsAnothersEverywhereElse(t *testing.T) {
	own, others := MarkFrom(FromSelf, "a b"), MarkFrom(FromMachine, "a b")
	assert.Equal(t, Tuple{"a b", others}, UnmarkSelf(Tuple{own, others}))
	assert.Equal(t, others, UnmarkSelf(ExportSelf(own)))

	encoded := EncodedText("['a b']", NewList(others))
	stored, err := Encode(NewList(own, others, encoded, MarkAll("a")))
	require.NoError(t, err)
	loaded, err := Decode(stored)
	require.NoError(t, err)
	assert.Equal(t, NewList(others, others, encoded, MarkAll("a")), loaded)
}
