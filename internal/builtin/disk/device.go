package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

const deviceExample = "{device: /dev/sdb1}"

// device is a path that no program can take for an option: not all of them know "--".
type device string

// UnmarshalValue implements decl.Unmarshaler.
func (d *device) UnmarshalValue(v any) error {
	text, isText := value.AsString(v)
	if !isText {
		return errors.New("must be a path")
	} else if strings.HasPrefix(text, "-") {
		text = "./" + text
	}
	*d = device(text)
	return nil
}

type deviceArg struct {
	Device device `arg:"device,required" help:"The device's path."`
}

func deviceFunctions() []*module.Function {
	running := func(name, summary string, argv ...string) *module.Function {
		return module.Declare(decl.Doc{Name: name, Summary: summary, Example: deviceExample},
			func(call *module.Call, args deviceArg) (any, error) {
				_, err := shell.Output(call.Context, append(slices.Clone(argv), string(args.Device))...)
				return true, err
			})
	}
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "disk.blkid", Summary: "Return each block device's UUID, label and type.", Example: "{token: TYPE=ext4}",
		}, identify),
		module.Declare(decl.Doc{
			Name: "disk.fstype", Summary: "Return the type of a device's file system, or empty text.",
			Example: deviceExample,
		}, typeOnDevice),
		module.Declare(decl.Doc{
			Name: "disk.get_fstype_from_path", Summary: "Return the type of the file system that holds a path.",
			Example: "{path: /var}",
		}, typeAtPath),
		module.Declare(decl.Doc{
			Name: "disk.dump", Summary: "Return what blockdev says of a device.", Example: deviceExample,
		}, dump),
		module.Declare(decl.Doc{
			Name: "disk.tune", Summary: "Change a device's settings with blockdev, and return them.",
			Example: "{device: /dev/sdb, read-ahead: 1024}",
		}, tune),
		module.Declare(decl.Doc{
			Name: "disk.format", Summary: "Make a file system on a device, in place of what it holds.",
			Example: "{device: /dev/sdb1, fs_type: xfs}",
		}, format),
		running("disk.wipe", "Erase a device's signatures of file systems and partition tables.", "wipefs", "--all"),
		running("disk.resize2fs", "Grow an ext file system to fill its device.", "resize2fs"),
	}
}

// probe returns nothing where blkid finds nothing.
func probe(call *module.Call, words ...string) (string, error) {
	printed, err := shell.Output(call.Context, append([]string{"blkid"}, words...)...)
	if shell.Exited(err, 2) {
		return "", nil
	}
	return printed, err
}

func identify(call *module.Call, args struct {
	Device device `arg:"device" help:"Only this device."`
	Token  string `arg:"token" help:"Only devices with this NAME=value."`
}) (any, error) {
	var words []string
	if args.Device != "" {
		words = []string{string(args.Device)}
	} else if args.Token != "" {
		words = []string{"-t", args.Token}
	}
	printed, err := probe(call, words...)
	devices := value.NewDict()
	for line := range strings.Lines(printed) {
		name, rest, _ := strings.Cut(line, ": ")
		pairs, err := shell.Split(rest)
		if err != nil {
			return nil, fmt.Errorf("cannot read what blkid says of %s: %w", name, err)
		}
		facts := value.NewDict()
		for _, pair := range pairs {
			key, text, _ := strings.Cut(pair, "=")
			facts.Set(key, text)
		}
		devices.Set(name, facts)
	}
	return devices, err
}

// typeOnDevice reads the device itself: the kernel's and blkid's caches may not know yet of a new file system.
func typeOnDevice(call *module.Call, args deviceArg) (any, error) {
	// blkid does not tell a device that it may not read from an empty one, which a template would then format.
	if err := unix.Access(string(args.Device), unix.R_OK); errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("cannot read %s: %w", args.Device, err)
	}
	printed, err := probe(call, "--probe", "--output", "value", "--match-tag", "TYPE", string(args.Device))
	return strings.TrimSpace(printed), err
}

func typeAtPath(call *module.Call, args struct {
	Path string `arg:"path,required" help:"Any path on the file system."`
}) (any, error) {
	printed, err := shell.Output(call.Context, "df", "--output=fstype", "--", args.Path)
	_, kind, _ := strings.Cut(printed, "\n")
	return strings.TrimSpace(kind), err
}

