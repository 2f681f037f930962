package pkg

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

type packageNames struct {
	Names []any    `arg:"names,rest" help:"Packages or globs. The default is all."`
	_     struct{} `unknown:"warn" unsupported:"root"`
}

func (p packageNames) globs(sys *system) ([]string, error) {
	targets, err := selection{Pkgs: value.Tuple(p.Names)}.targets(sys, true)
	return namesOf(targets), err
}

// installed returns the installed packages that are named, and a complaint about each name that found none.
func (p packageNames) installed(sys *system) (names, complaints []string, _ error) {
	globs, nameErr := p.globs(sys)
	have, err := sys.inventory()
	all := sortedKeys(have.versions)
	if len(globs) == 0 {
		names = all
	}
	for _, pattern := range globs {
		matched := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !glob.Match(pattern, name) })
		names = append(names, matched...)
		if len(matched) == 0 {
			complaints = append(complaints, fmt.Sprintf("package %s is not installed", pattern))
		}
	}
	return names, complaints, cmp.Or(nameErr, err)
}

func (p packageNames) files(sys *system) (byName map[string][]string, complaints []string, err error) {
	names, complaints, err := p.installed(sys)
	byName = map[string][]string{}
	for i := 0; i < len(names) && err == nil; i++ {
		byName[names[i]], err = sys.contents(sys.call.Context, names[i])
	}
	return byName, complaints, err
}

func detailFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(doc("pkg.info_installed", "Describe installed packages. On apt there is no license or "+
			"build_date.", "{attr: 'version,arch'}"),
			function(describeInstalled)),
		module.Declare(
			doc("pkg.owner",
				"Return the package that a file belongs to, or empty text. For several, return a mapping.", ""),
			function(owners)),
		module.Declare(doc("pkg.which", "Return the package that a file belongs to, or False if there is no such file.",
			"{path: /bin/sh}"), function(ownerOfExisting)),
		module.Declare(
			doc("pkg.list_repo_pkgs",
				"Return the versions that the repositories have of some packages, or of all, newest first.", ""),
			function(listOffers)),
		module.Declare(doc("pkg.file_dict", "Return the files of installed packages, by package.", ""),
			function(func(sys *system, args packageNames) (any, error) {
				byName, complaints, err := args.files(sys)
				return value.DictOf("errors", complaints, "packages", byName), err
			})),
		module.Declare(doc("pkg.file_list", "Return the files of installed packages, in one list.", ""),
			function(func(sys *system, args packageNames) (any, error) {
				byName, complaints, err := args.files(sys)
				var all []string
				for _, files := range byName {
					all = append(all, files...)
				}
				slices.Sort(all)
				return value.DictOf("errors", complaints, "files", slices.Compact(all)), err
			})),
		module.Declare(doc("pkg.show", "Return apt's records of packages, by name and version.",
			"{filter: 'section,depends'}"), function(showRecords)),
		module.Declare(
			doc("pkg.modified", "Return how the files of some packages, or of all, differ from rpm's records.",
				"{checksum: true, config: false}"), function(modifiedFiles)),
		module.Declare(
			doc("pkg.diff", "Return how files differ from those of their installed packages, which dnf downloads. It "+
				"needs rpm2archive. Salt compares with the newest version instead.",
				""), function(diffFiles)),
		module.Declare(doc("pkg.download", "Have dnf download packages to "+downloadFolder+", and return their paths.",
			""), function(downloadFiles)),
		module.Declare(
			doc("pkg.services_need_restart",
				"List the services that still run what an upgrade has replaced. On apt these are their "+
					"packages, from checkrestart.", ""),
			function(needingRestart)),
		module.Declare(doc("pkg.parse_arch", "Divide a package's name from its architecture.", "{name: 'zsh:amd64'}"),
			function(parseArch)),
		module.Declare(doc("pkg.normalize_name", "Return a package's name without the host's own architecture.",
			"{name: 'zsh:amd64'}"), function(func(sys *system, args struct {
			Name string `arg:"name,required" help:"The package."`
		}) (any, error) {
			return sys.normal(args.Name), nil
		})),
	}
}

