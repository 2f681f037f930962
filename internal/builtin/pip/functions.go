package pip

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the pip and virtualenv functions.
func Functions() []*module.Function {
	return append(contentFunctions(), []*module.Function{
		module.Declare(decl.Doc{Name: "pip.install", Summary: "Install Python packages.", Example: "{pkgs: [django]}"},
			func(call *module.Call, args installArgs) (any, error) {
				args.Pkgs = splitNames(args.Pkgs)
				packages, err := parseAll(args.Pkgs)
				if err != nil {
					return nil, err
				}
				return ran(args.install(call, packages))
			}).Order("pkgs,requirements,bin_env,use_wheel,no_use_wheel,log,proxy,timeout,editable,find_links",
			"index_url,extra_index_url,no_index,mirrors,build,target,download,download_cache,source,upgrade",
			"force_reinstall,ignore_installed,exists_action,no_deps,no_install,no_download,global_options",
			"install_options,user,cwd,pre_releases,cert,allow_all_external,allow_external,allow_unverified",
			"process_dependency_links,saltenv,env_vars,use_vt,trusted_host,no_cache_dir,extra_args",
			"cache_dir,no_binary,disable_version_check"),
		module.Declare(decl.Doc{
			Name: "pip.uninstall", Summary: "Uninstall Python packages.", Example: "{pkgs: [django]}",
		}, func(call *module.Call, args struct {
			Pkgs []string `arg:"pkgs" help:"The packages."`
			removeArgs
		}) (any, error) {
			return ran(args.uninstall(call, splitNames(args.Pkgs)))
		}).Order("pkgs,requirements,bin_env,log,proxy,timeout,user,cwd,saltenv,use_vt"),
		module.Declare(decl.Doc{
			Name:    "pip.list_upgrades",
			Summary: "Return the packages that have a newer version, with that version and its kind of file.",
		}, listUpgrades),
		module.Declare(decl.Doc{
			Name: "pip.upgrade_available", Summary: "Tell whether a package has a newer version.", Example: "{pkg: django}",
		}, func(call *module.Call, args struct {
			Name string `arg:"pkg,required" help:"The package."`
			placeArgs
		}) (any, error) {
			found, err := args.newer(call)
			return found[canonical(args.Name)].Name != "", err
		}),
		module.Declare(decl.Doc{
			Name: "pip.list_all_versions",
			Summary: "Return the versions that the indexes have of a package, oldest first, or None. It fails if an " +
				"index cannot be read. Development releases count as alphas.",
			Example: "{pkg: django}",
		}, allVersions).
			Order("pkg,bin_env,include_alpha,include_beta,include_rc,user,cwd,index_url,extra_index_url"),
		module.Declare(decl.Doc{
			Name: "pip.upgrade", Summary: "Upgrade every package that has a newer version.",
		}, upgradeAll).
			Order("bin_env,user,cwd,use_vt"),
		module.Declare(decl.Doc{Name: "pip.list", Summary: "Return the installed packages' versions."},
			func(call *module.Call, args struct {
				Prefix string `arg:"prefix" help:"Only the packages whose names start so."`
				placeArgs
			}) (any, error) {
				installed, err := args.list(call)
				return installed.versions(args.Prefix), err
			}),
		module.Declare(decl.Doc{
			Name: "pip.is_installed", Summary: "Tell whether a package is installed.", Example: "{pkgname: django}",
		}, func(call *module.Call, args struct {
			Name string `arg:"pkgname,required" help:"The package."`
			placeArgs
		}) (any, error) {
			installed, err := args.list(call)
			return installed[canonical(args.Name)].Name != "", err
		}),
		module.Declare(decl.Doc{Name: "pip.freeze", Summary: "List the installed packages as requirements."},
			func(call *module.Call, args placeArgs) (any, error) {
				out, err := args.run(call, nil, "freeze", "--all")
				return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
			}).Order("bin_env,user,cwd,use_vt,env_vars"),
		module.Declare(decl.Doc{Name: "pip.version", Summary: "Return pip's version."},
			func(call *module.Call, args placeArgs) (any, error) {
				out, err := args.run(call, nil, "--version")
				if words := strings.Fields(out); len(words) > 1 {
					return words[1], err
				}
				return nil, errors.Join(errors.New("pip gave no version"), err)
			}).Order("bin_env,cwd,user"),
		module.Declare(decl.Doc{
			Name: "virtualenv.create", Summary: "Make a Python virtual environment.", Example: "{path: /srv/app/venv}",
		}, func(call *module.Call, args struct {
			Path string `arg:"path,required" help:"Its directory."`
			createArgs
			User    string   `arg:"user" help:"The user who makes and owns it."`
			Upgrade bool     `arg:"upgrade,keyword" help:"venv: move an environment to this version of Python."`
			_       struct{} `unknown:"warn" ignored:"use_vt,saltenv"`
		}) (any, error) {
			args.upgrade = args.Upgrade
			return ran(args.create(call, args.Path, args.User))
		}).Order("path,venv_bin,system_site_packages,distribute,clear,python,extra_search_dir,never_download",
			"prompt,pip,symlinks,upgrade,user,use_vt,saltenv"),
	}...)
}

func ran(out string, err error) (any, error) {
	return value.DictOf("retcode", 0, "stdout", strings.TrimSpace(out), "stderr", ""), err
}

var namesDivider = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`,\s*(\w)`) })

// splitNames divides one text at the commas between packages, and leaves those between specifiers or extras.
func splitNames(given []string) []string {
	if len(given) != 1 || strings.Contains(given[0], "[") {
		return given
	}
	return strings.Split(namesDivider().ReplaceAllString(given[0], "\x00$1"), "\x00")
}
