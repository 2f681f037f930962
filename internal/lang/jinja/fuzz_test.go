package jinja

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/brine-sh/brine/internal/data/value"
)

func init() {
	// A flag on the command line still chooses another seed.
	_ = flag.Set("rapid.seed", "1")
}

// offMachine replaces the filters that look at the disk, so that generated templates stay inside the test.
func offMachine() map[string]Func {
	onDisk, replaced := table{}, map[string]Func{}
	addFileFilters(onDisk)
	for name := range onDisk {
		replaced[name] = func([]any, *value.Dict) (any, error) { return nil, nil }
	}
	return replaced
}

// requireSound renders any text, and requires either a located error or output whose spans and origins hold together.
func requireSound(t require.TestingT, tb testing.TB, source string, env *value.Dict) {
	options := Options{
		Loader: fromTree, Filters: offMachine(), Limits: Limits{Steps: 100_000, Bytes: 1 << 18, Time: 5 * time.Second},
	}
	_, err := options.Configure(env)
	require.NoError(t, err)
	vars := testVars()
	vars.Set("data", value.MarkAll(value.DictOf("s", "a b\n%s{}é", "empty", "", "l", []string{"x", "y"})))
	output, err := Render(tb.Context(), "app/init.sls", source, vars, options)
	if err != nil {
		var located *Error
		require.ErrorAs(t, err, &located)
		require.NotErrorIs(t, err, errInternal)
		require.Positive(t, located.Line)
		return
	}
	previous := 0
	for _, span := range output.Text.Spans {
		require.True(t, previous <= span.Start && span.Start <= span.End && span.End <= len(output.Text.S), "spans %v",
			output.Text.Spans)
		previous = span.End
	}
	_, line := output.SourceOf(strings.Count(output.Text.S, "\n"))
	require.Positive(t, line)
}

func otherSyntax() *value.Dict {
	return value.DictOf("trim_blocks", true, "lstrip_blocks", true, "line_statement_prefix", "%",
		"line_comment_prefix", "##")
}

func FuzzRender(f *testing.F) {
	for _, cases := range readCases(f) {
		for _, c := range cases {
			f.Add(c.Template, c.Env != nil)
		}
	}
	f.Add(`{{ data.s | indent(2) | replace(data.empty, data.l) ~ data.s.split() % data.s.format(data) }}`, false)
	f.Fuzz(func(t *testing.T, source string, useOtherSyntax bool) {
		var env *value.Dict
		if useOtherSyntax {
			env = otherSyntax()
		}
		requireSound(t, t, source, env)
	})
}

func TestNoMixOfTokensPanics(t *testing.T) {
	pieces := append(
		strings.Fields(`{{ }} {% %} {# #} {%- -%} +%} % ## ( ) [ ] { } , : . | ~ = * ** - + // < == ' " \ 0 1.5 0x 1e
		x data.s users if else elif endif for in endfor set endset macro endmacro call endcall raw endraw block endblock
		include import from as with is not loop break filter endfilter load_yaml endload é`), " ", "\n", "\r", "\xff")
	rapid.Check(t, func(rt *rapid.T) {
		for range 20 {
			source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 25).Draw(rt, "pieces"),
				rapid.SampledFrom([]string{"", " "}).Draw(rt, "gap"))
			requireSound(rt, t, source, nil)
			requireSound(rt, t, "{{ "+source+" }}", nil)
			requireSound(rt, t, "{% "+source, otherSyntax())
		}
	})
}

// everyFunction returns a way to apply each filter, test, method and global to a value, up to its opening parenthesis.
func everyFunction() (uses []string) {
	l := builtins()
	for prefix, tables := range map[string][]table{
		" | ": {l.filters}, " is ": {l.tests}, " and ": {l.globals},
		".": {l.stringMethods, l.bytesMethods, l.listMethods, l.dictMethods, l.setMethods, l.numberMethods},
	} {
		for _, functions := range tables {
			for name := range maps.Keys(functions) {
				if name[0] >= 'a' {
					uses = append(uses, prefix+name+"(")
				}
			}
		}
	}
	slices.Sort(uses)
	return slices.Compact(uses)
}

func TestNoArgumentsMakeAFunctionPanic(t *testing.T) {
	operand := rapid.SampledFrom([]string{
		"none", "nope", "true", "0", "1", "-1", "3", "2 ** 62", "-(2 ** 63)", "2 ** 63 - 1", "10 ** 400", "1.5",
		"'inf' | float", "'nan' | float",
		"''", "'a'", "'é b\n'", "'%5s{0:3}'", "'age'", "'::1/64'", "data.s", "data.empty", "data.l", "data", "users",
		"[]", "[[1], [2]]",
		"()", "(1, 'a')", "{}", "grains", "grains.items()", "range(3)", "(1, 2) | unique", "'é'.encode()", "range",
		"cycle", "ring",
	})
	const prelude = "{% set cycle = [] %}{% do cycle.append(cycle) %}{% set ring = namespace() %}{% set ring.next = ring %}"
	uses := everyFunction()
	rapid.Check(t, func(rt *rapid.T) {
		for _, use := range uses {
			args := strings.Join(rapid.SliceOfN(operand, 0, 3).Draw(rt, "args"), ", ")
			requireSound(rt, t, prelude+"{{ ("+operand.Draw(rt, "input")+")"+use+args+") }}", nil)
		}
		for op := range strings.FieldsSeq("+ - * / // % ** ~ == < >= in") {
			requireSound(rt, t, prelude+"{{ ("+operand.Draw(rt, "left")+") "+op+" ("+operand.Draw(rt, "right")+") }}", nil)
		}
	})
}
