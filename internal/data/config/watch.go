package config

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
)

// Polling, unlike inotify, also sees network file systems and the swapped links of a mounted ConfigMap.
const watchEvery = 200 * time.Millisecond

// Watch loads the configuration again after each edit, and passes it to apply, until ctx ends. apply returns any other
// files on which it depends. An edit that cannot be loaded or applied goes to refused, once.
func Watch(ctx context.Context, first *Config, apply func(*Config) (also []string, err error), refused func(error)) {
	paths := first.paths()
	var applied, previous, fault string
	for range retry.Every(ctx, watchEvery) {
		// A file that is being written may be empty for a moment, which would be valid. So it must first hold still.
		current := stamps(paths)
		settled := current == previous
		// The file at fault may be one that has never loaded, and is not among the paths.
		previous = current
		if !settled || current == applied && fault == "" {
			continue
		}
		cfg, err := Load(first.Role, first.Dir)
		if stamps(paths) != current {
			continue
		}
		if err == nil {
			var also []string
			also, err = apply(cfg)
			paths = append(cfg.paths(), also...)
		}
		applied = current
		if err == nil {
			fault = ""
		} else if err.Error() != fault {
			fault = err.Error()
			refused(err)
		}
	}
}

// paths are the files that were read, and the folders in which new ones would be.
func (c *Config) paths() []string {
	paths := []string{c.mainFile(), c.mainFile() + ".d"}
	for _, file := range c.Files {
		paths = append(paths, file, filepath.Dir(file))
	}
	return paths
}

func stamps(paths []string) string {
	var all strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			resolved, _ := filepath.EvalSymlinks(path)
			fmt.Fprintln(&all, resolved, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return all.String()
}
