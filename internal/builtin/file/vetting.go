package file

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
)

// vetting has a command judge new content before it is used.
type vetting struct {
	CheckCmd []value.Text `arg:"check_cmd" help:"A command that must succeed on a copy of the new content, whose path is appended to it."`
	TmpDir   string       `arg:"tmp_dir" help:"Where check_cmd's copy is made."`
	TmpExt   string       `arg:"tmp_ext" help:"How the name of check_cmd's copy ends."`
}

func (v vetting) vet(step *state.Step, wanted *content, perms hostfs.Perms) error {
	if len(v.CheckCmd) == 0 || len(v.CheckCmd) == 1 && v.CheckCmd[0].S == "" {
		return nil
	}
	if v.TmpDir == "" {
		v.TmpDir = os.TempDir()
	}
	// The copy is private whatever the mode: the real file may be guarded by its directory alone.
	candidate := filepath.Join(v.TmpDir, "brine-check-"+rand.Text()+v.TmpExt)
	private := hostfs.Mode{Bits: 0o600 | perms.Mode.Bits&0o100, Set: true}
	if err := wanted.writeTo(candidate, perms.WithMode(private)); err != nil {
		return err
	}
	defer func() { _ = os.Remove(candidate) }()
	for _, command := range v.CheckCmd {
		if err := shell.Guard(step.Call, command); err != nil {
			return err
		}
		line := strings.TrimSpace(command.S) + " " + serialize.ShellQuote(candidate)
		result, err := shell.Run(step.Context, shell.Command{Line: line, MergeStderr: true})
		if err != nil {
			return fmt.Errorf("check_cmd execution failed: %w", err)
		} else if result.Code != 0 {
			return errors.New(strings.TrimSpace("check_cmd execution failed\n" + result.Stdout))
		}
	}
	return nil
}
