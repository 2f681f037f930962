package hostfs

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// UID resolves a user's name or number. None and empty text give -1.
func UID(given any) (int, error) {
	return resolveID(given, "user", "passwd", func(name string) string {
		if account, err := user.Lookup(name); err == nil {
			return account.Uid
		}
		return ""
	})
}

// GID resolves a group's name or number. None and empty text give -1.
func GID(given any) (int, error) {
	return resolveID(given, "group", "group", func(name string) string {
		if group, err := user.LookupGroup(name); err == nil {
			return group.Gid
		}
		return ""
	})
}

func resolveID(given any, kind, database string, local func(name string) string) (int, error) {
	if id, ok := given.(int); ok && id >= 0 && id < 1<<32-1 {
		return id, nil
	}
	// As for the system's call, -1 leaves it as it is.
	if !value.Truth(given) || given == -1 {
		return atomicfile.Keep, nil
	}
	name := value.Str(given)
	id := remembered("/etc/"+database, name, local)
	if id == "" && strings.Trim(name, "0123456789") == "" {
		id = name
	} else if id == "" {
		id = remoteField(database, name, 2)
	}
	number, err := strconv.ParseUint(id, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s %s is not available", kind, name)
	}
	return int(number), nil
}

// knownIDs holds the numbers of the local accounts that have been looked up.
var knownIDs sync.Map

type accountKey struct{ file, name string }

type knownID struct {
	id string
	// from describes the file as it was before the look-up.
	from fs.FileInfo
}

// remembered repeats a look-up only if the file of accounts has changed. Most states of a run name the same few.
func remembered(file, name string, lookUp func(name string) string) string {
	key := accountKey{file, name}
	info, err := os.Stat(file)
	if entry, ok := knownIDs.Load(key); ok && err == nil {
		if known := entry.(knownID); os.SameFile(known.from, info) && Raw(known.from).Ctim == Raw(info).Ctim {
			return known.id
		}
	}
	id := lookUp(name)
	// A file that changed just now could change again within its clock's tick, unnoticed.
	if id != "" && err == nil && time.Since(time.Unix(Raw(info).Ctim.Unix())) > 2*time.Second {
		knownIDs.Store(key, knownID{id, info})
	}
	return id
}

// UserName returns a user's name, or the number itself if it has none.
func UserName(uid int) any {
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return account.Username
	}
	return remoteName("passwd", uid)
}

// GroupName returns a group's name, or the number itself if it has none.
func GroupName(gid int) any {
	if group, err := user.LookupGroupId(strconv.Itoa(gid)); err == nil {
		return group.Name
	}
	return remoteName("group", gid)
}

// PrimaryGroup returns the number of a user's own group, or -1.
func PrimaryGroup(uid int) int {
	var gid string
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		gid = account.Gid
	} else {
		gid = remoteField("passwd", strconv.Itoa(uid), 3)
	}
	if number, err := strconv.Atoi(gid); err == nil {
		return number
	}
	return atomicfile.Keep
}

func remoteName(database string, id int) any {
	if name := remoteField(database, strconv.Itoa(id), 0); name != "" {
		return name
	}
	return id
}

// remoteField returns one field of an account that the local files lack, or "".
func remoteField(database, key string, field int) string {
	entries, _ := shell.Getent(context.Background(), database, key) // A host need not have getent.
	if len(entries) == 0 {
		return ""
	}
	return entries[0][field]
}
