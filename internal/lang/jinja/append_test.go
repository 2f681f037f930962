package jinja

import (
	"fmt"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestAppendingInALoopTakesLinearMemory(t *testing.T) {
	const name = len("web00000.eu-west-1.example.com")
	for _, c := range []struct {
		start, step string
		growth      int
	}{
		{"''", "set ns.all = ns.all ~ host ~ ','", name + 1},
		{"''", "set ns.all = ns.all + host + ','", name + 1},
		{"''", "set ns.all = '%s,%s' % (ns.all, host)", name + 1},
		{"''", "set ns.all = '{},{}'.format(ns.all, host)", name + 1},
		{"''", "set ns.all = [ns.all, host] | join(',')", name + 1},
		{"''", "set ns.all = ns.all ~ host if ns.all else host", name},
		{"''", "set ns.all = ns.all ~ host %}{% set ns.other = ns.other ~ host", name},
		{"[]", "set ns.all = ns.all + [host]", 1},
		{"()", "set ns.all = ns.all + (host, 1)", 2},
		{"[]", "do d.update(all=d.all + [host]) %}{% set ns.all = d.all", 1},
	} {
		source := fmt.Sprintf("{%% set ns = namespace(all=%s, other='') %%}{%% set d = {'all': []} %%}"+
			"{%% for host in hosts %%}{%% %s %%}{%% endfor %%}{{ ns.all | length }}", c.start, c.step)
		for _, marked := range []bool{false, true} {
			const count = 10_000
			hosts := value.NewList()
			for i := range count {
				hosts.Append(fmt.Sprintf("web%05d.eu-west-1.example.com", i))
			}
			vars := value.DictOf("hosts", hosts)
			if marked {
				vars.Set("hosts", value.MarkAll(hosts))
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			output, err := Render(t.Context(), "a", source, vars, Options{})
			runtime.ReadMemStats(&after)
			require.NoError(t, err, c.step)
			assert.Equal(t, strconv.Itoa(count*c.growth), output.Text.S, c.step)
			assert.Less(t, int(after.TotalAlloc-before.TotalAlloc)/count, 4000, "bytes a turn of %s", c.step)
		}
	}
}

func TestValuesThatShareABufferStayApart(t *testing.T) {
	const lists = "{% set a = range(100) | list + [100] %}{% set b = a + ['b'] %}{% set c = a + ['c'] %}"
	const ends = "{{ a[0], a[-1], b[0], b[-2:], c[-2:] }}"
	for source, want := range map[string]string{
		lists + ends: "(0, 100, 0, [100, 'b'], [100, 'c'])",
		lists + "{% do a.pop(0) %}{% do a.append('a') %}" + ends:  "(1, 'a', 0, [100, 'b'], [100, 'c'])",
		lists + "{% do a.pop() %}{% do a.append('a') %}" + ends:   "(0, 'a', 0, [100, 'b'], [100, 'c'])",
		lists + "{% do b.remove(0) %}{% do b.reverse() %}" + ends: "(0, 100, 'b', [2, 1], [100, 'c'])",
		lists + "{% set d = b + [] %}{% do d.pop(0) %}" + ends:    "(0, 100, 0, [100, 'b'], [100, 'c'])",

		"{% set a = 'x' * 2000 ~ 'a' %}{% set b = a ~ 'b' %}{% set c = a ~ 'c' %}{{ a[-2:], b[-2:], c[-2:] }}": "('xa', 'ab', 'ac')",
	} {
		output, err := render(t, source, Options{})
		require.NoError(t, err)
		assert.Equal(t, want, output.Text.S, source)
	}

	vars := value.DictOf("event", value.Marked("e", value.Raw))
	output, err := Render(t.Context(), "a", "{% set a = 'x' * 2000 ~ event %}{{ (a | safe) ~ '!' }}", vars, Options{})
	require.NoError(t, err)
	require.Len(t, output.Text.Spans, 1)
	assert.Equal(t, value.Safe, output.Text.Spans[0].Mark)
}
