package pip

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// sourceArgs say what to install and from where. pip and virtualenv share them.
type sourceArgs struct {
	Requirements words `arg:"requirements" help:"Requirements files: paths, or salt:// sources. Commas divide several."`
	sessionArgs
	IndexURL      string   `arg:"index_url,keyword" help:"The package index."`
	ExtraIndexURL []string `arg:"extra_index_url,keyword" help:"Further indexes."`
	FindLinks     words    `arg:"find_links,keyword" help:"Directories or pages that hold packages."`
	NoIndex       bool     `arg:"no_index,keyword" help:"Use no index."`
	Cert          string   `arg:"cert,keyword" help:"A file of certificates to trust."`
	TrustedHost   []string `arg:"trusted_host,keyword" help:"Hosts to accept without valid HTTPS."`
	PreReleases   bool     `arg:"pre_releases,keyword" help:"Accept pre-releases."`
	NoDeps        bool     `arg:"no_deps,keyword" help:"Leave out dependencies."`
	NoBinary      []string `arg:"no_binary,keyword" help:"Packages to build from source, or :all:."`
	Upgrade       bool     `arg:"upgrade,keyword" alias:"pip_upgrade" help:"Take the newest versions that are allowed."`
	IgnoreOld     bool     `arg:"ignore_installed,keyword" alias:"pip_ignore_installed" help:"Install over what is there."`
	ExistsAction  string   `arg:"exists_action,keyword" alias:"pip_exists_action" help:"What to do about a path that exists: s, i, w or b."`
	NoCacheDir    bool     `arg:"no_cache_dir,keyword" alias:"pip_no_cache_dir" help:"Use no cache."`
	CacheDir      string   `arg:"cache_dir,keyword" alias:"pip_cache_dir" help:"The cache's directory."`
	OldCacheDir   string   `arg:"download_cache,keyword" alias:"pip_download_cache" help:"An older name for cache_dir."`
	Download      string   `arg:"download,keyword" alias:"pip_download" help:"Passed as --download, which pip 10 dropped."`
	NoInstall     bool     `arg:"no_install,keyword" help:"Passed as --no-install, which pip 7 dropped."`
	NoDownload    bool     `arg:"no_download,keyword" help:"Passed as --no-download, which pip 7 dropped."`
	InstallOpts   words    `arg:"install_options,keyword" help:"Options for setup.py install, passed as --install-option, which pip 23.1 dropped."`
	GlobalOpts    words    `arg:"global_options,keyword" help:"Options for setup.py itself, passed as --global-option."`
	Saltenv       string   `arg:"saltenv,keyword" help:"The environment of salt:// sources."`
	_             struct{} `unknown:"warn" ignored:"use_wheel,no_use_wheel,repo,allow_all_external,allow_external,allow_unverified,process_dependency_links,disable_version_check,build,mirrors,no_chown"`
}

// sessionArgs are those that pip takes whatever it is to do.
type sessionArgs struct {
	Log     string `arg:"log,keyword" help:"A file for pip's log."`
	Proxy   any    `arg:"proxy,keyword" help:"A proxy's URL. The default is the proxy_host setting, which False turns off."`
	Timeout string `arg:"timeout,keyword" help:"Seconds to wait on a socket."`
}

// environment holds the options, since a proxy's may have a login.
func (a sessionArgs) environment(call *module.Call) map[string]string {
	env, opts := map[string]string{"PIP_LOG": a.Log, "PIP_TIMEOUT": a.Timeout}, call.Opts()
	if value.Truth(a.Proxy) {
		env["PIP_PROXY"] = value.Str(a.Proxy)
	} else if a.Proxy != false && value.Truth(opts.Get("proxy_host")) && value.Truth(opts.Get("proxy_port")) {
		proxy := url.URL{
			Scheme: "http", Host: net.JoinHostPort(value.Str(opts.Get("proxy_host")), value.Str(opts.Get("proxy_port"))),
		}
		if user := opts.Get("proxy_username"); value.Truth(user) {
			proxy.User = url.UserPassword(value.Str(user), value.Str(cmp.Or(opts.Get("proxy_password"), "")))
		}
		env["PIP_PROXY"] = proxy.String()
	}
	return env
}

