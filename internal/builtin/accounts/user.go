package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/hostfs"
	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

type newUser struct {
	named
	UID        *int     `arg:"uid" help:"The user's number."`
	GID        string   `arg:"gid" help:"The primary group's name or number."`
	Groups     any      `arg:"groups" help:"The other groups."`
	Home       string   `arg:"home" help:"The home directory."`
	Shell      string   `arg:"shell" help:"The login shell."`
	Unique     bool     `arg:"unique" default:"true" help:"Refuse a number that another user has."`
	System     bool     `arg:"system" help:"Number a new user as a system one."`
	FullName   *string  `arg:"fullname" help:"The full name."`
	RoomNumber *string  `arg:"roomnumber" help:"The room."`
	WorkPhone  *string  `arg:"workphone" help:"The telephone number at work."`
	HomePhone  *string  `arg:"homephone" help:"The telephone number at home."`
	Other      *string  `arg:"other" help:"The rest of the description."`
	CreateHome bool     `arg:"createhome" default:"true" help:"Make the home directory if it is missing."`
	NoLogInit  bool     `arg:"nologinit" help:"Leave a new user out of lastlog and faillog."`
	UserGroup  *bool    `arg:"usergroup" help:"Whether the primary group is one with the user's name."`
	_          struct{} `unsupported:"root,local" ignored:"loginclass,win_homedrive,win_profile,win_logonscript,win_description"`
}

func (u newUser) gecosFields() []*string {
	return []*string{u.FullName, u.RoomNumber, u.WorkPhone, u.HomePhone, u.Other}
}

func (u newUser) checkGecos() error {
	for _, field := range u.gecosFields()[:len(gecosKeys)-1] {
		if field != nil && strings.Contains(*field, ",") {
			return fmt.Errorf("unsupported char ',' in %s", *field)
		}
	}
	return nil
}

func (u newUser) gecos(current *value.Dict) string {
	var fields []string
	for i, field := range u.gecosFields() {
		fields = append(fields, *cmp.Or(field, new(current.GetString(gecosKeys[i]))))
	}
	return strings.TrimRight(strings.Join(fields, ","), ",")
}

func (u newUser) groups() []string { return commaList(value.Strings(u.Groups)...) }

func (u newUser) numbering() []string {
	if u.UID == nil {
		return nil
	}
	return append(flagged(map[string]bool{"-o": !u.Unique}), "-u", strconv.Itoa(*u.UID))
}

// primary returns the primary group that the arguments name. A group with the user's name serves if there is one.
func (u newUser) primary(ctx context.Context, isNew bool) (string, error) {
	if u.GID != "" || u.UserGroup == nil && !isNew || u.UserGroup != nil && !*u.UserGroup {
		return u.GID, nil
	}
	own, err := groupInfo(ctx, u.Name)
	return own.GetString("name"), err
}

func (u newUser) add(ctx context.Context) error {
	primary, err := u.primary(ctx, true)
	if err = errors.Join(err, u.checkGecos()); err != nil {
		return err
	}
	choose := primary == "" && u.UserGroup != nil
	options := append(u.numbering(), flagged(map[string]bool{
		"-m": u.CreateHome, "-M": !u.CreateHome, "-r": u.System, "-l": u.NoLogInit, "-U": choose && *u.UserGroup, "-N": choose && !*u.UserGroup,
	})...)
	for _, pair := range [][]string{{"-g", primary}, {"-G", strings.Join(u.groups(), ",")}, {"-d", u.Home}, {"-s", u.Shell}, {"-c", u.gecos(nil)}} {
		if pair[1] != "" {
			options = append(options, pair...)
		}
	}
	return tool(ctx, "useradd", u.Name, options...)
}

type userArgs struct {
	newUser
	OptionalGroups []string `arg:"optional_groups" help:"Further groups, of which those that do not exist are passed over."`
	RemoveGroups   bool     `arg:"remove_groups" default:"true" help:"Leave the groups that are not named, if any are."`
	AllowUIDChange bool     `arg:"allow_uid_change" help:"Allow an existing user's number to change."`
	AllowGIDChange bool     `arg:"allow_gid_change" help:"Allow an existing user's primary group to change."`
	passwordArgs
}

