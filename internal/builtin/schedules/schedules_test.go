package schedules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/schedules"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func invoke(b *statetest.Bench, function string, keywords ...any) *value.Dict {
	result, err := b.Call().Invoke(function, nil, value.DictOf(keywords...))
	require.NoError(b.T, err)
	return result.(*value.Dict)
}

func listed(b *statetest.Bench) *value.Dict { return invoke(b, "schedule.list", "return_yaml", false) }

func newBench(t *testing.T) *statetest.Bench {
	b := statetest.New(t, schedules.States(), schedules.Functions())
	b.Observe = func() any { return value.Repr(listed(b)) }
	return b
}

func TestStatesConverge(t *testing.T) {
	b := newBench(t)
	b.Converges("schedule.present", "name", "job", "function", "test.echo", "job_args", []string{"hi"}, "hours", 1)
	assert.Equal(
		t, "{'job': {'function': 'test.echo', 'maxrunning': 1, 'name': 'job', 'enabled': True, 'jid_include': True, 'args': ['hi'], 'hours': 1}}", b.Observe())
	b.Converges("schedule.present", "name", "job", "function", "test.echo", "cron", "0 3 * * *")
	b.Converges("schedule.disabled", "name", "job")
	b.Converges("schedule.enabled", "name", "job")
	b.Converges("schedule.absent", "name", "job")
	assert.Equal(t, "{}", b.Observe())
}

func TestRefusals(t *testing.T) {
	b := newBench(t)
	b.Host.Pillar = statetest.Pillar{
		Dict: value.DictOf("schedule", value.DictOf("theirs", value.DictOf("function", "f", "days", 1))),
	}
	before := b.Observe()
	for want, answer := range map[string]*value.Dict{
		"already exists":          invoke(b, "schedule.add", "name", "theirs", "function", "f"),
		"must be changed there":   invoke(b, "schedule.delete", "name", "theirs"),
		"does not exist":          invoke(b, "schedule.disable_job", "name", "nothing"),
		"is not a time":           invoke(b, "schedule.add", "name", "new", "function", "f", "when", "soon"),
		"needs a function":        invoke(b, "schedule.add", "name", "new"),
		"would have no effect":    invoke(b, "schedule.add", "name", "new", "function", "f", "persist", false),
		"and must be changed":     invoke(b, "schedule.move", "name", "theirs", "target", "other"),
		"theirs is in the pillar": invoke(b, "schedule.skip_job", "name", "theirs", "current_time", "2099-01-01T00:00:00"),
		"could not be parsed":     invoke(b, "schedule.skip_job", "name", "theirs", "current_time", "soon"),
		"has passed": invoke(b, "schedule.postpone_job", "name", "theirs", "current_time",
			"2099-01-01T00:00:00", "new_time", "2001-01-01T00:00:00"),
		"agent is not running": invoke(b, "schedule.run_job", "name", "theirs"),
	} {
		assert.Equal(t, false, answer.Get("result"), want)
		assert.Contains(t, answer.Get("comment"), want)
	}
	assert.Equal(t, before, b.Observe())
}

func TestAChangeLapsesWhenTheConfigurationIsEdited(t *testing.T) {
	b := newBench(t)
	configure := func(days int) {
		b.Host.Opts.Set("schedule", value.DictOf("job", value.DictOf("function", "f", "days", days)))
	}
	configure(1)
	assert.Equal(t, "{'job': 'removed'}", value.Repr(invoke(b, "schedule.purge").Get("changes")))
	require.NoError(t, control.Schedule.DropUnsaved(b.Host))
	assert.False(t, listed(b).Has("job"))
	configure(2)
	assert.True(t, listed(b).Has("job"))
}

func TestASkippedRunOutlastsTheStateAndARestart(t *testing.T) {
	b := newBench(t)
	job := []any{"name", "job", "function", "test.echo", "cron", "0 3 * * *"}
	b.Converges("schedule.present", job...)
	assert.False(t, invoke(b, "schedule.skip_job", "name", "job", "current_time", "2099-01-01T03:00:00").Has("warnings"))
	assert.True(t, invoke(b, "schedule.skip_job", "name", "job", "current_time", "2099-01-01T04:00:00").Has("warnings"))
	assert.Equal(t, "Job job in correct state", invoke(b, "schedule.modify", job...).Get("comment"))
	b.Converges("schedule.present", append(job, "dry_run", true)...)
	require.NoError(t, control.Schedule.DropUnsaved(b.Host))
	assert.Len(t, value.Listify(listed(b).GetDict("job").Get("skip_explicit")), 2)
	b.Converges("schedule.present", append(job, "skip_explicit", value.NewList())...)
	assert.Empty(t, value.Listify(listed(b).GetDict("job").Get("skip_explicit")))
}
