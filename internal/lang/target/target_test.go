package target

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/brine-sh/brine/internal/data/value"
)

func web1() Subject {
	return Subject{
		ID: "web1",
		Grains: value.DictOf("os", "Ubuntu", "roles", []string{"web", "cache"},
			"site", value.DictOf("rack", 7, "note", "two words"),
			"ipv4", []string{"10.0.0.7"}, "ipv6", []string{"fe80::1%eth0"}),
		Pillar: func() (*value.Dict, error) { return value.DictOf("url", "http://a:80", "key", "secret"), nil },
	}
}

func groups() Options {
	return Options{Nodegroups: value.DictOf(
		"either", "db* or web*", "ids", []string{"db1", "web1"},
		"words", []string{"N@either", "and", "G@site:note:two words"},
		"pattern", `web\d`, "loop", "N@around", "around", "a or N@loop", "broken", "a or", 7, "web1",
	)}
}

func matches(t require.TestingT, expr any, kind string, subject Subject) bool {
	compiled, err := Compile(expr, kind, groups())
	require.NoError(t, err)
	matched, err := compiled.Match(subject)
	require.NoError(t, err)
	return matched
}

func TestKinds(t *testing.T) {
	for _, c := range []struct{ kind, hit, miss string }{
		{"", "web[0-9]", "WEB1"},
		{PCRE, "web", "eb1"},
		{List, "db1, web1", "web"},
		{Grain, "roles:CA*", "roles:db"},
		{Grain, "site:rack", "site:row"},
		{GrainPCRE, `os:\D+$`, `os:\d`},
		{Pillar, "url:http://a:*", "url:a"},
		{PillarPCRE, "key:(?:s|t)", "key:e"},
		{PillarExact, "key:secret", "key:s*"},
		{CompoundPillarExact, "I@key:secret", "I@key:s* or J@key:s"},
		{IPCIDR, "10.0.0.0/29", "10.0.0.8/29"},
		{IPCIDR, "fe80::/64", "::1"},
		{Compound, "web* or db* and nothing", "( web* or db* ) and nothing"},
		{Compound, "* not db*", "not not db*"},
		{Compound, "G|@site|rack|7", "N@either and db*"},
		{Compound, "N@ids and N@words and N@pattern and N@7", "not N@either"},
	} {
		assert.True(t, matches(t, c.hit, c.kind, web1()), c.hit)
		assert.False(t, matches(t, c.miss, c.kind, web1()), c.miss)
	}
	assert.True(t, matches(t, "words", Nodegroup, web1()))
	assert.True(t, matches(t, 42, Glob, Subject{ID: "42"}))
}

func TestBadExpressions(t *testing.T) {
	for expr, cause := range map[string]string{
		"": "empty", "a b": "missing before 'b'", "a and": "ends where", "or a": "missing before 'or'", "( a": "has no ')'",
		"a )": "has no '('", "(a or b)": "need spaces", "G@os": "key and a value", "G@": "nothing follows", "E@(": "(",
		"P@os:(": "(", "S@nowhere": "not an IP", "S@10.0.0.7/8": "10.0.0.0/8", "R@%a": "range",
		"N@eithr": "did you mean 'either'", "N@loop": "includes itself", "N@broken": "in the nodegroup 'broken'",
		strings.Repeat("not ", 300) + "a": "nested",
	} {
		_, err := Compile(expr, Compound, groups())
		assert.ErrorContains(t, err, cause, expr)
		assert.ErrorAs(t, err, new(*Error))
	}
	_, err := Compile("a", "grains", Options{})
	require.ErrorContains(t, err, "did you mean 'grain'")
	_, err = Compile(value.NewList("a"), Glob, Options{})
	require.ErrorContains(t, err, "'list'")
}

func TestWhatIsUnknownDecidesNothing(t *testing.T) {
	for expr, want := range map[string]bool{
		"G@os:*": false, "not G@os:*": false, "not S@10.0.0.1": false, "not I@key:*": false,
		"G@os:* or web1": true, "not ( G@os:* and db1 )": true, "not ( G@os:* or db1 )": false,
	} {
		assert.Equal(t, want, matches(t, expr, Compound, Subject{ID: "web1"}), expr)
	}
}

func TestAMatchWithoutGrainsHoldsWithThem(t *testing.T) {
	var expression func(t *rapid.T, depth int) string
	expression = func(t *rapid.T, depth int) string {
		if depth == 0 {
			return rapid.SampledFrom([]string{"web1", "db1", "G@os:Ubuntu", "G@os:Arch"}).Draw(t, "term")
		}
		form := rapid.SampledFrom([]string{"%s and %s", "%s or %s", "not ( %s or %s )", "( %s ) not %s"}).Draw(t, "form")
		return fmt.Sprintf(form, expression(t, depth-1), expression(t, rapid.IntRange(0, depth-1).Draw(t, "depth")))
	}
	rapid.Check(t, func(t *rapid.T) {
		if expr := expression(t, 3); matches(t, expr, Compound, Subject{ID: "web1"}) {
			assert.True(t, matches(t, expr, Compound, web1()), expr)
		}
	})
}

func TestPillarIsCompiledOnlyIfItMatters(t *testing.T) {
	failure := errors.New("no pillar")
	compiled, err := Compile("web* and not I@key:x", Compound, Options{})
	require.NoError(t, err)
	assert.True(t, compiled.NeedsPillar())
	assert.False(t, compiled.NeedsGrains())
	for id, want := range map[string]error{"db1": nil, "web1": failure} {
		matched, err := compiled.Match(Subject{ID: id, Pillar: func() (*value.Dict, error) { return nil, failure }})
		assert.False(t, matched)
		assert.Equal(t, want, err)
	}
}

func TestLiteral(t *testing.T) {
	for expr, want := range map[string][]string{
		"L@b,a,b": {"b", "a"}, "web1": {"web1"}, "N@ids": {"db1", "web1"}, "web*": nil, "not a": nil,
	} {
		compiled, err := Compile(expr, Compound, groups())
		require.NoError(t, err)
		ids, ok := compiled.Literal()
		assert.Equal(t, want, ids)
		assert.Equal(t, want != nil, ok)
	}
}

func TestNodegroupsThatShareOthersStaySmall(t *testing.T) {
	doubling := value.DictOf("g0", "db*")
	for i := range 90 {
		doubling.Set(fmt.Sprint("g", i+1), fmt.Sprintf("N@g%d or N@g%[1]d", i))
	}
	compiled, err := Compile("g90", Nodegroup, Options{Nodegroups: doubling})
	require.NoError(t, err)
	matched, err := compiled.Match(web1())
	require.NoError(t, err)
	assert.False(t, matched)
}

func BenchmarkTenThousandSubjects(b *testing.B) {
	compiled, err := Compile("web* and G@roles:cache and not P@os:debian and S@10.0.0.0/8", Compound, Options{})
	require.NoError(b, err)
	subjects := make([]Subject, 10_000)
	for i := range subjects {
		subjects[i] = web1()
	}
	for b.Loop() {
		for _, subject := range subjects {
			if matched, err := compiled.Match(subject); !matched {
				b.Fatal(err)
			}
		}
	}
}
