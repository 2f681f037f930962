package pkg

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

const rpmKeyPrefix = "gpg-pubkey-"

func (d dnf) keys(ctx context.Context) ([]string, error) {
	listing, err := d.output(ctx, d.rpm("--query", "--all", "gpg-pubkey")...)
	return strings.Fields(listing), err
}

func (d dnf) describeKeys(ctx context.Context) (*value.Dict, error) {
	names, err := d.keys(ctx)
	described := value.NewDict()
	for i := 0; i < len(names) && err == nil; i++ {
		var printed string
		printed, err = d.output(ctx, d.rpm("--query", "--info", "--", names[i])...)
		head, description, _ := strings.Cut(printed, "\nDescription :\n")
		facts := value.NewDict()
		for line := range strings.Lines(head) {
			name, text, _ := strings.Cut(line, ":")
			name, text = strings.TrimSpace(name), strings.TrimSpace(text)
			facts.Set(name, value.OrNone(strings.TrimSuffix(text, "(none)")))
			if size, err := strconv.Atoi(text); err == nil && name == "Size" {
				facts.Set(name, size)
			}
		}
		facts.Set("Description", strings.TrimSpace(description))
		described.Set(names[i], facts)
	}
	return described, err
}

func (d dnf) importKey(ctx context.Context, text string) error {
	if _, err := dearmor(text); err != nil {
		return err
	}
	file, err := os.CreateTemp("", "brine-key")
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	_, err = d.output(ctx, d.rpm("--import", file.Name())...)
	return err
}

// removeKey refuses another name, which rpm would take for a package to remove.
func (d dnf) removeKey(ctx context.Context, name string) error {
	if !strings.HasPrefix(name, rpmKeyPrefix) {
		return fmt.Errorf("'%s' is not a key as pkg.get_repo_keys names them, such as %s0123abcd-01234567",
			name, rpmKeyPrefix)
	}
	_, err := d.output(ctx, d.rpm("--erase", "--", name)...)
	return err
}
