package mount

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
)

const kernelTable = "/proc/self/mounts"

// active returns what is on top at a mount point, or nil.
func active(name string) (*entry, error) {
	entries, err := readTable(kernelTable)
	path := hostfs.Realpath(name)
	for _, e := range slices.Backward(entries) {
		if e.name == path && e.fstype != "autofs" {
			return &e, nil
		}
	}
	return nil, err
}

func run(ctx context.Context, user string, argv ...string) error {
	_, err := shell.Checked(ctx, shell.Command{Argv: argv, RunAs: user, Cwd: "/"})
	return err
}

// mount passes a password in the environment, where mount.cifs looks for it.
func (e entry) mount(ctx context.Context, user string, makeDir bool, more ...string) error {
	if makeDir {
		if err := os.MkdirAll(e.name, 0o755); err != nil {
			return err
		}
	}
	command := shell.Command{RunAs: user, Cwd: "/", Env: map[string]string{}}
	for _, option := range e.options() {
		if password, ok := strings.CutPrefix(option, "password="); ok && (e.fstype == "cifs" || e.fstype == "smb3") {
			command.Env["PASSWD"] = password
		} else {
			more = append(more, option)
		}
	}
	command.Argv = []string{"mount", "-o", strings.Join(more, ",")}
	if e.fstype != "" {
		command.Argv = append(command.Argv, "-t", e.fstype)
	}
	if e.device != "" {
		command.Argv = append(command.Argv, "--source", e.device)
	}
	command.Argv = append(command.Argv, "--target", e.name)
	_, err := shell.Checked(ctx, command)
	return err
}

// resolve follows tags such as UUID= and links to the device's own path.
func resolve(ctx context.Context, device string) string {
	if tag, _, _ := strings.Cut(device, "="); isTag(tag) {
		if path, err := shell.Output(ctx, "findfs", device); err == nil {
			device = strings.TrimSpace(path)
		}
	}
	if strings.HasPrefix(device, "/") && hostfs.Exists(device) {
		return hostfs.Realpath(device)
	}
	return strings.TrimRight(device, "/")
}

// isSourceOf tells whether what is mounted is e's device.
func (e entry) isSourceOf(ctx context.Context, mounted entry) bool {
	if e.isBind() {
		source, _ := os.Stat(e.device)
		target, _ := os.Stat(e.name)
		return os.SameFile(source, target)
	}
	wanted, actual := resolve(ctx, e.device), resolve(ctx, mounted.device)
	backing, err := os.ReadFile("/sys/block/" + strings.TrimPrefix(actual, "/dev/") + "/loop/backing_file")
	if err == nil && wanted == strings.TrimSpace(string(backing)) {
		return true
	}
	// The kernel may know a device by a path that /dev lacks, such as /dev/root.
	device, _ := os.Stat(wanted)
	point, _ := os.Stat(e.name)
	if device != nil && point != nil && device.Mode()&os.ModeDevice != 0 &&
		hostfs.Raw(device).Rdev == hostfs.Raw(point).Dev {
		return true
	}
	// The source of a file system without a device is only a label.
	return wanted == actual || e.fstype == mounted.fstype && !strings.ContainsAny(wanted+actual, "/:=")
}

// isFrom tells whether a mount is of this device or, as a bind mount, of this path. Any will do if none is named.
func (e entry) isFrom(ctx context.Context, device string) bool {
	plain, bound := entry{device: device, name: e.name}, entry{device: device, name: e.name, opts: "bind"}
	return device == "" || plain.isSourceOf(ctx, e) || bound.isSourceOf(ctx, e)
}

// invisibleOptions are those that mount keeps to itself, or that the kernel does not print.
const invisibleOptions = "defaults auto noauto nofail nobootwait _netdev user users nouser owner group bind " +
	"rbind loop async atime diratime strictatime bg fg intr nointr soft delay_connect reconnect nonempty " +
	"transform_symlinks actimeo comment credentials direct-io-mode password pass port retry secret secretfile " +
	"backup-volfile-servers"

// missingOptions lists e's options that the mount does not show, apart from those that it never would.
func (e entry) missingOptions(mounted entry, hidden []string, translations map[string]string) (missing []string) {
	shown := mounted.options()
	hidden = slices.Concat(hidden, strings.Fields(invisibleOptions))
	for _, option := range e.options() {
		key := keyOf(option)
		switch {
		case slices.Contains(hidden, option) || slices.Contains(hidden, key) ||
			strings.HasPrefix(strings.ToLower(key), "x-"):
		case slices.Contains([]string{"exec", "suid", "dev"}, option) && !slices.Contains(shown, "no"+option):
		case e.fstype == "ramfs" && key == "size":
		case slices.Contains(shown, translations[option]):
		case mounted.shows(option):
		case e.fstype == "tmpfs" && slices.Contains([]string{"mode=1777", "uid=0", "gid=0"}, normalOption(option)) &&
			!slices.ContainsFunc(shown, func(other string) bool { return strings.HasPrefix(other, key+"=") }):
		default:
			missing = append(missing, option)
		}
	}
	return missing
}

var sizePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+)([kmgt]?)$`) })

// normalOption writes an option as the kernel prints it.
func normalOption(option string) string {
	key, content, _ := strings.Cut(option, "=")
	switch key {
	case "tcp", "udp":
		return "proto=" + key
	case "nfsvers":
		return "vers=" + content
	case "mode", "umask", "dmask", "fmask", "file_mode", "dir_mode":
		return key + "=" + strings.TrimLeft(content, "0")
	case "uid":
		if id, err := hostfs.UID(content); err == nil {
			return "uid=" + strconv.Itoa(id)
		}
	case "gid":
		if id, err := hostfs.GID(content); err == nil {
			return "gid=" + strconv.Itoa(id)
		}
	case "size":
		if parts := sizePattern().FindStringSubmatch(strings.ToLower(content)); parts != nil {
			size, _ := strconv.Atoi(parts[1])
			return fmt.Sprint("size=", size<<map[string]int{"k": 10, "m": 20, "g": 30, "t": 40}[parts[2]])
		}
	}
	return option
}
