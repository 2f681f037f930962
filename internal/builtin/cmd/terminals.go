package cmd

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

func writeToTerminal(_ *module.Call, args struct {
	Device string `arg:"device,required" help:"The terminal, such as tty1 or pts3."`
	Text   string `arg:"echo" help:"What to write."`
}) (any, error) {
	if !regexp.MustCompile(`^(tty\w*|pts\d+)$`).MatchString(args.Device) {
		return nil, fmt.Errorf("'%s' is not a terminal such as tty1 or pts3", args.Device)
	}
	path := "/dev/" + strings.Replace(args.Device, "pts", "pts/", 1)
	terminal, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	_, err = terminal.WriteString(args.Text)
	return value.DictOf("Success", "Message was successfully echoed to "+path), errors.Join(err, terminal.Close())
}

func describeShell(call *module.Call, args struct {
	Shell   string `arg:"shell,required" help:"bash, zsh, tcsh, perl, php, python or ruby."`
	Modules bool   `arg:"list_modules" help:"Has no effect: it is for PowerShell on Windows."`
}) (any, error) {
	if !slices.Contains([]string{"bash", "zsh", "tcsh", "perl", "php", "python", "ruby"}, args.Shell) {
		return value.DictOf("installed", nil,
			"error", "brine does not know how to get the version number for "+args.Shell), nil
	}
	printed, err := shell.Checked(call.Context, shell.Command{
		Argv: []string{args.Shell, "--version"}, MergeStderr: true, Timeout: 10 * time.Second,
	})
	if err != nil {
		return value.DictOf("installed", false, "error", err.Error()), nil // That it is missing is the answer.
	}
	version := regexp.MustCompile(`(\d+\.\d+(?:\.\d+)?)(?:\(\d+\)|[\w.-])*`).FindStringSubmatch(printed)
	if version == nil {
		return value.DictOf("installed", nil, "path", shell.Which(args.Shell), "error", "its output has no version",
			"stdout", printed), nil
	}
	return value.DictOf("installed", true, "path", shell.Which(args.Shell), "version_raw", version[0],
		"version", version[1]), nil
}
