package decl

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

type owner struct {
	User string `arg:"user" alias:"runas"`
}

type sample struct {
	Name value.Text `arg:"name,required"`
	owner
	Diff     bool              `arg:"diff" default:"true"`
	Count    *int              `arg:"count"`
	Wait     time.Duration     `arg:"wait" default:"1.5"`
	Tags     []string          `arg:"tags"`
	Env      map[string]string `arg:"env,keyword"`
	Context  *value.Dict       `arg:"context,keyword" default:"{}"`
	Fallback Optional          `arg:"fallback,keyword"`
	_        struct{}          `unsupported:"selinux" ignored:"win_owner"`
}

func TestSynopsisIsTheFirstSentence(t *testing.T) {
	assert.Equal(t, "Do as file.managed does.", Doc{Summary: "Do as file.managed does. It is slow."}.Synopsis())
	assert.Equal(t, "Run a command.", Doc{Summary: "Run a command."}.Synopsis())
}

func TestBind(t *testing.T) {
	name := value.Marked("a", value.Raw)
	bound, warnings, err := Bind[sample]([]any{name}, value.DictOf(
		"runas", 1000, "diff", "False", "count", "7", "tags", "one", "env", value.DictOf("A", 1),
		"fallback", nil, "selinux", nil, "win_owner", "x", "__pub_jid", "1",
	))
	require.NoError(t, err)
	assert.Empty(t, warnings)
	assert.Equal(t, name, bound.Name)
	assert.Equal(t, "1000", bound.User)
	assert.False(t, bound.Diff)
	assert.Equal(t, 7, *bound.Count)
	assert.Equal(t, 1500*time.Millisecond, bound.Wait)
	assert.Equal(t, []string{"one"}, bound.Tags)
	assert.Equal(t, map[string]string{"A": "1"}, bound.Env)
	assert.True(t, bound.Fallback.Given)

	bound.Context.Set("changed", true)
	again, _, err := Bind[sample]([]any{"a", nil, nil}, nil)
	require.NoError(t, err)
	assert.True(t, again.Diff, "None means the default")
	assert.Zero(t, again.Context.Len(), "calls do not share a default")
	assert.False(t, again.Fallback.Given)
}

func TestFaultsNameTheArgument(t *testing.T) {
	for cause, kwargs := range map[string]*value.Dict{
		"'name' is required; 'nme' is unknown; did you mean 'name'?": value.DictOf("nme", "a"),
		"'user' is given twice":                     value.DictOf("name", "a", "user", "x", "runas", "y"),
		"'count' must be a whole number, not 'few'": value.DictOf("name", "a", "count", "few"),
		"'tags' item 2: must be text":               value.DictOf("name", "a", "tags", []any{"x", []any{}}),
		"does not support Salt's 'selinux'":         value.DictOf("name", "a", "selinux", false),
	} {
		_, err := For[sample]().Check(nil, kwargs)
		assert.ErrorContains(t, err, cause)
		assert.ErrorAs(t, err, new(*ArgumentError))
	}
	_, err := For[owner]().Check([]any{1, 2}, nil)
	assert.ErrorContains(t, err, "got 2, takes 1")
}

func TestOpenSignatures(t *testing.T) {
	open, _, err := Bind[struct {
		Rest []any `arg:"args,rest"`
		owner
		Extra *value.Dict `arg:"kwargs,extra"`
	}]([]any{1, 2}, value.DictOf("user", "x", "other", 3))
	require.NoError(t, err)
	assert.Equal(t, []any{1, 2}, open.Rest)
	assert.Equal(t, "{'other': 3}", value.Repr(open.Extra))

	warnings, err := For[struct {
		owner
		_ struct{} `unknown:"warn"`
	}]().Check(nil, value.DictOf("usr", "x"))
	require.NoError(t, err)
	assert.Equal(t, []string{"'usr' is unknown, and is ignored; did you mean 'user'?"}, warnings)
}

func TestEverySpellingOfACallHasTheSameNames(t *testing.T) {
	positional, _, err := For[sample]().Named([]any{"a", "root"}, nil)
	require.NoError(t, err)
	aliased, _, err := For[sample]().Named(nil, value.DictOf("runas", "root", "name", "a"))
	require.NoError(t, err)
	assert.True(t, value.Equal(positional, aliased))
}

func TestPickLeavesOtherKeysAlone(t *testing.T) {
	picked, err := Pick[owner](value.DictOf("other", 1, "user", "x"))
	require.NoError(t, err)
	assert.Equal(t, "x", picked.User)
}

func TestOrderChoosesThePositionalParameters(t *testing.T) {
	type ordered struct {
		A string   `arg:"a"`
		B string   `arg:"b" alias:"bee"`
		C string   `arg:"c,keyword"`
		_ struct{} `ignored:"idle" unsupported:"missing"`
	}
	signature := For[ordered]().InOrder("c,idle", "missing,a")
	bound, _, err := BindBy[ordered](signature, []any{"1", "anything", nil, "2"}, value.DictOf("bee", "3"))
	require.NoError(t, err)
	assert.Equal(t, ordered{A: "2", B: "3", C: "1"}, bound)
	_, err = signature.Check([]any{"1", nil, "wanted"}, nil)
	assert.ErrorContains(t, err, "does not support Salt's 'missing'")
	_, err = signature.Check([]any{"1", nil, nil, "2", "3"}, nil)
	assert.ErrorContains(t, err, "too many arguments")
	assert.Equal(t, []string{"a", "b"}, For[ordered]().Positional)
}

func TestCommaListSplitsOnlyText(t *testing.T) {
	var list CommaList
	require.NoError(t, list.UnmarshalValue(" a,, b c ,"))
	assert.Equal(t, CommaList{"a", "b c"}, list)
	require.NoError(t, list.UnmarshalValue(value.NewList("a,b", 0)))
	assert.Equal(t, CommaList{"a,b", "0"}, list)
}
