package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
)

type migrateFlags struct {
	serverFlags
	from, keys, cache string
}

func migrateCommand() *cobra.Command {
	var f migrateFlags
	command := &cobra.Command{
		Use:   "migrate [flags]",
		Short: "Import a Salt master's accepted keys, grains and mine; repeat it while both run", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command.Context()) },
	}
	f.register(command)
	command.Flags().StringVar(&f.from, "from", "/etc/salt", "the Salt master's config folder")
	command.Flags().StringVar(&f.keys, "pki-dir", "",
		"its pki_dir, or a copy of it, in place of the one that its config names")
	command.Flags().StringVar(&f.cache, "cachedir", "", "its cachedir, likewise")
	return command
}

func (f *migrateFlags) folders() (keys, cache string, err error) {
	if f.keys == "" || f.cache == "" {
		salt, err := config.Load(config.Server, f.from)
		if err != nil {
			return "", "", err
		}
		keys, cache = salt.Opts.GetString("pki_dir"), salt.Path("/var/cache/salt/master")
		if salt.IsSet("cachedir") {
			cache = salt.Opts.GetString("cachedir")
		}
	}
	if keys, err = filepath.Abs(cmp.Or(f.keys, keys)); err == nil {
		cache, err = filepath.Abs(cmp.Or(f.cache, cache))
	}
	return keys, cache, err
}

func (f *migrateFlags) run(ctx context.Context) error {
	keys, cache, err := f.folders()
	if err != nil {
		return err
	}
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	outcome, err := s.wheel(ctx, "migrate.from_salt", "pki_dir", keys, "cachedir", cache)
	if err != nil {
		return err
	}
	for _, group := range [][2]string{
		{"moved", "Have an agent"}, {"waiting", "Imported, with no agent yet"},
		{"barred", "Left out, since they were rejected or deleted in brine"}, {
			"removed", "Removed, since Salt no longer accepts them",
		},
	} {
		if ids := value.Strings(outcome.Get(group[0])); len(ids) > 0 || group[0] == "waiting" {
			fmt.Printf("%s: %s\n", group[1], someOf(ids))
		}
	}
	faults := value.Strings(outcome.Get("faults"))
	for _, fault := range faults {
		fmt.Fprintln(os.Stderr, "Passed over: "+output.Harmless(fault))
	}
	return exit(min(len(faults), exitFailed), "")
}

// someOf counts ids, and names the first few.
func someOf(ids []string) string {
	const most = 10
	if len(ids) == 0 {
		return "0"
	} else if len(ids) > most {
		return fmt.Sprintf("%d (%s, …)", len(ids), strings.Join(ids[:most], ", "))
	}
	return fmt.Sprintf("%d (%s)", len(ids), strings.Join(ids, ", "))
}
