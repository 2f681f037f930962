package cp

import (
	"fmt"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

type cacheArgs struct {
	sourceArgs
	Hash      string `arg:"source_hash" help:"The source's hash, or the path or URL of a file of hashes."`
	VerifySSL bool   `arg:"verify_ssl" default:"true" help:"False accepts any server certificate."`
	UseETag   bool   `arg:"use_etag" help:"Download again only when the server's ETag has changed."`
}

type cacheFilesArgs struct {
	Paths []string `arg:"paths,required" help:"The sources: a list, or separated by commas."`
	envArg
}

type cacheDirArgs struct {
	sourceArgs
	IncludeEmpty bool            `arg:"include_empty" help:"Create the empty directories too."`
	Include      hostfs.Patterns `arg:"include_pat" help:"Globs, or regular expressions after E@, for the files to cache."`
	Exclude      hostfs.Patterns `arg:"exclude_pat" help:"Patterns for the files to leave out."`
}

type cacheDestArgs struct {
	URL string `arg:"url,required" help:"The source."`
	envArg
}

func cacheFunctions() []*module.Function {
	return []*module.Function{
		declare("cache_file", "Fetch a source into the cache and return its path, or False if it is missing.",
			pathExample, func(call *module.Call, args cacheArgs) (any, error) {
				path, err := args.cache(call)
				return orIfMissing(false, path, err)
			}),
		declare("cache_files", "Fetch several sources into the cache, and return their paths.",
			"{paths: ['salt://a', 'salt://b']}", cacheFiles),
		declare("cache_dir", "Fetch a directory of the state tree into the cache, and return its files' paths.",
			"{path: 'salt://app'}", cacheDir),
		declare("cache_master", "Fetch the whole state tree into the cache.", "",
			func(call *module.Call, args envArg) (any, error) {
				return cacheDir(call, cacheDirArgs{sourceArgs: sourceArgs{pathArg{"salt://"}, args}})
			}),
		declare("cache_dest", "Return where a source would be cached.", "{url: 'salt://app/app.conf'}",
			func(call *module.Call, args cacheDestArgs) (any, error) {
				source, err := fetch.Parse(args.URL, args.env(call))
				return source.CachePath(call), err
			}),
		declare("is_cached", "Return the path of a source's cached copy, or empty text.", pathExample,
			func(call *module.Call, args sourceArgs) (any, error) {
				source, err := args.source(call)
				if err != nil || !hostfs.Exists(source.CachePath(call)) {
					return "", err
				}
				return source.CachePath(call), nil
			}),
		declare("get_file_str", "Return a source's text, or False if it is missing.", pathExample,
			func(call *module.Call, args sourceArgs) (any, error) {
				file, err := args.get(call)
				if err != nil {
					return orIfMissing(false, nil, err)
				}
				data, err := os.ReadFile(file.Path)
				return string(data), err
			}),
	}
}

func (a cacheArgs) cache(call *module.Call) (string, error) {
	options := fetch.Options{UseETag: a.UseETag, Insecure: !a.VerifySSL}
	choice, err := fetch.Choose(call, a.Path, a.Hash, a.env(call), options)
	if err == nil {
		options.Sum, err = choice.Sum(call, a.env(call), fetch.Names{}, options)
	}
	if err != nil {
		return "", err
	}
	return choice.Cache(call, options)
}

func cacheFiles(call *module.Call, args cacheFilesArgs) (any, error) {
	if len(args.Paths) == 1 {
		args.Paths = strings.Split(args.Paths[0], ",")
	}
	cached := value.NewList()
	for _, source := range args.Paths {
		path, err := cacheArgs{sourceArgs: sourceArgs{pathArg{source}, args.envArg}, VerifySSL: true}.cache(call)
		result, err := orIfMissing(false, path, err)
		if err != nil {
			return nil, err
		}
		cached.Append(result)
	}
	return cached, nil
}

// directory lists a directory of the state tree.
func (a sourceArgs) directory(call *module.Call) (dir fetch.Source, files, emptyDirs []string, err error) {
	if dir, err = a.source(call); err != nil {
		return dir, nil, nil, err
	} else if dir.Kind != fetch.Tree {
		return dir, nil, nil, fmt.Errorf("'%s' is not a salt:// URL", dir)
	}
	listing, err := dir.List(call)
	return dir, listing.Files, listing.EmptyDirs, err
}

func cacheDir(call *module.Call, args cacheDirArgs) (any, error) {
	dir, files, emptyDirs, err := args.directory(call)
	if err != nil {
		return orIfMissing(value.NewList(), nil, err)
	}
	var paths []string
	for _, relative := range files {
		if selected, err := hostfs.Selects(dir.Join(relative).Path, args.Include, args.Exclude); err != nil {
			return nil, err
		} else if !selected {
			continue
		}
		path, err := dir.Join(relative).Cache(call, fetch.Options{})
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	for i := 0; args.IncludeEmpty && i < len(emptyDirs) && err == nil; i++ {
		paths = append(paths, dir.Join(emptyDirs[i]).CachePath(call))
		err = os.MkdirAll(paths[len(paths)-1], 0o700)
	}
	return paths, err
}
