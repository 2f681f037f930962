package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/atomicfile"
	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/fetch"
	"github.com/brine-sh/brine/internal/hostfs"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/value"
)

// Functions returns the archive execution functions.
func Functions() []*module.Function {
	return append(toolFunctions(),
		module.Declare(decl.Doc{Name: "archive.list", Summary: "List the members of a tar or zip archive.", Example: "{name: 'salt://app.tar.gz', verbose: true}"}, list),
		module.Declare(decl.Doc{Name: "archive.is_encrypted", Summary: "Tell whether a zip archive needs a password.", Example: "{name: /tmp/app.zip}"}, isEncrypted),
		module.Declare(decl.Doc{Name: "archive.unzip", Summary: "Extract a zip archive, and list what it held.", Example: "{zip_file: /tmp/app.zip, dest: /opt}"}, unzip),
		module.Declare(decl.Doc{Name: "archive.zip", Summary: "Create a zip archive, and list what it holds.", Example: "{zip_file: /tmp/conf.zip, sources: '/etc/app/*.conf'}"}, createZip),
	)
}

// nameList is a list, or names separated by commas.
type nameList []string

// UnmarshalValue implements decl.Unmarshaler.
func (l *nameList) UnmarshalValue(v any) error {
	if *l = value.Strings(v); value.TypeName(v) == "str" {
		*l = strings.Split(value.Str(v), ",")
		for i, name := range *l {
			(*l)[i] = strings.TrimSpace(name)
		}
	}
	return nil
}

// expand replaces each glob by its matches, relative to dir if it was.
func (l *nameList) expand(dir string) (paths []string) {
	for _, name := range *l {
		base := ""
		if dir != "" && !filepath.IsAbs(name) {
			base = filepath.Clean(dir) + "/"
		}
		matches := hostfs.Glob(base + name)
		for _, match := range matches {
			paths = append(paths, strings.TrimPrefix(match, base))
		}
		if len(matches) == 0 {
			paths = append(paths, name)
		}
	}
	return paths
}

type sourceArgs struct {
	Name    string `arg:"name,required" help:"The archive's path or URL."`
	Clean   bool   `arg:"clean,keyword" help:"Drop a download from the cache afterwards."`
	Env     string `arg:"saltenv,keyword" default:"base" help:"The environment of a salt:// source."`
	Hash    string `arg:"source_hash,keyword" help:"The archive's hash, or the path or URL of a file of hashes."`
	UseETag bool   `arg:"use_etag,keyword" help:"Download again only when the server's ETag has changed."`
}

func (a sourceArgs) with(call *module.Call, use func(source fetch.Source, path string) (any, error)) (any, error) {
	options := fetch.Options{UseETag: a.UseETag}
	choice, err := fetch.Choose(call, a.Name, a.Hash, a.Env, options)
	if err == nil {
		options.Sum, err = choice.Sum(call, a.Env, fetch.Names{}, options)
	}
	if err != nil {
		return nil, err
	}
	found, err := choice.Get(call, options)
	if err != nil {
		return nil, err
	}
	result, err := use(choice.Source, found.Path)
	if a.Clean {
		err = errors.Join(err, choice.Forget(call))
	}
	return result, err
}

type listArgs struct {
	sourceArgs
	Format  string `arg:"archive_format" help:"tar or zip. By default the name decides."`
	Options any    `arg:"options" help:"Has no effect: the compression is recognised."`
	Strip   int    `arg:"strip_components" help:"How many leading parts to drop from each name."`
	Verbose bool   `arg:"verbose,keyword" help:"Sort the names by type."`
}

func list(call *module.Call, args listArgs) (any, error) {
	return args.with(call, func(source fetch.Source, path string) (any, error) {
		format, err := chooseFormat(args.Format, source.Path)
		if err != nil {
			return nil, err
		}
		members, err := archive{path: path, format: format, strip: args.Strip}.list(call.Context)
		l := listingOf(members)
		if !args.Verbose {
			return slices.Sorted(slices.Values(slices.Concat(l.dirs, l.files, l.links))), err
		}
		return value.DictOf("dirs", l.dirs, "files", l.files, "links", l.links,
			"top_level_dirs", l.topDirs(), "top_level_files", topLevel(l.files), "top_level_links", topLevel(l.links)), err
	})
}

