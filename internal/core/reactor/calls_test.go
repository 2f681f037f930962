package reactor

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type namedArgs struct {
	Name string `arg:"name,required"`
}

func builtIns() map[string]*module.Registry {
	onServer := module.NewRegistry([]*module.Function{
		module.Declare(decl.Doc{Name: "takes.name"}, func(*module.Call, namedArgs) (any, error) { return nil, nil }),
		module.Declare(decl.Doc{Name: "takes.none"}, func(*module.Call, module.NoArgs) (any, error) { return nil, nil }),
	})
	return map[string]*module.Registry{
		wire.KindModule: builtin.Functions(), wire.KindRunner: onServer, wire.KindWheel: onServer,
	}
}

// reactorWith returns a reactor that can only render, and a glob for a file with this text.
func reactorWith(t *testing.T, text string) (*Reactor, string) {
	t.Helper()
	dir := t.TempDir()
	cfg, err := config.FromDict(config.Server, dir, value.DictOf("root_dir", dir, "id", "server"))
	require.NoError(t, err)
	on, err := host.Local(cfg, builtin.Functions(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "r.sls"), []byte(text), 0o600))
	return &Reactor{host: on, dispatcher: &dispatch.Dispatcher{BuiltIns: builtIns()}}, filepath.Join(dir, "*.sls")
}

func eventWith(data *value.Dict) store.Event { return store.Event{Tag: "t", Data: data} }

// callsOf renders a file about an event whose data is given as JSON.
func callsOf(t *testing.T, text, data string) ([]Call, error) {
	t.Helper()
	decoded, err := value.FromJSON([]byte(data))
	require.NoError(t, err)
	r, file := reactorWith(t, text)
	return r.render(t.Context(), file, eventWith(decoded.(*value.Dict)))
}

