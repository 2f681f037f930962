package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/value"
)

// completeFunctionAt offers built-in functions as the positional argument at index, and their keywords after it.
func completeFunctionAt(index int) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (choices []string, _ cobra.ShellCompDirective) {
		functions := knownFunctions()
		if len(args) == index {
			for _, function := range functions.All() {
				choices = append(choices, cobra.CompletionWithDesc(function.Name, function.Synopsis()))
			}
		} else if len(args) > index && functions.Lookup(args[index]) != nil {
			for _, param := range functions.Lookup(args[index]).Signature().Params {
				choices = append(choices, cobra.CompletionWithDesc(param.Name+"=", param.Help))
			}
			return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
}

// knownKeys returns the ids in the given groups of keys, or none if the server is slow to say.
func (f *serverFlags) knownKeys(ctx context.Context, groups ...string) (ids []string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	// Pressing Tab must not prompt for a password, nor empty the --out-file.
	f.login.EAuth, f.output.file = "", ""
	s, err := f.connect(ctx)
	if err != nil {
		return nil
	}
	keys, _ := s.wheel(ctx, "key.list_all")
	for _, group := range groups {
		ids = append(ids, value.Strings(keys.Get(group))...)
	}
	return ids
}