func describeInstalled(sys *system, args struct {
	packageNames
	rootArg
	Attr     []string `arg:"attr,keyword" help:"Only these facts."`
	All      bool     `arg:"all_versions,keyword" help:"Give a list for each package, with every installed version."`
	FailHard bool     `arg:"failhard,keyword" default:"true" help:"apt: fail if a package is not installed."`
	_        struct{} `ignored:"errors"`
}) (any, error) {
	sys, err := args.in(sys)
	if err != nil {
		return nil, err
	}
	names, complaints, err := args.installed(sys)
	if _, isApt := sys.manager.(apt); err == nil && isApt && args.FailHard && len(complaints) > 0 {
		err = fmt.Errorf("%s", complaints[0])
	}
	if err != nil {
		return nil, err
	}
	details, err := sys.details(sys.call.Context)
	described := value.NewDict()
	for _, name := range names {
		var versions []any
		for _, facts := range slices.Backward(details[name]) {
			versions = append(versions, picked(facts, splitNames(args.Attr...)))
		}
		if args.All {
			described.Set(name, value.NewList(versions...))
		} else if len(versions) > 0 {
			described.Set(name, versions[0])
		}
	}
	return described, err
}

// picked keeps the named facts, or with no names all.
func picked(facts *value.Dict, names []string) *value.Dict {
	kept := value.NewDict()
	for key, fact := range facts.All() {
		if len(names) == 0 || slices.Contains(names, value.Str(key)) {
			kept.Set(key, fact)
		}
	}
	return kept
}

func owners(sys *system, args struct {
	Paths []any    `arg:"paths,rest" help:"Files."`
	_     struct{} `unknown:"warn"`
}) (_ any, err error) {
	byPath, last := value.NewDict(), ""
	for _, path := range value.Strings(value.Tuple(args.Paths)) {
		if last, err = sys.owner(sys.call.Context, path); err != nil {
			return nil, err
		}
		byPath.Set(path, last)
	}
	if byPath.Len() <= 1 {
		return last, nil
	}
	return byPath, nil
}

func ownerOfExisting(sys *system, args struct {
	Path string `arg:"path,required" help:"The file's absolute path."`
}) (any, error) {
	if !filepath.IsAbs(args.Path) || !hostfs.Exists(args.Path) {
		return false, nil
	}
	name, err := sys.owner(sys.call.Context, args.Path)
	return value.OrNone(name), err
}

func listOffers(sys *system, args struct {
	packageNames
	repoOptions
	ByRepo bool `arg:"byrepo,keyword" help:"dnf: list each repository's packages apart."`
}) (any, error) {
	globs, err := args.globs(sys)
	if err != nil {
		return nil, err
	}
	o := options{repoOptions: args.repoOptions}
	if m, isDnf := sys.manager.(dnf); isDnf && args.ByRepo {
		return m.catalogues(sys.call.Context, globs, o)
	}
	return sys.catalogue(sys.call.Context, globs, o)
}

// reportForm says how the changes to packages are reported.
type reportForm struct {
	DiffAttr []string `arg:"diff_attr,keyword" help:"dnf: report each version as pkg.list_pkgs does with this attr."`
}

// tracking is system.tracking in this form.
func (f reportForm) tracking(sys *system, action func(before inventory) error) (*value.Dict, error) {
	m, isDnf := sys.manager.(dnf)
	if !isDnf || len(f.DiffAttr) == 0 {
		return sys.tracking(action)
	}
	before, err := m.attributes(sys.call.Context, f.DiffAttr)
	if err != nil {
		return nil, err
	}
	changes, failure := sys.tracking(action)
	after, err := m.attributes(sys.call.Context, f.DiffAttr)
	for _, name := range changes.Keys() {
		changes.Set(name, change(cmp.Or[any](before.Get(name), ""), cmp.Or[any](after.Get(name), "")))
	}
	return changes, cmp.Or(failure, err)
}
