package accounts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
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
	LoginClass any      `arg:"loginclass" help:"For the BSDs, and passed over on Linux."`
	NoLogInit  bool     `arg:"nologinit" help:"Leave a new user out of lastlog and faillog."`
	UserGroup  *bool    `arg:"usergroup,keyword" help:"Whether the primary group is one with the user's name."`
	_          struct{} `ignored:"win_homedrive,win_profile,win_logonscript,win_description"`
}

// gecos is the fields of a user's description, in the order of gecosKeys. Those that are nil stay as they are.
type gecos [len(gecosKeys)]*string

func (u newUser) gecos() gecos {
	return gecos{u.FullName, u.RoomNumber, u.WorkPhone, u.HomePhone, u.Other}
}

func (g gecos) check() error {
	for _, field := range g[:len(g)-1] {
		if field != nil && strings.Contains(*field, ",") {
			return fmt.Errorf("unsupported char ',' in %s", *field)
		}
	}
	return nil
}

func (g gecos) over(current *value.Dict) string {
	var fields []string
	for i, field := range g {
		fields = append(fields, *cmp.Or(field, new(current.GetString(gecosKeys[i]))))
	}
	return strings.TrimRight(strings.Join(fields, ","), ",")
}

func (u newUser) groups() []string { return decl.SplitCommas(value.Strings(u.Groups)...) }

func (u newUser) numbering() []string {
	if u.UID == nil {
		return nil
	}
	return append(flagged(map[string]bool{"-o": !u.Unique}), "-u", strconv.Itoa(*u.UID))
}

// primary returns the primary group that the arguments name. A group with the user's name serves if there is one.
func (u newUser) primary(db database, isNew bool) (string, error) {
	if u.GID != "" || u.UserGroup == nil && !isNew || u.UserGroup != nil && !*u.UserGroup {
		return u.GID, nil
	}
	own, err := db.groupInfo(u.Name)
	return own.GetString("name"), err
}

// listedIn returns the groups that are to list a new user as a member. As in Salt, the primary one alone is not.
func (u newUser) listedIn(db database, primary string) ([]string, error) {
	groups := sortedSet(u.groups())
	if len(groups) != 1 || primary == "" {
		return groups, nil
	}
	name, _, err := db.findGroup(primary)
	return without(groups, name), err
}

func (u newUser) add(db database) error {
	primary, err := u.primary(db, true)
	if err = errors.Join(err, u.gecos().check()); err != nil {
		return err
	}
	groups, err := u.listedIn(db, primary)
	if err != nil {
		return err
	}
	choose := primary == "" && u.UserGroup != nil
	options := append(u.numbering(), flagged(map[string]bool{
		"-m": u.CreateHome, "-M": !u.CreateHome, "-r": u.System, "-l": u.NoLogInit, "-U": choose &&
			*u.UserGroup, "-N": choose && !*u.UserGroup,
	})...)
	for _, pair := range [][]string{
		{"-g", primary}, {"-G", strings.Join(groups, ",")}, {"-d", u.Home}, {"-s", u.Shell}, {"-c", u.gecos().over(nil)},
	} {
		if pair[1] != "" {
			options = append(options, pair...)
		}
	}
	return db.create("useradd", "passwd", u.Name, options...)
}

type userArgs struct {
	newUser
	OptionalGroups []string `arg:"optional_groups" help:"Further groups, of which those that do not exist are passed over."`
	RemoveGroups   bool     `arg:"remove_groups" default:"true" help:"Leave the groups that are not named, if any are."`
	AllowUIDChange bool     `arg:"allow_uid_change" help:"Allow an existing user's number to change."`
	AllowGIDChange bool     `arg:"allow_gid_change" help:"Allow an existing user's primary group to change."`
	passwordArgs
	localArg
}

