// Package masterless checks salt-call --local against transcripts recorded from Salt 3006.
// testdata/masterless/README.md describes the cases.
package masterless

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/host/shell"
)

const casesDir = "../../testdata/masterless"

var record = flag.String("record", "", "rewrite each case's transcript with this salt-call, which should be Salt's")

var defaultConfig = [][2]string{
	{"id", "web1.example.test"}, {"root_dir", "$ROOT"}, {"file_client", "local"},
	{"file_roots", "{base: [$ROOT/salt]}"}, {"pillar_roots", "{base: [$ROOT/pillar]}"}, {"enable_fqdns_grains", "False"},
	{"grains", "{os: Ubuntu, os_family: Debian, osrelease: '22.04', tier: prod, roles: [web, cache], site: {region: north, rack: 7}}"},
}

func TestCases(t *testing.T) {
	syscall.Umask(0o022)
	saltCall := *record
	if saltCall == "" {
		saltCall = harness.Program(t, "salt-call")
	}
	paths, err := filepath.Glob(casesDir + "/*/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(path, casesDir+"/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			if bytes.Contains(archive.Comment, []byte("Needs root.")) && os.Geteuid() != 0 {
				t.Skip("needs root")
			}
			got, printed := newSandbox(t, archive).transcript(saltCall)
			if *record == "" {
				require.Equal(t, section(archive, "want"), got, "salt-call printed:\n%s", printed)
				return
			}
			archive.Files = slices.DeleteFunc(archive.Files, func(file txtar.File) bool { return file.Name == "want" })
			archive.Files = append(archive.Files, txtar.File{Name: "want", Data: []byte(got)})
			require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o644))
		})
	}
}

func section(archive *txtar.Archive, name string) string {
	for _, file := range archive.Files {
		if file.Name == name {
			return string(file.Data)
		}
	}
	return ""
}

// sandbox is one case, unpacked under a fresh root.
type sandbox struct {
	t       *testing.T
	archive *txtar.Archive
	root    string
}

func newSandbox(t *testing.T, archive *txtar.Archive) sandbox {
	// Not t.TempDir, whose name would put the case's own words into every path that its states match.
	root, err := os.MkdirTemp("", "case")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	s := sandbox{t: t, archive: archive, root: root}
	for _, name := range []string{"home", "out", "pillar", "salt", "tmp"} {
		require.NoError(t, os.Mkdir(filepath.Join(root, name), 0o755))
	}
	for _, file := range archive.Files {
		if !slices.Contains([]string{"config", "setup", "commands", "want"}, file.Name) {
			s.write(file.Name, string(file.Data))
		}
	}
	config := "\n" + section(archive, "config")
	for _, setting := range defaultConfig {
		if !strings.Contains(config, "\n"+setting[0]+":") {
			config += setting[0] + ": " + setting[1] + "\n"
		}
	}
	s.write("conf/minion", config)
	if setup := section(archive, "setup"); setup != "" {
		_, stderr, failed := s.run("sh", "-ec", setup)
		require.False(t, failed, "setup: %s", stderr)
	}
	return s
}

func (s sandbox) write(header, text string) {
	words := strings.Fields(header)
	text = strings.ReplaceAll(text, "$ROOT", s.root)
	if slices.Contains(words[1:], "noeol") {
		text = strings.TrimSuffix(text, "\n")
	}
	if slices.Contains(words[1:], "crlf") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if slices.Contains(words[1:], "bom") {
		text = "\uFEFF" + text
	}
	path := filepath.Join(s.root, words[0])
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o644))
}

func (s sandbox) run(program string, args ...string) (stdout, stderr []byte, failed bool) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stderr = s.root, &complaints
	command.Env = append(
		slices.DeleteFunc(os.Environ(), func(pair string) bool {
			return strings.HasPrefix(pair, "GIT_") || strings.HasPrefix(pair, "SALT_")
		}),
		"HOME="+s.root+"/home", "TMPDIR="+s.root+"/tmp", "ROOT="+s.root, "LC_ALL=C.UTF-8", "SHELL=/bin/sh",
		"GIT_CONFIG_NOSYSTEM=1")
	stdout, err := command.Output()
	require.NoError(s.t, ctx.Err())
	if _, failed = errors.AsType[*exec.ExitError](err); !failed {
		require.NoError(s.t, err)
	}
	return stdout, complaints.Bytes(), failed
}

// transcript runs the case's commands. It also returns all that they printed, to explain a difference.
func (s sandbox) transcript(saltCall string) (transcript string, printed []byte) {
	var lines []string
	before := listing(s.t, s.root)
	for _, command := range strings.FieldsFunc(section(s.archive, "commands"), func(r rune) bool { return r == '\n' }) {
		words, err := shell.Split(strings.ReplaceAll(command, "$ROOT", s.root))
		require.NoError(s.t, err)
		stdout, stderr, failed := s.run(saltCall,
			append([]string{"--local", "-c", s.root + "/conf", "--out=json", "--retcode-passthrough"}, words...)...)
		printed = slices.Concat(printed, stdout, stderr)
		lines = append(append(lines, "$ "+command), outcome(failed, stdout)...)
		switch after := listing(s.t, s.root); {
		case slices.Equal(before, after):
			lines = append(lines, "files untouched")
		case len(after) == 0:
			lines, before = append(lines, "no files left"), after
		default:
			lines, before = append(lines, after...), after
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n")+"\n", s.root, "$ROOT"), printed
}
