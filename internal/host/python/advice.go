package python

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/lang/module"
)

//go:embed packages.txt
var packageTable string

// PackagesFor returns the Python packages that are known to have a name, as pip spells them, the best first. Kind is
// a folder's name, such as "states", and name is a function's full name, or a module's.
func PackagesFor(kind, name string) (packages []string) {
	owner, _, _ := strings.Cut(name, ".")
	matches := func(pattern string) bool { return pattern == name || glob.Match(pattern, owner) }
	for line := range strings.Lines(packageTable) {
		fields := strings.Fields(line)
		if len(fields) > 2 && fields[0] != "#" && slices.Contains(strings.Split(fields[1], ","), kind) &&
			slices.ContainsFunc(fields[2:], matches) {
			packages = append(packages, fields[0])
		}
	}
	return packages
}

// withAdvice adds to the error for a name that nothing defines: which package to install, or why none could be seen.
func (b *Bridge) withAdvice(call *module.Call, kind, name string, missing error) error {
	plain, ok := errors.AsType[*module.NotAvailableError](missing)
	if !ok || plain.Forbidden || call.Context.Value(builtInOnlyKey{}) != nil {
		return missing
	}
	owner, _, _ := strings.Cut(name, ".")
	var advice []string
	isInstalled := slices.ContainsFunc(b.tailFiles(call, kind), func(f *file) bool {
		return slices.Contains(f.names(), owner)
	})
	if packages := PackagesFor(kind, name); len(packages) > 0 && !isInstalled {
		advice = append(advice, fmt.Sprintf(
			"Install the Python package %s for the interpreter that the setting python names (%s)",
			strings.Join(packages, " or "), b.settings.Python))
	}
	if installed := b.surveyOf(call); installed.fault != nil && (len(advice) > 0 || !installed.lacksInterpreter) {
		advice = append(advice, installed.fault.Error())
	}
	if len(advice) == 0 {
		return missing
	}
	// A likelier name in another module is seldom what was meant by one that a package has.
	if strings.Contains(plain.Detail, "'"+owner+".") || len(PackagesFor(kind, name)) == 0 && plain.Detail != "" {
		advice = slices.Insert(advice, 0, plain.Detail)
	}
	return &module.NotAvailableError{Name: name, Detail: strings.Join(advice, "\n")}
}
