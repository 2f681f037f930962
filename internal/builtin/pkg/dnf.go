package pkg

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	rpmversion "github.com/knqyf263/go-rpm-version"

	"github.com/brine-sh/brine/internal/host/shell"
)

// dnf also drives yum, which takes nearly the same words.
type dnf struct {
	runner
	program, arch string
	// root is another system's directory, for rpm.
	root string
}

func (d dnf) rpm(arguments ...string) []string {
	if d.root != "" {
		return append([]string{"rpm", "--root", d.root}, arguments...)
	}
	return append([]string{"rpm"}, arguments...)
}

const rpmFormat = `%{NAME}.%{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n`

func (d dnf) database(ctx context.Context) (files []string) {
	folder, _ := d.output(ctx, "rpm", "--eval", "%{_dbpath}")
	for _, name := range []string{"rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db"} {
		files = append(files, filepath.Join(strings.TrimSpace(folder), name))
	}
	return files
}

func (d dnf) normal(name string) string {
	for _, arch := range []string{"noarch", "(none)", d.arch} {
		name = strings.TrimSuffix(name, "."+arch)
	}
	return name
}

func (d dnf) sorted(versions []string) []string {
	slices.SortFunc(versions, func(a, b string) int { return rpmversion.NewVersion(a).Compare(rpmversion.NewVersion(b)) })
	return slices.Compact(versions)
}

func (d dnf) installed(ctx context.Context) (inventory, error) {
	listing, err := d.output(ctx, d.rpm("--query", "--all", "--queryformat", rpmFormat)...)
	found := inventory{versions: map[string][]string{}}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 2 {
			name := d.normal(fields[0])
			found.versions[name] = d.sorted(append(found.versions[name], strings.TrimPrefix(fields[1], "0:")))
		}
	}
	return found, err
}

func (d dnf) do(ctx context.Context, o options, arguments ...string) (string, error) {
	return d.run(ctx, d.command(o, append([]string{"--quiet", "-y"}, arguments...)))
}

func (d dnf) command(o options, arguments []string) shell.Command {
	argv := []string{d.program}
	flag := func(name string, values ...string) {
		for _, item := range values {
			if item != "" {
				argv = append(argv, "--"+name+"="+item)
			}
		}
	}
	if o.FromRepo != "" {
		o.DisableRepo, o.EnableRepo = []string{"*"}, []string{o.FromRepo}
	}
	flag("disablerepo", o.DisableRepo...)
	flag("enablerepo", o.EnableRepo...)
	// dnf 5 has only the setting, and writes * for all.
	if o.DisableExcludes == "all" {
		o.DisableExcludes += ",*"
	}
	if o.DisableExcludes != "" {
		flag("setopt", "disable_excludes="+o.DisableExcludes)
	}
	flag("branch", o.Branch)
	flag("setopt", splitSettings(o.SetOpt)...)
	if o.SkipVerify {
		argv = append(argv, "--nogpgcheck")
	}
	return shell.Command{Argv: append(argv, arguments...), Env: o.Env}
}

// splitSettings divides "a=1,b=2", and leaves a list such as "exclude=x,y" whole.
func splitSettings(given []string) (settings []string) {
	for _, text := range given {
		for i, part := range strings.Split(text, ",") {
			if i > 0 && !strings.Contains(part, "=") {
				settings[len(settings)-1] += "," + part
			} else {
				settings = append(settings, strings.TrimSpace(part))
			}
		}
	}
	return settings
}

// locks returns each held package's entries, which dnf prints as name-epoch:version-release.* and yum with the epoch
// first.
func (d dnf) locks(ctx context.Context) (map[string][]string, error) {
	listing, err := d.do(ctx, options{}, "versionlock", "list")
	if err != nil && strings.Contains(err.Error(), "No such command") {
		// Without the plug-in nothing is held.
		return nil, nil
	}
	return parseLocks(listing), err
}

func parseLocks(listing string) map[string][]string {
	entries := map[string][]string{}
	for line := range strings.Lines(listing) {
		entry := strings.TrimSpace(line)
		if name, isDnf5 := strings.CutPrefix(entry, "Package name: "); isDnf5 {
			entries[name] = []string{name}
		} else if parts := strings.Split(entry, "-"); len(parts) > 2 && !strings.ContainsAny(entry, " !") {
			name := strings.Join(parts[:len(parts)-2], "-")
			name = withoutEpoch(name)
			entries[name] = append(entries[name], entry)
		}
	}
	return entries
}

func (d dnf) held(ctx context.Context) ([]string, error) {
	entries, err := d.locks(ctx)
	return sortedKeys(entries), err
}

