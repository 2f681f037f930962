package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
)

// A target is a package that a user named. Its version may be a condition, a glob, "latest" or empty.
type target struct {
	name, version string
	// file is the package's own file, where it has a source.
	file string
}

const latestVersion = "latest"

func (t target) spelled(separator string) string {
	if t.file != "" || t.version == "" {
		return cmp.Or(t.file, t.name)
	}
	return t.name + separator + t.version
}

func namesOf(targets []target) (names []string) {
	for _, t := range targets {
		names = append(names, t.name)
	}
	return names
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// checkName refuses what a manager would read as an option, a file, a pattern, or (with a final "-") a removal.
func checkName(name string, allowGlob bool) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	first := alphanumeric
	if allowGlob {
		first += "*?[]"
	}
	if name == "" || !strings.Contains(first, name[:1]) || strings.Trim(name, first+"+._:-") != "" ||
		strings.HasSuffix(name, "-") {
		return fmt.Errorf("%s is not the name of a package", value.Repr(name))
	}
	return nil
}

// entries reads a list whose items are names, or mappings from one name to its version or source.
func entries(list any) (targets []target, _ error) {
	for _, item := range value.Listify(list) {
		pairs, isMapping := item.(*value.Dict)
		if !isMapping {
			pairs = value.DictOf(value.Str(item), nil)
		}
		for name, detail := range pairs.All() {
			t := target{name: value.Str(name)}
			if _, nested := detail.(*value.Dict); nested {
				return nil, fmt.Errorf("'%s' must have a version or a source, not a mapping", t.name)
			} else if detail != nil {
				t.version = value.Str(detail)
			}
			targets = append(targets, t)
		}
	}
	return targets, nil
}

// selection is how every function and state names its packages.
type selection struct {
	Name    string `arg:"name" help:"The package. Commas divide several."`
	Version string `arg:"version,keyword" help:"Its version: exact, a glob, conditions such as '>=1.2,<2', or latest."`
	Pkgs    any    `arg:"pkgs,keyword" help:"Several packages, in place of name: names, or mappings from a name to a version."`
}

func (s selection) targets(sys *system, allowGlob bool) (targets []target, err error) {
	if s.Pkgs != nil {
		targets, err = entries(s.Pkgs)
	} else {
		for name := range strings.SplitSeq(s.Name, ",") {
			targets = append(targets, target{name: name, version: s.Version})
		}
	}
	for i, t := range targets {
		targets[i].name = sys.normal(t.name)
		err = errors.Join(err, checkName(t.name, allowGlob))
	}
	return targets, err
}

// wanted says how a target's version is matched.
type wanted struct {
	AllowUpdates bool  `arg:"allow_updates,keyword" help:"Accept a newer version than the one named."`
	IgnoreEpoch  *bool `arg:"ignore_epoch,keyword" help:"Leave epochs out of comparisons. By default they count only if the version has one."`
}

func withoutEpoch(version string) string { return version[strings.Index(version, ":")+1:] }

// matching returns those of the versions that meet every condition.
func (w wanted) matching(m manager, conditions string, versions []string) ([]string, error) {
	matched := slices.Clone(versions)
	for condition := range strings.SplitSeq(conditions, ",") {
		var failure error
		matched = slices.DeleteFunc(matched, func(version string) bool {
			met, err := w.meets(m, strings.TrimSpace(condition), version)
			failure = cmp.Or(failure, err)
			return !met
		})
		if failure != nil {
			return nil, failure
		}
	}
	return matched, nil
}

func (w wanted) meets(m manager, condition, version string) (bool, error) {
	if condition == "" {
		return true, nil
	}
	want := strings.TrimLeft(condition, "<>=! ")
	operator := strings.TrimSpace(strings.TrimSuffix(condition, want))
	if w.IgnoreEpoch == nil && !strings.Contains(want, ":") || w.IgnoreEpoch != nil && *w.IgnoreEpoch {
		want, version = withoutEpoch(want), withoutEpoch(version)
	}
	exact := operator == "" || operator == "=" || operator == "=="
	if glob.IsPattern(want) && (exact || operator == "!=") {
		return glob.Match(want, version) == exact, nil
	}
	order, err := m.compare(version, want)
	switch {
	case exact:
		return order == 0 || w.AllowUpdates && order > 0, err
	case operator == "!=":
		return order != 0, err
	case operator == "<" || operator == "<=":
		return order < 0 || order == 0 && operator == "<=", err
	case operator == ">" || operator == ">=":
		return order > 0 || order == 0 && operator == ">=", err
	}
	return false, fmt.Errorf("'%s' is not a condition on a version", condition)
}

// withSuffix links the targets' files under names that end as the manager needs, since a download's may not.
func withSuffix(targets []target, suffix string) (linked []target, cleanUp func(), _ error) {
	folder, err := os.MkdirTemp("", "brine-pkg")
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() { _ = os.RemoveAll(folder) }
	linked = slices.Clone(targets)
	for i, t := range targets {
		if t.file == "" {
			continue
		}
		linked[i].file = filepath.Join(folder, fmt.Sprint(i, suffix))
		if err := os.Symlink(t.file, linked[i].file); err != nil {
			cleanUp()
			return nil, nil, err
		}
	}
	return linked, cleanUp, nil
}
