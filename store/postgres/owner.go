package postgres

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// ownerFor returns the user that root runs Postgres as: whoever owns home already, or else an account kept for it.
func ownerFor(home string) (*syscall.Credential, error) {
	info, err := os.Stat(home)
	if err != nil {
		return nil, err
	}
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 0 {
		return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
	}
	for _, name := range []string{"brine", "postgres"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
	}
	return nil,
		errors.New("it cannot run as root, and there is no user 'brine' or 'postgres': run `useradd --system brine`")
}

// openToAll tells whether every user may enter dir and each of its parents.
func openToAll(dir string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || resolved != dir && !openToAll(resolved) {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o001 != 0 && (dir == "/" || openToAll(filepath.Dir(dir)))
}