func (d dnf) hold(ctx context.Context, names []string, held bool) error {
	arguments := append([]string{"versionlock", "add"}, names...)
	if !held {
		entries, err := d.locks(ctx)
		if err != nil {
			return err
		}
		arguments = []string{"versionlock", "delete"}
		for _, name := range names {
			arguments = append(arguments, entries[name]...)
		}
	}
	_, err := d.do(ctx, options{}, arguments...)
	return err
}

func (d dnf) listing(ctx context.Context, o options, arguments ...string) (string, error) {
	listing, err := d.do(ctx, o, append([]string{"list"}, arguments...)...)
	if err != nil && strings.Contains(strings.ToLower(err.Error()), "no matching packages") {
		return "", nil
	}
	return listing, err
}

func (d dnf) list(ctx context.Context, o options, arguments ...string) (map[string]offer, error) {
	listing, err := d.listing(ctx, o, arguments...)
	return d.parseList(listing), err
}

// parseList reads rows of name.arch, version and repository. Yum folds a long row onto indented lines.
func (d dnf) parseList(listing string) map[string]offer {
	offers := map[string]offer{}
	for line := range strings.Lines(strings.ReplaceAll(listing, "\n ", " ")) {
		fields := strings.Fields(line)
		if len(fields) != 3 || !strings.Contains(fields[0], ".") || !strings.Contains(fields[1], "-") {
			continue
		}
		name := d.normal(fields[0])
		versions := d.sorted(append(offers[name].versions, strings.TrimPrefix(fields[1], "0:")))
		offers[name] = offer{candidate: versions[len(versions)-1], versions: versions}
	}
	return offers
}

func (d dnf) available(ctx context.Context, names []string, o options) (map[string]offer, error) {
	return d.list(ctx, o, append([]string{"--showduplicates"}, names...)...)
}

func (d dnf) inspect(ctx context.Context, path string) (target, error) {
	printed, err := d.output(ctx, "rpm", "--query", "--nomanifest", "--queryformat", rpmFormat, "--package", "--", path)
	name, version, _ := strings.Cut(strings.TrimSpace(printed), " ")
	return target{name: d.normal(name), version: strings.TrimPrefix(version, "0:"), file: path}, err
}

func (dnf) compare(first, second string) (int, error) {
	if !strings.Contains(first, "-") || !strings.Contains(second, "-") {
		// A version with no release stands for all of its releases.
		first, _, _ = strings.Cut(first, "-")
		second, _, _ = strings.Cut(second, "-")
	}
	return rpmversion.NewVersion(first).Compare(rpmversion.NewVersion(second)), nil
}

func (d dnf) refresh(ctx context.Context, o options) (string, error) {
	if _, err := d.do(ctx, o, "clean", "expire-cache"); err != nil {
		return "", err
	}
	return d.do(ctx, o, "makecache")
}

// nevra puts the version before any architecture.
func nevra(t target) string {
	bare, arch := dnf{}.splitArch(t.name)
	if t.file != "" || arch == "" {
		return t.spelled("-")
	}
	t.name = bare
	return t.spelled("-") + "." + arch
}

func (d dnf) install(ctx context.Context, targets []target, have inventory, o options) error {
	files, cleanUp, err := withSuffix(targets, ".rpm")
	if err != nil {
		return err
	}
	defer cleanUp()
	byVerb := map[string][]string{}
	for _, t := range files {
		verb := d.verbFor(t, have.versions[t.name], o)
		byVerb[verb] = append(byVerb[verb], nevra(t))
	}
	for _, verb := range sortedKeys(byVerb) {
		if _, err := d.do(ctx, o, slices.Concat([]string{verb}, downloadFlag(o), byVerb[verb])...); err != nil {
			return err
		}
	}
	return nil
}

func downloadFlag(o options) []string {
	if o.downloadOnly {
		return []string{"--downloadonly"}
	}
	return nil
}

func (d dnf) verbFor(t target, have []string, o options) string {
	if len(have) == 0 {
		return "install"
	}
	order, _ := d.compare(t.version, have[len(have)-1])
	switch {
	case o.reinstall && (t.version == "" || slices.Contains(have, t.version)):
		return "reinstall"
	case t.version == "":
		return "upgrade"
	case order < 0 && d.program == "yum":
		return "downgrade"
	}
	return "install"
}

func (d dnf) remove(ctx context.Context, targets []target, _ bool, o options) error {
	arguments := []string{"remove"}
	for _, t := range targets {
		arguments = append(arguments, nevra(t))
	}
	_, err := d.do(ctx, o, arguments...)
	return err
}
