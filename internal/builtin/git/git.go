// Package git deploys from git repositories, through the host's git.
package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type userArg struct {
	User string `arg:"user,keyword" help:"The user to run git as."`
}

// repo runs git in one directory. With no dir it runs outside any repository.
type repo struct {
	call      *module.Call
	dir, user string
	// options come before git's command, and env is added to its environment.
	options []string
	env     map[string]string
	// encoding is that of git's output, unless it is UTF-8. With chatty, that includes what git writes to stderr.
	encoding charset.Encoding
	chatty   bool
}

func (a userArg) at(call *module.Call, dir string) repo {
	return repo{call: call, dir: dir, user: a.User}
}

func (r repo) outside() repo {
	r.dir = ""
	return r
}

func (r repo) withStderr() repo {
	r.chatty = true
	return r
}

// run returns git's output, less the final newline.
func (r repo) run(args ...string) (string, error) {
	argv := slices.Concat(r.options, args)
	if r.dir != "" {
		argv = slices.Insert(argv, 0, "-C", r.dir)
	}
	command := shell.Command{Argv: argv, Cwd: "/", RunAs: r.user, Env: r.env, MergeStderr: r.chatty}
	out, err := shell.Git(shell.JobContext(r.call), command)
	return strings.TrimSuffix(r.encoding.Decode(out), "\n"), err
}

func (r repo) do(args ...string) error {
	_, err := r.run(args...)
	return err
}

// ask runs a command for which status 1 means that there is no answer.
func (r repo) ask(args ...string) (string, error) {
	out, err := r.run(args...)
	if shell.Exited(err, 1) {
		return "", nil
	}
	return out, err
}

// commit resolves a revision, or returns "" if the repository lacks it.
func (r repo) commit(rev string) (string, error) {
	return r.ask("rev-parse", "--quiet", "--verify", rev+"^{commit}")
}

// branch returns the current branch, or "" when detached.
func (r repo) branch() (string, error) {
	ref, err := r.ask("symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, headsPrefix), err
}

func (r repo) dirty() (bool, error) {
	out, err := r.run("status", "--porcelain", "--untracked-files=no", "--ignore-submodules")
	return out != "", err
}

func (r repo) isAncestor(older, newer string) (bool, error) {
	err := r.do("merge-base", "--is-ancestor", older, newer)
	if shell.Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

func (r repo) refs() (refs, error) {
	out, err := r.ask("show-ref", "--dereference")
	return parseRefs(out), err
}

func (r repo) submodulesStale() (bool, error) {
	out, err := r.run("submodule", "status", "--recursive")
	return slices.ContainsFunc(lines(out), func(line string) bool { return line[0] != ' ' }), err
}

func (r repo) updateSubmodules() error {
	if err := r.do("submodule", "sync", "--recursive"); err != nil {
		return err
	}
	return r.do("submodule", "update", "--init", "--recursive")
}

// isRepository goes by the files alone: one that git refuses to open must not be taken for something to replace.
func isRepository(dir string, bare bool) bool {
	if bare {
		return hostfs.IsFile(filepath.Join(dir, "HEAD"))
	}
	return hostfs.Exists(filepath.Join(dir, ".git"))
}

// occupied tells whether a directory exists and holds anything.
func occupied(dir string) (bool, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return len(entries) > 0, err
}

// empty removes what a directory holds, but for the entry keep.
func empty(dir, keep string) error {
	if hostfs.Realpath(dir) == "/" {
		return errors.New("the root directory cannot be replaced by a repository")
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != keep {
			err = errors.Join(err, hostfs.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// checkNames refuses what git would read as an option. No ref or remote can be named so.
func checkNames(names ...string) error {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return fmt.Errorf("'%s' is not a valid name in git: it begins with a dash", name)
		}
	}
	return nil
}

func checkTarget(target string, names ...string) error {
	if !filepath.IsAbs(target) {
		return fmt.Errorf("target '%s' is not an absolute path", target)
	}
	return checkNames(names...)
}

// unreachable is for a remote that cannot be listed: its key, its host key or the repository itself may come from an
// earlier state.
func unreachable(err error) error {
	return state.NotYet(fmt.Errorf("failed to check remote refs: %w", err))
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func short(commit string) string { return commit[:min(7, len(commit))] }
