package file

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// attrLetters has chattr's letter for each bit of a file's flags, from the lowest. Bits with a space are the file
// system's own business, as is e, the flag for extents.
const attrLetters = "sucSiadA      jtDT     C     P"

const attrsLocking = 0x10 | 0x20

func parseAttrs(letters string) (uint32, error) {
	var flags uint32
	for _, letter := range letters {
		known := letter == 'e'
		for bit, candidate := range attrLetters {
			if candidate == letter && letter != ' ' {
				flags, known = flags|1<<bit, true
			}
		}
		if !known {
			return 0, fmt.Errorf("'%c' is not a file attribute", letter)
		}
	}
	return flags, nil
}

func formatAttrs(flags uint32) string {
	var letters []rune
	for bit, letter := range attrLetters {
		if flags&(1<<bit) != 0 && letter != ' ' {
			letters = append(letters, letter)
		}
	}
	return string(letters)
}

// changeAttrs clears and sets attributes, and returns those that the file had.
func changeAttrs(path string, remove, add uint32) (uint32, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	old, err := unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS)
	if updated := old&^remove | add; err == nil && updated != old {
		err = unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, int(updated))
	}
	if err != nil {
		return 0, fmt.Errorf("attributes of %s: %w", path, err)
	}
	return old, nil
}

func (d *destination) compareAttrs(changes *value.Dict) error {
	if d.attrs == nil || !d.isRegular() {
		return nil
	}
	wanted, err := parseAttrs(*d.attrs)
	if err != nil {
		return err
	}
	present, err := changeAttrs(d.path, 0, 0)
	if formatAttrs(present) != formatAttrs(wanted) {
		changes.Set("attrs", value.DictOf("old", formatAttrs(present), "new", *d.attrs))
	}
	return err
}

// withAttrsLifted makes a change and then sets the wanted attributes. A state that manages them may change a file
// that they lock.
func (d *destination) withAttrsLifted(change func() error) error {
	if d.attrs == nil {
		return change()
	}
	wanted, err := parseAttrs(*d.attrs)
	var old uint32
	if err == nil && d.isRegular() {
		old, err = changeAttrs(d.path, attrsLocking, 0)
	}
	if err != nil {
		return err
	}
	if err = change(); err != nil && d.isRegular() {
		_, restoreErr := changeAttrs(d.path, 0, old&attrsLocking)
		return errors.Join(err, restoreErr)
	} else if err != nil {
		return err
	}
	managed, _ := parseAttrs(formatAttrs(^uint32(0)))
	_, err = changeAttrs(d.path, managed, wanted)
	return err
}

type chattrCall struct {
	Files      []any  `arg:"files,rest" help:"The paths."`
	Operator   string `arg:"operator,required" help:"add or remove."`
	Attributes string `arg:"attributes,required" help:"The attributes' letters."`
	Flags      string `arg:"flags" help:"Letters of options for the chattr program, such as R."`
	Version    *int   `arg:"version" help:"The generation number to set, with the chattr program."`
}

func attrFunctions() []*module.Function {
	return []*module.Function{
		onPath("lsattr", "Return the letters of a path's attributes.", func(path string) (any, error) {
			flags, err := changeAttrs(path, 0, 0)
			return value.DictOf(path, strings.Split(formatAttrs(flags), "")), err
		}),
		module.Declare(decl.Doc{
			Name: "file.chattr", Summary: "Add attributes to some paths, or remove them.",
			Example: "{operator: add, attributes: i}",
		}, chattr),
	}
}

func chattr(call *module.Call, a chattrCall) (any, error) {
	flags, err := parseAttrs(a.Attributes)
	add := flags
	if a.Operator == "remove" {
		add = 0
	} else if a.Operator != "add" {
		err = fmt.Errorf("operator must be add or remove, not '%s'", a.Operator)
	}
	if err == nil && (a.Flags != "" || a.Version != nil) {
		return true, a.runProgram(call)
	}
	for i := 0; i < len(a.Files) && err == nil; i++ {
		_, err = changeAttrs(value.Str(a.Files[i]), flags, add)
	}
	return true, err
}

func (a chattrCall) runProgram(call *module.Call) error {
	argv := []string{"chattr", map[string]string{"add": "+", "remove": "-"}[a.Operator] + a.Attributes}
	if strings.Trim(a.Flags, "RVf") != "" {
		return fmt.Errorf("'flags' takes the letters R, V and f, not '%s'", a.Flags)
	} else if a.Flags != "" {
		argv = append(argv, "-"+a.Flags)
	}
	if a.Version != nil {
		argv = append(argv, "-v", strconv.Itoa(*a.Version))
	}
	_, err := shell.Output(call.Context, slices.Concat(argv, []string{"--"}, value.Strings(value.Tuple(a.Files)))...)
	return err
}
