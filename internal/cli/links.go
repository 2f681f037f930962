package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
)

func linksCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:   "links [flags] DIR",
		Short: "Make links to brine under the names of Salt's commands",
		Args:  cobra.MatchAll(needs("folder"), cobra.MaximumNArgs(1)),
		RunE:  func(_ *cobra.Command, args []string) error { return makeLinks(args[0], force) },
	}
	command.Flags().BoolVarP(&force, "force", "f", false, "replace files of those names, such as Salt's own commands")
	return command
}

func makeLinks(dir string, force bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// A link beside the binary is relative, so that the folder can be moved.
	target := self
	if sameFile(dir, filepath.Dir(self)) {
		target = filepath.Base(self)
	}
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(saltCommands())) {
		path := filepath.Join(dir, name)
		if sameFile(path, self) {
			continue
		}
		if _, err := os.Lstat(path); err == nil && !force && !linksToBrine(path) {
			return fmt.Errorf("%s exists and is not brine, so no link was made; --force replaces it", path)
		}
		paths = append(paths, path)
	}
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.Symlink(target, path); err != nil {
			return err
		}
	}
	return nil
}

func linksToBrine(path string) bool {
	target, err := os.Readlink(path)
	return err == nil && filepath.Base(target) == "brine"
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
