package mount

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/state"
)

// idleOptions are those whose removal changes nothing in a file system that is mounted: the kernel never sees them,
// passes over them, or has them by default. Each is a key, or a key with its one default value.
const idleOptions = "defaults rw exec suid dev async atime diratime relatime auto noauto nofail nobootwait _netdev " +
	"nouser bind rbind loop bg fg retry comment intr nointr seclabel data=ordered inode64 attr2 noquota logbufs=8 " +
	"logbsize=32k space_cache=v2"

// opposites undo the options that a remount would keep. Some hold for one type of file system.
var opposites = map[string]string{
	"ro": "rw", "noexec": "exec", "nosuid": "suid", "nodev": "dev", "sync": "async", "lazytime": "nolazytime",
	"noatime": "relatime", "strictatime": "relatime", "nodiratime": "relatime", "tmpfs size": "size=50%",
	"ext4 discard": "nodiscard", "ext4 nobarrier": "barrier", "btrfs discard": "nodiscard",
	"btrfs compress": "compress=no", "btrfs compress-force": "compress=no", "btrfs autodefrag": "noautodefrag",
}

func keyOf(option string) string {
	key, _, _ := strings.Cut(option, "=")
	return key
}

func (e entry) shows(option string) bool {
	option = normalOption(option)
	return slices.ContainsFunc(e.options(), func(other string) bool { return normalOption(other) == option })
}

func (a mountedArgs) hidden() []string {
	return slices.Concat(a.Hidden, a.HiddenMore, a.HiddenKeys, a.HiddenByType[a.Fstype])
}

// remembered lists the options for the state's memo.
func (a mountedArgs) remembered() (options []string) {
	idle := strings.Fields(idleOptions)
	for _, option := range a.entry().options() {
		if !isPassword(option) && !slices.Contains(idle, option) && !slices.Contains(idle, keyOf(option)) &&
			!strings.HasPrefix(strings.ToLower(option), "x-") {
			options = append(options, option)
		}
	}
	return options
}

// stuckMark follows, in a memo, an option that outlasted a remount. The next boot mounts without it.
func stuckMark() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without one, only a new mount ends it.
	return "\n" + strings.TrimSpace(string(id))
}

// droppedOptions lists what the state no longer has: its own last options, and the fstab's restrictions.
func (a mountedArgs) droppedOptions(memo state.Memo, mounted entry) (dropped []string) {
	for _, noted := range memo.Settings {
		option, _, stuck := strings.Cut(noted, "\n")
		if !stuck || noted == option+stuckMark() && mounted.shows(option) {
			dropped = append(dropped, option)
		}
	}
	lines, _ := readTable(a.Config) // setEntry reports it.
	for _, option := range []string{"ro", "noexec", "nosuid", "nodev"} {
		written := slices.ContainsFunc(lines, func(line entry) bool {
			return line.name == a.entry().name && line.shows(option)
		})
		if a.Persist && written && mounted.shows(option) && !slices.Contains(dropped, option) {
			dropped = append(dropped, option)
		}
	}
	return slices.DeleteFunc(dropped, func(option string) bool {
		translated := slices.ContainsFunc(a.entry().options(), func(own string) bool {
			return a.Translations[own] == option
		})
		return translated || a.entry().shows(option) || slices.Contains(a.hidden(), option) ||
			slices.Contains(a.hidden(), keyOf(option))
	})
}

// undoing returns the options that a remount needs to lift the dropped ones. e's own come later, and so win.
func (e entry) undoing(dropped []string) (options []string) {
	for _, option := range dropped {
		for _, key := range []string{option, e.fstype + " " + keyOf(option)} {
			if opposite, known := opposites[key]; known {
				options = append(options, opposite)
			}
		}
	}
	return options
}

// confirm brings the memo up to date, and fails if the kernel has kept a dropped option through a remount.
func (a mountedArgs) confirm(memo state.Memo, dropped []string) error {
	mounted, err := active(a.entry().name)
	if err != nil {
		return err
	}
	noted := a.remembered()
	var stuck []string
	for _, option := range dropped {
		if mounted != nil && mounted.shows(option) {
			stuck, noted = append(stuck, option), append(noted, option+stuckMark())
		}
	}
	memo.Keep(noted)
	if len(stuck) == 0 {
		return nil
	}
	return fmt.Errorf("%s keeps the options (%s) while it is mounted: unmount it and apply this again, reboot, "+
		"or list them in hidden_opts", a.Name, strings.Join(stuck, ","))
}
