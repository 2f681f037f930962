package pkg

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
)

// downloadFolder is where Salt's pkg.download leaves its files.
const downloadFolder = "/var/cache/yum/packages"

func modifiedFiles(sys *system, args struct {
	Names []any `arg:"names,rest" help:"Packages. The default is all."`
	rootArg
	Flags *value.Dict `arg:"flags,extra" help:"Only the files that differ (True) or do not (False) in size, mode, checksum, device, symlink, owner, group, time or capabilities, or that are config."`
}) (any, error) {
	words := []string{"size", "mode", "checksum", "device", "symlink", "owner", "group", "time", "capabilities"}
	files, err := verifyNamed(sys, "pkg.modified", args.rootArg, args.Names, verifyOptions{})
	found := value.NewDict()
	for path := range files.All() {
		var faults []string
		file := files.GetDict(path)
		for i, check := range rpmChecks() {
			// Salt gives a missing file the first seven.
			if slices.Contains(value.Strings(file.Get("mismatch")), check) || file.Has("missing") && i < 7 {
				faults = append(faults, words[i])
			}
		}
		if file.Get("type") == "config" {
			faults = append(faults, "config")
		}
		found.Set(path, value.From(faults))
	}
	for flag, wanted := range args.Flags.All() {
		if name := value.Str(flag); strings.HasPrefix(name, "__") {
			continue
		} else if name != "config" && !slices.Contains(words, name) {
			return nil, fmt.Errorf("'%s' is not config or one of %s", name, strings.Join(words, ", "))
		}
		for _, path := range slices.Clone(found.Keys()) {
			if slices.Contains(value.Strings(found.Get(path)), value.Str(flag)) != value.Truth(wanted) {
				found.Delete(path)
			}
		}
	}
	return found, err
}

// fetch downloads one package into a new folder within another, and passes its file to use.
func (d dnf) fetch(ctx context.Context, spec, within string, use func(file string) error) error {
	folder, err := os.MkdirTemp(within, ".brine-pkg")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	argv := []string{"dnf", "--quiet", "-y", "download"}
	if d.program == "yum" {
		argv = []string{"yumdownloader", "--quiet"}
	}
	if _, err := d.output(ctx, append(argv, "--destdir="+folder, spec)...); err != nil {
		return err
	}
	files := hostfs.Glob(folder + "/*.rpm")
	if len(files) == 0 {
		return fmt.Errorf("no repository has %s", spec)
	}
	// A name without an architecture also brings the builds for others.
	native := slices.IndexFunc(files, func(file string) bool { return strings.HasSuffix(file, "."+d.arch+".rpm") })
	return use(files[max(native, 0)])
}

func downloadFiles(sys *system, args struct {
	Names []any    `arg:"names,rest" help:"Packages."`
	_     struct{} `unknown:"warn"`
}) (any, error) {
	m, err := only[dnf](sys, "pkg.download")
	names := value.Strings(value.Tuple(args.Names))
	for _, name := range names {
		err = cmp.Or(err, checkName(name, false))
	}
	if err != nil || len(names) == 0 {
		return nil, cmp.Or(err, errors.New("no packages were specified"))
	}
	if err := os.MkdirAll(downloadFolder, 0o755); err != nil {
		return nil, err
	}
	paths := value.NewDict()
	var failed []string
	for _, name := range names {
		failure := m.fetch(sys.call.Context, name, downloadFolder, func(file string) error {
			paths.Set(name, filepath.Join(downloadFolder, filepath.Base(file)))
			return os.Rename(file, paths.GetString(name))
		})
		if failure != nil {
			paths.Delete(name)
			failed, err = append(failed, name), errors.Join(err, failure)
		}
	}
	if paths.Len() == 0 {
		return nil, err
	} else if err != nil {
		paths.Set("_error", fmt.Sprintf("The following package(s) failed to download: %s\n%v",
			strings.Join(failed, ", "), err))
		sys.call.SetRetcode(1)
	}
	return paths, nil
}

func diffFiles(sys *system, args struct {
	Paths []any    `arg:"paths,rest" help:"Files."`
	_     struct{} `unknown:"warn"`
}) (any, error) {
	m, err := only[dnf](sys, "pkg.diff")
	if err != nil {
		return nil, err
	}
	ctx, diffs, byPackage := sys.call.Context, value.NewDict(), map[string][]string{}
	for _, path := range value.Strings(value.Tuple(args.Paths)) {
		owners, err := ask(ctx, m.rpm("--query", "--queryformat", `%{NEVRA}\n`, "--file", "--", path)...)
		if err != nil {
			return nil, err
		}
		diffs.Set(path, "N/A")
		if owner, _, _ := strings.Cut(owners, "\n"); owner != "" {
			byPackage[owner] = append(byPackage[owner], path)
		} else if hostfs.Exists(path) {
			diffs.Set(path, "Not managed")
		}
	}
	for _, owner := range sortedKeys(byPackage) {
		if err := m.fetch(ctx, owner, "",
			func(file string) error { return diffPackage(ctx, file, byPackage[owner], diffs) }); err != nil {
			return nil, err
		}
	}
	return diffs, nil
}

// diffPackage sets in diffs how some paths differ from what a package's file has for them.
func diffPackage(ctx context.Context, file string, paths []string, diffs *value.Dict) error {
	// The payload goes to a file, since it may be larger than a command's output can be.
	if _, err := shell.Output(ctx, "sh", "-c", `exec rpm2archive - <"$1" >"$1.tgz"`, "sh", file); err != nil {
		return err
	}
	for _, path := range paths {
		packaged, err := extract(file+".tgz", path)
		if err != nil {
			return err
		}
		present, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		switch hunks, isText := strings.CutPrefix(hostfs.Diff(packaged, string(present)), "--- \n+++ \n"); {
		case isText:
			diffs.Set(path, fmt.Sprintf("--- A %s\n+++ B %[1]s\n%s", path, strings.TrimSuffix(hunks, "\n")))
		case hunks == "" && err == nil:
			diffs.Set(path, "Unchanged")
		case err != nil:
			diffs.Set(path, fmt.Sprintf("File '%s' is missing.", path))
		case hunks == hostfs.LargeDiff:
			diffs.Set(path, fmt.Sprintf("File '%s' is large and its content has been modified.", path))
		default:
			diffs.Set(path, fmt.Sprintf("File '%s' is binary and its content has been modified.", path))
		}
	}
	return nil
}

// extract reads a regular file from a compressed tar. Its folder may go by another name there, as /bin does.
func extract(archive, path string) (string, error) {
	file, err := os.Open(archive)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return "", err
	}
	for members := tar.NewReader(unzipped); ; {
		member, err := members.Next()
		if errors.Is(err, io.EOF) {
			return "", fmt.Errorf("the package has no regular file %s to compare with", path)
		} else if err != nil {
			return "", err
		}
		name := filepath.Join("/", member.Name)
		if member.Typeflag == tar.TypeReg && filepath.Base(name) == filepath.Base(path) &&
			hostfs.Realpath(filepath.Dir(name)) == hostfs.Realpath(filepath.Dir(path)) {
			content, err := io.ReadAll(members)
			return string(content), err
		}
	}
}
