// Package accounts covers users, groups and passwords.
package accounts

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
)

type localArg struct {
	Local bool `arg:"local,keyword" help:"Go by the files in /etc alone, even where LDAP or the like has an account of the same name. It uses useradd --prefix (shadow 4.6), not luseradd, and sets no SELinux labels."`
}

// place is where a function finds its accounts.
type place struct {
	Root string `arg:"root" help:"The root directory of another system, whose accounts are meant."`
	localArg
}

func (l localArg) in(ctx context.Context) database { return database{ctx, place{localArg: l}} }

func (p place) in(ctx context.Context) database { return database{ctx, p} }

// A database is the accounts of one place.
type database struct {
	ctx context.Context
	place
}

func (db database) filesOnly() bool { return db.Local || db.Root != "" }

// entries returns those of passwd, group or shadow that have the given names or numbers, or else all.
func (db database) entries(table string, keys ...string) ([][]string, error) {
	if !db.filesOnly() {
		return shell.Getent(db.ctx, table, keys...)
	}
	content, err := os.ReadFile(filepath.Join(cmp.Or(db.Root, "/"), "etc", table))
	all := shell.SplitEntries(string(content))
	if len(keys) == 0 {
		return all, err
	}
	var found [][]string
	for _, key := range keys {
		column := 0
		if number(key) >= 0 && table != "shadow" {
			column = 2
		}
		if i := slices.IndexFunc(all, func(fields []string) bool { return fields[column] == key }); i >= 0 {
			found = append(found, all[i])
		}
	}
	return found, err
}

// entry returns nil if there is none. It checks the name, since digits would be taken for a number.
func (db database) entry(table, name string) ([]string, error) {
	found, err := db.entries(table, name)
	if len(found) == 0 || !strings.EqualFold(found[0][0], name) {
		return nil, err
	}
	return found[0], err
}

func (db database) names(table string) ([]string, error) {
	found, err := db.entries(table)
	return namesOf(found), err
}

func namesOf(entries [][]string) (names []string) {
	for _, fields := range entries {
		names = append(names, fields[0])
	}
	return sortedSet(names)
}

func (db database) groupsOf(user, primary string) ([]string, error) {
	if db.filesOnly() {
		all, err := db.entries("group")
		return namesOf(slices.DeleteFunc(all, func(group []string) bool {
			return group[2] != primary && !slices.Contains(decl.SplitCommas(group[3]), user)
		})), err
	}
	ids, err := shell.Account{Name: user, GID: number(primary)}.Groups(db.ctx)
	if err != nil {
		return nil, err
	}
	found, err := db.entries("group", value.Strings(value.From(ids))...)
	return namesOf(found), err
}

// command starts the command line of one of the shadow suite's programs.
func (db database) command(program string) []string {
	if db.Root == "" {
		return []string{program}
	}
	return []string{program, "--root", db.Root}
}

// tool runs such a program on an account, whose name cannot be taken for an option.
func (db database) tool(program, name string, options ...string) error {
	_, err := shell.Output(db.ctx, slices.Concat(db.command(program), options, []string{"--", name})...)
	return err
}

// create runs useradd or groupadd. They refuse a name that any source of accounts has, unless a prefix keeps them to
// its files; "/" would count as none.
func (db database) create(program, table, name string, options ...string) error {
	if db.Local && db.Root == "" {
		elsewhere, err := shell.Getent(db.ctx, table, name)
		if err != nil {
			return err
		}
		if len(elsewhere) > 0 {
			options = append([]string{"--prefix", "/."}, options...)
		}
	}
	return db.tool(program, name, options...)
}
