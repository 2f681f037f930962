// Package cp has Salt's cp functions, which list, cache and copy the files of the state tree, and move others
// to and from the server.
package cp

import (
	"errors"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

// Functions returns the cp execution functions.
func Functions() []*module.Function {
	return slices.Concat(listFunctions(), cacheFunctions(), copyFunctions(), pushFunctions(), receiveFunctions())
}

func declare[A any](name, summary, example string, run func(*module.Call, A) (any, error)) *module.Function {
	return module.Declare(decl.Doc{Name: "cp." + name, Summary: summary, Example: example}, run)
}

const pathExample = "{path: 'salt://app/app.conf'}"

type envArg struct {
	Env string `arg:"saltenv" help:"The environment. It defaults to the job's, or base."`
}

func (a envArg) env(call *module.Call) string { return fetch.Env(call, a.Env) }

type pathArg struct {
	Path string `arg:"path,required" help:"A salt:// or http(s):// URL, or a local path."`
}

type sourceArgs struct {
	pathArg
	envArg
}

func (a sourceArgs) source(call *module.Call) (fetch.Source, error) {
	return fetch.Parse(a.Path, a.env(call))
}

func (a sourceArgs) get(call *module.Call) (fetch.File, error) {
	source, err := a.source(call)
	if err != nil {
		return fetch.File{}, err
	}
	return source.Get(call, fetch.Options{})
}

// orIfMissing gives Salt's answer for a source that does not exist. One that could not be read stays an error.
func orIfMissing(answer, result any, err error) (any, error) {
	if errors.Is(err, fetch.ErrNotFound) {
		return answer, nil
	}
	return result, err
}

type listArgs struct {
	envArg
	Prefix string `arg:"prefix" help:"List only the paths that start with this."`
}

func listing(name, summary string, pick func(tree.Listing) any) *module.Function {
	return declare(name, summary, "{prefix: app/}", func(call *module.Call, args listArgs) (any, error) {
		all, err := call.Files().List(call.Context, args.env(call), strings.Trim(args.Prefix, "/"))
		return orIfMissing(pick(tree.Listing{}), pick(all), err)
	})
}

type statArgs struct {
	sourceArgs
	Octal bool `arg:"octal" default:"true" help:"False returns the kernel's number."`
}

func listFunctions() []*module.Function {
	return []*module.Function{
		listing("list_master", "List the files of the state tree.", func(all tree.Listing) any { return all.Files }),
		listing("list_master_dirs", "List the directories of the state tree.", func(all tree.Listing) any {
			return all.Dirs
		}),
		listing("list_master_symlinks", "List the links of the state tree, with their targets.",
			func(all tree.Listing) any { return all.Symlinks }),
		declare("list_states", "List the SLS files of the state tree by their dotted names.", "",
			func(call *module.Call, args envArg) (any, error) {
				return render.ListSLS(call, args.env(call))
			}),
		declare("envs", "List the environments of the state tree.", "",
			func(call *module.Call, _ module.NoArgs) (any, error) {
				return call.Files().Envs(call.Context)
			}),
		declare("hash_file", "Return a source's hash, or empty text if it is missing. It is always SHA-256.",
			pathExample, hashFile),
		declare("stat_file", "Return a source's mode, or None if it is missing.", pathExample,
			func(call *module.Call, args statArgs) (any, error) {
				const regularFile = 0o100000
				file, err := args.get(call)
				if !args.Octal {
					return orIfMissing(nil, regularFile|file.Mode.Bits, err)
				}
				return orIfMissing(nil, file.Mode.String(), err)
			}),
	}
}

func hashFile(call *module.Call, args sourceArgs) (any, error) {
	file, err := args.get(call)
	if err == nil && file.Sum.IsZero() {
		file.Sum, err = fetch.HashFile(file.Path, "sha256")
	}
	return orIfMissing("", value.DictOf("hsum", file.Sum.Hex, "hash_type", file.Sum.Type), err)
}
