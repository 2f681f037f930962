package module

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

func TestEvaluateMarksWhatWasMadeOfEventText(t *testing.T) {
	shout := Declare(decl.Doc{Name: "test.shout"}, func(_ *Call, args struct {
		Words   []string `arg:"words"`
		Default any      `arg:"default"`
	}) (any, error) {
		return value.DictOf("loud", strings.ToUpper(strings.Join(args.Words, " "))), nil
	})
	marked := func(args []any, kwargs *value.Dict) bool {
		result, err := NewCall(t.Context(), hostWith(nil), Job{}).Evaluate(shout, args, kwargs)
		require.NoError(t, err)
		return value.HasMarks(result)
	}
	for _, text := range []string{"a; b", "$(b)", "a\nb: c", "-rf", "a,b", "a=b", "a:"} {
		event := value.Marked(text, value.Raw)
		assert.True(t, marked([]any{event}, nil), text)
		assert.True(t, marked(nil, value.DictOf("words", value.NewList("own", event))), text)
		assert.False(t, marked([]any{"own", event}, nil), "a function keeps the marks of a value itself: %s", text)
		assert.False(t, marked([]any{value.Marked(text, value.Safe)}, nil), text)
		assert.False(t, marked([]any{text}, nil), text)
	}
	assert.False(t, marked([]any{value.Marked("apps:web-1/v1.2", value.Raw)}, nil), "a name looks something up")
}