// words are a list, or one text that commas divide.
type words []string

// UnmarshalValue implements decl.Unmarshaler.
func (w *words) UnmarshalValue(given any) error {
	if !value.Truth(given) {
		return nil
	}
	return (*decl.CommaList)(w).UnmarshalValue(given)
}

type installArgs struct {
	Pkgs []string `arg:"pkgs" help:"Packages, each with any version specifiers."`
	sourceArgs
	placeArgs
	Editable  []string `arg:"editable,keyword" help:"Paths or repository URLs to install in editable mode."`
	Source    string   `arg:"source,keyword" help:"Where to check editable packages out."`
	Target    string   `arg:"target,keyword" help:"A directory to install into."`
	Reinstall bool     `arg:"force_reinstall,keyword" help:"Install again what is already there."`
	ExtraArgs []any    `arg:"extra_args,keyword" help:"More options for pip: words, or mappings from an option to its value."`
}

// environment carries the options that can hold a login, and others that pip reads from there just as well.
func (a installArgs) environment(call *module.Call) map[string]string {
	env := a.sessionArgs.environment(call)
	maps.Copy(env, map[string]string{
		"PIP_INDEX_URL": a.IndexURL, "PIP_EXTRA_INDEX_URL": strings.Join(a.ExtraIndexURL, " "),
		"PIP_FIND_LINKS": strings.Join(a.FindLinks, " "), "PIP_TRUSTED_HOST": strings.Join(a.TrustedHost, " "),
	})
	return env
}

func (a installArgs) options(call *module.Call) (options []string, err error) {
	for flag, on := range map[string]bool{
		"--no-index": a.NoIndex, "--pre": a.PreReleases, "--no-deps": a.NoDeps, "--upgrade": a.Upgrade,
		"--ignore-installed": a.IgnoreOld, "--no-cache-dir": a.NoCacheDir, "--force-reinstall": a.Reinstall,
		"--no-install": a.NoInstall, "--no-download": a.NoDownload,
	} {
		if on {
			options = append(options, flag)
		}
	}
	for flag, content := range map[string]string{
		"--cert": a.Cert, "--no-binary": strings.Join(a.NoBinary, ","), "--download": a.Download,
		"--exists-action": a.ExistsAction, "--cache-dir": cmp.Or(a.OldCacheDir, a.CacheDir), "--src": a.Source,
		"--target": a.Target,
	} {
		if content != "" {
			options = append(options, flag+"="+content)
		}
	}
	slices.Sort(options)
	for _, option := range a.InstallOpts {
		options = append(options, "--install-option="+option)
	}
	for _, option := range a.GlobalOpts {
		options = append(options, "--global-option="+option)
	}
	extra := []value.Text{{S: "pip"}}
	for _, item := range a.ExtraArgs {
		pairs, isMapping := item.(*value.Dict)
		if !isMapping {
			extra = append(extra, value.StrText(item))
		}
		for flag, content := range pairs.All() {
			extra = append(extra, value.StrText(flag), value.StrText(content))
		}
	}
	for _, word := range extra[1:] {
		options = append(options, word.S)
	}
	return options, shell.Enforce(call, shell.CheckArgv(extra))
}

