// Package accounts covers users, groups and passwords.
package accounts

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/shell"
	"github.com/brine-sh/brine/internal/value"
)

// getent's exit status when a key has no entry.
const notFound = 2

// entries asks getent, because a static binary cannot reach accounts in LDAP and the like by itself.
func entries(ctx context.Context, database string, keys ...string) (found [][]string, _ error) {
	result, err := shell.Run(ctx, shell.Command{Argv: append([]string{"getent", database, "--"}, keys...)})
	if err == nil && result.Code != 0 && result.Code != notFound {
		err = fmt.Errorf("getent %s failed: %s", database, strings.TrimSpace(result.Stderr))
	}
	for line := range strings.Lines(result.Stdout) {
		// Padded to the longest kind of entry, which is shadow's.
		fields := strings.Split(strings.TrimSuffix(line, "\n"), ":")
		found = append(found, append(fields, make([]string, max(0, 9-len(fields)))...))
	}
	return found, err
}

// entry returns nil if there is none. It checks the name, since getent would take digits for an id.
func entry(ctx context.Context, database, name string) ([]string, error) {
	found, err := entries(ctx, database, name)
	if len(found) == 0 || !strings.EqualFold(found[0][0], name) {
		return nil, err
	}
	return found[0], err
}

func number(text string) int {
	id, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return id
}

func commaList(items ...string) []string {
	return strings.FieldsFunc(strings.Join(items, ","), func(r rune) bool { return r == ',' })
}

func sortedSet(names ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names...))))
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

var gecosKeys = [...]string{"fullname", "roomnumber", "workphone", "homephone", "other"}

// userInfo is empty if there is no such user; so are groupInfo and shadowInfo.
func userInfo(ctx context.Context, name string) (*value.Dict, error) {
	fields, err := entry(ctx, "passwd", name)
	if fields == nil {
		return value.NewDict(), err
	}
	groups, err := groupsOf(ctx, name)
	info := value.DictOf("gid", number(fields[3]), "groups", groups, "home", fields[5], "name", fields[0], "passwd", fields[1],
		"shell", fields[6], "uid", number(fields[2]))
	gecos := append(strings.SplitN(fields[4], ",", len(gecosKeys)), "", "", "", "")
	for i, key := range gecosKeys {
		info.Set(key, gecos[i])
	}
	return info, err
}

func groupsOf(ctx context.Context, user string) ([]string, error) {
	ids, err := shell.Output(ctx, "id", "-G", "--", user)
	if err != nil {
		return nil, err
	}
	found, err := entries(ctx, "group", strings.Fields(ids)...)
	names := make([]string, len(found))
	for i, fields := range found {
		names[i] = fields[0]
	}
	return sortedSet(names), err
}

// findGroup takes a name or a number, and returns no name and -1 if there is no such group.
func findGroup(ctx context.Context, key string) (name string, gid int, _ error) {
	found, err := entries(ctx, "group", key)
	if len(found) == 0 {
		return "", -1, err
	}
	return found[0][0], number(found[0][2]), err
}

func groupInfo(ctx context.Context, name string) (*value.Dict, error) {
	fields, err := entry(ctx, "group", name)
	if fields == nil {
		return value.NewDict(), err
	}
	return value.DictOf("name", fields[0], "passwd", fields[1], "gid", number(fields[2]), "members", commaList(fields[3])), err
}

func shadowInfo(ctx context.Context, name string) (*value.Dict, error) {
	fields, err := entry(ctx, "shadow", name)
	if fields == nil {
		return value.NewDict(), err
	}
	info := value.DictOf("name", fields[0], "passwd", fields[1])
	for i, limit := range ageLimits {
		info.Set(limit.key, number(fields[i+2]))
	}
	return info, err
}

// tool runs one of the shadow suite's programs on an account, whose name cannot be taken for an option.
func tool(ctx context.Context, program, name string, options ...string) error {
	_, err := shell.Output(ctx, slices.Concat([]string{program}, options, []string{"--", name})...)
	return err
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

// settle mends what differs, and then looks again.
func settle(look func() ([]difference, error)) error {
	differences, err := look()
	for i := 0; i < len(differences) && err == nil; i++ {
		err = differences[i].mend()
	}
	if err != nil || len(differences) == 0 {
		return err
	}
	if differences, err = look(); len(differences) > 0 {
		return fmt.Errorf("these values could not be changed: %s", value.Repr(describe(differences)))
	}
	return err
}
