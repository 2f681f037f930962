package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/value"
)

type hookFlags struct {
	waitFlags
	key string
}

func hookCommand() *cobra.Command {
	var f hookFlags
	command := &cobra.Command{
		Use:     "hook [flags] PATH [JSON | @FILE | -]",
		Short:   "Post a hook, and with --wait follow all that it causes",
		Example: "  brine hook deploy/web '{\"version\": \"1.10\"}' --wait --key \"$CI_JOB_ID\"",
		Args:    cobra.MatchAll(needs("hook's path"), cobra.MaximumNArgs(2)),
		RunE:    func(command *cobra.Command, args []string) error { return f.run(command.Context(), args) },
	}
	f.register(command)
	command.Flags().StringVar(&f.key, "key", "", "an Idempotency-Key: a later run with the same one makes no second event")
	return command
}

func (f *hookFlags) run(ctx context.Context, args []string) error {
	body, err := readData(strings.Join(args[1:], ""))
	if err != nil {
		return err
	}
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	prefix := cmp.Or(s.cfg.Opts.GetDict("rest_cherrypy").GetString("webhook_url"), "hook")
	id, err := s.client.Hook(ctx, path.Join("/", prefix, path.Join("/", args[0])), body, cmp.Or(f.key, rand.Text()))
	switch {
	case err != nil:
		return err
	case f.wait:
		fmt.Fprintln(os.Stderr, "Waiting for event", id)
		return f.showTrace(ctx, s, id)
	case s.format != "":
		return s.print(value.DictOf("event", id), "", false)
	}
	_, err = fmt.Fprintln(s.out, id)
	return err
}

// readData takes a word as it is, or reads the file that @FILE names, or stdin for a dash.
func readData(word string) ([]byte, error) {
	if file, ok := strings.CutPrefix(word, "@"); ok {
		return os.ReadFile(file)
	} else if word == "-" {
		return io.ReadAll(os.Stdin)
	}
	return []byte(word), nil
}
