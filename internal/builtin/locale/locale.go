// Package locale generates locales, and sets the system's.
package locale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type nameArg struct {
	Name string `arg:"name,required" help:"The locale, such as en_US.UTF-8."`
}

type localeArg struct {
	Name string `arg:"locale,required" help:"The locale, such as en_US.UTF-8."`
}

// States returns the locale states.
func States() []*state.Function {
	const example = "{name: en_US.UTF-8}"
	return []*state.Function{
		state.Declare(decl.Doc{Name: "locale.present", Summary: "Generate a locale.", Example: example},
			state.Patient(planPresent)),
		state.Declare(decl.Doc{Name: "locale.system", Summary: "Set the system's locale.", Example: example}, planSystem),
	}
}

// Functions returns the locale functions.
func Functions() []*module.Function {
	const example = "{locale: en_US.UTF-8}"
	return []*module.Function{
		module.Declare(decl.Doc{Name: "locale.list_avail", Summary: "List the generated locales."},
			func(call *module.Call, _ module.NoArgs) (any, error) { return list(call.Context) }),
		module.Declare(decl.Doc{Name: "locale.get_locale", Summary: "Return the system's locale."},
			func(*module.Call, module.NoArgs) (any, error) { return current() }),
		module.Declare(decl.Doc{
			Name: "locale.avail", Summary: "Tell whether a locale has been generated.", Example: example,
		},
			func(call *module.Call, a localeArg) (any, error) { return available(call.Context, a.Name) }),
		module.Declare(decl.Doc{Name: "locale.gen_locale", Summary: "Generate a locale.", Example: example},
			func(call *module.Call, a struct {
				localeArg
				Verbose bool `arg:"verbose,keyword" help:"Return localedef's retcode, stdout and stderr, in place of True."`
			}) (any, error) {
				result, err := generate(call.Context, a.Name)
				if a.Verbose {
					return value.DictOf("retcode", result.Code, "stdout", result.Stdout, "stderr", result.Stderr), err
				}
				return true, err
			}),
		module.Declare(decl.Doc{Name: "locale.set_locale", Summary: "Set the system's locale.", Example: example},
			func(call *module.Call, a localeArg) (any, error) { return true, set(call.Context, a.Name) }),
	}
}

func planPresent(step *state.Step, args nameArg) (state.Plan, error) {
	if found, err := available(step.Context, args.Name); found || err != nil {
		return state.Plan{Comment: "Locale " + args.Name + " is already present"}, err
	}
	return state.Will("Locale "+args.Name+" needs to be generated", "Generated locale "+args.Name,
		value.DictOf("locale", args.Name),
		func() error {
			_, err := generate(step.Context, args.Name)
			return err
		}), nil
}

func planSystem(step *state.Step, args nameArg) (state.Plan, error) {
	if name, err := current(); name == args.Name || err != nil {
		return state.Plan{Comment: "System locale " + args.Name + " already set"}, err
	}
	return state.Will("System locale "+args.Name+" needs to be set", "Set system locale "+args.Name,
		value.DictOf("locale", args.Name), func() error { return set(step.Context, args.Name) }), nil
}

// split reads language_TERRITORY.codeset@modifier, which the character map may follow as it does in locale.gen.
func split(name string) (base, codeset, modifier string) {
	name, _, _ = strings.Cut(strings.TrimSpace(name), " ")
	name, modifier, _ = strings.Cut(name, "@")
	base, codeset, _ = strings.Cut(name, ".")
	return base, codeset, modifier
}

// sameAs compares names as the C library does, for which UTF-8 is utf8.
func sameAs(name string) func(string) bool {
	normal := func(name string) string {
		base, codeset, modifier := split(name)
		return base + "." + strings.ToLower(strings.ReplaceAll(codeset, "-", "")) + "@" + modifier
	}
	return func(other string) bool { return normal(name) == normal(other) }
}

func list(ctx context.Context) ([]string, error) {
	out, err := shell.Output(ctx, "locale", "-a")
	return strings.Fields(out), err
}

func available(ctx context.Context, name string) (bool, error) {
	all, err := list(ctx)
	return slices.ContainsFunc(all, sameAs(name)), err
}

func generate(ctx context.Context, name string) (shell.Result, error) {
	supported, err := hostfs.ReadLines("/usr/share/i18n/SUPPORTED")
	if err != nil {
		return shell.Result{}, err
	}
	base, charmap, modifier := split(name)
	if i := slices.IndexFunc(supported, sameAs(name)); i >= 0 {
		_, charmap, _ = strings.Cut(supported[i], " ")
	}
	source := strings.TrimSuffix(base+"@"+modifier, "@")
	if strings.ContainsAny(name, "/\r\n") || !hostfs.IsFile("/usr/share/i18n/locales/"+source) {
		return shell.Result{}, fmt.Errorf(
			"the locale %q has no source in /usr/share/i18n/locales; is the package of locales installed?", name)
	}
	if charmap = strings.ToUpper(cmp.Or(charmap, "UTF-8")); charmap == "UTF8" {
		charmap = "UTF-8"
	}
	name = strings.Fields(name)[0]
	argv := []string{"localedef", "--inputfile=" + source, "--charmap=" + charmap, name}
	result, err := shell.RunChecked(ctx, shell.Command{Argv: argv})
	if err != nil {
		return result, err
	}
	return result, record(name + " " + charmap)
}

// record lists a locale in locale.gen, where there is one: an upgrade generates those afresh, and drops the rest.
func record(entry string) error {
	const path = "/etc/locale.gen"
	lines, err := hostfs.ReadLines(path)
	if err != nil || !hostfs.Exists(path) || slices.Contains(lines, entry) {
		return err
	}
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.Trim(line, "# ") == entry }); i >= 0 {
		lines[i] = entry
	} else {
		lines = append(lines, entry)
	}
	return hostfs.WriteLines(path, lines)
}

func settingsFile() string {
	if hostfs.Exists("/etc/debian_version") {
		return "/etc/default/locale"
	}
	return "/etc/locale.conf"
}

func current() (name string, err error) {
	lines, err := hostfs.ReadLines(settingsFile())
	for _, line := range lines {
		if content, ok := strings.CutPrefix(line, "LANG="); ok {
			name = strings.Trim(content, `"' `)
		}
	}
	return name, err
}

func set(ctx context.Context, name string) error {
	// Shells read the file, so only a name that the system itself lists may go in.
	if found, err := available(ctx, name); !found || strings.ContainsAny(name, " \t\r\n") {
		return cmp.Or(err, fmt.Errorf("the locale %q is not available; locale.present generates one", name))
	}
	lines, err := hostfs.ReadLines(settingsFile())
	if err != nil {
		return err
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "LANG=") })
	return hostfs.WriteLines(settingsFile(), append(lines, "LANG="+name))
}
