package beacon

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInotify(t *testing.T) {
	type step struct{ do, want string }
	for name, test := range map[string]struct {
		settings string
		steps    []step
	}{
		"a file that editors replace": {`[{files: {$D/f: {mask: [modify]}}}]`, []step{
			{"echo >> f", "/f /f IN_MODIFY"},
			{"echo > new; mv new f", "/f /f IN_MODIFY"},
			{"mv f f~; echo > f", "/f /f IN_MODIFY"},
			{"echo >> f~; chmod 600 f", ""},
			{"rm f; echo > f", "/f /f IN_MODIFY"},
			{"echo >> f", "/f /f IN_MODIFY"},
			{"rm f", "/f /f IN_IGNORED"},
			{"true", ""},
			{"echo > f", "/f /f IN_MODIFY"},
		}},
		"a path that comes and goes": {`[{files: {$D/later: {}}}]`, []step{
			{"touch later", "/later /later IN_CREATE"},
			{"rm later", "/later /later IN_DELETE"},
		}},
		"a folder": {`[{files: {$D/d: {mask: [close_write, delete]}}}]`, []step{
			{"echo > d/a; rm d/a", "/d /d/a IN_CLOSE_WRITE, /d /d/a IN_DELETE"},
			{"echo > d/sub/a", ""},
			{"mv f d/f", "/d /d/f IN_CLOSE_WRITE"},
		}},
		"recursion": {`[{files: {$D/d: {mask: [create], recurse: true}}}]`, []step{
			{"touch d/sub/a; mkdir d/new", "/d/sub /d/sub/a IN_CREATE, /d /d/new IN_CREATE|IN_ISDIR"},
			{"touch d/new/a", ""},
		}},
		"auto_add": {`[{files: {$D/d: {mask: [create], recurse: true, auto_add: true}}}]`, []step{
			{"mkdir d/new; touch d/new/early", "/d /d/new IN_CREATE|IN_ISDIR, /d/new /d/new/early IN_CREATE"},
			{"touch d/new/late", "/d/new /d/new/late IN_CREATE"},
			{"mv d/new out", ""},
			{"touch out/a", ""},
		}},
		"excludes": {`[{files: {$D/d: {mask: [create], recurse: true, exclude: [$D/d/sub, '*.swp', {'\d$': {regex: true}}]}}}]`, []step{
			{"touch d/sub/a d/a.swp d/a1 d/a", "/d /d/a IN_CREATE"},
		}},
		"coalesce": {`[{files: {$D/d: {mask: [modify]}}}, {coalesce: true}]`, []step{
			{"for i in 1 2 3; do echo >> d/a; echo >> d/b; done", "/d /d/a IN_MODIFY, /d /d/b IN_MODIFY"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			shell := func(line string) {
				command := exec.CommandContext(t.Context(), "sh", "-ec", line)
				command.Dir = dir
				require.NoError(t, command.Run())
			}
			shell("mkdir -p d/sub; touch f")
			made := mustConfigure(t, "inotify", strings.ReplaceAll(test.settings, "$D", dir)).(*inotify)
			defer func() { require.NoError(t, made.Close()) }()
			require.NoError(t, made.collect(true))
			for _, step := range test.steps {
				shell(step.do)
				require.NoError(t, made.collect(true))
				readings, err := made.Check(nil)
				require.NoError(t, err)
				var got []string
				for _, reading := range readings {
					got = append(got, reading.Tag+" "+reading.Data.GetString("path")+" "+reading.Data.GetString("change"))
				}
				assert.Equal(t, step.want, strings.ReplaceAll(strings.Join(got, ", "), dir, ""), step.do)
			}
		})
	}
}
