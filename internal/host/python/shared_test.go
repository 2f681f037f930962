package python_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

// apply returns the results of some states, and whether the job succeeded.
func (s site) apply(states string) (*value.Dict, bool) {
	s.Helper()
	writeFile(s, s.root+"/salt/app.sls", states)
	s.must("saltutil.sync_all")
	result := s.run(s.Context(), "state.apply", "app")
	require.IsType(s, value.NewDict(), result.Return.V, value.Repr(result.Return.V))
	return result.Return.V.(*value.Dict), result.Success
}

func TestPythonAndBuiltInsShareVariablesAndTheUmask(t *testing.T) {
	s := newSite(t)
	s.write("shared.py", `import os
def read(name): return os.environ.get(name)
def leave(): os.environ['LEFT'] = 'left'
def run(path):
    show = lambda: __salt__['cmd.run']('echo "$WORD" $(umask)', python_shell=True)
    os.umask(0o077)
    os.environ['WORD'] = 'set'
    seen = [show()]
    __salt__['file.touch'](path)
    del os.environ['WORD']
    os.umask(0o027)
    seen.append(show())
    __salt__['environ.setval']('WORD', 'back')
    return seen + [os.environ['WORD']]
`)
	results, _ := s.apply(`
a: {module.run: [shared.leave: []]}
b: {environ.setenv: [name: LATER, value: later]}
c: {module.run: [shared.read: [LATER]]}
d: {cmd.run: [name: echo $LEFT]}`)
	assert.Equal(t, "shared.read: later", results.GetDict(results.Keys()[2]).Get("comment"))
	assert.Equal(t, "left", results.GetDict(results.Keys()[3]).GetDict("changes").Get("stdout"))
	assert.Nil(t, s.must("shared.read", "LEFT"))

	assert.Equal(t, "['set 0077', ' 0027', 'back']", value.Repr(s.must("shared.run", s.root+"/private")))
	info, err := os.Stat(s.root + "/private")
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode())
}

func TestSubStatesAreShownAndCanFail(t *testing.T) {
	s := newSite(t)
	writeFile(t, s.root+"/salt/_states/outer.py", `
def run(name, works=True):
    low = {'state': 'test', '__id__': name, 'name': name, 'fun': 'nop'}
    sub = {'name': name, 'result': works, 'changes': {'mode': '0600'}, 'comment': 'inner', 'low': low}
    return {'name': name, 'result': True, 'changes': {}, 'comment': '', 'sub_state_run': [sub]}
`)
	results, succeeded := s.apply("a: {outer.run: [], test.nop: []}\nhidden: {outer.run: [no_log: true]}")
	assert.True(t, succeeded)
	assert.Equal(t, []any{
		"outer_|-a_|-a_|-run", "test_|-a 2_|-a_|-nop", "test_|-a_|-a_|-nop", "outer_|-hidden_|-hidden_|-run",
	}, results.Keys())
	assert.Equal(t, "{'mode': '0600'}", value.Repr(results.GetDict("test_|-a 2_|-a_|-nop").Get("changes")))
	assert.Equal(t, 2, results.GetDict("test_|-a_|-a_|-nop").Get("__run_num__"))

	results, succeeded = s.apply("a: {outer.run: [works: false]}")
	assert.False(t, succeeded)
	assert.Equal(t, "inner", results.GetDict("outer_|-a_|-a_|-run").Get("comment"))
	assert.True(t, s.single("outer.run", "a").Has("sub_state_run"))
}

func TestModuleRunFeedsAReturner(t *testing.T) {
	s := newSite(t)
	writeFile(t, s.root+"/salt/_returners/diary.py", `
def returner(ret):
    with open(__opts__['root_dir'] + '/diary', 'a') as diary:
        print(ret['id'], ret['fun'], ret['ret'], ret['return'], file=diary)
`)
	_, succeeded := s.apply(`
new: {module.run: [test.echo: [a], returner: diary]}
old: {module.run: [name: test.echo, text: b, returner: diary]}`)
	assert.True(t, succeeded)
	assert.Equal(t, "web1 test.echo a a\nweb1 test.echo b b\n", s.must("file.read", s.root+"/diary"))
	assert.Equal(t, false, s.single("module.run", "test.ping", "returner", "dairy").Get("result"))
}

func TestBuiltInsAnswerAsSaltsModulesExpect(t *testing.T) {
	s := newSite(t)
	assert.Equal(t, "389", s.must("config.option", "ldap.port"))
	_, err := s.call().Invoke("network.connect", []any{"127.0.0.1", 0}, value.DictOf("test", false))
	assert.NoError(t, err)
}
