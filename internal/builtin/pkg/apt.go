package pkg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	debversion "github.com/knqyf263/go-deb-version"

	"github.com/brine-sh/brine/internal/host/shell"
)

type apt struct {
	runner
	arch string
}

func (apt) database(context.Context) []string { return []string{"/var/lib/dpkg/status"} }

func (a apt) normal(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ":all"), ":"+a.arch)
}

func (a apt) installed(ctx context.Context) (inventory, error) {
	listing, err := a.output(ctx, "dpkg-query", "--show", "--showformat",
		`${db:Status-Status} ${Package}:${Architecture} ${Version}\n`)
	found := inventory{map[string][]string{}, map[string]leftover{}}
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		switch {
		case len(fields) != 3:
		case fields[0] == "installed" || strings.HasPrefix(fields[0], "triggers-"):
			found.versions[a.normal(fields[1])] = fields[2:]
		default:
			found.leftovers[a.normal(fields[1])] = leftover{fields[2], fields[0] == "config-files"}
		}
	}
	return found, err
}

func (a apt) held(ctx context.Context) ([]string, error) {
	byState, err := a.selections(ctx)
	return byState["hold"], err
}

// common keeps apt from reading a name that it does not know as a regular expression.
func (apt) common(program string, o options) []string {
	argv := []string{program, "-q", "-o", "APT::Cmd::Pattern-Only=true"}
	if o.FromRepo != "" {
		argv = append(argv, "-o", "APT::Default-Release="+o.FromRepo)
	}
	return argv
}

func (a apt) available(ctx context.Context, names []string, o options) (map[string]offer, error) {
	listing, err := a.output(ctx, slices.Concat(a.common("apt-cache", o), []string{"policy", "--"}, names)...)
	offers, name := map[string]offer{}, ""
	for line := range strings.Lines(listing) {
		fields, current := strings.Fields(strings.Replace(line, "***", "", 1)), offers[name]
		switch {
		case len(fields) == 1 && !strings.HasPrefix(line, " "):
			name = a.normal(strings.TrimSuffix(fields[0], ":"))
			continue
		case len(fields) != 2 || fields[1] == "(none)":
		case fields[0] == "Candidate:":
			current.candidate = fields[1]
		case strings.Trim(fields[1], "-0123456789") == "" && !strings.HasSuffix(fields[0], ":"):
			current.versions = append(current.versions, fields[0])
		}
		offers[name] = current
	}
	return offers, err
}

func upgradeVerb(o options) string {
	if o.DistUpgrade {
		return "dist-upgrade"
	}
	return "upgrade"
}

func (a apt) upgrades(ctx context.Context, o options) (map[string]string, error) {
	listing, err := a.output(ctx, append(a.common("apt-get", o), "--simulate", upgradeVerb(o))...)
	versions := map[string]string{}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[0] == "Conf" {
			versions[a.normal(fields[1])] = strings.TrimPrefix(fields[2], "(")
		}
	}
	return versions, err
}

func (a apt) inspect(ctx context.Context, path string) (target, error) {
	printed, err := a.output(ctx, "dpkg-deb", "--show", "--showformat",
		"${Package}:${Architecture} ${Version}", "--", path)
	name, version, _ := strings.Cut(printed, " ")
	return target{name: a.normal(name), version: version, file: path}, err
}

func (apt) compare(first, second string) (int, error) {
	one, firstErr := debversion.NewVersion(first)
	other, secondErr := debversion.NewVersion(second)
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return 0, fmt.Errorf("'%s' and '%s' cannot be compared: %w", first, second, err)
	}
	return cmp.Compare(one.Compare(other), 0), nil
}

func (a apt) refresh(ctx context.Context, o options) (string, error) {
	if lists, err := os.Stat("/var/lib/apt/lists"); err == nil && time.Since(lists.ModTime()) < o.CacheValidTime {
		return "", nil
	}
	argv := []string{"apt-get", "-q", "update"}
	if o.failHard {
		argv = append(argv, "-o", "APT::Update::Error-Mode=any")
	}
	return a.run(ctx, shell.Command{Argv: argv, Env: o.Env})
}

func (a apt) change(ctx context.Context, o options, arguments ...string) error {
	argv := append(a.common("apt-get", o), "-y", "-o", "Dpkg::Use-Pty=0")
	if o.ForceConfNew {
		argv = append(argv, "-o", "DPkg::Options::=--force-confnew")
	} else {
		argv = append(argv, "-o", "DPkg::Options::=--force-confold", "-o", "DPkg::Options::=--force-confdef")
	}
	if o.SkipVerify {
		argv = append(argv, "--allow-unauthenticated")
	}
	if o.ForceYes {
		argv = append(argv, "--allow-downgrades", "--allow-change-held-packages", "--allow-remove-essential")
	}
	if o.Downgrades {
		argv = append(argv, "--allow-downgrades")
	}
	if o.downloadOnly {
		argv = append(argv, "--download-only", "--allow-change-held-packages")
	}
	if o.Recommends != nil {
		argv = append(argv, "-o", fmt.Sprint("APT::Install-Recommends=", *o.Recommends))
	}
	env := map[string]string{
		"DEBIAN_FRONTEND": "noninteractive", "APT_LISTBUGS_FRONTEND": "none", "APT_LISTCHANGES_FRONTEND": "none",
		"UCF_FORCE_CONFFOLD": "1",
	}
	maps.Copy(env, o.Env)
	// dpkg refuses to work without the sbin folders, which cron leaves off PATH.
	_, err := a.run(ctx, shell.Command{
		Argv: append(argv, arguments...), Env: env, PrependPath: "/usr/local/sbin:/usr/sbin:/sbin",
	})
	return err
}

func (a apt) install(ctx context.Context, targets []target, _ inventory, o options) error {
	arguments := []string{"install"}
	if slices.ContainsFunc(targets, func(t target) bool { return t.version != "" }) {
		arguments = append(arguments, "--allow-downgrades")
	}
	if o.reinstall {
		arguments = append(arguments, "--reinstall")
	}
	if o.OnlyUpgrade {
		arguments = append(arguments, "--only-upgrade")
	}
	files, cleanUp, err := withSuffix(targets, ".deb")
	if err != nil {
		return err
	}
	defer cleanUp()
	arguments = append(arguments, "--")
	for _, t := range files {
		arguments = append(arguments, t.spelled("="))
	}
	return a.change(ctx, o, arguments...)
}

func (a apt) remove(ctx context.Context, targets []target, purge bool, o options) error {
	verb := "remove"
	if purge {
		verb = "purge"
	}
	return a.change(ctx, o, append([]string{verb, "--"}, namesOf(targets)...)...)
}

func (a apt) upgrade(ctx context.Context, names []string, o options) error {
	if len(names) == 0 {
		return a.change(ctx, o, upgradeVerb(o))
	}
	return a.change(ctx, o, append([]string{"install", "--only-upgrade", "--"}, names...)...)
}

func (a apt) hold(ctx context.Context, names []string, held bool) error {
	verb := "unhold"
	if held {
		verb = "hold"
	}
	_, err := a.output(ctx, slices.Concat(a.common("apt-mark", options{}), []string{verb, "--"}, names)...)
	return err
}
