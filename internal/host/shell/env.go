package shell

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

const localeVariables = "LC_CTYPE LC_NUMERIC LC_TIME LC_COLLATE LC_MONETARY LC_MESSAGES LC_PAPER LC_NAME " +
	"LC_ADDRESS LC_TELEPHONE LC_MEASUREMENT LC_IDENTIFICATION LANGUAGE"

func environment(command Command, job *Environment, login map[string]string) map[string]string {
	env := map[string]string{}
	if !command.CleanEnv {
		env = job.All()
		// With this a child could speak to systemd in the agent's name.
		delete(env, "NOTIFY_SOCKET")
	}
	maps.Copy(env, login)
	if !command.KeepLocale {
		for name := range strings.FieldsSeq(localeVariables) {
			env[name] = "C"
		}
	}
	maps.Copy(env, command.Env)
	if command.PrependPath != "" {
		env["PATH"] = command.PrependPath + ":" + cmp.Or(env["PATH"], systemPath)
	}
	return env
}

func parseEnv(pairs []string) map[string]string {
	env := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		if name, content, ok := strings.Cut(pair, "="); ok {
			env[name] = content
		}
	}
	return env
}

func flatten(env map[string]string) []string {
	pairs := make([]string, 0, len(env))
	for name, content := range env {
		pairs = append(pairs, name+"="+content)
	}
	slices.Sort(pairs)
	return pairs
}

// Which returns the path of a program on PATH or in the system's usual folders, or "" if there is none.
func Which(name string) string {
	path, err := locate("", name, os.Getenv("PATH")+":"+systemPath)
	if err != nil || !isExecutable(path) {
		return ""
	}
	return path
}

// locate searches the command's own PATH, where os/exec would search this process's.
func locate(root, name, searchPath string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, folder := range filepath.SplitList(searchPath) {
		if path := filepath.Join(folder, name); filepath.IsAbs(path) && isExecutable(filepath.Join(root, path)) {
			return path, nil
		}
	}
	return "", fmt.Errorf("cannot run '%s': %w", name, exec.ErrNotFound)
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
