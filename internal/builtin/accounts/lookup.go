package accounts

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

func number(text string) int {
	id, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return id
}

func sortedSet(names ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names...))))
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

var gecosKeys = [...]string{"fullname", "roomnumber", "workphone", "homephone", "other"}

// userInfo is empty if there is no such user; so are groupInfo and shadowInfo.
func (db database) userInfo(name string) (*value.Dict, error) {
	fields, err := db.entry("passwd", name)
	if fields == nil {
		return value.NewDict(), err
	}
	groups, err := db.groupsOf(name, fields[3])
	info := value.DictOf("gid", number(fields[3]), "groups", groups, "home", fields[5], "name", fields[0],
		"passwd", fields[1], "shell", fields[6], "uid", number(fields[2]))
	gecos := append(strings.SplitN(fields[4], ",", len(gecosKeys)), "", "", "", "")
	for i, key := range gecosKeys {
		info.Set(key, gecos[i])
	}
	return info, err
}

// findGroup takes a name or a number, and returns no name and -1 if there is no such group.
func (db database) findGroup(key string) (name string, gid int, _ error) {
	found, err := db.entries("group", key)
	if len(found) == 0 {
		return "", -1, err
	}
	return found[0][0], number(found[0][2]), err
}

func (db database) groupInfo(name string) (*value.Dict, error) {
	fields, err := db.entry("group", name)
	if fields == nil {
		return value.NewDict(), err
	}
	return value.DictOf("name", fields[0], "passwd", fields[1], "gid", number(fields[2]),
		"members", decl.SplitCommas(fields[3])), err
}

func (db database) shadowInfo(name string) (*value.Dict, error) {
	fields, err := db.entry("shadow", name)
	if fields == nil {
		return value.NewDict(), err
	}
	info := value.DictOf("name", fields[0], "passwd", fields[1])
	for i, limit := range ageLimits {
		info.Set(limit.key, number(fields[i+2]))
	}
	return info, err
}

// flagged returns the flags, of pairs of a flag and whether it applies, that do.
func flagged(flags map[string]bool) (options []string) {
	for flag, applies := range flags {
		if applies {
			options = append(options, flag)
		}
	}
	return sortedSet(options)
}

// A difference is one way in which an account is not as wanted.
type difference struct {
	key    string
	wanted any
	mend   func() error
}

func describe(differences []difference) *value.Dict {
	described := value.NewDict()
	for _, d := range differences {
		described.Set(d.key, value.From(d.wanted))
	}
	return described
}

func listed(heading string, differences []difference) string {
	for key, wanted := range describe(differences).All() {
		heading += fmt.Sprintf("%s: %s\n", key, value.Str(wanted))
	}
	return heading
}

// converge mends what differs, and then looks again.
func converge(look func() ([]difference, error)) error {
	differences, err := look()
	for i := 0; i < len(differences) && err == nil; i++ {
		err = differences[i].mend()
	}
	if err != nil || len(differences) == 0 {
		return err
	}
	differences, err = look()
	if len(differences) > 0 {
		return fmt.Errorf("these values could not be changed: %s", value.Repr(describe(differences)))
	}
	return err
}