// identity compares the user's number and primary group.
func (u userArgs) identity(ctx context.Context, info *value.Dict) (found []difference, _ error) {
	const refusal = "changing %[1]s (%[2]v -> %[3]v) not permitted, set allow_%[1]s_change to True to force this change. " +
		"Note that this will not change file ownership"
	if u.UID != nil && info.Get("uid") != *u.UID {
		if !u.AllowUIDChange {
			return nil, fmt.Errorf(refusal, "uid", info.Get("uid"), *u.UID)
		}
		found = append(found, difference{"uid", *u.UID, func() error { return tool(ctx, "usermod", u.Name, u.numbering()...) }})
	}
	primary, err := u.primary(ctx, false)
	if primary == "" || primary == value.Str(info.Get("gid")) {
		return found, err
	}
	_, gid, err := findGroup(ctx, primary)
	if err != nil || info.Get("gid") == gid {
		return found, err
	} else if !u.AllowGIDChange {
		return nil, fmt.Errorf(refusal, "gid", info.Get("gid"), primary)
	}
	return append(found, difference{"gid", primary, func() error { return tool(ctx, "usermod", u.Name, "-g", primary) }}), nil
}

// membership compares the groups, leaving the primary one out as Salt does.
func (u userArgs) membership(ctx context.Context, info *value.Dict) ([]difference, error) {
	primary, _, err := findGroup(ctx, value.Str(info.Get("gid")))
	var wanted []string
	for i, group := range append(u.groups(), u.OptionalGroups...) {
		name, _, lookupErr := findGroup(ctx, group)
		if err = cmp.Or(err, lookupErr); name != "" || i < len(u.groups()) {
			wanted = append(wanted, cmp.Or(name, group))
		}
	}
	current := without(value.Strings(info.Get("groups")), primary)
	if !slices.Contains(wanted, u.Name) {
		current = without(current, u.Name)
	}
	wanted = sortedSet(without(wanted, primary))
	exact := u.RemoveGroups && (u.Groups != nil || len(wanted) > 0)
	if len(without(wanted, current...)) == 0 && (!exact || slices.Equal(wanted, current)) {
		return nil, err
	}
	options := append(flagged(map[string]bool{"-a": !exact}), "-G", strings.Join(wanted, ","))
	return []difference{{"groups", wanted, func() error { return tool(ctx, "usermod", u.Name, options...) }}}, err
}

func (u userArgs) details(ctx context.Context, info *value.Dict) (found []difference) {
	differs := func(key, wanted, flag, setting string) {
		if wanted != info.GetString(key) {
			found = append(found, difference{key, wanted, func() error { return tool(ctx, "usermod", u.Name, flag, setting) }})
		}
	}
	home := cmp.Or(u.Home, info.GetString("home"))
	differs("home", home, "-d", home)
	differs("shell", cmp.Or(u.Shell, info.GetString("shell")), "-s", u.Shell)
	for i, field := range u.gecosFields() {
		if field != nil {
			differs(gecosKeys[i], *field, "-c", u.gecos(info))
		}
	}
	if u.CreateHome && filepath.IsAbs(home) && !hostfs.Exists(home) {
		found = append(found, difference{"homeDoesNotExist", home, func() error { return makeHome(ctx, u.Name, home) }})
	}
	return found
}

func makeHome(ctx context.Context, name, home string) error {
	info, err := userInfo(ctx, name)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(filepath.Clean(home)), 0o755)
	}
	if err != nil {
		return err
	}
	return hostfs.MakeDirs(home, hostfs.Perms{User: info.Get("uid"), Group: info.Get("gid"), Mode: hostfs.Mode{Bits: 0o755, Set: true}})
}

// snapshot is a user's entries in passwd and shadow.
type snapshot struct{ info, shadow *value.Dict }

func snapshotOf(ctx context.Context, name string) (snapshot, error) {
	info, err := userInfo(ctx, name)
	shadow, shadowErr := shadowInfo(ctx, name)
	return snapshot{info, shadow}, errors.Join(err, shadowErr)
}

func (u userArgs) differences(ctx context.Context, now snapshot) ([]difference, error) {
	identity, err := u.identity(ctx, now.info)
	if err != nil {
		return nil, err
	}
	membership, err := u.membership(ctx, now.info)
	return slices.Concat(identity, membership, u.details(ctx, now.info), u.passwordArgs.differences(ctx, u.Name, now.shadow)), err
}

