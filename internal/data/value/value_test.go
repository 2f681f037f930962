package value

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func anyValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, 7+2*min(depth, 1)).Draw(t, "kind") {
	case 0:
		return rapid.SampledFrom([]any{nil, true, false, math.Inf(-1), 1.0, tagText, "\x00"}).Draw(t, "odd")
	case 1:
		return rapid.Int().Draw(t, "int")
	case 2:
		return rapid.Float64().Draw(t, "float")
	case 3:
		return rapid.String().Draw(t, "text")
	case 4:
		return string(rapid.SliceOf(rapid.Byte()).Draw(t, "binary"))
	case 5:
		return rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")
	case 6:
		return Marked(rapid.String().Draw(t, "marked"), Quoted)
	case 7:
		return new(big.Int).Lsh(big.NewInt(-3), uint(rapid.IntRange(64, 200).Draw(t, "shift")))
	case 8:
		list := NewList()
		for range rapid.IntRange(0, 4).Draw(t, "length") {
			list.Append(anyValue(t, depth-1))
		}
		return list
	}
	dict := NewDict()
	for range rapid.IntRange(0, 4).Draw(t, "size") {
		dict.Set(anyValue(t, 0), anyValue(t, depth-1))
	}
	return dict
}

func TestEncodingLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := anyValue(t, 3)
		encoded, err := json.Marshal(Box{v})
		require.NoError(t, err)
		assert.True(t, utf8.Valid(encoded))
		assert.NotContains(t, string(encoded), "\x00")
		var decoded Box
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		assert.Equal(t, Repr(v), Repr(decoded.V))
		assert.Equal(t, HasMarks(v), HasMarks(decoded.V))
		assert.True(t, Equal(v, Unmark(Copy(v))))
	})
}

func TestDecodeRefusesMalformedTags(t *testing.T) {
	for _, text := range []string{
		`{"$brine:text":["a",[0,5,0,null]]}`, `{"$brine:text":[]}`, `{"$brine:pairs":[1]}`, `{"$brine:bytes":"!"}`,
	} {
		_, err := Decode([]byte(text))
		assert.Error(t, err, text)
	}
	plain, err := FromJSON([]byte(`{"$brine:text":["a",[0,1,2,null]]}`))
	require.NoError(t, err)
	assert.False(t, HasMarks(plain), "a client's JSON cannot make marks")
}

func TestDictAgreesWithAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dict, order := NewDict(), []any{}
		for _, key := range rapid.SliceOfN(rapid.IntRange(0, 30), 0, 200).Draw(t, "toggles") {
			if _, present := dict.Delete(key); !present {
				dict.Set(key, -key)
				order = append(order, key)
				continue
			}
			kept := []any{}
			for _, other := range order {
				if other != any(key) {
					kept = append(kept, other)
				}
			}
			order = kept
		}
		assert.Equal(t, order, dict.Keys())
		for _, key := range order {
			assert.Equal(t, -key.(int), dict.Get(key))
		}
	})
}

func TestKeysThatPythonHoldsEqual(t *testing.T) {
	dict := DictOf(1, "a", true, "b", 1.0, "c", "1", "d", Tuple{1, "x"}, "e", Marked("1", Raw), "f")
	assert.Equal(t, "{1: 'c', '1': 'f', (1, 'x'): 'e'}", Repr(dict))
	assert.Equal(t, "e", dict.Get(Tuple{true, "x"}))
	assert.False(t, Hashable(Tuple{NewList()}))
}

func TestReprIsPythons(t *testing.T) {
	for want, v := range map[string]any{
		"None": nil, "1.0": 1.0, "1e+16": 1e16, "1e-05": 0.00001, "-inf": math.Inf(-1), `"it's"`: "it's", `'\'"'`: `'"`,
		`'é\n\x00\u200b'`: "é\n\x00\u200b", `b'\xc3\xa9'`: []byte("é"), "(1,)": Tuple{1},
		"{'a': [True]}": DictOf("a", []bool{true}),
	} {
		assert.Equal(t, want, Repr(v))
	}
}