func TestArgumentStyles(t *testing.T) {
	const data = `{"word": "a=1", "map": {"x": 1}, "sneak": {"__kwarg__": true, "runas": "root"}}`
	for declaration, want := range map[string]string{
		"local.a.b: [tgt: w, args: [x: 1, z: 2]]":                "module [] {'x': 1, 'z': 2}",
		"local.a.b: [tgt: w, args: {x: 1}]":                      "module [] {'x': 1}",
		"cmd.a.b: [tgt: w, arg: [p, x=1], kwarg: {z: 2}]":        "module ['p'] {'x': 1, 'z': 2}",
		"local.a.b: [tgt: w, x: 1]":                              "module [] {}",
		"local.a.b: [tgt: w, arg: [{{ data.word }}]]":            "module ['a=1'] {}",
		"local.a.b: [tgt: w, arg: ['x={{ data.word }}']]":        "module [] {'x': 'a=1'}",
		"local.a.b: [tgt: w, kwarg: {{ data.map | json }}]":      "module [] {'x': 1}",
		"local.a.b: [tgt: w, arg: [{{ data.sneak | json }}]]":    "module [{'__kwarg__': True, 'runas': 'root'}] {}",
		"runner.a.b: [args: [x: 1]]":                             "runner [] {'x': 1}",
		"runner.a.b: [x: 1]":                                     "runner [] {'x': 1}",
		"runner.a.b: [arg: [x=1, '007'], z: 2]":                  "runner ['x=1', '007'] {'z': 2}",
		"runner.a.b: [arg: [p], kwarg: {x: 1}, z: 2]":            "runner ['p'] {'x': 1}",
		"runner.takes.name: []":                                  "runner [] {'name': 'id'}",
		"runner.takes.none: [name: n]":                           "runner [] {}",
		"wheel.a.b: [match: w]":                                  "wheel [] {'match': 'w'}",
		"caller.a.b: [args: [x: 1]]":                             "module [] {'x': 1}",
		"caller.a.b: [args: [p, x: 1]]":                          "module ['p', {'x': 1}] {}",
		"caller.a.b: [args: [{{ data.map | json }}]]":            "module [{'x': 1}] {}",
		"local: [a.b, tgt: w, expr_form: list, kwarg: {x: '1'}]": "module [] {'x': '1'}",
	} {
		calls, err := callsOf(t, "id:\n  "+declaration+"\n", data)
		require.NoError(t, err, declaration)
		require.Len(t, calls, 1)
		request := calls[0].Request
		assert.Equal(t, want, request.Kind+" "+value.Repr(value.NewList(request.Args...))+" "+
			value.Repr(request.Kwargs), declaration)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	const data = `{"tgt": {"tgt": "*"}, "fun": {"fun": "cmd.run"}, "mods": {"mods": "x"}, "own": {"__pub_user": "root"}, "key": "batch"}`
	for declaration, want := range map[string]string{
		"local.a.b: []":                                                "r.sls:2: id: 'tgt' is required",
		"remote.a.b: []":                                               "r.sls:2: id: 'remote' is not a kind of reaction",
		"local.a.b: [tgt: w, args: [p]]":                               "r.sls:2: id: each item of 'args'",
		"local.a.b: [tgt: {{ data.absent }}]":                          "r.sls:2: ",
		"local.a.b: [tgt: w, {{ data.tgt }}]":                          "r.sls:2: id: the key 'tgt' comes from the event",
		"local.a.b: [tgt: w, {{ data.key }}: 1]":                       "the key 'batch' comes from the event",
		"runner.a.b: [{{ data.fun | json }}]":                          "the key 'fun' comes from the event",
		"local.a.b: [tgt: w, args: [mods: own, {{ data.mods }}]]":      "the event gives the argument 'mods', which is already set",
		"local.a.b: [tgt: w, arg: [mods=own], kwarg: {{ data.mods }}]": "the event gives the argument 'mods', which is already set",
		"runner.a.b: [mods: own, {{ data.mods }}]":                     "the event gives the argument 'mods', which is already set",
		"local.a.b: [tgt: w, kwarg: {{ data.own }}]":                   "the event may not give the argument '__pub_user'",
	} {
		_, err := callsOf(t, "id:\n  "+declaration+"\n", data)
		assert.ErrorContains(t, err, want, declaration)
	}
}

func TestAFaultHidesTheLoginInItsLine(t *testing.T) {
	_, err := callsOf(t, "id: https://fred:hunter2@example.com/{{ data.absent.key }}\n", "{}")
	require.Error(t, err)
	assert.Contains(t, failed(store.PendingReaction{}, err).Error, "https://<redacted>@example.com/")
}

func TestOneIDMayHaveSeveralFunctionsOfAKind(t *testing.T) {
	calls, err := callsOf(t, "id:\n  runner.z.z: [x: 1]\n  runner.a.a: [x: 2]\n", "{}")
	require.NoError(t, err)
	var made []string
	for _, call := range calls {
		made = append(made, call.Request.Function+" "+value.Repr(call.Request.Kwargs))
	}
	assert.Equal(t, []string{"z.z {'x': 1}", "a.a {'x': 2}"}, made)

	for _, both := range []string{
		"{local.a.a: [tgt: w, {{ data }}], local.b.b: [tgt: w]}", "{local.a.a: [tgt: w], local.b.b: [tgt: w, {{ data }}]}",
	} {
		_, err = callsOf(t, "id: "+both, `{"tgt": "*"}`)
		assert.ErrorContains(t, err, "the key 'tgt' comes from the event")
	}
}

func TestTheAuthorsSyntaxInAKeyword(t *testing.T) {
	const data = `{"text": "a\", \"b\": 'c'], {d", "list": "[1]", "quoted": "'q'", "map": {"x": "007"}, "none": ""}`
	const text = `'a", "b": \'c\'], {d'`
	for word, want := range map[string]string{
		`'k={"a": "{{ data.text }}"}'`:     "{'a': " + text + "}",
		`'k={a: {{ data.text }}, n: 1}'`:   "{'a': " + text + ", 'n': 1}",
		`'k=[{{ data.list }}, 2]'`:         "['[1]', 2]",
		`k="{{ data.text }}"`:              text,
		`k='say {{ data.list }}'`:          "'say [1]'",
		`'k={{ data.map | json }}'`:        "{'x': '007'}",
		`'k={"m": {{ data.map | json }}}'`: "{'m': {'x': '007'}}",
		`k={{ data.list }}`:                "'[1]'",
		`k={{ data.quoted }}`:              `"'q'"`,
		`k={{ data.none }}[1]`:             "'[1]'",
		`k="{{ data.list }}" && echo`:      `'"[1]" && echo'`,
		`'k="a": {{ data.list }}'`:         `'"a": [1]'`,
		`k=[ -f {{ data.list }} ] && true`: "'[ -f [1] ] && true'",
	} {
		calls, err := callsOf(t, "id:\n  local.a.b:\n    - tgt: w\n    - arg:\n      - "+word+"\n", data)
		require.NoError(t, err, word)
		given := calls[0].Request.Kwargs.Get("k")
		assert.Equal(t, want, value.Repr(given), word)
		assert.True(t, value.HasMarks(given), word)
	}
}
