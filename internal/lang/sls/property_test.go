package sls_test

import (
	"encoding/json"
	"flag"
	"log/slog"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// The seed is fixed unless the command line gives another, so that a failure can be repeated.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// highData draws states that are mostly well formed, with any value in some places.
func highData() *rapid.Generator[*value.Dict] {
	pair := func(keys *rapid.Generator[string], values *rapid.Generator[any]) *rapid.Generator[any] {
		return rapid.Custom(func(t *rapid.T) any { return value.DictOf(keys.Draw(t, "key"), values.Draw(t, "value")) })
	}
	list := func(items *rapid.Generator[any]) *rapid.Generator[any] {
		return rapid.Map(rapid.SliceOfN(items, 0, 3), func(items []any) any { return value.NewList(items...) })
	}
	ids := []string{"a", "b", "c"}
	odd := rapid.SampledFrom([]any{nil, 1, -2.5, true, "", "last", "[", value.NewDict(), value.NewList(nil)})
	name := rapid.OneOf(rapid.SampledFrom(ids).AsAny(), rapid.SampledFrom(append(ids, "*")).AsAny(), odd)
	reference := rapid.OneOf(name, pair(rapid.SampledFrom([]string{"test", "test", "id", "sls"}), name))
	args := list(pair(rapid.SampledFrom([]string{
		"require", "watch_any", "onfail", "listen", "listen_in", "require_in", "prereq", "prereq_in", "use", "use_in",
		"name", "names", "order", "name_order",
	}), rapid.OneOf(list(reference), list(reference), name)))
	return rapid.Custom(func(t *rapid.T) *value.Dict {
		high := value.NewDict()
		for _, id := range ids {
			high.Set(id, value.DictOf("test.nop", args.Draw(t, id)))
		}
		high.Set("extend", pair(rapid.SampledFrom(ids), pair(rapid.Just("test"), args)).Draw(t, "extend"))
		high.Set("exclude", list(reference).Draw(t, "exclude"))
		return high
	})
}

func TestAnyDataCompilesToAStorablePlanOrIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := highData().Draw(t, "data")
		before := value.Repr(data)
		high, err := sls.FromData(data)
		require.NoError(t, err)
		compiled, err := high.Compile(sls.Options{})
		require.Equal(t, before, value.Repr(data))
		if err != nil {
			require.ErrorAs(t, err, new(sls.Errors))
			return
		}
		for i, chunk := range compiled.Chunks {
			require.Equal(t, i, chunk.Index)
			for _, named := range chunk.Requisites {
				require.Less(t, slices.Max(named), len(compiled.Chunks))
			}
		}
		again, err := high.Compile(sls.Options{})
		require.NoError(t, err)
		stored, err := json.Marshal(again)
		require.NoError(t, err)
		var plan sls.Compiled
		require.NoError(t, json.Unmarshal(stored, &plan))
		require.Equal(t, value.Repr(compiled.Lows()), value.Repr(plan.Lows()))
	})
}
