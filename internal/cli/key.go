package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
)

// Salt's names for the groups of keys.
const (
	acceptedKeys = "minions"
	pendingKeys  = "minions_pre"
	rejectedKeys = "minions_rejected"
	deniedKeys   = "minions_denied"
	localKeys    = "local"
)

type keyFlags struct {
	serverFlags
	// action is list, accept, reject, delete, print or finger. match is its argument, unless it is for all keys.
	action, match string
	all           bool

	yes, quiet                                                  bool
	includeAll, includeAccepted, includeRejected, includeDenied bool
}

func keyCommand() *cobra.Command {
	f := keyFlags{action: "list", all: true}
	command := &cobra.Command{
		Use:               "key [flags]",
		Short:             "List, accept, reject and delete agents' keys (salt-key)",
		Example:           "  brine key -L\n  brine key -f web1\n  brine key -y -a 'web*'",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return f.run(command.Context()) },
	}
	f.registerActions(command)
	f.register(command)
	flags := command.Flags()
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before changing keys")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print nothing but questions and errors")
	flags.BoolVar(&f.includeAccepted, "include-accepted", false, "reject accepted keys too")
	flags.BoolVar(&f.includeRejected, "include-rejected", false, "accept rejected keys too")
	flags.BoolVar(&f.includeDenied, "include-denied", false, "accept or reject denied keys too")
	flags.BoolVar(&f.includeAll, "include-all", false, "--include-accepted and --include-rejected")
	acceptUnused(command, "hard-crash")
	return command
}

func (f *keyFlags) registerActions(command *cobra.Command) {
	var names []string
	for _, action := range []struct{ name, letter, one, all string }{
		{"list", "l", "list the keys of one `GROUP`: accepted, unaccepted, rejected, denied or all",
			"list all keys (the default)"},
		{"accept", "a", "accept the pending keys that match a `GLOB`", "accept all pending keys"},
		{"reject", "r", "reject the pending keys that match a `GLOB`", "reject all pending keys"},
		{"delete", "d", "delete the keys that match a `GLOB`", "delete all keys"},
		{"print", "p", "print the public keys that match a `GLOB`", "print all public keys"},
		{"finger", "f", "print the fingerprints of the keys that match a `GLOB`", "print all fingerprints, the server's too"},
	} {
		names = append(names, action.name, action.name+"-all")
		command.Flags().FuncP(action.name, action.letter, action.one, func(match string) error {
			f.action, f.match, f.all = action.name, match, false
			return nil
		})
		command.Flags().BoolFuncP(action.name+"-all", strings.ToUpper(action.letter), action.all, func(string) error {
			f.action, f.match, f.all = action.name, "*", true
			return nil
		})
		if action.name == "list" {
			completeFlag(command, "list", "accepted", "unaccepted", "rejected", "denied", "all")
			continue
		}
		// It fails only for a flag that does not exist.
		_ = command.RegisterFlagCompletionFunc(action.name,
			func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
				return f.knownKeys(command.Context(), f.groupsFor(action.name)...), cobra.ShellCompDirectiveNoFileComp
			})
	}
	command.MarkFlagsMutuallyExclusive(names...)
}

func (f *keyFlags) run(ctx context.Context) error {
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	if f.quiet && f.yes || f.quiet && !slices.Contains([]string{"accept", "reject", "delete"}, f.action) {
		s.format = "quiet"
	}
	switch f.action {
	case "list":
		return f.list(ctx, s)
	case "print", "finger":
		return f.describe(ctx, s)
	}
	return f.change(ctx, s)
}

func (f *keyFlags) list(ctx context.Context, s *session) error {
	keys, err := s.wheel(ctx, "key.list_all")
	if err != nil {
		return err
	}
	keys.Delete(localKeys)
	if f.all || f.match == "all" {
		return s.print(keys, "key", false)
	}
	for start, group := range map[string]string{
		"acc": acceptedKeys, "pre": pendingKeys, "un": pendingKeys, "rej": rejectedKeys, "den": deniedKeys,
	} {
		if strings.HasPrefix(f.match, start) {
			return s.print(value.DictOf(group, keys.Get(group)), "key", false)
		}
	}
	return usageError("--list takes accepted, unaccepted, rejected, denied or all, not '%s'", f.match)
}

