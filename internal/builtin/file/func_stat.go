package file

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

type followArg struct {
	Follow bool `arg:"follow_symlinks" default:"true" help:"False describes a link itself."`
}

// stat describes a dangling link itself, whatever was asked.
func (a followArg) stat(path string) (fs.FileInfo, error) {
	info, err := hostfs.Stat(path, a.Follow && hostfs.Exists(path))
	if info == nil && err == nil {
		err = fmt.Errorf("path not found: %s", path)
	}
	return info, err
}

type statsArgs struct {
	pathArg
	HashType string `arg:"hash_type" help:"Also give the file's hash of this type."`
	followArg
}

type hashArgs struct {
	pathArg
	Form      string `arg:"form" default:"sha256" help:"The type of hash."`
	ChunkSize any    `arg:"chunk_size" help:"Has no effect."`
}

type checkHashArgs struct {
	pathArg
	Hash string `arg:"file_hash,required" help:"The digest, on its own or as type=digest."`
}

type accessArgs struct {
	pathArg
	Mode string `arg:"mode,required" help:"f for existence, or r, w or x."`
}

type sourceSumArgs struct {
	FileName  string `arg:"file_name" help:"The path that the source is for."`
	Source    string `arg:"source" help:"The source."`
	Hash      string `arg:"source_hash,required" help:"A hash, or the path or URL of a file of hashes."`
	HashName  string `arg:"source_hash_name" help:"The source's name in the file of hashes."`
	Env       string `arg:"saltenv" default:"base" help:"The environment of a salt:// file."`
	VerifySSL bool   `arg:"verify_ssl" default:"true" help:"False accepts any server certificate."`
	fetch.HashSigning
}

type namedPathArg struct {
	Path string `arg:"path,required" alias:"name" help:"The path."`
}

func isOfType(name, summary string, follow bool, want fs.FileMode) *module.Function {
	return onHost(name, summary, pathExample, func(args namedPathArg) (any, error) {
		info, _ := hostfs.Stat(hostfs.ExpandUser(args.Path), follow)
		return info != nil && info.Mode().Type() == want, nil
	})
}

func statFunctions() []*module.Function {
	return []*module.Function{
		isOfType("file_exists", "Tell whether a path leads to a regular file.", true, 0),
		isOfType("directory_exists", "Tell whether a path leads to a directory.", true, fs.ModeDir),
		isOfType("is_link", "Tell whether a path is a symbolic link.", false, fs.ModeSymlink),
		isOfType("is_fifo", "Tell whether a path leads to a named pipe.", true, fs.ModeNamedPipe),
		isOfType("is_blkdev", "Tell whether a path leads to a block device.", true, fs.ModeDevice),
		isOfType("is_chrdev", "Tell whether a path leads to a character device.", true, fs.ModeDevice|fs.ModeCharDevice),
		onPath("is_hardlink", "Tell whether a path has more than one hard link.", func(path string) (any, error) {
			info, err := hostfs.Stat(path, false)
			return info != nil && hostfs.Raw(info).Nlink > 1, err
		}),
		onPath("path_exists_glob", "Tell whether any path matches a glob.", func(path string) (any, error) {
			return len(hostfs.Glob(path)) > 0, nil
		}),
		onHost("stats", "Return a path's type, size, owner, mode and times.", pathExample, statsArgs.stats),
		onPath("lstat", "Return the kernel's description of a path, or nothing if it is missing.", lstat),
		onPath("statvfs", "Return the size and free space of a path's file system.", statvfs),
		onPath("diskusage", "Return the bytes in a file, or in all the files under a directory.", diskUsage),
		onHost("access", "Tell whether the agent may use a path.", "{path: /etc/app.conf, mode: w}", accessArgs.access),
		onHost("get_hash", "Return a file's hash.", pathExample, hashArgs.hash),
		onHost("get_sum", "Return a file's hash, or the text 'File not found'.", pathExample,
			func(args hashArgs) (any, error) {
				if !hostfs.IsFile(args.path()) {
					return "File not found", nil
				}
				return args.hash()
			}),
		onHost("check_hash", "Tell whether a file has a hash.",
			"{path: /etc/app.conf, file_hash: 'md5=d41d8cd98f00b204e9800998ecf8427e'}", checkHashArgs.check),
		module.Declare(decl.Doc{
			Name: "file.get_source_sum", Summary: "Resolve a source_hash to its type and digest.",
			Example: "{source: 'https://example.com/app.zip', source_hash: 'https://example.com/SHA256SUMS'}",
		}, sourceSum),
	}
}

