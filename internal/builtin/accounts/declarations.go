package accounts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

// States returns the user and group states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{Name: "user.present", Summary: "Create a user, or bring one up to date.", Example: "{name: fred, shell: /bin/bash, groups: [adm]}"}, userPresent),
		state.Declare(decl.Doc{Name: "user.absent", Summary: "Remove a user.", Example: "{name: fred, purge: true}"}, userAbsent),
		state.Declare(decl.Doc{Name: "group.present", Summary: "Create a group, or bring one up to date.", Example: "{name: deploy, addusers: [fred]}"}, groupPresent),
		state.Declare(decl.Doc{Name: "group.absent", Summary: "Remove a group.", Example: "{name: deploy}"}, groupAbsent),
	}
}

// Functions returns the user, group and shadow functions.
func Functions() []*module.Function {
	return slices.Concat(userFunctions(), groupFunctions(), shadowFunctions())
}

func query[A, R any](name, summary, example string, run func(context.Context, A) (R, error)) *module.Function {
	return module.Declare(decl.Doc{Name: name, Summary: summary, Example: example}, func(call *module.Call, args A) (any, error) {
		return run(call.Context, args)
	})
}

// action declares a function that returns True, or fails.
func action[A any](name, summary, example string, run func(context.Context, A) error) *module.Function {
	return query(name, summary, example, func(ctx context.Context, args A) (bool, error) { return true, run(ctx, args) })
}

func names(ctx context.Context, database string) ([]string, error) {
	found, err := entries(ctx, database)
	var all []string
	for _, fields := range found {
		all = append(all, fields[0])
	}
	return sortedSet(all), err
}

func everyone(database string, info func(context.Context, string) (*value.Dict, error)) func(context.Context, module.NoArgs) (*value.List, error) {
	return func(ctx context.Context, _ module.NoArgs) (*value.List, error) {
		all, err := names(ctx, database)
		described := value.NewList()
		for i := 0; i < len(all) && err == nil; i++ {
			var one *value.Dict
			one, err = info(ctx, all[i])
			described.Append(one)
		}
		return described, err
	}
}

func userFunctions() []*module.Function {
	return []*module.Function{
		query("user.info", "Describe a user, or return an empty mapping if there is none.", "{name: root}", func(ctx context.Context, a named) (*value.Dict, error) { return userInfo(ctx, a.Name) }),
		query("user.getent", "Describe every user.", "", everyone("passwd", userInfo)),
		query("user.list_users", "Return the users' names.", "", func(ctx context.Context, _ module.NoArgs) ([]string, error) { return names(ctx, "passwd") }),
		query("user.list_groups", "Return the names of a user's groups.", "{name: root}", func(ctx context.Context, a named) ([]string, error) {
			info, err := userInfo(ctx, a.Name)
			return value.Strings(info.Get("groups")), err
		}),
		query("user.primary_group", "Return the name of a user's primary group.", "{name: root}", func(ctx context.Context, a named) (string, error) {
			info, err := userInfo(ctx, a.Name)
			if err == nil && info.Len() == 0 {
				err = fmt.Errorf("user '%s' does not exist", a.Name)
			}
			if err != nil {
				return "", err
			}
			name, _, err := findGroup(ctx, value.Str(info.Get("gid")))
			return name, err
		}),
		action("user.add", "Create a user.", "{name: fred}", func(ctx context.Context, a newUser) error { return a.add(ctx) }),
		action("user.delete", "Remove a user.", "{name: fred, remove: true}", func(ctx context.Context, a removalArgs) error { return a.remove(ctx) }),
		action("user.rename", "Change a user's name.", "{name: fred, new_name: frederick}", func(ctx context.Context, a struct {
			named
			NewName string `arg:"new_name,required" help:"The new name."`
		}) error {
			return tool(ctx, "usermod", a.Name, "-l", a.NewName)
		}),
		action("user.chuid", "Change a user's number.", "{name: fred, uid: 4000}", func(ctx context.Context, a struct {
			named
			UID string `arg:"uid,required" help:"The number."`
		}) error {
			return tool(ctx, "usermod", a.Name, "-u", a.UID)
		}),
		action("user.chgid", "Change a user's primary group.", "{name: fred, gid: 4000}", func(ctx context.Context, a gidArgs) error { return tool(ctx, "usermod", a.Name, "-g", a.GID) }),
		action("user.chshell", "Change a user's shell.", "{name: fred, shell: /bin/bash}", func(ctx context.Context, a struct {
			named
			Shell string `arg:"shell,required" help:"The shell."`
		}) error {
			return tool(ctx, "usermod", a.Name, "-s", a.Shell)
		}),
		action("user.chhome", "Change a user's home directory.", "{name: fred, home: /srv/fred}", func(ctx context.Context, a struct {
			named
			Home    string `arg:"home,required" help:"The directory."`
			Persist bool   `arg:"persist" help:"Move the files there."`
		}) error {
			return tool(ctx, "usermod", a.Name, append(flagged(map[string]bool{"-m": a.Persist}), "-d", a.Home)...)
		}),
		action("user.chgroups", "Set a user's other groups.", "{name: fred, groups: [adm], append: true}", func(ctx context.Context, a struct {
			named
			Groups []string `arg:"groups,required" help:"The groups."`
			Append bool     `arg:"append" help:"Keep the present ones too."`
		}) error {
			return tool(ctx, "usermod", a.Name, append(flagged(map[string]bool{"-a": a.Append}), "-G", strings.Join(a.Groups, ","))...)
		}),
		action("user.chfullname", "Change a user's full name.", "{name: fred, fullname: Fred Jones}", func(ctx context.Context, a struct {
			named
			FullName string `arg:"fullname,required" help:"The full name."`
		}) error {
			user := newUser{FullName: &a.FullName}
			if err := user.checkGecos(); err != nil {
				return err
			}
			info, err := userInfo(ctx, a.Name)
			if err != nil {
				return err
			}
			return tool(ctx, "usermod", a.Name, "-c", user.gecos(info))
		}),
	}
}

