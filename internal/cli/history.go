package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
)

func historyCommand() *cobra.Command {
	var f serverFlags
	var limit int
	command := &cobra.Command{
		Use:     "history [flags] AGENT [NAME]",
		Short:   "Show who changed a file, a package or a service, when, and from which commit",
		Example: "  brine history web1 /etc/nginx/nginx.conf\n  brine history web1 openssl",
		Args:    cobra.MatchAll(needs("agent"), cobra.MaximumNArgs(2)),
		RunE: func(command *cobra.Command, args []string) error {
			s, err := f.connect(command.Context())
			if err != nil {
				return err
			}
			changes, err := askRunner[*value.List](command.Context(), s, "drift.history",
				value.DictOf("agent", args[0], "name", strings.Join(args[1:], ""), "limit", limit))
			if err != nil {
				return err
			} else if s.format != "" {
				return s.print(changes, "", false)
			}
			_, err = fmt.Fprint(s.out, output.Harmless(describeChanges(changes)))
			return err
		},
	}
	f.register(command)
	command.Flags().IntVar(&limit, "limit", 20, "how many changes to show, up to 1,000")
	return command
}

func describeChanges(changes *value.List) string {
	if changes.Len() == 0 {
		return "No change is recorded.\n"
	}
	var text strings.Builder
	for _, item := range changes.Items {
		change, _ := item.(*value.Dict)
		fmt.Fprintf(&text, "%s %s: %s", change.GetString("time"), change.GetString("kind"), nameOfState(change))
		if change.Get("result") == false {
			text.WriteString(", which then failed")
		}
		fmt.Fprintf(&text, "\n  by %s, job %s", change.GetString("user"), change.GetString("jid"))
		for _, key := range []string{"event", "commit"} {
			if known := change.GetString(key); known != "" {
				fmt.Fprintf(&text, ", %s %s", key, known)
			}
		}
		text.WriteString("\n")
		for key, changed := range change.GetDict("changes").All() {
			if key != "diff" {
				changed = value.Str(key) + ": " + value.Str(changed)
			}
			text.WriteString(indented(value.Str(changed), 4))
		}
	}
	return text.String()
}
