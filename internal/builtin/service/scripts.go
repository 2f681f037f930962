package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
)

const scriptFolder = "/etc/init.d"

// initScripts runs the scripts directly, so it needs no init system and works in a container.
type initScripts struct{}

func scriptOf(name string) string {
	return filepath.Join(scriptFolder, strings.TrimSuffix(name, ".service"))
}

func hasScript(name string) bool {
	info, err := os.Stat(scriptOf(name))
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func (initScripts) list(context.Context) (names []string, _ error) {
	for _, path := range hostfs.Glob(scriptFolder + "/*") {
		if name := filepath.Base(path); hasScript(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// script gives the daemon the bare environment that it would have at boot, and none of the agent's.
func script(name, verb string) shell.Command {
	return shell.Command{
		Argv: []string{scriptOf(name), verb}, Cwd: "/", CleanEnv: true, KeepLocale: true,
		Env: map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
	}
}

func (initScripts) inspect(ctx context.Context, name string) (status, error) {
	if !hasScript(name) {
		return status{}, nil
	}
	result, err := shell.Run(ctx, script(name, "status"))
	name = filepath.Base(scriptOf(name))
	pid, _ := os.ReadFile("/run/" + name + ".pid")
	return status{
		available: true, running: result.Code == 0,
		enabled: len(hostfs.Glob("/etc/rc[2-5S].d/S[0-9][0-9]"+name)) > 0,
		own:     strings.TrimSpace(string(pid)) == strconv.Itoa(os.Getpid()),
	}, err
}

func (initScripts) control(ctx context.Context, verb, name string, wait bool) error {
	command := script(name, verb)
	command.Background, command.MergeStderr = !wait, true
	_, err := shell.Checked(ctx, command)
	return err
}

func (initScripts) setEnabled(ctx context.Context, name string, enabled bool) (err error) {
	name = filepath.Base(scriptOf(name))
	var commands [][]string
	switch {
	case shell.Which("update-rc.d") != "":
		commands = [][]string{{"update-rc.d", name, "defaults"}, {"update-rc.d", name, enableVerb(enabled)}}
	case shell.Which("chkconfig") != "":
		setting := "off"
		if enabled {
			setting = "on"
		}
		commands = [][]string{{"chkconfig", "--add", name}, {"chkconfig", name, setting}}
	default:
		return errors.New("enabling an init script needs update-rc.d or chkconfig")
	}
	for i := 0; i < len(commands) && err == nil; i++ {
		_, err = shell.Output(ctx, commands[i]...)
	}
	return err
}
