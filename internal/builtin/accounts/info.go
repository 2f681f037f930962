// Package accounts covers users and groups.
package accounts

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/shell"
	"github.com/brine-sh/brine/internal/value"
)

// Functions returns the user and group functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "user.info", Summary: "Describe a user, or return an empty mapping if there is none.", Example: "{name: root}"}, userInfo),
		module.Declare(decl.Doc{Name: "group.info", Summary: "Describe a group, or return an empty mapping if there is none.", Example: "{name: adm}"}, groupInfo),
	}
}

// getent's exit status when a key has no entry.
const notFound = 2

// entries asks getent, because a static binary cannot reach accounts in LDAP and the like by itself.
func entries(ctx context.Context, database string, keys ...string) (found [][]string, _ error) {
	result, err := shell.Run(ctx, shell.Command{Argv: append([]string{"getent", database, "--"}, keys...)})
	if err == nil && result.Code != 0 && result.Code != notFound {
		err = fmt.Errorf("getent %s failed: %s", database, strings.TrimSpace(result.Stderr))
	}
	for line := range strings.Lines(result.Stdout) {
		found = append(found, strings.Split(strings.TrimSuffix(line, "\n"), ":"))
	}
	return found, err
}

type account struct {
	Name string `arg:"name,required" help:"The name."`
}

// entry returns nil if there is none. It checks the name, since getent would take digits for an id.
func (a account) entry(ctx context.Context, database string, fields int) ([]string, error) {
	found, err := entries(ctx, database, a.Name)
	if len(found) == 0 || len(found[0]) < fields || !strings.EqualFold(found[0][0], a.Name) {
		return nil, err
	}
	return found[0], err
}

func number(text string) int {
	id, _ := strconv.Atoi(text)
	return id
}

func userInfo(call *module.Call, args account) (any, error) {
	fields, err := args.entry(call.Context, "passwd", 7)
	if fields == nil {
		return value.NewDict(), err
	}
	groups, err := groupsOf(call.Context, args.Name)
	gecos := append(strings.SplitN(fields[4], ",", 5), "", "", "", "")
	return value.DictOf(
		"gid", number(fields[3]), "groups", groups, "home", fields[5], "name", fields[0], "passwd", fields[1],
		"shell", fields[6], "uid", number(fields[2]), "fullname", gecos[0], "roomnumber", gecos[1],
		"workphone", gecos[2], "homephone", gecos[3], "other", gecos[4],
	), err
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
	slices.Sort(names)
	return slices.Compact(names), err
}

func groupInfo(call *module.Call, args account) (any, error) {
	fields, err := args.entry(call.Context, "group", 4)
	if fields == nil {
		return value.NewDict(), err
	}
	members := strings.FieldsFunc(fields[3], func(r rune) bool { return r == ',' })
	return value.DictOf("name", fields[0], "passwd", fields[1], "gid", number(fields[2]), "members", members), err
}
