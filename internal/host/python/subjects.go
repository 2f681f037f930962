package python

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// lacks tells whether a built-in execution module is for other systems than the one that the grains describe.
func lacks(subject string, grains func() *value.Dict) bool {
	switch subject {
	case "pkg":
		return !slices.Contains([]string{"Debian", "RedHat", ""}, grains().GetString("os_family"))
	case "service":
		hasOwnInit := slices.Contains([]string{"Alpine", "Gentoo", "Void"}, grains().GetString("os_family"))
		return hasOwnInit && grains().GetString("init") != "systemd"
	}
	return false
}

type handedOverKey struct {
	library *library
	subject string
}

// handsOver tells whether the long tail answers for a built-in name's whole module, states and functions together: it
// does where brine lacks the subject on this host, and the tail has an execution module for it that loads here.
func (b *Bridge) handsOver(call *module.Call, kind, name string) bool {
	subject, _, _ := strings.Cut(name, ".")
	if kind == kindStates && subject == "pkgrepo" {
		subject = "pkg"
	}
	if kind != kindModules && kind != kindStates || !lacks(subject, call.Grains) {
		return false
	}
	// The files under trial may ask for the subject's own functions.
	if call.Context.Value(handedOverKey{subject: subject}) != nil {
		return true
	}
	call = call.WithContext(context.WithValue(call.Context, builtInOnlyKey{}, nil))
	call = call.WithContext(context.WithValue(call.Context, handedOverKey{subject: subject}, true))
	files := b.tailFiles(call, kindModules)
	return module.Memo(call, handedOverKey{b.libraryOf(call), subject}, func() bool {
		return slices.ContainsFunc(files, func(f *file) bool {
			return slices.Contains(f.names(), subject) && slices.Contains(b.describe(call, f).names, subject)
		})
	})
}