func TestCycles(t *testing.T) {
	list := NewList(1)
	list.Append(list)
	assert.Equal(t, "[1, [...]]", Repr(list))
	copied := Copy(list).(*List)
	assert.Same(t, copied, copied.Items[1])
	assert.False(t, HasMarks(list))
	_, err := Encode(list)
	assert.Error(t, err)
}

func TestCompare(t *testing.T) {
	for _, pair := range [][2]any{
		{false, 0.5}, {1 << 62, math.Inf(1)}, {"B", "a"}, {NewList(1, 2), NewList(1, 10)}, {Tuple{1}, Tuple{1, 0}},
	} {
		order, err := Compare(pair[0], pair[1])
		require.NoError(t, err)
		assert.Negative(t, order, pair)
	}
	_, err := Compare("1", 2)
	require.ErrorContains(t, err, "cannot order")
	assert.False(t, Equal(NewList(1), Tuple{1}))
	assert.False(t, Equal(1<<53+1, float64(1<<53)))
}

func TestJSON(t *testing.T) {
	const text = `{"b": [18446744073709551616, 1.0, null], "a": "\ud83d\ude00\n"}`
	parsed, err := FromJSON([]byte("\ufeff" + text))
	require.NoError(t, err)
	written, err := ToJSON(parsed, JSONOptions{ASCII: true})
	require.NoError(t, err)
	assert.Equal(t, []byte(text), written)
	for bad, cause := range map[string]string{
		"{\n\"a\": }": "line 2", "\"\xff\"": "UTF-8",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "200", "": "line 1",
	} {
		_, err := FromJSON([]byte(bad))
		assert.ErrorContains(t, err, cause)
	}
}

func TestMarksFollowText(t *testing.T) {
	var builder Builder
	builder.Add("echo ")
	builder.AddText(Marked("'a b'", Quoted))
	text := builder.Text()
	assert.Equal(t, "echo ", text.Slice(0, 5).Value())
	assert.Equal(t, []Span{{Start: 1, End: 6, Mark: Quoted}}, text.Slice(4, 10).Spans)
	assert.Equal(t, []Span{{End: 3, Mark: Raw}}, text.Slice(5, 8).Spans, "part of a quoted word is not quoted")
	assert.True(t, text.Derive("other").IsMarked())
	assert.True(t, StrText(MarkAll(DictOf("key", 1))).IsMarked())
}

func TestACopyOfALargeDictFindsItsKeysAndSharesNothing(t *testing.T) {
	original := NewDict()
	for n := range 20 {
		original.Set(n, NewList(n))
	}
	original.Set([]byte("raw"), true)
	clone, marked := original.Clone(), MarkAll(original).(*Dict)
	clone.Delete(0)
	clone.Set("new", 1)
	marked.Get(5).(*List).Append("more")
	assert.Equal(t, NewList(5), clone.Get(5))
	assert.Equal(t, NewList(5), original.Get(5))
	assert.False(t, original.Has("new"))
	assert.Equal(t, true, marked.Get("raw"), "marking makes text of bytes")
}

func TestDecodePartFindsWhatDecodeDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`a"}`, `\\`, tagPairs})), 1,
			6).Draw(t, "keys")
		whole := NewDict()
		for _, key := range keys[1:] {
			whole.Set(key, anyValue(t, 3))
		}
		encoded, err := Encode(whole)
		require.NoError(t, err)
		decoded, err := Decode(encoded)
		require.NoError(t, err)
		for _, key := range keys {
			part, err := DecodePart(encoded, key)
			require.NoError(t, err)
			assert.Equal(t, whole.Has(key), part.(*Dict).Has(key))
			assert.Equal(t, Repr(decoded.(*Dict).Get(key)), Repr(part.(*Dict).Get(key)))
		}
	})
	_, err := DecodePart([]byte(`{"a": [1`), "b")
	assert.Error(t, err)
}
