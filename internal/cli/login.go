package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/cli/client"
	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

type loginFlags struct {
	credentials    client.Credentials
	caFile, finger string
}

func loginCommand() *cobra.Command {
	var f loginFlags
	command := &cobra.Command{
		Use:   "login [flags] URL",
		Short: "Log in to a server, which cmd, run and key then use",
		Example: "  brine login https://salt.example.com:8000 --eauth ldap --username ada\n" +
			"  brine login https://salt.example.com:8000 --eauth sso",
		Args: cobra.MatchAll(needs("URL"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error { return f.run(command.Context(), args[0]) },
	}
	registerCredentials(command.Flags(), &f.credentials)
	command.Flags().StringVar(&f.caFile, "ca-file", "", "trust the certificates in this file, in place of the system's")
	command.Flags().StringVar(&f.finger, "server-finger", "", "trust the server whose TLS key has this fingerprint")
	return command
}

func (f *loginFlags) run(ctx context.Context, url string) error {
	path, err := loginPath()
	if err != nil {
		return err
	}
	remote := client.Remote{URL: strings.TrimRight(url, "/")}
	// Logging in again is also the way to replace a saved login that cannot be read.
	if earlier, _ := savedLogin(); earlier.URL == remote.URL && f.caFile == "" && f.finger == "" {
		remote.CA, remote.Finger = earlier.CA, earlier.Finger
	}
	if remote, err = withTrust(remote, f.caFile, f.finger); err != nil {
		return err
	}
	api, err := client.OverURL(remote)
	if err != nil {
		return err
	}
	f.credentials.EAuth = cmp.Or(f.credentials.EAuth, "pam")
	opened, err := logIn(ctx, api, f.credentials)
	if err != nil {
		return err
	}
	remote.Token = opened.Token
	if err := saveLogin(path, remote); err != nil {
		return err
	}
	until := time.Unix(int64(opened.Expire), 0).Format("2006-01-02 15:04 MST")
	fmt.Printf("Logged in to %s as %s, until %s.\n", remote.URL, output.Harmless(opened.User), until)
	return nil
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "End the saved login, and forget it",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return logOut(command.Context()) },
	}
}

func logOut(ctx context.Context) error {
	remote, err := savedLogin()
	if err != nil {
		return err
	} else if remote.URL == "" {
		return errors.New("there is no saved login")
	}
	path, err := loginPath()
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	api, err := client.OverURL(remote)
	if err == nil {
		err = api.Logout(ctx)
	}
	if err != nil && !needsLogin(err) {
		return fmt.Errorf("the login is forgotten here, but its token holds until it expires: %w", err)
	}
	return nil
}

func loginPath() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "brine", "login.json"), err
}

func saveLogin(path string, remote client.Remote) error {
	text, err := json.MarshalIndent(remote, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, append(text, '\n'), 0o600)
}

// savedLogin has no URL if nobody has logged in, or if there is no home folder, as under some schedulers.
func savedLogin() (remote client.Remote, _ error) {
	path, err := loginPath()
	if err != nil {
		return remote, nil
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return remote, nil
	} else if err == nil {
		err = json.Unmarshal(text, &remote)
	}
	if err != nil {
		return client.Remote{}, fmt.Errorf("the login saved in %s cannot be read; log in again: %w", path, err)
	}
	return remote, nil
}