func (f *keyFlags) describe(ctx context.Context, s *session) error {
	keys, err := s.wheel(ctx, "key."+f.action, "match", f.match)
	if err != nil {
		return err
	}
	if f.action == "finger" && (f.all || f.match == "master.pub") {
		own, err := s.wheel(ctx, "key.finger_master")
		if err != nil {
			return err
		}
		keys.Update(own)
	}
	if !f.all && !slices.ContainsFunc(keys.Values(), value.Truth) {
		return exit(exitFailed, fmt.Sprintf("The key glob '%s' does not match any keys.", f.match))
	}
	return s.print(keys, "key", false)
}

// groupsFor returns the groups whose keys an action may touch.
func (f *keyFlags) groupsFor(action string) []string {
	if action != "accept" && action != "reject" {
		return []string{acceptedKeys, pendingKeys, rejectedKeys, deniedKeys}
	}
	groups := []string{pendingKeys}
	if action == "reject" && (f.includeAccepted || f.includeAll) {
		groups = append(groups, acceptedKeys)
	}
	if action == "accept" && (f.includeRejected || f.includeAll) {
		groups = append(groups, rejectedKeys)
	}
	if f.includeDenied {
		groups = append(groups, deniedKeys)
	}
	return groups
}

// change acts on exactly the keys that it showed, and not on one that arrives while it waits for the answer.
func (f *keyFlags) change(ctx context.Context, s *session) error {
	keys, err := s.wheel(ctx, "key.list_all")
	if err != nil {
		return err
	}
	chosen := f.choose(keys)
	if chosen.Len() == 0 {
		return f.noMatch(s)
	}
	done := strings.TrimSuffix(f.action, "e") + "ed"
	f.tell(s, "The following keys are going to be %s:", done)
	if err := s.print(chosen, "key", false); err != nil {
		return err
	}
	if agreed, err := f.confirm(ctx); !agreed {
		return err
	}
	changed, err := f.apply(ctx, s, chosen)
	if err != nil {
		return err
	}
	var missed []string
	for _, id := range idsIn(chosen) {
		if slices.Contains(changed, id) {
			f.tell(s, "Key for minion %s %s.", id, done)
		} else {
			missed = append(missed, id)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("these keys changed meanwhile, and were not %s: %s", done, strings.Join(missed, ", "))
	}
	return nil
}

func (f *keyFlags) choose(keys *value.Dict) *value.Dict {
	chosen, patterns := value.NewDict(), strings.Split(f.match, ",")
	for _, group := range f.groupsFor(f.action) {
		ids := slices.DeleteFunc(value.Strings(keys.Get(group)), func(id string) bool {
			return !slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, id) })
		})
		if len(ids) > 0 {
			chosen.Set(group, value.From(ids))
		}
	}
	return chosen
}

// noMatch is no failure for "all keys", which scripts ask for without knowing whether there are any.
func (f *keyFlags) noMatch(s *session) error {
	kind := ""
	if f.action != "delete" && len(f.groupsFor(f.action)) == 1 {
		kind = "unaccepted "
	}
	message := fmt.Sprintf("The key glob '%s' does not match any %skeys.", f.match, kind)
	if !f.all {
		return exit(exitFailed, message)
	}
	f.tell(s, "%s", message)
	return nil
}

func (f *keyFlags) confirm(ctx context.Context) (bool, error) {
	if f.yes {
		return true, nil
	}
	choices := "[n/Y]"
	if f.action == "delete" {
		choices = "[N/y]"
	}
	answer, err := ask(ctx, os.Stdout, "Proceed? "+choices+" ", false)
	return err == nil && (strings.HasPrefix(strings.ToLower(answer), "y") || answer == "" && f.action != "delete"), err
}

// apply returns the ids whose keys are now as asked.
func (f *keyFlags) apply(ctx context.Context, s *session, chosen *value.Dict) ([]string, error) {
	keywords := []any{"match", chosen}
	switch f.action {
	case "accept":
		keywords = append(keywords, "include_rejected", chosen.Has(rejectedKeys), "include_denied", chosen.Has(deniedKeys))
	case "reject":
		keywords = append(keywords, "include_accepted", chosen.Has(acceptedKeys), "include_denied", chosen.Has(deniedKeys))
	}
	after, err := s.wheel(ctx, "key."+f.action+"_dict", keywords...)
	switch f.action {
	case "accept":
		return value.Strings(after.Get(acceptedKeys)), err
	case "reject":
		return value.Strings(after.Get(rejectedKeys)), err
	}
	return idsIn(chosen), err
}

func idsIn(groups *value.Dict) (ids []string) {
	for _, group := range groups.Values() {
		ids = append(ids, value.Strings(group)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

func (f *keyFlags) tell(s *session, format string, details ...any) {
	if s.format != "quiet" {
		s.say(format, details...)
	}
}
