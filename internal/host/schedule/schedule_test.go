package schedule_test

import (
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/schedule"
)

func load(t *testing.T, text string) *value.Dict {
	loaded, err := yaml.Load("schedule", value.Text{S: text})
	require.NoError(t, err)
	return loaded.(*value.Dict)
}

func TestRuns(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	// A Friday; the clocks go forward on the Sunday.
	start := time.Date(2030, 3, 29, 12, 0, 0, 0, berlin)
	for entry, want := range map[string][]string{
		`{hours: 1, minutes: 30}`:                                     {"Fri 13:30:00", "Fri 15:00:00", "Fri 16:30:00"},
		`{cron: '0 3 * * *'}`:                                         {"Sat 03:00:00", "Sun 03:00:00", "Mon 03:00:00"},
		`{cron: '15 6 * * 6-7'}`:                                      {"Sat 06:15:00", "Sun 06:15:00", "Sat 06:15:00"},
		`{cron: '* * * * * */20'}`:                                    {"Fri 12:00:20", "Fri 12:00:40", "Fri 12:01:00"},
		`{cron: '0 0 30 2 *'}`:                                        nil,
		`{when: '5:00pm'}`:                                            {"Fri 17:00:00", "Sat 17:00:00", "Sun 17:00:00"},
		`{when: ['Monday 5:00 PM', 'friday 9am', tea]}`:               {"Sun 16:00:00", "Mon 17:00:00", "Fri 09:00:00"},
		`{when: ['3/30/2030 11:59pm', '2020-01-01 10:00']}`:           {"Sat 23:59:00"},
		`{when: 'April 1, 2030 8:00am'}`:                              {"Mon 08:00:00"},
		`{once: '2030-03-30T10:00:00'}`:                               {"Sat 10:00:00"},
		`{once: '30.03.2030 10h', once_fmt: '%d.%m.%Y %Hh'}`:          {"Sat 10:00:00"},
		`{hours: 2, range: {start: '8:00am', end: '2:00pm'}}`:         {"Fri 14:00:00", "Sat 08:00:00", "Sat 10:00:00"},
		`{hours: 4, range: {start: '22:00', end: '5am'}}`:             {"Sat 00:00:00", "Sat 04:00:00", "Sun 00:00:00"},
		`{hours: 2, range: {start: '8am', end: '5pm', invert: true}}`: {"Fri 18:00:00", "Fri 20:00:00", "Fri 22:00:00"},
		`{hours: 1, until: '2030-03-29 15:00'}`:                       {"Fri 13:00:00", "Fri 14:00:00"},
		`{seconds: 1, after: '2031-01-01'}`:                           {"Wed 00:00:00", "Wed 00:00:01", "Wed 00:00:02"},
		`{hours: 2, skip_during_range: {start: '1pm', end: '3pm'}, run_after_skip_range: true}`: {
			"Fri 15:00:01", "Fri 17:00:01", "Fri 19:00:01",
		},
		`{run_on_start: true}`: nil,
	} {
		timing, err := schedule.ParseTiming(load(t, entry), schedule.Environment{
			Zone: berlin, Whens: value.DictOf("tea", "Sun 4pm"),
		})
		require.NoError(t, err, entry)
		var got []string
		for at, ok := timing.Next(start); ok && len(got) < 3; at, ok = timing.Next(at) {
			if timing.Allows(at) {
				got = append(got, at.In(berlin).Format("Mon 15:04:05"))
			}
		}
		assert.Equal(t, want, got, entry)
	}
}

func TestBadEntriesAreNamedAndSpareTheOthers(t *testing.T) {
	for entry, want := range map[string]string{
		`text`:                         "not a mapping",
		`{seconds: 5}`:                 "function",
		`{function: f, seconds: soon}`: "seconds",
		`{function: f, seconds: -5}`:   "out of range",
		`{function: f, seconds: 5, cron: '@daily'}`: "only one of",
		`{function: f, cron: '* * *'}`:              "five fields",
		`{function: f, cron: '0 0 L * *'}`:          "no L, W or #",
		`{function: f, cron: '61 * * * *'}`:         "cron:",
		`{function: f, when: 17:00}`:                "unless it is quoted",
		`{function: f, when: someday}`:              "is not a time",
		`{function: f, once: '5pm'}`:                "lacks a date",
		`{function: f, splay: {start: 9, end: 3}}`:  "splay:",
		`{function: f, range: {start: '5pm'}}`:      "range:",
		`{function: f, skip_explicit: [5pm]}`:       "skip_explicit:",
		`{function: f, maxrunning: 0}`:              "maxrunning",
	} {
		entries, err := schedule.Parse(load(t, "bad: "+entry+"\ngood: {function: f, days: 1}"), schedule.Environment{})
		require.ErrorContains(t, err, "job bad", entry)
		require.ErrorContains(t, err, want)
		assert.Len(t, entries, 1)
	}
}

