package cli

import (
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
)

// completionCommand replaces cobra's own, so that one script serves brine and each of its links.
func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "completion bash|zsh|fish",
		Short:     "Print a shell's completion script, for brine and for Salt's command names",
		Example:   "  source <(brine completion bash)",
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(needs("shell"), cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			for _, name := range append([]string{"brine"}, slices.Sorted(maps.Keys(saltCommands()))...) {
				if err := writeCompletion(os.Stdout, commandNamed(name), args[0]); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func writeCompletion(out io.Writer, command *cobra.Command, shell string) error {
	switch shell {
	case "zsh":
		return command.GenZshCompletion(out)
	case "fish":
		return command.GenFishCompletion(out, true)
	}
	return command.GenBashCompletionV2(out, true)
}
