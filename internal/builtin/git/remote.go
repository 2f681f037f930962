package git

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/shell"
)

type keyArgs struct {
	Identity []string `arg:"identity,keyword" help:"Private keys for SSH: paths, or salt:// sources."`
	Saltenv  string   `arg:"saltenv,keyword" help:"The environment of salt:// keys."`
}

type loginArgs struct {
	keyArgs
	HTTPSUser string `arg:"https_user,keyword" help:"The user name for an HTTPS remote."`
	HTTPSPass string `arg:"https_pass,keyword" help:"The password for an HTTPS remote."`
}

// remote is a repository elsewhere. Its url holds no login, so it can be shown, stored and put on a command line.
type remote struct {
	url string
	// site is the scheme and host to which the login belongs.
	site, user, password string
	keys                 []string
	env                  string
}

func (a loginArgs) remote(address string) (remote, error) {
	r := remote{url: address, keys: a.Identity, env: a.Saltenv}
	if lower := strings.ToLower(address); !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://") {
		return r, nil
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return r, errors.New("the repository's URL is not valid; special characters in a login must be percent-encoded")
	}
	if a.HTTPSUser+a.HTTPSPass != "" && parsed.Scheme != "https" {
		return r, errors.New("https_user and https_pass need an HTTPS URL")
	}
	password, _ := parsed.User.Password()
	r.site, r.user, r.password = parsed.Scheme+"://"+parsed.Host, cmp.Or(a.HTTPSUser,
		parsed.User.Username()), cmp.Or(a.HTTPSPass, password)
	if strings.ContainsAny(r.user+r.password, "\r\n") {
		return r, errors.New("the login holds a line break")
	}
	if parsed.User != nil {
		parsed.User = nil
		r.url = parsed.String()
	}
	return r, nil
}

// is tells whether a stored URL names this remote, with whatever login.
func (m remote) is(stored string) bool {
	other, err := loginArgs{}.remote(stored)
	return err == nil && other.url == m.url
}

const loginHelper = `!f() { test "$1" = get && ` +
	`printf 'username=%s\npassword=%s\n' "$BRINE_GIT_USER" "$BRINE_GIT_PASSWORD"; }; f`

// reach calls use with a repo whose commands can log in to the remote.
func (m remote) reach(r repo, use func(repo) error) error {
	r.env = map[string]string{}
	if m.user+m.password != "" {
		// The empty helper drops the user's own, which might store the login.
		r.options = slices.Concat(r.options, []string{
			"-c", "credential.helper=", "-c", "credential." + m.site + ".helper=" + loginHelper,
		})
		r.env["BRINE_GIT_USER"], r.env["BRINE_GIT_PASSWORD"] = m.user, m.password
	}
	ssh := "ssh -o BatchMode=yes -o IdentitiesOnly=yes"
	missing := 0
	for _, key := range m.keys {
		path, err := fetch.Path(r.call, key, fetch.Env(r.call, m.env))
		if errors.Is(err, fetch.ErrNotFound) && missing < len(m.keys)-1 {
			missing++ // One key of a list is enough.
			continue
		} else if err != nil {
			return fmt.Errorf("identity %s: %w", key, err)
		}
		if strings.HasPrefix(key, "salt://") {
			if path, err = lendKey(r, path); err != nil {
				return err
			}
			defer os.Remove(path)
		}
		ssh += " -i " + serialize.ShellQuote(path)
		r.env["GIT_SSH_COMMAND"] = ssh
	}
	return use(r)
}

func lendKey(r repo, path string) (string, error) {
	key, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return shell.LendCredential(r.call.Context, r.user, key)
}

func (m remote) run(r repo, args ...string) (out string, err error) {
	err = m.reach(r, func(r repo) error {
		out, err = r.run(args...)
		return err
	})
	return out, err
}

func (m remote) list(r repo) (refs, error) {
	out, err := m.run(r, "ls-remote", "--symref", "--", m.url)
	return parseRefs(out), err
}

func (m remote) fetch(r repo, refspecs ...string) error {
	_, err := m.run(r, append([]string{"fetch", "--quiet", "--no-tags", "--", m.url}, refspecs...)...)
	return err
}

// point stores the remote's URL under a name, in place of the URL stored.
func (m remote) point(r repo, name, stored string) error {
	if stored == "" {
		return r.do("remote", "add", "--", name, m.url)
	}
	return r.do("remote", "set-url", "--", name, m.url)
}

func (r repo) remoteURL(name string) (string, error) {
	return r.ask("config", "--get", "remote."+name+".url")
}