type gidArgs struct {
	named
	GID string `arg:"gid,required" help:"The group's number."`
}

type memberArgs struct {
	named
	User string `arg:"username,required" help:"The user."`
}

func groupFunctions() []*module.Function {
	return []*module.Function{
		query("group.info", "Describe a group, or return an empty mapping if there is none.", "{name: adm}", func(ctx context.Context, a named) (*value.Dict, error) { return groupInfo(ctx, a.Name) }),
		query("group.getent", "Describe every group.", "", everyone("group", groupInfo)),
		action("group.add", "Create a group.", "{name: deploy}", func(ctx context.Context, a newGroup) error { return a.add(ctx) }),
		action("group.delete", "Remove a group.", "{name: deploy}", func(ctx context.Context, a named) error { return tool(ctx, "groupdel", a.Name) }),
		action("group.chgid", "Change a group's number.", "{name: deploy, gid: 4000}", func(ctx context.Context, a gidArgs) error { return tool(ctx, "groupmod", a.Name, "-g", a.GID) }),
		action("group.adduser", "Add a user to a group.", "{name: deploy, username: fred}", func(ctx context.Context, a memberArgs) error { return tool(ctx, "gpasswd", a.Name, "--add", a.User) }),
		action("group.deluser", "Take a user out of a group.", "{name: deploy, username: fred}", func(ctx context.Context, a memberArgs) error {
			if info, err := groupInfo(ctx, a.Name); err != nil || info.Len() > 0 && !slices.Contains(value.Strings(info.Get("members")), a.User) {
				return err
			}
			return tool(ctx, "gpasswd", a.Name, "--delete", a.User)
		}),
		action("group.members", "Replace a group's members.", "{name: deploy, members_list: 'fred,wilma'}", func(ctx context.Context, a struct {
			named
			Members []string `arg:"members_list,required" help:"The users."`
		}) error {
			return setMembers(ctx, a.Name, a.Members)
		}),
	}
}

func shadowFunctions() []*module.Function {
	functions := []*module.Function{
		query("shadow.info", "Return a user's password hash and its limits in time. Every field is empty if there is no such user.", "{name: root}", func(ctx context.Context, a named) (*value.Dict, error) {
			info, err := shadowInfo(ctx, a.Name)
			if info.Len() == 0 {
				info = value.DictOf("name", "", "passwd", "")
				for _, limit := range ageLimits {
					info.Set(limit.key, "")
				}
			}
			return info, err
		}),
		query("shadow.default_hash", "Return what stands for a password that was never set.", "", func(context.Context, module.NoArgs) (string, error) { return "!", nil }),
		query("shadow.gen_password", "Return the hash of a password.", "{password: secret}", func(_ context.Context, a struct {
			Password  string `arg:"password,required" help:"The password."`
			Salt      string `arg:"crypt_salt" help:"The salt, which is otherwise random."`
			Algorithm string `arg:"algorithm" default:"sha512" help:"sha512, sha256 or md5."`
		}) (string, error) {
			return hashPassword(a.Password, a.Salt, a.Algorithm)
		}),
		action("shadow.set_password", "Set a user's password hash.", "{name: fred, password: $6$salt$hash}", func(ctx context.Context, a struct {
			named
			Password string   `arg:"password,required" help:"The hash."`
			_        struct{} `ignored:"use_usermod"`
		}) error {
			return setPassword(ctx, a.Name, a.Password)
		}),
		action("shadow.del_password", "Let a user log in with no password.", "{name: fred}", func(ctx context.Context, a named) error { return tool(ctx, "passwd", a.Name, "--delete") }),
		action("shadow.lock_password", "Lock a user's password.", "{name: fred}", func(ctx context.Context, a named) error { return setLock(ctx, a.Name, true) }),
		action("shadow.unlock_password", "Unlock a user's password.", "{name: fred}", func(ctx context.Context, a named) error { return setLock(ctx, a.Name, false) }),
	}
	for _, limit := range ageLimits {
		summary := "Set what user.present calls " + limit.argument + "."
		functions = append(functions, action("shadow.set_"+limit.argument, summary, "{name: fred, "+limit.argument+": 30}", func(ctx context.Context, a struct {
			named
			Days string `arg:"days,required" alias:"date,mindays,maxdays,warndays,inactdays,expire" help:"A number of days, or for date and expire also YYYY-MM-DD."`
		}) error {
			return tool(ctx, "chage", a.Name, limit.flag, a.Days)
		}))
	}
	return functions
}
