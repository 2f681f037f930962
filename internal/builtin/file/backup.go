package file

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

// backupStamp is Salt's, except that Salt puts an underscore before the microseconds.
const backupStamp = "Mon_Jan_02_15:04:05.000000_2006"

func wantsBackup(call *module.Call, mode any) bool {
	if !value.Truth(mode) {
		mode = call.Opts().Get("backup_mode")
	}
	return value.Str(mode) == "minion" || value.Str(mode) == "both"
}

func backupPrefix(call *module.Call, path string) string {
	return filepath.Join(call.Host.CacheDir, "file_backup", hostfs.Realpath(path)) + "_"
}

func keepBackup(call *module.Call, path string) error {
	copyPath := backupPrefix(call, path) + strings.Replace(time.Now().Format(backupStamp), ".", "_", 1)
	if err := os.MkdirAll(filepath.Dir(copyPath), 0o700); err != nil {
		return err
	}
	return hostfs.CopyTree(hostfs.Realpath(path), copyPath, hostfs.PermsOf)
}

// BackUp copies a file that another module is about to replace, if mode or the backup_mode setting asks for that.
func BackUp(call *module.Call, mode any, path string) error {
	if !wantsBackup(call, mode) {
		return nil
	}
	return keepBackup(call, path)
}

type backup struct {
	hostfs.Entry
	made time.Time
}

// backupsOf returns a file's backups, newest first.
func backupsOf(call *module.Call, path string) ([]backup, error) {
	prefix := backupPrefix(call, hostfs.ExpandUser(path))
	entries, err := hostfs.Walk(filepath.Dir(prefix), 1)
	var backups []backup
	for _, entry := range entries {
		stamp, ok := strings.CutPrefix(entry.Path, prefix)
		if dot := strings.IndexByte(backupStamp, '.'); ok && len(stamp) == len(backupStamp) {
			if made, err := time.Parse(backupStamp, stamp[:dot]+"."+stamp[dot+1:]); err == nil {
				backups = append(backups, backup{entry, made})
			}
		}
	}
	slices.SortFunc(backups, func(a, b backup) int { return b.made.Compare(a.made) })
	return backups, err
}

type listBackupsArgs struct {
	pathArg
	Limit int `arg:"limit" help:"How many of the newest to list."`
}

type backupArgs struct {
	pathArg
	ID int `arg:"backup_id,required" help:"The backup's number in file.list_backups."`
}

func backupFunctions() []*module.Function {
	const example = "{path: /etc/app.conf, backup_id: 0}"
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "file.list_backups", Summary: "List the backups of a managed file, newest first.", Example: pathExample,
		}, listBackups).Alias("file.list_backup"),
		module.Declare(decl.Doc{
			Name: "file.list_backups_dir", Summary: "List the backups of each file in a directory.",
			Example: "{path: /etc/app/}",
		}, listBackupsInDir),
		module.Declare(decl.Doc{
			Name: "file.restore_backup", Summary: "Put a backup back, after backing up the present content.",
			Example: example,
		},
			func(call *module.Call, args backupArgs) (any, error) {
				return args.use(call, "restored", func(location string) error {
					if hostfs.IsFile(args.path()) {
						if err := keepBackup(call, args.path()); err != nil {
							return err
						}
						return hostfs.CopyFile(location, hostfs.Realpath(args.path()), hostfs.Perms{})
					}
					return hostfs.CopyTree(location, args.path(), hostfs.PermsOf)
				})
			}),
		module.Declare(decl.Doc{
			Name: "file.delete_backup", Summary: "Delete one backup of a managed file.", Example: example,
		},
			func(call *module.Call, args backupArgs) (any, error) {
				return args.use(call, "removed", os.Remove)
			}).Alias("file.remove_backup"),
	}
}

func listBackups(call *module.Call, args listBackupsArgs) (any, error) {
	backups, err := backupsOf(call, args.Path)
	listed := value.NewDict()
	for i, backup := range backups {
		if args.Limit <= 0 || i < args.Limit {
			listed.Set(i, value.DictOf("Backup Time", backup.made.Format("Mon Jan 02 2006 15:04:05.000000"),
				"Size", backup.Info.Size(), "Location", backup.Path))
		}
	}
	return listed, err
}

func listBackupsInDir(call *module.Call, args listBackupsArgs) (any, error) {
	dir := args.path()
	if !hostfs.IsDir(dir) {
		dir = filepath.Dir(dir)
	}
	entries, err := hostfs.Walk(strings.TrimSuffix(backupPrefix(call, dir), "_"), 1)
	listed := value.NewDict()
	for _, entry := range entries {
		name := entry.Info.Name()
		name = name[:max(len(name)-len("_"+backupStamp), 0)]
		if err != nil || name == "" || listed.Has(name) || entry.Info.IsDir() {
			continue
		}
		var backups any
		backups, err = listBackups(call, listBackupsArgs{pathArg{filepath.Join(dir, name)}, args.Limit})
		listed.Set(name, backups)
	}
	return listed, err
}

func (a backupArgs) use(call *module.Call, verb string, action func(location string) error) (any, error) {
	backups, err := backupsOf(call, a.Path)
	if a.ID < 0 || a.ID >= len(backups) {
		return value.DictOf("result", false,
			"comment", fmt.Sprintf("backup_id '%d' does not exist for %s", a.ID, a.Path)), err
	}
	location := backups[a.ID].Path
	return value.DictOf("result", true, "comment", "Successfully "+verb+" "+location), action(location)
}
