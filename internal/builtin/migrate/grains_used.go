package migrate

import (
	"bytes"
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/tree"
)

// A larger file is taken not to be a template.
const largestTemplate = 1 << 20

// grainMentions has one group for each way to name a grain. One that the fleet does not have does no harm.
var grainMentions = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `\s*["']([\w.-]+)`
	return regexp.MustCompile(strings.Join([]string{
		`grains(?:__)?\[` + quoted,
		`(?:grains(?:__|["']\])?|config)\.(?:get|fetch|item|has_value|equals|option)(?:["']\])?\((?:key=)?` + quoted,
		`\bgrains\.(\w+)`,
		`\bgrain\s*=` + quoted,
		`\b[GPC]@([\w.-]+)`,
		`["']([\w.-]+)["']\s+(?:not\s+)?in\s+grains`,
		`\}\s*,` + quoted + `["']\s*[,)]`, // filter_by's second argument
	}, "|"))
})

// GrainsUsed lists the grains that the trees' files name.
func GrainsUsed(ctx context.Context, trees ...tree.Source) ([]string, error) {
	// Map files and providers go by these without naming them.
	used := map[string]bool{"id": true, "os": true, "os_family": true}
	read := map[string]bool{}
	for _, source := range trees {
		envs, err := source.Envs(ctx)
		if err != nil {
			return nil, err
		}
		for _, env := range envs {
			if err := scanEnv(ctx, source, env, read, used); err != nil {
				return nil, err
			}
		}
	}
	return slices.Sorted(maps.Keys(used)), nil
}

func scanEnv(ctx context.Context, source tree.Source, env string, read, used map[string]bool) error {
	listing, err := source.List(ctx, env, "")
	if err != nil {
		return err
	}
	for _, path := range listing.Files {
		file, err := source.Find(ctx, env, path)
		if err != nil {
			return err
		} else if read[file.Hash] || file.Size > largestTemplate {
			continue
		}
		read[file.Hash] = true
		text, err := os.ReadFile(file.Path)
		if err != nil {
			return err
		}
		if bytes.Contains(text, []byte("grain")) || bytes.Contains(text, []byte("config.")) ||
			bytes.ContainsRune(text, '@') {
			for _, groups := range grainMentions().FindAllSubmatch(text, -1) {
				used[string(bytes.Join(groups[1:], nil))] = true
			}
		}
	}
	return nil
}
