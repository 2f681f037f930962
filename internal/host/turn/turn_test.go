package turn_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/turn"
)

// TestMain doubles as a second process, which takes the turn and keeps it until its input ends.
func TestMain(m *testing.M) {
	dir := os.Getenv("TAKE_TURN_IN")
	if dir == "" {
		os.Exit(m.Run())
	}
	_, _, err := turn.Take(context.Background(), dir, turn.Holder{JID: "other"}, turn.Options{})
	fmt.Println("taken:", err)
	_, _ = os.Stdin.Read(make([]byte, 1))
}

func take(t *testing.T, dir string) context.Context {
	t.Helper()
	ctx, release, err := turn.Take(t.Context(), dir, turn.Holder{JID: "first", Function: "state.apply"}, turn.Options{})
	require.NoError(t, err)
	t.Cleanup(release)
	return ctx
}

func TestRunsGoInTheOrderOfTheirPlaces(t *testing.T) {
	dir := t.TempDir()
	var places []*turn.Place
	for range 30 {
		place, err := turn.Reserve(dir, turn.Holder{}, 0)
		require.NoError(t, err)
		places = append(places, place)
	}
	ran := make(chan int, len(places))
	var group sync.WaitGroup
	for i, place := range slices.Backward(places) {
		group.Go(func() {
			_, release, err := turn.Take(turn.WithPlace(t.Context(), place), dir, turn.Holder{}, turn.Options{})
			if assert.NoError(t, err) {
				ran <- i
				release()
			}
		})
	}
	group.Wait()
	for i := range places {
		require.Equal(t, i, <-ran)
	}
}

func TestWaitingRunsHoldNoFilesAndStillCount(t *testing.T) {
	dir := t.TempDir()
	take(t, dir)
	for range 999 {
		place, err := turn.Reserve(dir, turn.Holder{}, 0)
		require.NoError(t, err)
		defer place.Release()
	}
	files, err := os.ReadDir(dir + "/turns")
	require.NoError(t, err)
	assert.Len(t, files, 1)

	_, err = turn.Reserve(dir, turn.Holder{}, 1000)
	var busy *turn.BusyError
	require.ErrorAs(t, err, &busy)
	assert.Len(t, busy.Holders, 1000)
	last, err := turn.Reserve(dir, turn.Holder{}, 1001)
	require.NoError(t, err)
	assert.False(t, last.HasTurn())
	last.Release()
}

func TestImpatientAndConcurrentRuns(t *testing.T) {
	dir := t.TempDir()
	take(t, dir)
	_, _, err := turn.Take(t.Context(), dir, turn.Holder{}, turn.Options{RefuseAt: 1})
	require.ErrorContains(t, err, `The function "state.apply" is running as PID`)
	_, _, err = turn.Take(t.Context(), dir, turn.Holder{}, turn.Options{Concurrent: true})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, _, err = turn.Take(ctx, dir, turn.Holder{}, turn.Options{})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	running, err := turn.Running(t.Context(), dir)
	require.NoError(t, err)
	assert.Len(t, running, 1)
}

func TestARunInACommandFailsAndNamesTheHolder(t *testing.T) {
	dir := t.TempDir()
	ctx := take(t, dir)
	result, err := shell.Run(ctx, shell.Command{
		Argv: []string{"env", "-i", "TAKE_TURN_IN=" + dir, os.Args[0]}, Timeout: time.Minute,
	})
	require.NoError(t, err)
	assert.Contains(t, result.Stdout, "jid first. This state run was started from inside")
}

func TestTheTurnOfAKilledProcessPassesOn(t *testing.T) {
	dir := t.TempDir()
	other := exec.CommandContext(t.Context(), os.Args[0])
	other.Env = []string{"TAKE_TURN_IN=" + dir}
	_, err := other.StdinPipe()
	require.NoError(t, err)
	out, err := other.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, other.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	require.Equal(t, "taken: <nil>\n", line)

	_, _, err = turn.Take(t.Context(), dir, turn.Holder{}, turn.Options{RefuseAt: 1})
	require.ErrorContains(t, err, "jid other")
	require.NoError(t, other.Process.Kill())
	take(t, dir)
	assert.Error(t, other.Wait())
}
