package module

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

func hostWith(run func(call *Call, _ NoArgs) (any, error)) *Host {
	functions := []*Function{Declare(decl.Doc{Name: "test.it"}, run).Alias("test.other")}
	return &Host{
		Opts: value.DictOf("list", []int{}), Functions: NewRegistry(functions), Log: slog.New(slog.DiscardHandler),
	}
}

func TestExecuteJudgesAsAMinionDoes(t *testing.T) {
	for _, c := range []struct {
		run     func(*Call, NoArgs) (any, error)
		want    string
		retcode int
	}{
		{func(*Call, NoArgs) (any, error) { return []string{"a"}, nil }, "['a']", 0},
		{func(*Call, NoArgs) (any, error) { return false, nil }, "False", 0},
		{func(*Call, NoArgs) (any, error) { return value.DictOf("result", false), nil }, "{'result': False}", 1},
		{func(*Call, NoArgs) (any, error) { return nil, errors.New("no") }, "ERROR: no", 1},
		{func(*Call, NoArgs) (any, error) { panic("oops") },
			"The minion function caused an exception: test.it hit a fault in brine: oops", 1},
		{func(call *Call, _ NoArgs) (any, error) { call.SetRetcode(3); return "", nil }, "", 3},
		{func(call *Call, _ NoArgs) (any, error) { call.WithOwnRetcode().SetRetcode(3); return "", nil }, "", 0},
		{func(call *Call, _ NoArgs) (any, error) {
			_, err := call.Invoke("absent", nil, nil)
			return nil, fmt.Errorf("inside: %w", err)
		}, "ERROR: inside: 'absent' is not available.", 1},
	} {
		result := Execute(NewCall(t.Context(), hostWith(c.run), Job{Function: "test.other"}))
		assert.Equal(t, c.want, value.Str(result.Return.V))
		assert.Equal(t, c.retcode, result.Retcode, c.want)
		assert.Equal(t, c.retcode == 0, result.Success, c.want)
	}
}

func TestCallsThatCannotStart(t *testing.T) {
	host := hostWith(nil)
	missing := Execute(NewCall(t.Context(), host, Job{Function: "test.ti"}))
	assert.Equal(t, retcodeNotAvailable, missing.Retcode)
	assert.Contains(t, missing.Return.V, "'test.ti' is not available. Or did you mean 'test.it'?")
	_, err := Attempt(NewCall(t.Context(), host, Job{Function: "test.it", Args: []any{1}}))
	assert.ErrorAs(t, err, new(*InvalidArgumentsError))
}

func TestJobsShareNothing(t *testing.T) {
	type key struct{}
	host := hostWith(nil)
	first, second := NewCall(t.Context(), host, Job{}), NewCall(t.Context(), host, Job{})
	first.Opts().Get("list").(*value.List).Append(1)
	assert.Equal(t, "{'list': [1]}", value.Repr(first.WithOwnRetcode().Opts()))
	assert.Equal(t, "{'list': []}", value.Repr(second.Opts()))

	made := 0
	create := func() int { made++; return made }
	assert.Equal(t, []int{1, 1, 2}, []int{
		Memo(first, key{}, create), Memo(first.WithOwnRetcode(), key{}, create), Memo(second, key{}, create),
	})
}

func TestANameIsDeclaredOnce(t *testing.T) {
	assert.Panics(t, func() { NewRegistry([]*Function{{Aliases: []string{"a"}}, {Doc: decl.Doc{Name: "a"}}}) })
}
