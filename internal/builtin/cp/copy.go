package cp

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

// namesArgs are a source and a destination, whose names may be templates.
type namesArgs struct {
	Path value.Text `arg:"path,required" help:"The salt:// URL."`
	Dest value.Text `arg:"dest,required" help:"Where to put it."`
	envArg
	Template string `arg:"template,keyword" help:"A template engine for path and dest themselves."`

	_ struct{} `unknown:"warn" ignored:"gzip" unsupported:"pillar,pillarenv"`
}

func (a namesArgs) names(call *module.Call) (source sourceArgs, dest string, err error) {
	for _, name := range []*value.Text{&a.Path, &a.Dest} {
		if a.Template != "" && err == nil {
			*name, err = render.Template(call, render.Source{Name: "path", Text: *name, Env: a.env(call)}, a.Template, nil)
		}
	}
	return sourceArgs{pathArg{a.Path.S}, a.envArg}, a.Dest.S, err
}

type makeDirsArg struct {
	MakeDirs bool `arg:"makedirs" help:"Create missing parent directories."`
}

type getFileArgs struct {
	namesArgs
	makeDirsArg
}

type getURLArgs struct {
	pathArg
	Dest any `arg:"dest" default:"\"\"" help:"Where to put it. Empty text means the cache, and None returns the content."`
	envArg
	makeDirsArg
	Hash string `arg:"source_hash" help:"The source's hash, or the path or URL of a file of hashes."`
}

type getTemplateArgs struct {
	pathArg
	Dest     string `arg:"dest,required" help:"Where to put the result. Empty text means the cache."`
	Template string `arg:"template" default:"jinja" help:"The template engine."`
	envArg
	makeDirsArg
	Variables *value.Dict `arg:"kwargs,extra" help:"Variables for the template, also under context."`
}

func copyFunctions() []*module.Function {
	const example = "{path: 'salt://app/app.conf', dest: /etc/app.conf}"
	return []*module.Function{
		declare("get_file", "Copy a file from the state tree and return its path, or empty text if it is missing.",
			example, getFile).
			Order("path,dest,saltenv,makedirs,template,gzip"),
		declare("get_dir", "Copy a directory of the state tree into another, and return the files' paths.",
			"{path: 'salt://site', dest: /srv}", getDir).
			Order("path,dest,saltenv,template,gzip"),
		declare("get_url", "Download a source, and return its path or its content.",
			"{path: 'https://example.com/app.conf', dest: /etc/app.conf}", getURL),
		declare("get_template", "Render a source into a file, and return its path.", example, getTemplate),
	}
}

// place copies a fetched file to dest, or into it if that is a directory.
func (a makeDirsArg) place(fetched, name, dest string) (string, error) {
	if strings.HasSuffix(dest, "/") || hostfs.IsDir(dest) {
		dest = filepath.Join(dest, path.Base(name))
	}
	if err := hostfs.EnsureParent(dest, a.MakeDirs, hostfs.Perms{}); err != nil {
		return "", err
	}
	return dest, hostfs.CopyFile(fetched, hostfs.Realpath(dest), hostfs.Perms{})
}

func getFile(call *module.Call, args getFileArgs) (any, error) {
	source, dest, err := args.names(call)
	if err != nil {
		return nil, err
	}
	dest, err = getURLArgs{
		pathArg: source.pathArg, envArg: source.envArg, makeDirsArg: args.makeDirsArg,
	}.copyTo(call, dest)
	return orIfMissing("", dest, err)
}

func (a getURLArgs) copyTo(call *module.Call, dest string) (string, error) {
	cached, err := cacheArgs{sourceArgs: sourceArgs{a.pathArg, a.envArg}, Hash: a.Hash, VerifySSL: true}.cache(call)
	if err != nil || dest == "" {
		return cached, err
	}
	return a.place(cached, cached, dest)
}

func getURL(call *module.Call, args getURLArgs) (any, error) {
	dest, wantsFile := value.AsString(args.Dest)
	path, err := args.copyTo(call, dest)
	if wantsFile || err != nil {
		return orIfMissing(false, path, err)
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

func getDir(call *module.Call, args namesArgs) (any, error) {
	source, dest, err := args.names(call)
	if err != nil {
		return nil, err
	}
	dir, files, emptyDirs, err := source.directory(call)
	if err != nil {
		return orIfMissing(value.NewList(), nil, err)
	}
	var paths []string
	for _, relative := range slices.Concat(files, emptyDirs) {
		target := filepath.Join(dest, path.Base(dir.Path), relative)
		if len(paths) >= len(files) {
			err = hostfs.MakeDirs(target, hostfs.Perms{})
		} else if found, findErr := dir.Join(relative).Get(call, fetch.Options{}); findErr != nil {
			err = findErr
		} else {
			_, err = makeDirsArg{true}.place(found.Path, relative, target)
		}
		paths = append(paths, target)
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(paths)
	return paths, nil
}

func getTemplate(call *module.Call, args getTemplateArgs) (any, error) {
	source, err := fetch.Parse(args.Path, args.env(call))
	if err != nil {
		return nil, err
	}
	found, err := source.Get(call, fetch.Options{})
	if err != nil {
		return orIfMissing("", nil, err)
	}
	dest, _ := hostfs.Stat(args.Dest, true) // Replace reports that.
	if err := found.RefuseOverwrite(dest); err != nil {
		return nil, err
	}
	template, err := render.ReadFile(found.Path)
	if err != nil {
		return nil, err
	}
	template.Name, template.Env = source.Path, cmp.Or(source.Env, args.env(call))
	args.Variables.Update(args.Variables.GetDict("context"))
	text, err := render.Template(call, template, args.Template, args.Variables)
	if err != nil {
		return nil, err
	}
	if args.Dest == "" {
		args.Dest = filepath.Join(call.Host.CacheDir, "rendered", filepath.Clean("/"+template.Env+"/"+source.Path))
		err = os.MkdirAll(filepath.Dir(args.Dest), 0o700)
	} else {
		err = hostfs.EnsureParent(args.Dest, args.MakeDirs, hostfs.Perms{})
	}
	if err != nil {
		return nil, err
	}
	private := hostfs.Perms{Mode: hostfs.Mode{Bits: 0o600, Set: true}}
	return args.Dest, hostfs.Replace(hostfs.Realpath(args.Dest), strings.NewReader(text.S), private)
}
