package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

var (
	// pageBlock finds a file, which follows a line that ends in its name and a colon, or a console's transcript.
	pageBlock = regexp.MustCompile("(?s)`([^`\\s]+)`:\n\n```yaml\n(.*?)```|```console\n(.*?)```")
	// pageID finds what a later command may name: the fleet's folder, an event or a job.
	pageID = regexp.MustCompile(`/\S*brine-dev-\d+|[0-9a-f]{8}-[0-9a-f-]{27}|\d{20}`)
	// varying finds the other things that differ between runs: times, durations, the port, tokens and the password.
	varying = regexp.MustCompile(`(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d(\.\d+)?| +[\d.]+ ?[µm]?s\b|:\d{4,5}\b|` +
		`eyJ[\w.…-]+|dev / \w+`)
	spaceAtEnd = regexp.MustCompile(`(?m) +$`)
	// lasting finds a command that changes the shell itself.
	lasting = regexp.MustCompile(`^(cd |\w+=)`)
)

func TestGettingStartedPrintsWhatThePageShows(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(harness.Repo(t, "docs/getting-started.md"))
	require.NoError(t, err)
	r := &reader{t: t, home: t.TempDir(), temp: t.TempDir(), ids: map[string]string{}}
	commands := 0
	for _, block := range pageBlock.FindAllStringSubmatch(string(page), -1) {
		if file := block[1]; file != "" {
			require.NoError(t, os.WriteFile(filepath.Join(r.home, file), []byte(block[2]), 0o644))
			continue
		}
		for _, entry := range strings.Split("\n"+block[3], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(entry, "\n")
			r.follow(command, shown)
			commands++
		}
	}
	require.Equal(t, strings.Count(string(page), "\n$ "), commands)
	require.NotZero(t, commands)
}

// reader types a page's commands into a shell.
type reader struct {
	t          *testing.T
	home, temp string
	// earlier holds the lasting commands so far.
	earlier string
	// ids gives this run's id for each on the page.
	ids map[string]string
}

func (r *reader) follow(command, shown string) {
	command = pageID.ReplaceAllStringFunc(command, func(id string) string {
		require.Contains(r.t, r.ids, id, "the page has not printed this id")
		return r.ids[id]
	})
	if lasting.MatchString(command) {
		r.earlier += command + "\n"
		return
	}
	var printed string
	harness.Until(r.t, command+" has its answer", func() bool {
		printed = r.run(command)
		// A person is slower than the job that they trace.
		return !strings.HasPrefix(command, "brine trace") || !strings.Contains(printed, "\nrunning\n")
	})
	require.Equal(r.t, steady(shown), steady(printed), "%s printed:\n%s", command, printed)
	actual := pageID.FindAllString(printed, -1)
	for i, id := range pageID.FindAllString(shown, -1) {
		r.ids[id] = actual[i]
	}
}

func (r *reader) run(command string) string {
	brine := harness.Command(r.t, "brine")
	shell := func(script string) *harness.Process {
		cmd := exec.Command("sh", "-c", r.earlier+script+" 2>&1")
		cmd.Dir, cmd.SysProcAttr = r.home, brine.SysProcAttr
		cmd.Env = append(brine.Env, "TMPDIR="+r.temp, "PATH="+filepath.Dir(brine.Path)+":"+os.Getenv("PATH"))
		return harness.Spawn(r.t, cmd)
	}
	if !strings.HasPrefix(command, "brine dev") {
		return shell(command).Wait().Stdout
	}
	dev := shell("exec " + command)
	harness.Until(r.t, "brine dev is up", func() bool {
		require.False(r.t, dev.Ended(), dev.Stdout())
		return strings.Contains(dev.Stdout(), "Webhook")
	})
	return dev.Stdout()
}

// steady leaves out what differs between runs.
func steady(text string) string {
	text = varying.ReplaceAllString(pageID.ReplaceAllString(text, "ID"), "…")
	return strings.TrimSpace(spaceAtEnd.ReplaceAllString(text, ""))
}
