package accounts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// States returns the user and group states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "user.present", Summary: "Create a user, or bring one up to date. A new user takes an existing " +
				"group of the same name as its primary group. Results show XXX-REDACTED-XXX for a password.",
			Example: "{name: fred, shell: /bin/bash, groups: [adm]}",
		}, userPresent),
		state.Declare(decl.Doc{
			Name: "user.absent", Summary: "Remove a user.", Example: "{name: fred, purge: true}",
		}, userAbsent),
		state.Declare(decl.Doc{
			Name: "group.present", Summary: "Create a group, or bring one up to date. Arguments that conflict fail " +
				"the state.",
			Example: "{name: deploy, addusers: [fred]}",
		}, groupPresent),
		state.Declare(decl.Doc{Name: "group.absent", Summary: "Remove a group.", Example: "{name: deploy}"}, groupAbsent),
	}
}

// Functions returns the user, group and shadow functions.
func Functions() []*module.Function {
	return slices.Concat(userFunctions(), gecosFunctions(), groupFunctions(), shadowFunctions())
}

// placed is a function's arguments, which end in a place.
type placed interface {
	in(context.Context) database
}

func query[A placed, R any](name, summary, example string, run func(database, A) (R, error)) *module.Function {
	return module.Declare(decl.Doc{Name: name, Summary: summary, Example: example},
		func(call *module.Call, args A) (any, error) {
			return run(args.in(call.Context), args)
		})
}

// action declares a function that returns True, or fails.
func action[A placed](name, summary, example string, run func(database, A) error) *module.Function {
	return query(name, summary, example, func(db database, args A) (bool, error) { return true, run(db, args) })
}

type account struct {
	named
	place
}

type everyoneArgs struct {
	Refresh bool `arg:"refresh" help:"Has no effect: the accounts are read afresh every time."`
	place
}

func everyone(
	table string, info func(database, string) (*value.Dict, error),
) func(database, everyoneArgs) (*value.List, error) {
	return func(db database, _ everyoneArgs) (*value.List, error) {
		all, err := db.names(table)
		described := value.NewList()
		for i := 0; i < len(all) && err == nil; i++ {
			var one *value.Dict
			one, err = info(db, all[i])
			described.Append(one)
		}
		return described, err
	}
}

func (db database) existingUser(name string) (*value.Dict, error) {
	info, err := db.userInfo(name)
	if err == nil && info.Len() == 0 {
		err = fmt.Errorf("user '%s' does not exist", name)
	}
	return info, err
}

func userFunctions() []*module.Function {
	return []*module.Function{
		query("user.info", "Describe a user, or return an empty mapping if there is none.", "{name: root}",
			func(db database, a account) (*value.Dict, error) { return db.userInfo(a.Name) }),
		query("user.getent", "Describe every user.", "", everyone("passwd", database.userInfo)),
		query("user.list_users", "Return the users' names.", "", func(db database, _ place) ([]string, error) {
			return db.names("passwd")
		}),
		query("user.list_groups", "Return the names of a user's groups.", "{name: root}",
			func(db database, a account) ([]string, error) {
				info, err := db.userInfo(a.Name)
				return value.Strings(info.Get("groups")), err
			}),
		query("user.primary_group", "Return the name of a user's primary group.", "{name: root}",
			func(db database, a account) (string, error) {
				info, err := db.existingUser(a.Name)
				if err != nil {
					return "", err
				}
				name, _, err := db.findGroup(value.Str(info.Get("gid")))
				return name, err
			}),
		action("user.add", "Create a user.", "{name: fred}", func(db database, a struct {
			newUser
			place
		}) error {
			return a.add(db)
		}).Order("name,uid,gid,groups,home,shell,unique,system,fullname,roomnumber,workphone,homephone,other",
			"createhome,loginclass,nologinit,root,usergroup"),
		action("user.delete", "Remove a user.", "{name: fred, remove: true}", func(db database, a struct {
			removalArgs
			place
		}) error {
			return a.remove(db)
		}),
		action("user.rename", "Change a user's name.", "{name: fred, new_name: frederick}", func(db database, a struct {
			named
			NewName string `arg:"new_name,required" help:"The new name."`
			place
		}) error {
			return db.tool("usermod", a.Name, "-l", a.NewName)
		}),
		action("user.chuid", "Change a user's number.", "{name: fred, uid: 4000}", func(db database, a struct {
			named
			UID string `arg:"uid,required" help:"The number."`
			place
		}) error {
			return db.tool("usermod", a.Name, "-u", a.UID)
		}),
		action("user.chgid", "Change a user's primary group.", "{name: fred, gid: 4000}",
			func(db database, a gidArgs) error { return db.tool("usermod", a.Name, "-g", a.GID) }),
		action("user.chshell", "Change a user's shell.", "{name: fred, shell: /bin/bash}", func(db database, a struct {
			named
			Shell string `arg:"shell,required" help:"The shell."`
			place
		}) error {
			return db.tool("usermod", a.Name, "-s", a.Shell)
		}),
		action("user.chhome", "Change a user's home directory.", "{name: fred, home: /srv/fred}",
			func(db database, a struct {
				named
				Home    string `arg:"home,required" help:"The directory."`
				Persist bool   `arg:"persist" help:"Move the files there."`
				place
			}) error {
				return db.tool("usermod", a.Name, append(flagged(map[string]bool{"-m": a.Persist}), "-d", a.Home)...)
			}),
		action("user.chgroups", "Set a user's other groups.", "{name: fred, groups: [adm], append: true}",
			func(db database, a struct {
				named
				Groups []string `arg:"groups,required" help:"The groups."`
				Append bool     `arg:"append" help:"Keep the present ones too."`
				place
			}) error {
				return db.tool("usermod", a.Name,
					append(flagged(map[string]bool{"-a": a.Append}), "-G", strings.Join(a.Groups, ","))...)
			}),
	}
}

