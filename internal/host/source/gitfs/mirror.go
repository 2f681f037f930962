package gitfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

const (
	gitTimeout = 5 * time.Minute
	// fetchedMark is a file in a mirror that has been fetched at least once.
	fetchedMark = "brine-fetched"
	// Files are served as they were committed, whatever .gitattributes says.
	rawAttributes = "* -text -eol -filter -ident -working-tree-encoding\n"
	// Secrets reach git and ssh through the environment, which other users cannot list.
	credentialHelper = `!f() { printf 'username=%s\npassword=%s\n' "$BRINE_GIT_USER" "$BRINE_GIT_SECRET"; }; f`
	passphraseHelper = "#!/bin/sh\nprintf '%s\\n' \"$BRINE_GIT_SECRET\"\n"
)

// Refs maps "heads/NAME" and "tags/NAME" to commits.
type Refs = map[string]string

// mirror is this machine's bare copy of one remote, as one set of credentials sees it.
type mirror struct {
	access
	// name is the URL, with a number if an earlier mirror has the same one.
	name     string
	dir      string
	interval time.Duration
	reveal   func(ctx context.Context, setting string) (string, error)
	// held has the commits that are known to be here.
	held sync.Map

	mutex    sync.Mutex
	triedAt  time.Time
	triedErr error
}

func (m *mirror) git(ctx context.Context, env map[string]string, args ...string) (string, error) {
	command := shell.Command{Argv: args, Env: map[string]string{"GIT_DIR": m.dir}, Timeout: gitTimeout}
	maps.Copy(command.Env, env)
	// The mirror is this process's own, whomever the state that reads it runs as.
	out, err := shell.Git(shell.WithDefaults(ctx, "", nil), command)
	if exit, ok := errors.AsType[*shell.ExitError](err); ok {
		exit.Complaint = strings.Join(strings.Fields(exit.Complaint), " ")
	}
	return strings.TrimSpace(out), err
}

// fetch brings every branch and tag, or else only the commits given, and returns the refs.
func (m *mirror) fetch(ctx context.Context, commits ...string) (refs Refs, err error) {
	if err = m.transfer(ctx, commits); err == nil {
		refs, err = m.refs(ctx)
	}
	if err != nil {
		err = fmt.Errorf("the git remote %s cannot be fetched: %w", m.name, err)
	}
	if len(commits) == 0 && ctx.Err() == nil {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.triedAt, m.triedErr = time.Now(), err
	}
	return refs, err
}

// triedWithin tells whether a fetch has just ended, and how.
func (m *mirror) triedWithin(age time.Duration) (bool, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return time.Since(m.triedAt) < age, m.triedErr
}

func (m *mirror) transfer(ctx context.Context, commits []string) error {
	if err := os.MkdirAll(filepath.Join(m.dir, "info"), 0o700); err != nil {
		return err
	}
	unlock, err := atomicfile.Lock(m.dir + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if err := m.prepare(ctx); err != nil {
		return err
	}
	env, err := m.environment(ctx)
	if err != nil {
		return err
	}
	if len(commits) == 0 {
		commits = []string{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
	}
	if _, err = m.git(ctx, env,
		append([]string{"fetch", "--quiet", "--prune", "--no-tags", "--", m.URL}, commits...)...); err != nil {
		if secret := cmp.Or(env["BRINE_GIT_SECRET"], env["BRINE_GIT_USER"]); secret != "" {
			// A remote's own message may repeat it.
			err = errors.New(strings.ReplaceAll(err.Error(), secret, "***"))
		}
		return err
	}
	return os.WriteFile(filepath.Join(m.dir, fetchedMark), nil, 0o600)
}

// prepare makes the repository, or clears the locks that a killed git left in it. The caller holds the mirror's lock.
func (m *mirror) prepare(ctx context.Context) error {
	if m.isFetched() {
		_ = os.Remove(filepath.Join(m.dir, "packed-refs.lock")) // Usually there is none.
		return filepath.WalkDir(filepath.Join(m.dir, "refs"), func(path string, _ os.DirEntry, err error) error {
			if strings.HasSuffix(path, ".lock") {
				return os.Remove(path)
			}
			return err
		})
	}
	if _, err := m.git(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(m.dir, "info", "attributes"), []byte(rawAttributes), 0o600)
}

func (m *mirror) isFetched() bool {
	_, err := os.Stat(filepath.Join(m.dir, fetchedMark))
	return err == nil
}

func (m *mirror) environment(ctx context.Context) (env map[string]string, err error) {
	env = map[string]string{}
	settings := []string{
		"gc.autoDetach", "false", "maintenance.autoDetach", "false", "http.lowSpeedLimit", "1", "http.lowSpeedTime", "30",
	}
	if !m.VerifyTLS {
		settings = append(settings, "http.sslVerify", "false")
	}
	secret := ""
	if parsed, _ := url.Parse(m.URL); parsed != nil && strings.HasPrefix(parsed.Scheme, "http") {
		if secret = m.Password; m.User != "" || secret != "" {
			// Tied to the host, so that a redirect elsewhere gets nothing. The empty helper keeps others from storing
			// it.
			settings = append(settings, "credential.helper", "",
				"credential."+parsed.Scheme+"://"+parsed.Host+".helper", credentialHelper)
			env["BRINE_GIT_USER"], err = m.reveal(ctx, cmp.Or(m.User, "git"))
		}
	} else if m.PrivateKey != "" {
		secret, env["SSH_ASKPASS"], env["SSH_ASKPASS_REQUIRE"] = m.Passphrase, filepath.Join(m.dir, "askpass"), "force"
		env["GIT_SSH_COMMAND"] = cmp.Or(os.Getenv("GIT_SSH_COMMAND"), "ssh") + " -i " + serialize.ShellQuote(m.PrivateKey) +
			" -o IdentitiesOnly=yes -o PreferredAuthentications=publickey -o StrictHostKeyChecking=yes -o ConnectTimeout=30"
		err = atomicfile.Write(env["SSH_ASKPASS"], []byte(passphraseHelper), 0o700)
	}
	if err != nil {
		return nil, err
	}
	env["GIT_CONFIG_COUNT"] = strconv.Itoa(len(settings) / 2)
	for i := range len(settings) / 2 {
		env["GIT_CONFIG_KEY_"+strconv.Itoa(i)], env["GIT_CONFIG_VALUE_"+strconv.Itoa(i)] = settings[2*i], settings[2*i+1]
	}
	env["BRINE_GIT_SECRET"], err = m.reveal(ctx, secret)
	return env, err
}

func (m *mirror) refs(ctx context.Context) (Refs, error) {
	listed, err := m.git(ctx, nil, "for-each-ref", "--format=%(refname:lstrip=1) %(objectname) %(*objectname)",
		"refs/heads", "refs/tags")
	refs := Refs{}
	for line := range strings.Lines(listed) {
		fields := strings.Fields(line)
		commit := fields[len(fields)-1]
		refs[fields[0]] = commit
		m.held.Store(commit, true)
	}
	return refs, err
}

// commitOf returns the full id of a commit that is here, or "".
func (m *mirror) commitOf(ctx context.Context, id string) string {
	if _, known := m.held.Load(id); known {
		return id
	}
	commit, err := m.git(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", id+"^{commit}")
	if err != nil {
		return ""
	}
	m.held.Store(commit, true)
	return commit
}
