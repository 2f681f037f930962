package shell

import (
	"context"
	"maps"
	"strings"
	"time"
)

// Git is Checked for git, whose arguments Argv holds. Git never prompts, and its complaint shows no URL's login.
func Git(ctx context.Context, command Command) (string, error) {
	// Without optional locks, looking at a working tree does not rewrite its index.
	env := map[string]string{"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
	maps.Copy(env, command.Env)
	command.Argv, command.Env = append([]string{"git"}, command.Argv...), env
	out, err := Checked(ctx, command)
	return out, RedactExit(err)
}

// Getent returns the entries of passwd, group or shadow that have the given names or numbers, or else all. It reaches
// LDAP and the like, which a static binary cannot ask by itself.
func Getent(ctx context.Context, table string, keys ...string) ([][]string, error) {
	const notFound = 2
	command := Command{Argv: append([]string{"getent", table, "--"}, keys...)}
	if len(keys) > 0 {
		command.Timeout = 30 * time.Second
	}
	listed, err := Checked(WithDefaults(ctx, "", nil), command)
	if Exited(err, notFound) {
		err = nil
	}
	return SplitEntries(listed), err
}

// SplitEntries reads lines in the form of passwd, group or shadow, and pads each to shadow's nine fields.
func SplitEntries(text string) (entries [][]string) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && !strings.ContainsAny(line[:1], "#+-") {
			fields := strings.Split(line, ":")
			entries = append(entries, append(fields, make([]string, max(0, 9-len(fields)))...))
		}
	}
	return entries
}
