package jinja

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

// recorded is what Salt 3006, on Jinja2 3.1, made of a template. It has no output if Salt refused it.
type recorded struct {
	Template string
	Env      *value.Dict
	Output   *string
}

func readCases(t testing.TB) map[string][]recorded {
	paths, err := filepath.Glob("testdata/cases/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	cases := map[string][]recorded{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range strings.Lines(string(data)) {
			var one recorded
			require.NoError(t, json.Unmarshal([]byte(line), &one))
			cases[filepath.Base(path)] = append(cases[filepath.Base(path)], one)
		}
	}
	return cases
}

func fromTree(path string) (string, error) {
	data, err := os.ReadFile(filepath.Join("testdata/tree", path))
	return string(data), err
}

// functions stands in for Salt's `salt`.
type functions map[string]Func

func (f functions) Item(key any) (any, bool) {
	found, ok := f[value.Str(key)]
	return found, ok
}

func testVars() *value.Dict {
	vars, err := value.FromJSON([]byte(`{
		"tpldir": "app", "tplfile": "app/init.sls", "tpldot": "app", "grains": {"os": "Debian", "cpus": 4},
		"users": [{"name": "bo", "age": 30, "team": "Ops"}, {"name": "Al", "age": 25, "team": "dev"}, {"name": "cy", "age": 30, "team": "ops", "admin": true}]
	}`))
	if err != nil {
		panic(err)
	}
	vars.(*value.Dict).Set("salt", functions{
		"test.arg": func(args []any, kwargs *value.Dict) (any, error) {
			return value.Tuple{value.Tuple(args), kwargs.Clone()}, nil
		},
		"test.first": func(args []any, _ *value.Dict) (any, error) { return append(args, nil)[0], nil },
		"test.str":   func(args []any, _ *value.Dict) (any, error) { return value.Str(append(args, nil)[0]), nil },
		"test.fail":  func([]any, *value.Dict) (any, error) { return nil, errors.New("it broke") },
	})
	return vars.(*value.Dict)
}

func TestRendersAsSaltDoes(t *testing.T) {
	for name, cases := range readCases(t) {
		t.Run(name, func(t *testing.T) {
			for _, c := range cases {
				options := Options{Loader: fromTree, AllowUndefined: c.Env.Has("allow_undefined")}
				_, err := options.Configure(c.Env)
				require.NoError(t, err)
				output, err := Render(t.Context(), "app/init.sls", c.Template, testVars(), options)
				if c.Output == nil {
					assert.Error(t, err, "%s\ngave %q", c.Template, output.Text.S)
					assert.NotErrorIs(t, err, errInternal, c.Template)
				} else if assert.NoError(t, err, "%s\nwanted %q", c.Template, *c.Output) {
					assert.Equal(t, *c.Output, output.Text.S, c.Template)
				}
			}
		})
	}
}
