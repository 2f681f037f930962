package mount

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
)

func isTag(word string) bool {
	return slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, word)
}

// blkid's exit status when nothing matches.
const noMatch = 2

func blkid(ctx context.Context, arguments ...string) ([]string, error) {
	// Its cache may be older than the file system.
	out, err := shell.Output(ctx, append([]string{"blkid", "--cache-file", "/dev/null"}, arguments...)...)
	if shell.Exited(err, noMatch) {
		return nil, nil
	}
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
}

// nameBy returns a device's path or one of its tags, as way says, from any other of them.
func nameBy(ctx context.Context, device, way string) (string, error) {
	tag, isPath := strings.ToUpper(way), strings.HasPrefix(device, "/")
	switch {
	case way == "" || tag == "DEVICE" && isPath || strings.HasPrefix(device, tag+"="):
		return device, nil
	case tag != "DEVICE" && !isTag(tag):
		return "", fmt.Errorf("mount_by must be device, label, uuid, partlabel or partuuid, not %q", way)
	}
	found := []string{device}
	var err error
	if !isPath {
		found, err = blkid(ctx, "--output", "device", "--match-token", device)
	}
	if len(found) == 1 && tag != "DEVICE" {
		found, err = blkid(ctx, "--output", "value", "--match-tag", tag, "--", found[0])
		if len(found) == 1 {
			found[0] = tag + "=" + found[0]
		}
	}
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		// An earlier state may yet make the file system.
		return "", state.NotYet(fmt.Errorf("device %s cannot be converted to %s", device, way))
	case len(found) > 1:
		return "", fmt.Errorf("%s names several devices: %s", device, strings.Join(found, ", "))
	}
	return found[0], nil
}
