package returner

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// picky is a returner that takes any result but an odd one, unless it is away.
type picky struct {
	module.CustomCode
	away  bool
	calls int
	taken []string
}

func (p *picky) Return(_ *module.Call, _ string, ret any) error {
	p.calls++
	jid := ret.(*value.Dict).GetString("jid")
	if p.away || strings.HasPrefix(jid, "odd") {
		return errors.New("no")
	}
	p.taken = append(p.taken, jid)
	return nil
}

func newQueue(t *testing.T, returner *picky) *Queue {
	cfg, err := config.FromDict(config.Agent, t.TempDir(), value.DictOf("id", "web1"))
	require.NoError(t, err)
	return NewQueue(&module.Host{
		Opts: cfg.Opts, DataDir: t.TempDir(), Custom: returner, Log: slog.New(slog.DiscardHandler),
	}, nil)
}

func (q *Queue) addJobs(prefix string, count int) (jids []string) {
	for n := range count {
		jids = append(jids, prefix+strconv.Itoa(n))
		q.Add(wire.Task{JID: jids[n], Returners: wire.Returners{Ret: []string{"db", "db"}}}, "", wire.Result{})
	}
	return jids
}

func TestAnOutageCostsFewCallsAndKeepsTheOrder(t *testing.T) {
	returner, l := &picky{away: true}, &lane{name: "db"}
	q := newQueue(t, returner)
	jids := q.addJobs("job", 3*failuresPerRound)
	q.round(t.Context(), l, q.waiting()["db"], false)
	assert.Equal(t, failuresPerRound, returner.calls)
	returner.away = false
	q.round(t.Context(), l, q.waiting()["db"], false)
	assert.Equal(t, jids, returner.taken)
	assert.Empty(t, q.waiting())
}

func TestResultsThatAlwaysFailHoldUpNoOther(t *testing.T) {
	returner, l := &picky{}, &lane{name: "db"}
	q := newQueue(t, returner)
	odd, plain := q.addJobs("odd", 2*failuresPerRound), q.addJobs("job", 2)
	for range 3 {
		q.round(t.Context(), l, q.waiting()["db"], false)
	}
	assert.Equal(t, plain, returner.taken)
	assert.Len(t, q.waiting()["db"], len(odd))
}

func TestLimitsDropTheOldestOfOneReturner(t *testing.T) {
	q := newQueue(t, nil)
	q.addJobs("job", 1)
	for age, rest := range map[time.Duration]string{
		2 * longestKept: "1.old.db", time.Hour: "1.first.big", time.Minute: fmt.Sprintf("%d.second.big", mostBytes),
	} {
		name := fmt.Sprintf("v1.%d.%s", time.Now().Add(-age).UnixNano(), rest)
		require.NoError(t, os.WriteFile(filepath.Join(q.dir, name), nil, 0o600))
	}
	assert.Len(t, q.trim("db", q.waiting()["db"], false), 2, "an agent that was off has yet to try")
	q.trim("db", q.waiting()["db"], true)
	q.trim("big", q.waiting()["big"], false)
	left := map[string]string{}
	for name, entries := range q.waiting() {
		require.Len(t, entries, 1)
		left[name] = entries[0].jid
	}
	assert.Equal(t, map[string]string{"db": "job0", "big": "second"}, left)
}

func TestEachOfSeveralFunctionsHasItsOwnRetcode(t *testing.T) {
	result := wire.Result{Return: value.Box{V: value.DictOf("a.b", 1, "c.d", 2)}, Retcode: 3, Retcodes: []int{0, 3}}
	ret := newQueue(t, &picky{}).shape(wire.Task{}, "", result)
	assert.Equal(t, "({'a.b': 0, 'c.d': 3}, {'a.b': True, 'c.d': False})",
		value.Repr(value.Tuple{ret.Get("retcode"), ret.Get("success")}))
}
