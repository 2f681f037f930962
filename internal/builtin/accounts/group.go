package accounts

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type named struct {
	Name string `arg:"name,required" help:"The account's name."`
}

type nonUniqueArg struct {
	NonUnique bool `arg:"non_unique,keyword" help:"Allow a number that another group has."`
}

func (n nonUniqueArg) numbering(gid string) []string {
	return append(flagged(map[string]bool{"-o": n.NonUnique}), "-g", gid)
}

type newGroup struct {
	named
	GID    *int `arg:"gid" help:"Its number."`
	System bool `arg:"system" help:"Number a new group as a system one."`
	nonUniqueArg
}

func (g newGroup) add(db database) error {
	options := flagged(map[string]bool{"-r": g.System})
	if g.GID != nil {
		options = append(options, g.numbering(strconv.Itoa(*g.GID))...)
	}
	return db.create("groupadd", "group", g.Name, options...)
}

type groupArgs struct {
	newGroup
	AddUsers []string `arg:"addusers" help:"Users who must be members."`
	DelUsers []string `arg:"delusers" help:"Users who must not be."`
	Members  any      `arg:"members" help:"Exactly who the members are."`
	localArg
}

func (db database) setMembers(group string, members []string) error {
	return db.tool("gpasswd", group, "--members", strings.Join(members, ","))
}

func (g groupArgs) differences(db database) (found []difference, _ error) {
	info, err := db.groupInfo(g.Name)
	if g.GID != nil && info.Get("gid") != *g.GID {
		found = append(found, difference{
			"gid", *g.GID, func() error { return db.tool("groupmod", g.Name, g.numbering(strconv.Itoa(*g.GID))...) },
		})
	}
	current := value.Strings(info.Get("members"))
	members := decl.SplitCommas(value.Strings(g.Members)...)
	if g.Members != nil && !slices.Equal(sortedSet(members), sortedSet(current)) {
		found = append(found, difference{"members", members, func() error { return db.setMembers(g.Name, members) }})
	}
	each := func(key, flag string, users []string) {
		if len(users) > 0 {
			found = append(found, difference{key, users, func() (err error) {
				for _, user := range users {
					err = errors.Join(err, db.tool("gpasswd", g.Name, flag, user))
				}
				return err
			}})
		}
	}
	each("addusers", "--add", without(g.AddUsers, current...))
	each("delusers", "--delete", without(g.DelUsers, without(g.DelUsers, current...)...))
	return found, err
}

func groupPresent(step *state.Step, args groupArgs) (state.Plan, error) {
	db := args.in(step.Context)
	if args.Members != nil && len(args.AddUsers)+len(args.DelUsers) > 0 {
		return state.Plan{}, errors.New(`"members" cannot be used together with "addusers" or "delusers"`)
	} else if len(without(args.AddUsers, args.DelUsers...)) < len(args.AddUsers) {
		return state.Plan{}, errors.New("the same user cannot be added and deleted")
	}
	look := func() ([]difference, error) { return args.differences(db) }
	before, err := db.groupInfo(args.Name)
	if before.Len() == 0 {
		return state.Plan{Comment: fmt.Sprintf("Group %s set to be added", args.Name),
			Apply: func() (state.Outcome, error) {
				if err := args.add(db); err != nil {
					return state.Outcome{}, err
				}
				failure := converge(look)
				made, err := db.groupInfo(args.Name)
				return state.Outcome{
					Comment: fmt.Sprintf("New group %s created", args.Name), Changes: made,
				}, errors.Join(failure, err)
			}}, err
	}
	differences, err := look()
	if len(differences) == 0 {
		return state.Plan{Comment: fmt.Sprintf("Group %s is present and up to date", args.Name)}, err
	}
	comment := listed("The following group attributes are set to be changed:\n", differences)
	return state.Plan{Comment: comment, Apply: func() (state.Outcome, error) {
		if err := converge(look); err != nil {
			left, _ := look()
			return state.Outcome{Changes: value.DictOf("Failed", describe(left))}, err
		}
		return state.Outcome{Comment: comment, Changes: value.DictOf("Final", "All changes applied successfully")}, nil
	}}, err
}

func groupAbsent(step *state.Step, args struct {
	named
	localArg
}) (state.Plan, error) {
	db := args.in(step.Context)
	info, err := db.groupInfo(args.Name)
	if info.Len() == 0 {
		return state.Plan{Comment: "Group not present"}, err
	}
	return state.Plan{Comment: fmt.Sprintf("Group %s is set for removal", args.Name),
		Apply: func() (state.Outcome, error) {
			if err := db.tool("groupdel", args.Name); err != nil {
				return state.Outcome{}, err
			}
			return state.Outcome{Comment: "Removed group " + args.Name, Changes: value.DictOf(args.Name, "")}, nil
		}}, err
}
