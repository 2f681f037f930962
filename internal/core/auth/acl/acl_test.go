package acl_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
)

func parse(t *testing.T, text string) any {
	t.Helper()
	parsed, err := value.FromJSON([]byte(strings.ReplaceAll(text, "'", `"`)))
	require.NoError(t, err)
	return parsed
}

func compile(t *testing.T, text string) acl.List {
	t.Helper()
	list, err := acl.Compile(parse(t, text), value.DictOf("front", "web*"))
	require.NoError(t, err)
	return list
}

func agents(ids string) (subjects []target.Subject) {
	for _, id := range strings.Fields(ids) {
		subject := target.Subject{ID: id, Grains: value.DictOf("role", strings.TrimRight(id, "12"))}
		if id == "new" {
			subject.Grains = nil
		}
		subjects = append(subjects, subject)
	}
	return subjects
}

func TestFunctionsAndTargets(t *testing.T) {
	const module, runner, wheel = wire.KindModule, wire.KindRunner, wire.KindWheel
	for _, c := range []struct {
		rules, kind, function, agents string
		allowed                       bool
	}{
		{`[]`, module, "test.ping", "", false},
		{`['.*']`, module, "cmd.run", "web1 db1", true},
		{`['.*']`, runner, "jobs.list_jobs", "", false},
		{`['.*']`, wheel, "key.accept", "", false},
		{`['grains.get']`, module, "grains.get", "web1", true},
		{`['grains.get']`, module, "grains.get_or_set_hash", "web1", false},
		{`['test.ping|test.echo']`, module, "test.ping_all", "web1", false},
		{`['test.ping']`, module, "test.ping\n", "web1", false},
		{`[{'web*': ['test.*']}]`, module, "test.ping", "web1 web2", true},
		{`[{'web*': 'test.*'}]`, module, "test.ping", "web1 db1", false},
		{`[{'web*': ['test.*']}]`, module, "test.ping", "", true},
		{`[{'web*': ['test.*']}]`, module, "cmd.run", "", false},
		{`[{'web*': ['test.*']}, {'db*': ['test.ping']}]`, module, "test.ping", "web1 db1", true},
		{`[{'web*': ['cmd.*']}, {'db*': ['test.ping']}]`, module, "cmd.run", "web1 db1", false},
		{`[{'G@role:web and not web2': ['.*']}]`, module, "cmd.run", "web1", true},
		{`[{'G@role:web and not web2': ['.*']}]`, module, "cmd.run", "web2", false},
		{`[{'not G@role:db': ['.*']}]`, module, "cmd.run", "new", false},
		{`[{'N@front': ['.*']}]`, module, "cmd.run", "web2", true},
		{`[{'ldap(ou=web)': ['.*']}]`, module, "cmd.run", "web1", false},
		{`['@hook']`, acl.KindHook, "deploy/web", "", true},
		{`[{'@hook': ['deploy/.*']}]`, acl.KindHook, "deploy/web", "", true},
		{`[{'@hook': ['deploy']}]`, acl.KindHook, "deploy/web", "", false},
		{`['@jobs', '@runner', 'jobs.*']`, acl.KindHook, "jobs.x", "", false},
		{`['@hook']`, runner, "hook.x", "", false},
		{`['@runner']`, runner, "manage.up", "", true},
		{`['@runners']`, wheel, "key.accept", "", false},
		{`['@runner', '@wheel', '@test']`, module, "test.ping", "web1", false},
		{`['@jobs']`, runner, "jobs.active", "", true},
		{`['@jobs']`, runner, "jobsx.active", "", false},
		{`[{'@key': ['list_all']}]`, wheel, "key.list_all", "", true},
		{`[{'@key': ['list']}]`, wheel, "key.list_all", "", false},
		{`[{'@wheel': ['key.finger']}]`, wheel, "key.finger", "", true},
		{`[{'@wheel': ['key.finger']}]`, wheel, "key.delete", "", false},
	} {
		err := compile(t, c.rules).Check(acl.Call{Kind: c.kind, Function: c.function, Agents: agents(c.agents)})
		assert.Equal(t, c.allowed, err == nil, "%+v: %v", c, err)
	}
}

type applyArgs struct {
	Mods any   `arg:"mods" alias:"sls"`
	Test bool  `arg:"test"`
	Rest []any `arg:"rest,rest"`
}