// files returns local paths for the requirements files, and a function that removes the temporary ones. One of them
// has the private lines.
func (a installArgs) files(
	call *module.Call, packages []requirement, private ...string,
) (paths []string, remove func(), err error) {
	var lent []string
	remove = func() {
		for _, path := range lent {
			os.Remove(path)
		}
	}
	// A URL's login must stay off the command line, so such packages go in a file too.
	for _, each := range packages {
		if secret.HideLogins(each.text) != each.text {
			private = append(private, each.text)
		}
	}
	for _, each := range a.Editable {
		if strings.ContainsAny(each, lineBreaks) {
			return nil, remove, fmt.Errorf("the editable package %q must be one line", secret.HideLogins(each))
		}
		private = append(private, "--editable "+serialize.ShellQuote(each))
	}
	var contents [][]byte
	if len(private) > 0 {
		contents = append(contents, []byte(strings.Join(private, "\n")))
	}
	for _, source := range a.Requirements {
		if !strings.Contains(source, "://") {
			if !filepath.IsAbs(source) {
				source = filepath.Join("/", a.Cwd, source)
			}
			paths = append(paths, source)
			continue
		}
		path, err := fetch.Path(call, source, fetch.Env(call, a.Saltenv))
		if err != nil {
			return nil, remove, err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, remove, err
		}
		contents = append(contents, content)
	}
	for _, content := range contents {
		path, err := shell.LendCredential(call.Context, a.User, content)
		if err != nil {
			return nil, remove, err
		}
		lent = append(lent, path)
	}
	return append(paths, lent...), remove, nil
}

func (a installArgs) install(call *module.Call, packages []requirement) (string, error) {
	options, err := a.options(call)
	if err != nil {
		return "", err
	}
	env := a.environment(call)
	options, private, err := hideLogins(options, env)
	if err != nil {
		return "", err
	}
	files, remove, err := a.files(call, packages, private...)
	defer remove()
	if err != nil {
		return "", err
	}
	for _, path := range files {
		options = append(options, "--requirement="+path)
	}
	for _, each := range packages {
		if secret.HideLogins(each.text) == each.text {
			options = append(options, each.text)
		}
	}
	return a.run(call, env, append([]string{"install"}, options...)...)
}

// filesAreMet asks pip, offline, whether the requirements files need nothing. It asks only about plain lists of names:
// for a path or a URL, even pip's dry run downloads and builds.
func (a installArgs) filesAreMet(call *module.Call) bool {
	files, remove, err := a.files(call, nil)
	defer remove()
	probe := []string{"install", "--dry-run", "--no-index", "--no-cache-dir"}
	if a.NoDeps {
		probe = append(probe, "--no-deps")
	}
	for _, path := range files {
		if content, err := os.ReadFile(path); err != nil || !onlyNames(string(content)) {
			return false
		}
		probe = append(probe, "--requirement="+path)
	}
	if err != nil || len(files) == 0 || a.Target != "" {
		return err == nil && len(files) == 0
	}
	out, err := a.run(call, nil, probe...)
	return err == nil && !strings.Contains(out, "Would install")
}

func onlyNames(requirements string) bool {
	for line := range strings.Lines(requirements) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if strings.ContainsAny(line, "/@") || strings.HasPrefix(line, ".") ||
			strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "--hash") {
			return false
		}
	}
	return true
}

func (a installArgs) installed(call *module.Call) (inventory, error) {
	if a.Target != "" {
		return a.list(call, "--path="+a.Target)
	}
	return a.list(call)
}

// pending returns the packages that pip must see, and whether it must run at all.
func (a installArgs) pending(call *module.Call, installed inventory) ([]requirement, bool, error) {
	always := a.Upgrade || a.Reinstall || a.IgnoreOld
	packages, err := parseAll(a.Pkgs)
	if err != nil {
		return nil, false, err
	}
	// The ones that are met go to pip too, so that it does not trade them away for the others.
	unmet := slices.ContainsFunc(packages, func(r requirement) bool { return always || !r.metBy(installed) })
	return packages, unmet || len(a.Editable) > 0 || len(a.Requirements) > 0 && (always || !a.filesAreMet(call)), nil
}

func parseAll(names []string) (packages []requirement, err error) {
	for _, name := range names {
		parsed, err := parseRequirement(name)
		if err != nil {
			return nil, err
		}
		packages = append(packages, parsed)
	}
	return packages, nil
}
