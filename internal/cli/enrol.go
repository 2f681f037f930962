//go:build linux

package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/agent/enrol"
	"github.com/brine-sh/brine/internal/data/jointoken"
	"github.com/brine-sh/brine/internal/data/value"
)

func enrolCommand() *cobra.Command {
	options := enrol.Options{Settings: value.NewDict(), Log: slog.New(slog.DiscardHandler)}
	var settings string
	var showKey, byToken bool
	command := &cobra.Command{
		Use:   "enrol [flags]",
		Short: "Enrol this host and start its agent; a join token's command and EC2's user data run it",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := options.Settings.UnmarshalJSON([]byte(settings)); err != nil {
				return usageError("--settings: %w", err)
			}
			if byToken {
				text, err := io.ReadAll(io.LimitReader(os.Stdin, 1<<10))
				if err == nil {
					options.Token, err = jointoken.Parse(string(text))
				}
				if err != nil {
					return fmt.Errorf("standard input: %w", err)
				}
			} else if options.Finger == "" && options.Settings.GetString("server_ca") == "" {
				return usageError("give --join, --server-finger, or server_ca in --settings")
			}
			if showKey {
				key, err := options.PublicKey()
				fmt.Print(key)
				return err
			}
			id, err := options.Run(command.Context())
			if err == nil {
				fmt.Println("Enrolled as", id)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVarP(&options.ConfigDir, "config-dir", "c", "/etc/brine", "the folder for the agent's settings")
	flags.StringArrayVar(&options.Servers, "server", nil, "a server's host:port; may be repeated")
	flags.StringVar(&options.Finger, "server-finger", "", "the fingerprint of the server's key")
	flags.StringVar(&settings, "settings", "{}", "more settings for the agent, as JSON")
	flags.StringVar(&options.Start, "start", "", "the shell command that starts the agent (default: a systemd unit)")
	flags.StringVar(&options.ID, "id", "", "the id under which the key is accepted already")
	flags.BoolVar(&byToken, "join", false, "read a join token from standard input, in place of EC2's identity document")
	flags.BoolVar(&showKey, "show-key", false, "only make the agent's key, and print its public half")
	_ = command.MarkFlagRequired("server") // It fails only for a flag that does not exist.
	return command
}
