package jobs_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/jobs"
	"github.com/brine-sh/brine/store"
)

func TestServersWarnOfALastingDifferenceInTheirTrees(t *testing.T) {
	url := testdb.New(t)
	var log strings.Builder
	var watches []*jobs.TreeWatch
	dirs := []string{t.TempDir(), t.TempDir()}
	write := func(server int, path, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dirs[server], path), []byte(text), 0o644))
	}
	for i, name := range []string{"one/1", "two/2"} {
		db, err := store.Open(t.Context(), url, store.Options{}, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		t.Cleanup(db.Close)
		_, err = db.Heartbeat(t.Context(), name)
		require.NoError(t, err)
		require.NoError(t, os.Mkdir(filepath.Join(dirs[i], ".git"), 0o755))
		write(i, ".git/index", name)
		write(i, "top.sls", "same")
		roots, err := roots.New(value.DictOf("base", []string{dirs[i]}), roots.Options{})
		require.NoError(t, err)
		watches = append(watches, &jobs.TreeWatch{
			Store: db, Trees: map[string]tree.Source{"file_roots": roots}, Log: slog.New(slog.NewTextHandler(&log, nil)),
		})
	}
	compare := func(rounds int) {
		for i := range 2 * rounds {
			require.NoError(t, watches[i%2].Once(t.Context()))
		}
	}
	compare(5)
	write(0, "top.sls", "a deploy")
	compare(1)
	write(1, "top.sls", "a deploy")
	compare(5)
	assert.Empty(t, log.String())

	write(1, "top.sls", "edited by hand")
	compare(10)
	assert.Equal(t, 1, strings.Count(log.String(), "server=two/2 tree=file_roots:base"))
	assert.Equal(t, 1, strings.Count(log.String(), "server=one/1 tree=file_roots:base"))
}
