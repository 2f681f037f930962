package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

func bootstrapScriptCommand() *cobra.Command {
	var f serverFlags
	command := &cobra.Command{
		Use:   "bootstrap-script [flags] [GROUP]",
		Short: "Print the user data with which an Auto Scaling group's instances enrol",
		Args:  cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := f.connect(command.Context())
			if err != nil {
				return err
			}
			request := stream.Request{
				Kind: wire.KindRunner, Function: "autoscale.bootstrap_script", Kwargs: value.NewDict(),
			}
			if len(args) > 0 {
				request.Kwargs.Set("group", args[0])
			}
			result, err := s.runOnServer(command.Context(), request)
			if err != nil {
				return err
			}
			if !result.Success {
				return exit(1, value.Str(result.Return.V))
			}
			_, err = fmt.Print(value.Str(result.Return.V))
			return err
		},
	}
	f.register(command)
	return command
}
