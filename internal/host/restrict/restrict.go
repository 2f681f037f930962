// Package restrict applies the settings that forbid functions and states on a host: disable_modules, disable_states,
// whitelist_modules and whitelist_state_modules. It reads the host's own settings, which no template can change.
package restrict

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Function returns a *module.NotAvailableError if the settings forbid an execution function.
func Function(call *module.Call, name string) error {
	reason := disabled(call, name)
	if reason == "" {
		reason = unlisted(call, "whitelist_modules", name)
	}
	return refusal(name, reason)
}

// State is Function for a state function.
func State(call *module.Call, name string) error {
	owner, _, _ := strings.Cut(name, ".")
	for _, entry := range listed(call, "disable_states") {
		if entry == owner || stateFiles[entry] == owner {
			return refusal(name, "the setting disable_states lists "+entry)
		}
	}
	return refusal(name, unlisted(call, "whitelist_state_modules", name))
}

// BuiltInState tells whether the settings forbid the execution module that does a state's work in Salt. Brine's states
// do that work themselves, so they would otherwise be a way round.
func BuiltInState(call *module.Call, name string) error {
	owner, function, _ := strings.Cut(name, ".")
	needed := moduleOfState(owner)
	if needed == "" {
		return nil
	}
	reason := disabled(call, needed+"."+function)
	// Where states have a list of their own, as from Salt 3008, that one decides.
	if reason == "" && len(listed(call, "whitelist_state_modules")) == 0 {
		reason = unlisted(call, "whitelist_modules", needed+"."+function)
	}
	if reason == "" {
		return nil
	}
	return refusal(name, "it needs the module "+needed+", and "+reason)
}

// Arguments tells whether the settings forbid what a state's arguments ask for: a command, or a download.
func Arguments(call *module.Call, low *value.Dict) error {
	if value.Truth(low.Get("check_cmd")) {
		if err := Function(call, "cmd.retcode"); err != nil {
			return err
		}
	}
	fetches := value.Truth(low.Get("source")) || value.Truth(low.Get("sources"))
	if fetches && slices.Contains([]string{"file", "archive", "cmd", "pkg"}, low.GetString("state")) {
		return refusal("cp.cache_file", disabled(call, "cp.cache_file"))
	}
	return nil
}

func refusal(name, reason string) error {
	if reason == "" {
		return nil
	}
	return &module.NotAvailableError{Name: name, Detail: "It is forbidden: " + reason, Forbidden: true}
}

func listed(call *module.Call, setting string) []string {
	if list := call.Host.Opts.Get(setting); value.Truth(list) {
		return value.Strings(list)
	}
	return nil
}

// disabled returns why disable_modules forbids a function, or "".
func disabled(call *module.Call, name string) string {
	owner, function, _ := strings.Cut(name, ".")
	for _, entry := range listed(call, "disable_modules") {
		switch named := moduleOfFile(call, entry); {
		case entry == name, named == owner, entry == "deb_postgres" && strings.HasPrefix(name, "postgres.cluster_"):
			return "the setting disable_modules lists " + entry
		case named == "cmd" && runsCommands(owner, function):
			return "the setting disable_modules lists " + entry + ", through which " + owner + " runs its commands"
		}
	}
	return ""
}

// unlisted returns why a whitelist forbids a function, or "". Entries that name functions narrow their module to those.
func unlisted(call *module.Call, setting, name string) string {
	entries := listed(call, setting)
	if len(entries) == 0 || slices.Contains(entries, name) {
		return ""
	}
	owner, _, _ := strings.Cut(name, ".")
	if slices.ContainsFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, owner+".") }) {
		return "the setting " + setting + " lists only other functions of " + owner
	}
	// A file's name does not count here. In Salt it allows nothing.
	if !slices.Contains(entries, owner) {
		return "the setting " + setting + " does not list " + owner
	}
	return ""
}

// Functions hides the functions of a resolver that the settings forbid.
type Functions struct {
	Under module.Resolver
}

// Resolve implements module.Resolver.
func (f Functions) Resolve(call *module.Call, name string) (*module.Function, error) {
	if err := Function(call, name); err != nil {
		return nil, err
	}
	return f.Under.Resolve(call, name)
}

// Names implements module.Resolver.
func (f Functions) Names(call *module.Call) ([]string, error) {
	names, err := f.Under.Names(call)
	return slices.DeleteFunc(names, func(name string) bool { return Function(call, name) != nil }), err
}