func isEncrypted(call *module.Call, args sourceArgs) (any, error) {
	return args.with(call, func(_ fetch.Source, path string) (any, error) {
		reader, err := openZip(path)
		if err != nil {
			return nil, err
		}
		return slices.ContainsFunc(reader.File, func(file *zip.File) bool { return file.Flags&zipEncrypted != 0 }), reader.Close()
	})
}

type unzipArgs struct {
	Zip      string   `arg:"zip_file,required" help:"The archive's path."`
	Dest     string   `arg:"dest,required" help:"The directory to extract into."`
	Exclude  nameList `arg:"excludes" help:"The members to leave out."`
	Trim     trimming `arg:"trim_output,keyword" help:"List only this many; True means 100."`
	Password string   `arg:"password,keyword" help:"The archive's password."`

	_ struct{} `unsupported:"template"`
}

func (a unzipArgs) report(names []string) []string {
	if trimmed := a.Trim.apply(names); len(trimmed) < len(names) {
		return append(trimmed, fmt.Sprintf("List trimmed after %d files.", len(trimmed)))
	}
	return names
}

type nativeUnzipArgs struct {
	unzipArgs
	ExtractPerms bool `arg:"extract_perms,keyword" default:"true" help:"False ignores the members' modes."`

	_ struct{} `unsupported:"runas" ignored:"options"`
}

func unzip(call *module.Call, args nativeUnzipArgs) (any, error) {
	source := archive{path: args.Zip, format: "zip", password: args.Password, exclude: args.Exclude}
	members, err := source.list(call.Context)
	if err == nil {
		err = confine(members)
	}
	if err == nil {
		err = hostfs.MakeDirs(args.Dest, hostfs.Perms{})
	}
	if err != nil {
		return nil, err
	}
	var names []string
	for _, m := range members {
		names = append(names, m.raw)
	}
	return args.report(names), source.unpack(call.Context, args.Dest, unpacking{defaultPerms: !args.ExtractPerms})
}

type zipArgs struct {
	Zip     string   `arg:"zip_file,required" help:"The archive's path."`
	Sources nameList `arg:"sources,required" help:"The files and directories to add; globs are expanded."`
	Cwd     string   `arg:"cwd,keyword" help:"The directory to which sources and members' names are relative."`

	_ struct{} `unsupported:"template"`
}

type nativeZipArgs struct {
	zipArgs

	_ struct{} `unsupported:"runas" ignored:"zip64"`
}

func createZip(_ *module.Call, args nativeZipArgs) (any, error) {
	file, err := atomicfile.Create(args.Zip)
	if err != nil {
		return nil, err
	}
	defer file.Discard()
	writer := zip.NewWriter(file)
	var names []string
	for _, source := range args.Sources.expand(args.Cwd) {
		if !filepath.IsAbs(source) {
			if source = filepath.Join(args.Cwd, source); !filepath.IsAbs(source) {
				return nil, errors.New("relative paths need an absolute 'cwd'")
			}
		}
		err := filepath.WalkDir(source, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || path == filepath.Clean(file.Name()) {
				return err
			}
			name, err := addToZip(writer, path, args.Cwd)
			names = append(names, name)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if err := errors.Join(writer.Close(), file.Chmod(0o666&^fs.FileMode(hostfs.Umask()))); err != nil {
		return nil, err
	}
	return names, file.Commit()
}

func addToZip(writer *zip.Writer, path, base string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	header := &zip.FileHeader{Name: strings.TrimLeft(path, "/"), Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	if hostfs.Within(base, path) {
		header.Name, _ = filepath.Rel(base, path)
	}
	if info.IsDir() {
		header.Name += "/"
	}
	member, err := writer.CreateHeader(header)
	if err != nil || !info.Mode().IsRegular() {
		return header.Name, err
	}
	content, err := os.Open(path)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(member, content)
	return header.Name, errors.Join(err, content.Close())
}