// identity compares the user's number and primary group.
func (u userArgs) identity(db database, info *value.Dict) (found []difference, _ error) {
	const refusal = "changing %[1]s (%[2]v -> %[3]v) not permitted, set allow_%[1]s_change to True " +
		"to force this change. Note that this will not change file ownership"
	if u.UID != nil && info.Get("uid") != *u.UID {
		if !u.AllowUIDChange {
			return nil, fmt.Errorf(refusal, "uid", info.Get("uid"), *u.UID)
		}
		found = append(found, difference{
			"uid", *u.UID, func() error { return db.tool("usermod", u.Name, u.numbering()...) },
		})
	}
	primary, err := u.primary(db, false)
	if primary == "" || primary == value.Str(info.Get("gid")) {
		return found, err
	}
	_, gid, err := db.findGroup(primary)
	if err != nil || info.Get("gid") == gid {
		return found, err
	} else if !u.AllowGIDChange {
		return nil, fmt.Errorf(refusal, "gid", info.Get("gid"), primary)
	}
	return append(found, difference{
		"gid", primary, func() error { return db.tool("usermod", u.Name, "-g", primary) },
	}), nil
}

// membership compares the groups, leaving out as Salt does the one that is to be primary.
func (u userArgs) membership(db database, info *value.Dict) ([]difference, error) {
	oldGID := value.Str(info.Get("gid"))
	named, err := u.primary(db, false)
	primary, _, primaryErr := db.findGroup(cmp.Or(named, oldGID))
	old, oldErr := db.entries("group", oldGID)
	err = cmp.Or(err, primaryErr, oldErr)
	var wanted []string
	for i, group := range append(u.groups(), u.OptionalGroups...) {
		name, _, lookupErr := db.findGroup(group)
		err = cmp.Or(err, lookupErr)
		if name != "" || i < len(u.groups()) {
			wanted = append(wanted, cmp.Or(name, group))
		}
	}
	exact := u.RemoveGroups && (u.Groups != nil || len(wanted) > 0)
	current := without(value.Strings(info.Get("groups")), primary)
	// A group that stops being primary keeps the user only if it lists them.
	if len(old) > 0 && !slices.Contains(decl.SplitCommas(old[0][3]), u.Name) {
		current = without(current, old[0][0])
	}
	if !slices.Contains(wanted, u.Name) {
		current = without(current, u.Name)
	}
	wanted = sortedSet(without(wanted, cmp.Or(primary, named)))
	if len(without(wanted, current...)) == 0 && (!exact || slices.Equal(wanted, current)) {
		return nil, err
	}
	options := append(flagged(map[string]bool{"-a": !exact}), "-G", strings.Join(wanted, ","))
	return []difference{{"groups", wanted, func() error { return db.tool("usermod", u.Name, options...) }}}, err
}

func (u userArgs) details(db database, info *value.Dict) (found []difference) {
	differs := func(key, wanted, flag, setting string) {
		if wanted != info.GetString(key) {
			found = append(found, difference{
				key, wanted, func() error { return db.tool("usermod", u.Name, flag, setting) },
			})
		}
	}
	home := cmp.Or(u.Home, info.GetString("home"))
	differs("home", home, "-d", home)
	differs("shell", cmp.Or(u.Shell, info.GetString("shell")), "-s", u.Shell)
	for i, field := range u.gecos() {
		if field != nil {
			differs(gecosKeys[i], *field, "-c", u.gecos().over(info))
		}
	}
	if u.CreateHome && filepath.IsAbs(home) && !hostfs.Exists(home) {
		found = append(found, difference{"homeDoesNotExist", home, func() error { return db.makeHome(u.Name, home) }})
	}
	return found
}

func (db database) makeHome(name, home string) error {
	info, err := db.userInfo(name)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(filepath.Clean(home)), 0o755)
	}
	if err != nil {
		return err
	}
	return hostfs.MakeDirs(home, hostfs.Perms{
		User: info.Get("uid"), Group: info.Get("gid"), Mode: hostfs.Mode{Bits: 0o755, Set: true},
	})
}