// settle returns the user as it is afterwards, even if some of it could not be mended.
func (u userArgs) settle(ctx context.Context) (snapshot, error) {
	failure := settle(func() ([]difference, error) {
		now, err := snapshotOf(ctx, u.Name)
		if err != nil {
			return nil, err
		}
		return u.differences(ctx, now)
	})
	after, err := snapshotOf(ctx, u.Name)
	return after, errors.Join(failure, err)
}

func (u userArgs) create(ctx context.Context) (state.Outcome, error) {
	if err := u.add(ctx); err != nil {
		return state.Outcome{}, err
	}
	made, err := shadowInfo(ctx, u.Name)
	extras := describe(u.passwordArgs.differences(ctx, u.Name, made))
	after, failure := u.settle(ctx)
	if _, set := extras.Delete("passwd"); set {
		extras.Set("password", redacted)
	} else if _, emptied := extras.Delete("empty_password"); emptied {
		extras.Set("password", "")
	}
	if failure == nil {
		after.info.Update(extras)
	}
	if !u.CreateHome {
		after.info.Set("home", "")
	}
	return state.Outcome{Comment: fmt.Sprintf("New user %s created", u.Name), Changes: after.info}, errors.Join(err, failure)
}

func (u userArgs) update(ctx context.Context, before snapshot) (state.Outcome, error) {
	hadHome := hostfs.Exists(before.info.GetString("home"))
	after, err := u.settle(ctx)
	changes := value.NewDict()
	for _, pair := range [][2]*value.Dict{{before.info, after.info}, {before.shadow, after.shadow}} {
		for key, updated := range pair[1].All() {
			if !value.Equal(pair[0].Get(key), updated) {
				changes.Set(key, updated)
			}
		}
	}
	if changes.Has("passwd") {
		changes.Set("passwd", redacted)
	}
	if home := after.info.GetString("home"); !hadHome && hostfs.Exists(home) {
		changes.Set("home", home)
	}
	return state.Outcome{Comment: "Updated user " + u.Name, Changes: changes}, err
}

func userPresent(step *state.Step, args userArgs) (state.Plan, error) {
	ctx := step.Context
	before, err := snapshotOf(ctx, args.Name)
	if err = errors.Join(err, args.checkGecos()); err != nil {
		return state.Plan{}, err
	}
	if before.info.Len() == 0 {
		return state.Plan{Comment: fmt.Sprintf("User %s set to be added", args.Name), Apply: func() (state.Outcome, error) { return args.create(ctx) }}, nil
	}
	differences, err := args.differences(ctx, before)
	if len(differences) == 0 {
		return state.Plan{Comment: fmt.Sprintf("User %s is present and up to date", args.Name)}, err
	}
	return state.Plan{
		Comment: listed("The following user attributes are set to be changed:\n", differences),
		Apply:   func() (state.Outcome, error) { return args.update(ctx, before) },
	}, err
}

type removalArgs struct {
	named
	Purge bool `arg:"purge" alias:"remove" help:"Delete the home directory and mail too."`
	Force bool `arg:"force" help:"Go ahead even if the user is logged in."`
}

func (r removalArgs) remove(ctx context.Context) error {
	return tool(ctx, "userdel", r.Name, flagged(map[string]bool{"-r": r.Purge, "-f": r.Force})...)
}

func userAbsent(step *state.Step, args removalArgs) (state.Plan, error) {
	info, err := userInfo(step.Context, args.Name)
	if info.Len() == 0 {
		return state.Plan{Comment: fmt.Sprintf("User %s is not present", args.Name)}, err
	}
	return state.Plan{Comment: fmt.Sprintf("User %s set for removal", args.Name), Apply: func() (state.Outcome, error) {
		failure, changes := args.remove(step.Context), value.NewDict()
		for _, group := range value.Strings(info.Get("groups")) {
			if left, err := groupInfo(step.Context, group); err == nil && left.Len() == 0 {
				changes.Set(group+" group", "removed")
			}
		}
		if left, err := userInfo(step.Context, args.Name); err == nil && left.Len() == 0 {
			changes.Set(args.Name, "removed")
		}
		return state.Outcome{Comment: "Removed user " + args.Name, Changes: changes}, failure
	}}, err
}
