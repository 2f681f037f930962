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

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// Functions returns the archive execution functions.
func Functions() []*module.Function {
	return append(toolFunctions(),
		module.Declare(decl.Doc{
			Name: "archive.list", Summary: "List the members of a tar, zip or rar archive.",
			Example: "{name: 'salt://app.tar.gz', verbose: true}",
		}, list).
			Order("name,archive_format,options,strip_components,clean,verbose,saltenv,source_hash,use_etag"),
		module.Declare(decl.Doc{
			Name: "archive.is_encrypted", Summary: "Tell whether a zip archive needs a password.",
			Example: "{name: /tmp/app.zip}",
		}, isEncrypted).
			Order("name,clean,saltenv,source_hash,use_etag"),
		module.Declare(decl.Doc{
			Name: "archive.unzip", Summary: "Extract a zip archive, and list what it held.",
			Example: "{zip_file: /tmp/app.zip, dest: /opt}",
		}, unzip).
			Order("zip_file,dest,excludes,options,template,runas,trim_output,password,extract_perms"),
		module.Declare(decl.Doc{
			Name: "archive.zip", Summary: "Create a zip archive, and list what it holds.",
			Example: "{zip_file: /tmp/conf.zip, sources: '/etc/app/*.conf'}",
		}, createZip),
	)
}

// expand replaces each glob by its matches, relative to dir if it was.
func (l *nameList) expand(dir string) (paths []string) {
	for _, name := range l.names() {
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
	Format  string `arg:"archive_format" help:"tar, zip or rar. By default the name decides."`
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
		return slices.ContainsFunc(reader.File, func(file *zip.File) bool {
			return file.Flags&zipEncrypted != 0
		}), reader.Close()
	})
}

// unpackingArgs are those of a function that extracts, after its archive.
type unpackingArgs struct {
	Dest    value.Text `arg:"dest,required" help:"The directory to extract into."`
	Exclude nameList   `arg:"excludes" help:"The members to leave out."`
	templateArg
	runAsArg
	Trim trimming `arg:"trim_output" help:"List only this many; True means 100."`
}

type unzipArgs struct {
	Zip value.Text `arg:"zip_file,required" help:"The archive's path."`
	unpackingArgs
	Password string `arg:"password" help:"The archive's password."`
}

func (a unpackingArgs) report(names []string) []string {
	if trimmed := a.Trim.apply(names); len(trimmed) < len(names) {
		return append(trimmed, fmt.Sprintf("List trimmed after %d files.", len(trimmed)))
	}
	return names
}

type nativeUnzipArgs struct {
	unzipArgs
	Options      any  `arg:"options" help:"Has no effect, as in Salt: archive.cmd_unzip takes options."`
	ExtractPerms bool `arg:"extract_perms" default:"true" help:"False ignores the members' modes."`
}

func unzip(call *module.Call, args nativeUnzipArgs) (any, error) {
	return args.unpack(call, args.Zip, archive{format: "zip", password: args.Password},
		unpacking{defaultPerms: !args.ExtractPerms})
}

func (a unpackingArgs) unpack(call *module.Call, path value.Text, source archive, how unpacking) (any, error) {
	if err := a.render(call, a.Exclude.and(&path, &a.Dest)...); err != nil {
		return nil, err
	}
	source.path, source.exclude = path.S, a.Exclude.names()
	var names []string
	err := shell.ActAs(call.Context, a.RunAs, func() error {
		members, err := source.list(call.Context)
		if err == nil {
			err = confine(members)
		}
		if err == nil {
			err = hostfs.MakeDirs(a.Dest.S, hostfs.Perms{})
		}
		if err != nil {
			return err
		}
		for _, m := range members {
			names = append(names, m.raw)
		}
		return source.unpack(call.Context, a.Dest.S, how)
	})
	return a.report(names), err
}

// packingArgs are those of a function that makes an archive, after its path.
type packingArgs struct {
	Sources nameList `arg:"sources,required" help:"The files and directories to add; globs are expanded."`
	templateArg
	Cwd value.Text `arg:"cwd" help:"The directory to which sources and members' names are relative."`
	runAsArg
}

type zipArgs struct {
	Zip value.Text `arg:"zip_file,required" help:"The archive's path."`
	packingArgs
}

type nativeZipArgs struct {
	zipArgs
	Zip64 any `arg:"zip64" help:"Has no effect: a large archive gets that format anyway."`
}

func createZip(call *module.Call, args nativeZipArgs) (any, error) {
	if err := args.render(call, args.Sources.and(&args.Zip, &args.Cwd)...); err != nil {
		return nil, err
	}
	var names []string
	err := shell.ActAs(call.Context, args.RunAs, func() (err error) {
		names, err = writeZip(args.Zip.S, args.Cwd.S, args.Sources.expand(args.Cwd.S))
		return err
	})
	return names, err
}

func writeZip(target, dir string, sources []string) ([]string, error) {
	file, err := atomicfile.Create(target)
	if err != nil {
		return nil, err
	}
	defer file.Discard()
	writer := zip.NewWriter(file)
	var names []string
	for _, source := range sources {
		if !filepath.IsAbs(source) {
			if source = filepath.Join(dir, source); !filepath.IsAbs(source) {
				return nil, errors.New("relative paths need an absolute 'cwd'")
			}
		}
		err := filepath.WalkDir(source, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || path == filepath.Clean(file.Name()) {
				return err
			}
			name, err := addToZip(writer, path, dir)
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
