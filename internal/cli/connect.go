package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/brine-sh/brine/internal/cli/client"
	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/output"
)

// serverFlags are the flags of every command that is a client of the server.
type serverFlags struct {
	config configFlags
	output outputFlags
	url    string
	login  client.Credentials
}

func (f *serverFlags) register(command *cobra.Command) {
	f.config.register(command)
	f.output.register(command)
	command.Flags().StringVar(&f.url, "url", "",
		"the server to use, in place of this host's or the one that you logged in to")
	registerCredentials(command.Flags(), &f.login)
}

func registerCredentials(flags *pflag.FlagSet, credentials *client.Credentials) {
	flags.StringVarP(&credentials.EAuth, "eauth", freeShorthand(flags, "a"), "",
		"log in through this external_auth backend, such as pam, ldap or sso")
	flags.StringVar(&credentials.Username, "username", "", "the user to log in as")
	flags.StringVar(&credentials.Password, "password", "",
		"the password; others can see it here, so prefer the prompt or BRINE_PASSWORD")
}

// freeShorthand gives way to a command's own use of a letter, as salt-key has for -a and -l.
func freeShorthand(flags *pflag.FlagSet, letter string) string {
	if flags.ShorthandLookup(letter) != nil {
		return ""
	}
	return letter
}

// session is what a client of the server works with.
type session struct {
	*printer
	cfg    *config.Config
	client *client.Client
}

func (f *serverFlags) connect(ctx context.Context) (*session, error) {
	remote, err := f.remote()
	if err != nil {
		return nil, err
	}
	s := &session{}
	if remote.URL != "" && f.config.dir == "" {
		// This host's master file, if it has one, is about another server.
		s.cfg, err = config.FromDict(config.Server, "", nil)
	} else {
		s.cfg, _, err = f.config.load(config.Server, nil)
	}
	if errors.Is(err, fs.ErrPermission) && f.config.dir == "" && config.NamedDir() == "" {
		// The usual server's files may hold secrets, and a user of publisher_acl needs only its socket.
		s.cfg, err = config.FromDict(config.Server, "", nil)
	}
	if err != nil {
		return nil, err
	}
	if s.printer, err = f.output.printer(s.cfg); err != nil {
		return nil, err
	}
	if remote.URL == "" && f.login.EAuth != "" {
		return nil, usageError("--eauth logs in to the API, so it needs --url or BRINE_URL")
	} else if remote.URL == "" {
		s.client = client.OverSocket(s.cfg.SocketPath())
		return s, nil
	}
	if s.client, err = client.OverURL(remote); err == nil && f.login.EAuth != "" {
		_, err = logIn(ctx, s.client, f.login)
	}
	return s, err
}

// remote has no URL if the server on this host is meant. A saved token goes only to the server that gave it.
func (f *serverFlags) remote() (remote client.Remote, err error) {
	if f.url == "" && f.config.dir != "" {
		return remote, nil
	}
	if remote, err = savedLogin(); err != nil {
		return remote, err
	}
	if url := strings.TrimRight(cmp.Or(f.url, os.Getenv("BRINE_URL")), "/"); url != "" && url != remote.URL {
		remote = client.Remote{URL: url}
	}
	remote.Token = cmp.Or(os.Getenv("BRINE_TOKEN"), remote.Token)
	return withTrust(remote, "", "")
}

func withTrust(remote client.Remote, caFile, finger string) (client.Remote, error) {
	remote.Finger = cmp.Or(finger, os.Getenv("BRINE_SERVER_FINGER"), remote.Finger)
	if caFile = cmp.Or(caFile, os.Getenv("BRINE_CA_FILE")); caFile != "" {
		ca, err := charset.ReadFile(caFile)
		if err != nil {
			return remote, err
		}
		remote.CA = ca
	}
	return remote, nil
}

// logIn asks for what the credentials lack.
func logIn(ctx context.Context, api *client.Client, credentials client.Credentials) (_ client.Session, err error) {
	if credentials.EAuth == "sso" {
		return api.LoginByDevice(ctx, func(url, code string) {
			fmt.Fprintf(os.Stderr, "Open %s\nand confirm the code %s.\n", output.Harmless(url), output.Harmless(code))
		})
	}
	if credentials.Username == "" && credentials.EAuth != "oidc" {
		if credentials.Username, err = ask(ctx, os.Stderr, "username: ", false); err != nil {
			return client.Session{}, err
		}
	}
	secret := cmp.Or(credentials.Password, os.Getenv("BRINE_PASSWORD"))
	if secret == "" {
		if secret, err = ask(ctx, os.Stderr, "password: ", true); err != nil {
			return client.Session{}, err
		}
	}
	credentials.Password = secret
	if credentials.EAuth == "oidc" {
		credentials.Password, credentials.Token = "", secret
	}
	return api.Login(ctx, credentials)
}

var stdin = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })

// ask reads one line from stdin, unless Ctrl-C comes first.
func ask(ctx context.Context, out io.Writer, prompt string, secret bool) (string, error) {
	fmt.Fprint(out, prompt)
	read := func() (string, error) { return stdin().ReadString('\n') }
	fd := int(os.Stdin.Fd())
	if state, err := term.GetState(fd); secret && err == nil {
		defer fmt.Fprintln(out)
		defer func() { _ = term.Restore(fd, state) }() // There is nothing more to try.
		read = func() (string, error) { line, err := term.ReadPassword(fd); return string(line), err }
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", exit(exitInterrupted, "")
	case err := <-done:
		if err != nil && (!errors.Is(err, io.EOF) || line == "") {
			return "", fmt.Errorf("no answer was given to '%s': %w", strings.TrimSpace(prompt), err)
		}
		return strings.TrimRight(line, "\r\n"), nil
	}
}
