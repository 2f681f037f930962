package shell

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Account is a user of this machine.
type Account struct {
	Name, Home string
	UID, GID   int
}

// LookupUser finds a user by name, in the local files or through the system's name service.
func LookupUser(ctx context.Context, name string) (Account, error) {
	found, err := user.Lookup(name)
	if err != nil {
		entries, _ := Getent(ctx, "passwd", name) // A host need not have getent.
		if len(entries) == 0 {
			return Account{}, fmt.Errorf("user '%s' %w", name, ErrNoUser)
		}
		fields := entries[0]
		found = &user.User{Username: fields[0], Uid: fields[2], Gid: fields[3], HomeDir: fields[5]}
	}
	uid, uidErr := strconv.Atoi(found.Uid)
	gid, gidErr := strconv.Atoi(found.Gid)
	return Account{Name: found.Username, Home: found.HomeDir, UID: uid, GID: gid}, cmp.Or(uidErr, gidErr)
}

// UserName finds a user's name by their number, in the local files or through the system's name service.
func UserName(ctx context.Context, uid int) (string, error) {
	if found, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return found.Username, nil
	}
	entries, _ := Getent(ctx, "passwd", strconv.Itoa(uid)) // A host need not have getent.
	if len(entries) == 0 {
		return "", fmt.Errorf("user %d %w", uid, ErrNoUser)
	}
	return entries[0][0], nil
}

func lookupGroup(ctx context.Context, name string) (int, error) {
	if found, err := user.LookupGroup(name); err == nil {
		return strconv.Atoi(found.Gid)
	}
	if entries, _ := Getent(ctx, "group", name); len(entries) > 0 {
		return strconv.Atoi(entries[0][2])
	}
	return 0, fmt.Errorf("group '%s' is not available", name)
}

// identity is whom a command runs as. The zero value is this process's own.
type identity struct {
	credential *syscall.Credential
	env        map[string]string
}

func identityFor(ctx context.Context, command Command) (identity, error) {
	if command.RunAs == "" && command.Group == "" {
		return identity{}, nil
	}
	ctx = WithDefaults(ctx, "", nil)
	account := Account{UID: os.Geteuid(), GID: os.Getegid()}
	var who identity
	var err error
	if command.RunAs != "" {
		if account, err = LookupUser(ctx, command.RunAs); err != nil {
			return who, err
		}
		who.env = loginEnvironment(ctx, account, command)
	}
	gid := account.GID
	if command.Group != "" {
		if gid, err = lookupGroup(ctx, command.Group); err != nil {
			return who, err
		}
	}
	if os.Geteuid() != 0 {
		if account.UID != os.Geteuid() || command.Group != "" && gid != os.Getegid() {
			return who, fmt.Errorf("only root can run a command as '%s'",
				strings.Trim(command.RunAs+":"+command.Group, ":"))
		}
		return who, nil
	}
	who.credential = &syscall.Credential{Uid: uint32(account.UID), Gid: uint32(gid), NoSetGroups: command.RunAs == ""}
	if command.RunAs == "" {
		return who, nil
	}
	groups, err := account.Groups(ctx)
	for _, each := range groups {
		who.credential.Groups = append(who.credential.Groups, uint32(each))
	}
	return who, err
}

// Groups returns the numbers of the user's groups, the primary one included.
func (a Account) Groups(ctx context.Context) ([]int, error) {
	listed, err := Output(ctx, "getent", "initgroups", "--", a.Name)
	listed = strings.TrimPrefix(listed, a.Name)
	if err != nil {
		// Only glibc's getent has that table. id is second best: it adds the primary group of a user with the same
		// number.
		listed, err = Output(ctx, "id", "-G", "--", a.Name)
	}
	groups := []int{a.GID}
	for field := range strings.FieldsSeq(listed) {
		gid, notNumber := strconv.Atoi(field)
		err = cmp.Or(err, notNumber)
		if !slices.Contains(groups, gid) {
			groups = append(groups, gid)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the groups of '%s': %w", a.Name, err)
	}
	return groups, nil
}

// loginEnvironment asks su, as Salt does, so that the user's profile counts. An account that cannot log in still
// gets its name and home.
func loginEnvironment(ctx context.Context, account Account, command Command) map[string]string {
	const marker = "<<brine-environment>>"
	env := map[string]string{}
	if su := Which("su"); su != "" && os.Geteuid() == 0 {
		script := fmt.Sprintf("printf '%s'; env -0; printf '%[1]s'", marker)
		argv := []string{su, "-s", cmp.Or(command.Shell, DefaultShell), "-c", script, "-", account.Name}
		printed, _ := Run(ctx, Command{Argv: argv, Timeout: command.Timeout})
		if parts := strings.Split(printed.Stdout, marker); len(parts) == 3 {
			env = parseEnv(strings.Split(parts[1], "\x00"))
		}
	}
	delete(env, "PWD")
	env["USER"], env["LOGNAME"], env["HOME"] = account.Name, account.Name, account.Home
	return env
}