type dumpArgs struct {
	deviceArg
	Wanted []string `arg:"args" help:"Only these of blockdev's queries, such as getsize64."`
}

func dump(call *module.Call, args dumpArgs) (any, error) {
	known := strings.Fields("getro getsz getss getpbsz getiomin getioopt getalignoff getmaxsect getsize getsize64 " +
		"getra getfra")
	if len(args.Wanted) == 0 {
		args.Wanted = known
	}
	argv := []string{"blockdev"}
	for _, query := range args.Wanted {
		if !slices.Contains(known, query) {
			return nil, fmt.Errorf("'%s' is not one of %s", query, strings.Join(known, ", "))
		}
		argv = append(argv, "--"+query)
	}
	printed, err := shell.Output(call.Context, append(argv, string(args.Device))...)
	facts := value.NewDict()
	for i, answer := range strings.Fields(printed) {
		if i < len(args.Wanted) {
			facts.Set(args.Wanted[i], answer)
		}
	}
	return facts, err
}

func tune(call *module.Call, args struct {
	deviceArg
	ReadAhead     *int `arg:"read-ahead,keyword" help:"Sectors to read ahead."`
	FileReadAhead *int `arg:"filesystem-read-ahead,keyword" help:"Sectors for the file system to read ahead."`
	ReadOnly      bool `arg:"read-only,keyword" help:"Make it read-only."`
	ReadWrite     bool `arg:"read-write,keyword" help:"Make it writable."`
}) (any, error) {
	var settings, queries []string
	if args.ReadAhead != nil {
		settings, queries = append(settings, "--setra", strconv.Itoa(*args.ReadAhead)), append(queries, "getra")
	}
	if args.FileReadAhead != nil {
		settings, queries = append(settings, "--setfra", strconv.Itoa(*args.FileReadAhead)), append(queries, "getfra")
	}
	switch {
	case args.ReadOnly && args.ReadWrite:
		return nil, errors.New("only one of 'read-only' and 'read-write' can be True")
	case args.ReadOnly:
		settings, queries = append(settings, "--setro"), append(queries, "getro")
	case args.ReadWrite:
		settings, queries = append(settings, "--setrw"), append(queries, "getro")
	}
	if settings != nil {
		_, err := shell.Output(call.Context,
			slices.Concat([]string{"blockdev"}, settings, []string{string(args.Device)})...)
		if err != nil {
			return nil, err
		}
	}
	return dump(call, dumpArgs{args.deviceArg, queries})
}

type formatArgs struct {
	deviceArg
	Type      string `arg:"fs_type" default:"ext4" help:"The type of file system."`
	InodeSize string `arg:"inode_size" help:"For ext, the bytes of space per inode; for xfs, the size of one."`
	Lazy      *bool  `arg:"lazy_itable_init" help:"For ext, whether the inode tables are filled later, by the kernel."`
	FAT       string `arg:"fat" help:"For FAT: 12, 16 or 32."`
	Force     bool   `arg:"force" help:"For ext and xfs, go ahead where mkfs has doubts."`
}

func (a formatArgs) options() (words []string) {
	add := func(wanted bool, option ...string) {
		if wanted {
			words = append(words, option...)
		}
	}
	switch {
	case strings.HasPrefix(a.Type, "ext"):
		add(a.InodeSize != "", "-i", a.InodeSize)
		add(a.Lazy != nil && *a.Lazy, "-E", "lazy_itable_init=1")
		add(a.Lazy != nil && !*a.Lazy, "-E", "lazy_itable_init=0")
		add(a.Force, "-F")
	case a.Type == "xfs":
		add(a.InodeSize != "", "-i", "size="+a.InodeSize)
		add(a.Force, "-f")
	case strings.HasSuffix(a.Type, "fat"):
		add(a.FAT != "", "-F", a.FAT)
	}
	return words
}

func format(call *module.Call, args formatArgs) (any, error) {
	_, err := shell.Output(call.Context,
		slices.Concat([]string{"mkfs", "-t", args.Type}, args.options(), []string{string(args.Device)})...)
	if err == nil {
		_, err = shell.Output(call.Context, "sync", string(args.Device))
	}
	return true, err
}
