package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
)

var (
	saltsOwn = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^salt([-_](minion|master|api|common|syndic))?(\.service)?$`)
	})
	startingSalt = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:re)?start (salt-(?:minion|master|api))\b|` +
			`\b(salt-(?:minion|master|api)) (?:re)?start\b`)
	})
)

// checkManagesSalt finds what would put Salt back beside brine, or fail once Salt has gone.
func checkManagesSalt(s *Subject, report reporter) {
	const advice = "this manages %s, which brine replaces: it would bring Salt back beside brine, " +
		"or fail once Salt has gone"
	inCommand := func(at Place, command any) {
		if found := startingSalt().FindStringSubmatch(value.Str(command)); found != nil {
			report(at, advice, found[1]+found[2])
		}
	}
	for _, file := range s.Files {
		for _, d := range file.Declarations {
			if d.Module == "cmd" {
				inCommand(d.At("name"), d.Name())
			} else if name := saltManagedBy(d); name != "" {
				report(d.Place, advice, name)
			}
		}
		for _, call := range file.Calls {
			inCommand(call.Place, call.command())
			name := value.Str(call.Arg(0, "name"))
			if slices.Contains([]string{"service.restart", "service.start", "pkg.install"}, call.Function) &&
				saltsOwn().MatchString(name) {
				report(call.Place, advice, name)
			}
		}
	}
}

// saltManagedBy passes over the states that take Salt away, which are how one moves to brine.
func saltManagedBy(d *Declaration) string {
	if d.Module != "pkg" && d.Module != "service" ||
		slices.Contains(strings.Fields("removed purged dead disabled masked"), d.Function) {
		return ""
	}
	names := slices.Concat(value.Listify(d.Args.Get("pkgs")), value.Listify(d.Args.Get("names")))
	if len(names) == 0 {
		names = []any{d.Name()}
	}
	for _, name := range names {
		if pinned, ok := name.(*value.Dict); ok && pinned.Len() > 0 {
			name = pinned.Keys()[0]
		}
		if saltsOwn().MatchString(value.Str(name)) {
			return value.Str(name)
		}
	}
	return ""
}