type launcher struct {
	sync.Mutex
	launched map[string]int
}

func (l *launcher) Launch(entry schedule.Entry) {
	l.Lock()
	defer l.Unlock()
	l.launched[entry.Function]++
}

// Running says that the jobs of the entry named stuck never end.
func (l *launcher) Running(name string) int {
	l.Lock()
	defer l.Unlock()
	if name == "stuck" {
		return l.launched[name]
	}
	return 0
}

func TestScheduler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		jobs := &launcher{launched: map[string]int{}}
		scheduler := schedule.NewScheduler(jobs, slog.New(slog.DiscardHandler))
		entries, err := schedule.Parse(load(t, `
skip_function: instead
often: {function: often, minutes: 7, run_on_start: true}
stuck: {function: stuck, minutes: 1, maxrunning: 2}
paused: {function: paused, seconds: 1, enabled: false}
splayed: {function: splayed, minutes: 10, splay: {start: 30, end: 40}}
barred: {function: barred, minutes: 25, range: {start: '1999-01-01', end: '1999-01-02'}}`), schedule.Environment{})
		require.NoError(t, err)
		scheduler.Update(entries)
		assert.InDelta(t, 635, time.Until(scheduler.NextStart("splayed")).Seconds(), 5)
		for range 12 {
			time.Sleep(5 * time.Minute)
			scheduler.Update(entries) // as each refresh of the pillar does
		}
		require.ErrorContains(t, scheduler.RunNow("stuck"), "maxrunning")
		require.NoError(t, scheduler.RunNow("paused"))
		scheduler.Update(nil)
		time.Sleep(time.Hour)
		assert.Equal(t, map[string]int{"often": 9, "stuck": 2, "paused": 1, "splayed": 5, "instead": 2}, jobs.launched)
	})
}

func TestSingleTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		jobs := &launcher{launched: map[string]int{}}
		scheduler := schedule.NewScheduler(jobs, slog.New(slog.DiscardHandler))
		update := func(marks string) {
			entries, err := schedule.Parse(load(t, `
skip_function: instead
dry: {function: dry, hours: 1, dry_run: true}
splayed: {function: splayed, cron: '0 * * * *', splay: {start: 30, end: 40}, skip_explicit: ['2000-01-01 02:00']}
job: {function: job, hours: 1, run_on_start: true`+marks+`}`), schedule.Environment{Zone: time.UTC})
			require.NoError(t, err)
			scheduler.Update(entries)
		}
		clock := func(at time.Time) string { return at.UTC().Format(time.TimeOnly) }
		time.Sleep(300 * time.Millisecond)
		update("")
		time.Sleep(10 * time.Minute)
		marks := ", skip_explicit: [{time: '2000 01h', time_fmt: '%Y %Hh'}], run_explicit: ['2000-01-01 01:30', '1999-01-01']"
		update(marks)
		assert.Equal(t, "01:30:00", clock(scheduler.NextStart("job")))
		time.Sleep(time.Hour)
		assert.Equal(t, "skip_explicit", scheduler.Past("job").Reason)
		time.Sleep(20*time.Minute - 300*time.Millisecond)
		update(marks) // at the very time of the extra run, which is neither lost nor doubled
		time.Sleep(time.Minute)
		assert.Equal(t, "01:30:00", clock(scheduler.Past("job").Ran))
		assert.Equal(t, "02:00:00", clock(scheduler.NextStart("job")))
		time.Sleep(time.Hour)
		assert.Equal(t, "02:00:00", clock(scheduler.Past("dry").Ran))
		scheduler.Update(nil)
		assert.Equal(t, map[string]int{"job": 3, "splayed": 1, "instead": 2}, jobs.launched)
	})
}

func TestMayRunAt(t *testing.T) {
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, entry := range []string{`{hours: 1}`, `{cron: '0 * * * *'}`} {
		timing, err := schedule.ParseTiming(load(t, entry), schedule.Environment{Zone: time.UTC})
		require.NoError(t, err)
		for later, want := range map[time.Duration]bool{
			0: true, 5 * time.Hour: true, time.Hour + time.Second: false, time.Hour - time.Second: false,
		} {
			assert.Equal(t, want, timing.MayRunAt(noon.Add(later), noon.Add(700*time.Millisecond)), "%s %s", entry, later)
		}
	}
}
