package pkg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
)

type verifyOptions struct {
	IgnoreTypes []string `arg:"ignore_types,keyword" help:"Kinds of file to pass over: config, doc, ghost, license or readme."`
	Options     []string `arg:"verify_options,keyword" help:"Checks that rpm leaves out, such as nodeps or nomtime."`
}

// A verification is the argument pkg_verify.
type verification struct {
	on bool
	verifyOptions
}

// UnmarshalValue takes a truth, or the options as a list of mappings.
func (v *verification) UnmarshalValue(given any) (err error) {
	if on, isFlag := given.(bool); isFlag {
		v.on = on
		return nil
	}
	settings := value.NewDict()
	for _, item := range value.Listify(given) {
		mapping, isMapping := item.(*value.Dict)
		if !isMapping {
			return fmt.Errorf("must be True, False or a list with ignore_types and verify_options, not %s",
				value.Repr(given))
		}
		settings.Update(mapping)
	}
	v.verifyOptions, _, err = decl.Bind[verifyOptions](nil, settings)
	v.on = settings.Len() > 0
	return err
}

// verify describes each altered file of some packages, or of all.
func (d dnf) verify(ctx context.Context, names []string, o verifyOptions) (*value.Dict, error) {
	argv := d.rpm("--verify")
	for _, option := range splitNames(o.Options...) {
		if !strings.HasPrefix(option, "no") || checkName(option, false) != nil {
			return nil, fmt.Errorf("'%s' is not a check to leave out, such as nodeps", option)
		}
		argv = append(argv, "--"+option)
	}
	if len(names) == 0 {
		argv = append(argv, "--all")
	}
	result, err := shell.Run(ctx, shell.Command{Argv: slices.Concat(argv, []string{"--"}, names)})
	if err == nil && result.Code != 0 && (result.Stdout == "" || strings.Contains(result.Stdout, " is not installed\n")) {
		err = fmt.Errorf("rpm could not verify the packages: %s", complaint(result))
	}
	return parseVerification(result.Stdout, splitNames(o.IgnoreTypes...)), err
}

// rpmChecks are in the order of rpm's marks.
func rpmChecks() []string {
	return []string{
		"size", "mode", "md5sum", "device major/minor number", "readlink path", "user", "group", "mtime", "capabilities",
	}
}

// parseVerification reads rows such as "S.5....T.  c /etc/motd", and passes over those about dependencies.
func parseVerification(listing string, ignoredTypes []string) *value.Dict {
	kinds := map[string]string{"c": "config", "d": "doc", "g": "ghost", "l": "license", "r": "readme"}
	checks := rpmChecks()
	files := value.NewDict()
	for line := range strings.Lines(listing) {
		head, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		marks := strings.Fields(head)
		if path == "" || len(marks) == 0 ||
			marks[0] != "missing" && (len(marks[0]) > len(checks) || strings.Trim(marks[0], "SM5DLUGTP.?") != "") {
			continue
		}
		file := value.DictOf("missing", true)
		if marks[0] != "missing" {
			var failed []string
			for i, mark := range marks[0] {
				if mark != '.' && mark != '?' {
					failed = append(failed, checks[i])
				}
			}
			file = value.DictOf("mismatch", failed)
		}
		if kind := kinds[marks[len(marks)-1]]; slices.Contains(ignoredTypes, kind) {
			continue
		} else if kind != "" {
			file.Set("type", kind)
		}
		files.Set("/"+path, file)
	}
	return files
}

func verifyFunction(sys *system, args struct {
	Names []any `arg:"names,rest" help:"Packages."`
	verifyOptions
	rootArg
	_ struct{} `unknown:"warn"`
}) (any, error) {
	return verifyNamed(sys, "pkg.verify", args.rootArg, args.Names, args.verifyOptions)
}

func verifyNamed(sys *system, function string, root rootArg, names []any, o verifyOptions) (*value.Dict, error) {
	m, err := root.rpmIn(sys, function)
	if err != nil {
		return nil, err
	}
	targets, err := selection{Pkgs: value.Tuple(names)}.targets(sys, false)
	if err != nil {
		return nil, err
	}
	return m.verify(sys.call.Context, namesOf(targets), o)
}

// An alteration is an installed package, and those of its files that are not as it left them.
type alteration struct {
	target
	files *value.Dict
}

func (a alteration) String() string {
	var lines strings.Builder
	for path := range a.files.All() {
		faults := strings.Join(value.Strings(a.files.GetDict(path).Get("mismatch")), ", ")
		if a.files.GetDict(path).Has("missing") {
			faults = "missing"
		}
		fmt.Fprintf(&lines, "\n%s: %s", path, faults)
	}
	return lines.String()
}

func (v verification) find(sys *system, targets []target) (altered []alteration, _ error) {
	m, err := only[dnf](sys, "pkg_verify")
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		files, err := m.verify(sys.call.Context, []string{t.name}, v.verifyOptions)
		if err != nil {
			return nil, err
		}
		if files.Len() > 0 {
			altered = append(altered, alteration{t, files})
		}
	}
	return altered, nil
}

// repair installs a package again at the version that it has, which a hold allows, and adds to changes.
func (a installArgs) repair(sys *system, t target, changes *value.Dict) error {
	a.Reinstall, a.UpdateHolds, t.version = true, true, ""
	made, err := a.install(sys, []target{t})
	changes.Update(made)
	if err != nil {
		return err
	}
	left, err := a.Verify.find(sys, []target{t})
	if len(left) > 0 {
		//nolint:staticcheck // Salt's wording.
		return fmt.Errorf(
			"Reinstall was not successful for package %s. The following files could not be remediated:%s", t.name,
			left[0])
	}
	return err
}