func seconds(stamp syscall.Timespec) float64 { return float64(stamp.Sec) + float64(stamp.Nsec)/1e9 }

func (a statsArgs) stats() (any, error) {
	info, err := a.stat(a.path())
	if err != nil {
		return nil, err
	}
	raw := hostfs.Raw(info)
	stats := value.DictOf("inode", raw.Ino, "uid", raw.Uid, "gid", raw.Gid, "group", hostfs.GroupName(int(raw.Gid)),
		"user", hostfs.UserName(int(raw.Uid)),
		"atime", seconds(raw.Atim), "mtime", seconds(raw.Mtim), "ctime", seconds(raw.Ctim), "size", raw.Size,
		"mode", hostfs.ModeOf(info).String())
	if a.HashType != "" {
		sum, err := fetch.HashFile(a.path(), a.HashType)
		if err != nil {
			return nil, err
		}
		stats.Set("sum", sum.Hex)
	}
	stats.Set("type", typeOf(info).name)
	stats.Set("target", hostfs.Realpath(a.path()))
	return stats, nil
}

// fileType has a type's names in file.stats and in file.find.
type fileType struct{ name, letter string }

func typeOf(info fs.FileInfo) fileType {
	switch hostfs.Raw(info).Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return fileType{"dir", "d"}
	case unix.S_IFLNK:
		return fileType{"link", "l"}
	case unix.S_IFCHR:
		return fileType{"char", "c"}
	case unix.S_IFBLK:
		return fileType{"block", "b"}
	case unix.S_IFIFO:
		return fileType{"pipe", "p"}
	case unix.S_IFSOCK:
		return fileType{"socket", "s"}
	}
	return fileType{"file", "f"}
}

func lstat(path string) (any, error) {
	info, err := hostfs.Stat(path, false)
	if info == nil {
		return value.NewDict(), err
	}
	raw := hostfs.Raw(info)
	return value.DictOf("st_atime", seconds(raw.Atim), "st_ctime", seconds(raw.Ctim), "st_gid", raw.Gid,
		"st_mode", raw.Mode, "st_mtime", seconds(raw.Mtim), "st_nlink", raw.Nlink, "st_size", raw.Size,
		"st_uid", raw.Uid), nil
}

func statvfs(path string) (any, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return nil, &fs.PathError{Op: "statvfs", Path: path, Err: err}
	}
	const flagsAreValid = 0x20
	return value.DictOf("f_bavail", stat.Bavail, "f_bfree", stat.Bfree, "f_blocks", stat.Blocks, "f_bsize", stat.Bsize,
		"f_favail", stat.Ffree,
		"f_ffree", stat.Ffree, "f_files", stat.Files, "f_flag", stat.Flags&^flagsAreValid, "f_frsize", stat.Frsize,
		"f_namemax", stat.Namelen), nil
}

func diskUsage(path string) (any, error) {
	entries, err := hostfs.Walk(path, 0)
	total, seen := int64(0), map[[2]uint64]bool{}
	for _, entry := range append(entries, hostfs.Entry{Path: path}) {
		if info, err := os.Stat(entry.Path); err == nil && !info.IsDir() {
			if id := [2]uint64{hostfs.Raw(info).Dev, hostfs.Raw(info).Ino}; !seen[id] {
				total, seen[id] = total+info.Size(), true
			}
		}
	}
	return total, err
}

func (a accessArgs) access() (any, error) {
	mode, known := map[string]uint32{"f": unix.F_OK, "r": unix.R_OK, "w": unix.W_OK, "x": unix.X_OK}[a.Mode]
	if !known {
		return nil, fmt.Errorf("mode must be f, r, w or x, not '%s'", a.Mode)
	}
	return unix.Access(a.path(), mode) == nil, nil
}

func (a hashArgs) hash() (any, error) {
	sum, err := fetch.HashFile(a.path(), a.Form)
	return sum.Hex, err
}

func (a checkHashArgs) check() (any, error) {
	wanted, err := fetch.ParseSum(a.Hash)
	if err != nil {
		return nil, err
	}
	actual, err := fetch.HashFile(a.path(), wanted.Type)
	return actual == wanted, err
}

func sourceSum(call *module.Call, args sourceSumArgs) (any, error) {
	choice, err := fetch.Choose(call, args.Source, args.Hash, args.Env, fetch.Options{})
	if err != nil {
		return nil, err
	}
	sum, err := choice.Sum(call, args.Env, fetch.Names{HashName: args.HashName, Dest: args.FileName},
		fetch.Options{Insecure: !args.VerifySSL, Signing: fetch.Signing{HashSigning: args.HashSigning}})
	return sumDict(sum), err
}