func TestArgumentsAreMatchedOnceBound(t *testing.T) {
	const byPosition, byName = `{'args': ['web']}`, `{'kwargs': {'sls': 'web', 'test': true}}`
	for _, c := range []struct {
		condition, args, kwargs string
		known, allowed          bool
	}{
		{byPosition, `['web']`, `{}`, true, true},
		{byPosition, `[]`, `{'mods': 'web'}`, true, true},
		{byPosition, `[]`, `{'sls': 'web'}`, true, true},
		{byPosition, `['web,db']`, `{}`, true, false},
		{byPosition, `[['web', 'db']]`, `{}`, true, false},
		{byPosition, `['web']`, `{'sls': 'db'}`, true, false},
		{byPosition, `[]`, `{}`, true, false},
		{byName, `['web', true]`, `{}`, true, true},
		{byName, `['web']`, `{'test': false}`, true, false},
		{byName, `['web']`, `{}`, true, false},
		{`{'args': ['', null, 'x']}`, `[1, 2, 'x']`, `{}`, true, true},
		{`{'args': ['', null, 'x']}`, `[1, 2, 'y']`, `{}`, true, false},
		{`[{'args': ['a']}, {'args': ['b']}]`, `['b']`, `{}`, true, true},
		{byPosition, `['web', true]`, `{'queue': true, 'pillar': {}}`, true, true},
		{byPosition, `['web']`, `{'pillar': {'a': 1}}`, true, false},
		{byPosition, `['web']`, `{'saltenv': 'dev'}`, true, false},
		{byPosition, `['web', true, 'more']`, `{}`, true, false},
		{byPosition, `['web', 'more']`, `{}`, false, false},
		{byPosition, `['web']`, `{'runas': 'root'}`, false, false},
		{`{'args': ['web'], 'kwargs': {'pillar': '.*'}}`, `['web']`, `{'pillar': {'a': 1}}`, true, true},
		{`{'kwargs': {'test': true}}`, `['web', true]`, `{}`, true, false},
		{`null`, `['b']`, `{}`, true, false},
		{byPosition, `['web']`, `{}`, false, true},
		{byPosition, `[]`, `{'mods': 'web'}`, false, false},
	} {
		call := acl.Call{
			Kind: wire.KindModule, Function: "state.apply", Agents: agents("web1"),
			Args: value.Listify(parse(t, c.args)), Kwargs: parse(t, c.kwargs).(*value.Dict),
		}
		if c.known {
			call.Signature = decl.For[applyArgs]()
		}
		err := compile(t, `[{'*': [{'state.apply': `+c.condition+`}]}]`).Check(call)
		assert.Equal(t, c.allowed, err == nil, "%+v: %v", c, err)
	}
}

func TestAllowsAll(t *testing.T) {
	for rules, want := range map[string]bool{
		`['.*']`: true, `[{'*': ['.*']}]`: true, `[{'web*': ['.*']}]`: false, `['test.*']`: false,
		`[{'*': [{'.*': {'args': ['a']}}]}]`: false, `['@runner']`: false,
	} {
		assert.Equal(t, want, compile(t, rules).AllowsAll(wire.KindModule), rules)
	}
}

func TestMistakesAreRefused(t *testing.T) {
	for rules, want := range map[string]string{
		`['test.*', '*']`:                 "rule 2: '*' is not a regular expression",
		`['test.(']`:                      "is not a regular expression",
		`[{'web*': null, 'db*': ['.*']}]`: "a mapping with one key",
		`[7]`:                             "a mapping with one key",
		`[{'web* and': ['.*']}]`:          "invalid target",
		`[{'*': [{'cmd.run': {'arg': ['ls']}}]}]`:   "expected args or kwargs, not 'arg'",
		`[{'*': [{'cmd.run': ['ls']}]}]`:            "expected a mapping with args or kwargs",
		`[{'*': [{'cmd.run': {'kwargs': ['a']}}]}]`: "kwargs must be a mapping",
		`['@']`:                    "must be followed by",
		`[{'@hook': ['/deploy']}]`: "the path after /hook/",
	} {
		_, err := acl.Compile(parse(t, rules), nil)
		assert.ErrorContains(t, err, want, rules)
	}
}

func TestWhoGetsWhichRules(t *testing.T) {
	table := acl.Table{}
	for _, key := range []string{"john.doe", "ops-*", "steve|admin.*", "wheel%", "*"} {
		table.Entries = append(table.Entries, acl.Entry{Key: key, Rules: acl.List{{Source: key}}})
	}
	keysFor := func(user string, groups ...string) (keys []any) {
		rules, _ := table.For(user, groups)
		for _, rule := range rules {
			keys = append(keys, rule.Source)
		}
		return keys
	}
	assert.Equal(t, []any{"john.doe"}, keysFor("john.doe"))
	assert.Equal(t, []any{"ops-*", "wheel%"}, keysFor("ops-1", "wheel"))
	assert.Equal(t, []any{"steve|admin.*"}, keysFor("admin2"))
	for _, stranger := range []string{"johnXdoe", "ops", "steven", ".*", "wheel%", "wheel"} {
		assert.Equal(t, []any{"*"}, keysFor(stranger), stranger)
	}
	table.Permissive = true
	assert.Equal(t, []any{"john.doe", "*"}, keysFor("john.doe"))
	_, listed := acl.Table{Entries: table.Entries[:4]}.For("stranger", nil)
	assert.False(t, listed)
}