// gecosFunctions each change one field of a user's description.
func gecosFunctions() (functions []*module.Function) {
	for i, key := range gecosKeys {
		functions = append(functions, action("user.ch"+key, "Set what user.present calls "+key+".",
			"{name: fred, "+key+": text}", func(db database, a struct {
				named
				Text string `arg:"text,required" alias:"fullname,roomnumber,workphone,homephone,other" help:"What the field is to hold."`
				place
			}) error {
				var fields gecos
				fields[i] = &a.Text
				info, err := db.existingUser(a.Name)
				if err = cmp.Or(fields.check(), err); err != nil {
					return err
				}
				return db.tool("usermod", a.Name, "-c", fields.over(info))
			}))
	}
	return functions
}

type gidArgs struct {
	named
	GID string `arg:"gid,required" help:"The group's number."`
	place
}

type memberArgs struct {
	named
	User string `arg:"username,required" help:"The user."`
	place
}

func groupFunctions() []*module.Function {
	return []*module.Function{
		query("group.info", "Describe a group, or return an empty mapping if there is none.", "{name: adm}",
			func(db database, a account) (*value.Dict, error) { return db.groupInfo(a.Name) }),
		query("group.getent", "Describe every group.", "", everyone("group", database.groupInfo)),
		action("group.add", "Create a group.", "{name: deploy}", func(db database, a struct {
			newGroup
			place
		}) error {
			return a.add(db)
		}).Order("name,gid,system,root,non_unique"),
		action("group.delete", "Remove a group.", "{name: deploy}", func(db database, a account) error {
			return db.tool("groupdel", a.Name)
		}),
		action("group.chgid", "Change a group's number.", "{name: deploy, gid: 4000}", func(db database, a struct {
			gidArgs
			nonUniqueArg
		}) error {
			return db.tool("groupmod", a.Name, a.numbering(a.GID)...)
		}).Order("name,gid,root,non_unique"),
		action("group.adduser", "Add a user to a group.", "{name: deploy, username: fred}",
			func(db database, a memberArgs) error { return db.tool("gpasswd", a.Name, "--add", a.User) }),
		action("group.deluser", "Take a user out of a group.", "{name: deploy, username: fred}",
			func(db database, a memberArgs) error {
				info, err := db.groupInfo(a.Name)
				if err != nil || info.Len() > 0 && !slices.Contains(value.Strings(info.Get("members")), a.User) {
					return err
				}
				return db.tool("gpasswd", a.Name, "--delete", a.User)
			}),
		action("group.members", "Replace a group's members.", "{name: deploy, members_list: 'fred,wilma'}",
			func(db database, a struct {
				named
				Members []string `arg:"members_list,required" help:"The users."`
				place
			}) error {
				return db.setMembers(a.Name, a.Members)
			}),
	}
}

func shadowFunctions() []*module.Function {
	functions := []*module.Function{
		query(
			"shadow.info",
			"Return a user's password hash and its limits in time. Every field is empty if there is no such user.",
			"{name: root}", func(db database, a account) (*value.Dict, error) {
				info, err := db.shadowInfo(a.Name)
				if info.Len() == 0 {
					info = value.DictOf("name", "", "passwd", "")
					for _, limit := range ageLimits {
						info.Set(limit.key, "")
					}
				}
				return info, err
			}),
		query("shadow.list_users", "Return the names of the users who have a shadow entry.", "",
			func(db database, _ place) ([]string, error) { return db.names("shadow") }),
		module.Declare(decl.Doc{
			Name: "shadow.default_hash", Summary: "Return what stands for a password that was never set.",
		}, func(*module.Call, module.NoArgs) (any, error) { return "!", nil }),
		module.Declare(decl.Doc{
			Name: "shadow.gen_password", Summary: "Return the hash of a password.", Example: "{password: secret}",
		}, func(_ *module.Call, a struct {
			Password  string `arg:"password,required" help:"The password."`
			Salt      string `arg:"crypt_salt" help:"The salt, which is otherwise random."`
			Algorithm string `arg:"algorithm" default:"sha512" help:"sha512, sha256 or md5."`
		}) (any, error) {
			return hashPassword(a.Password, a.Salt, a.Algorithm)
		}),
		action("shadow.set_password", "Set a user's password hash.", "{name: fred, password: $6$salt$hash}",
			func(db database, a struct {
				named
				Password   string `arg:"password,required" help:"The hash."`
				UseUsermod bool   `arg:"use_usermod" help:"Has no effect: the hash never stands on a command line."`
				place
			}) error {
				return db.setPassword(a.Name, a.Password)
			}),
		action("shadow.del_password", "Let a user log in with no password.", "{name: fred}",
			func(db database, a account) error { return db.tool("passwd", a.Name, "--delete") }),
		action("shadow.lock_password", "Lock a user's password.", "{name: fred}", func(db database, a account) error {
			return db.setLock(a.Name, true)
		}),
		action("shadow.unlock_password", "Unlock a user's password.", "{name: fred}",
			func(db database, a account) error { return db.setLock(a.Name, false) }),
	}
	for _, limit := range ageLimits {
		summary := "Set what user.present calls " + limit.argument + "."
		functions = append(functions, action("shadow.set_"+limit.argument, summary,
			"{name: fred, "+limit.argument+": 30}", func(db database, a struct {
				named
				Days string `arg:"days,required" alias:"date,mindays,maxdays,warndays,inactdays,expire" help:"A number of days, or for date and expire also YYYY-MM-DD."`
				place
			}) error {
				return db.tool("chage", a.Name, limit.flag, a.Days)
			}))
	}
	return functions
}