// snapshot is a user's entries in passwd and shadow.
type snapshot struct{ info, shadow *value.Dict }

func (db database) snapshotOf(name string) (snapshot, error) {
	info, err := db.userInfo(name)
	shadow, shadowErr := db.shadowInfo(name)
	return snapshot{info, shadow}, errors.Join(err, shadowErr)
}

func (u userArgs) differences(db database, now snapshot) ([]difference, error) {
	identity, err := u.identity(db, now.info)
	if err != nil {
		return nil, err
	}
	membership, err := u.membership(db, now.info)
	return slices.Concat(identity, membership, u.details(db, now.info),
		u.passwordArgs.differences(db, u.Name, now.shadow)), err
}

// converge returns the user as it is afterwards, even if some of it could not be mended.
func (u userArgs) converge(db database) (snapshot, error) {
	failure := converge(func() ([]difference, error) {
		now, err := db.snapshotOf(u.Name)
		if err != nil {
			return nil, err
		}
		return u.differences(db, now)
	})
	after, err := db.snapshotOf(u.Name)
	return after, errors.Join(failure, err)
}

func (u userArgs) create(db database) (state.Outcome, error) {
	if err := u.add(db); err != nil {
		return state.Outcome{}, err
	}
	made, err := db.shadowInfo(u.Name)
	extras := describe(u.passwordArgs.differences(db, u.Name, made))
	after, failure := u.converge(db)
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
	return state.Outcome{
		Comment: fmt.Sprintf("New user %s created", u.Name), Changes: after.info,
	}, errors.Join(err, failure)
}

func (u userArgs) update(db database, before snapshot) (state.Outcome, error) {
	hadHome := hostfs.Exists(before.info.GetString("home"))
	after, err := u.converge(db)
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
	db := args.in(step.Context)
	before, err := db.snapshotOf(args.Name)
	if err = errors.Join(err, args.gecos().check()); err != nil {
		return state.Plan{}, err
	}
	if before.info.Len() == 0 {
		return state.Plan{
			Comment: fmt.Sprintf("User %s set to be added", args.Name), Apply: func() (state.Outcome, error) {
				return args.create(db)
			},
		}, nil
	}
	differences, err := args.differences(db, before)
	if len(differences) == 0 {
		return state.Plan{Comment: fmt.Sprintf("User %s is present and up to date", args.Name)}, err
	}
	return state.Plan{
		Comment: listed("The following user attributes are set to be changed:\n", differences),
		Apply:   func() (state.Outcome, error) { return args.update(db, before) },
	}, err
}

type removalArgs struct {
	named
	Purge bool `arg:"purge" alias:"remove" help:"Delete the home directory and mail too."`
	Force bool `arg:"force" help:"Go ahead even if the user is logged in."`
}

func (r removalArgs) remove(db database) error {
	return db.tool("userdel", r.Name, flagged(map[string]bool{"-r": r.Purge, "-f": r.Force})...)
}

func userAbsent(step *state.Step, args struct {
	removalArgs
	localArg
}) (state.Plan, error) {
	db := args.in(step.Context)
	info, err := db.userInfo(args.Name)
	if info.Len() == 0 {
		return state.Plan{Comment: fmt.Sprintf("User %s is not present", args.Name)}, err
	}
	return state.Plan{Comment: fmt.Sprintf("User %s set for removal", args.Name), Apply: func() (state.Outcome, error) {
		failure, changes := args.remove(db), value.NewDict()
		for _, group := range value.Strings(info.Get("groups")) {
			if left, err := db.groupInfo(group); err == nil && left.Len() == 0 {
				changes.Set(group+" group", "removed")
			}
		}
		if left, err := db.userInfo(args.Name); err == nil && left.Len() == 0 {
			changes.Set(args.Name, "removed")
		}
		return state.Outcome{Comment: "Removed user " + args.Name, Changes: changes}, failure
	}}, err
}
