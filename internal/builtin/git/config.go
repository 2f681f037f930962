package git

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type scopeArgs struct {
	Global bool `arg:"global,keyword" help:"Use the user's global configuration."`
	runnerArgs
}

// configuration is a repository's own, or a user's.
type configuration struct {
	repo
	scope string
}

func (a scopeArgs) open(call *module.Call, dir string) (configuration, error) {
	switch {
	case a.Global:
		return configuration{a.at(call, ""), "--global"}, nil
	case dir == "":
		return configuration{}, errors.New("a repository is required unless 'global' is set")
	case !hostfs.IsDir(dir):
		return configuration{}, state.NotYet(fmt.Errorf("the repository %s does not exist", dir))
	}
	return configuration{a.at(call, dir), "--local"}, nil
}

// read returns the entries that a query finds. Git ends with status 1 both for none, in silence, and for a bad key.
func (c configuration) read(query string, args ...string) ([]string, error) {
	out, err := c.run(append([]string{"config", c.scope, "--null", query, "--"}, args...)...)
	if exit, ok := errors.AsType[*shell.ExitError](err); ok && exit.Code == 1 && exit.Complaint == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

func (c configuration) matching(keys, values string) (*value.Dict, error) {
	entries, err := c.read("--get-regexp", withPattern(keys, values)...)
	found := value.NewDict()
	for _, entry := range entries {
		key, content, _ := strings.Cut(entry, "\n")
		found.Set(key, value.NewList(append(value.Listify(found.Get(key)), content)...))
	}
	return found, err
}

func withPattern(key, values string) []string {
	if values == "" {
		return []string{key}
	}
	return []string{key, values}
}

// values returns a key's values. A key that holds a secret, as url.URL.insteadOf may, is looked for among all.
func (c configuration) values(key string) ([]string, error) {
	// This also has git refuse a key that is not valid.
	found, err := c.read("--get-all", c.call.Host.Secrets.Text(key))
	if err != nil || !c.holdSecret(key) {
		return found, err
	}
	all, err := c.matching(".", "")
	first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
	return value.Strings(all.Get(strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:]))), err
}

// appendingEditor closes the file to other users, ends its last line if need be, and adds an entry.
const appendingEditor = `f() { chmod o-rwx "$1" && { test -z "$(tail -c1 "$1")" || echo; ` +
	`printf '%s\n' "$BRINE_GIT_ENTRY"; } >>"$1"; }; f`

func (c configuration) set(key string, values []string) error {
	old, err := c.values(key)
	if err != nil {
		return err
	}
	if !c.holdSecret(key) && !c.holdSecret(values...) {
		err, values = c.do("config", c.scope, "--replace-all", "--", key, values[0]), values[1:]
	} else if slices.Equal(old, values) {
		return nil
	} else if len(old) > 0 {
		err = c.unset(key, "", true)
	}
	for i := 0; i < len(values) && err == nil; i++ {
		err = c.add(key, values[i])
	}
	return err
}

func (c configuration) holdSecret(values ...string) bool {
	return slices.ContainsFunc(values, func(text string) bool { return c.call.Host.Secrets.Text(text) != text })
}

// add keeps a secret off the command line, the only place where git takes a value: git runs appendingEditor instead.
func (c configuration) add(key, content string) error {
	if !c.holdSecret(key, content) {
		return c.do("config", c.scope, "--add", "--", key, content)
	}
	if _, err := c.values(key); err != nil {
		return err
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	dot := strings.LastIndex(key, ".")
	section, subsection, nested := strings.Cut(key[:dot], ".")
	if nested {
		section += ` "` + escape(subsection) + `"`
	}
	c.env = map[string]string{
		"GIT_EDITOR":      appendingEditor,
		"BRINE_GIT_ENTRY": fmt.Sprintf("[%s]\n\t%s = \"%s\"", section, key[dot+1:], escape(content)),
	}
	return c.do("config", c.scope, "--edit")
}

func (c configuration) unset(key, values string, all bool) error {
	mode := "--unset"
	if all {
		mode = "--unset-all"
	}
	return c.do(append([]string{"config", c.scope, mode, "--"}, withPattern(key, values)...)...)
}

type valueArgs struct {
	Value    *string `arg:"value" help:"The key's one value."`
	Multivar any     `arg:"multivar" help:"Its several values: a list, or text with commas."`
}

func (a valueArgs) values() ([]string, error) {
	if (a.Value == nil) == !value.Truth(a.Multivar) {
		return nil, errors.New("exactly one of 'value' and 'multivar' is required")
	}
	if a.Value != nil {
		return []string{*a.Value}, nil
	}
	if text, ok := value.AsString(a.Multivar); ok {
		return strings.Split(text, ","), nil
	}
	return value.Strings(a.Multivar), nil
}

func shown(values []string) any {
	if values == nil {
		return nil
	}
	return value.From(secret.HideLoginsInEach(values))
}

type configSetArgs struct {
	Name string `arg:"name,required" help:"The key."`
	valueArgs
	Repo string `arg:"repo" help:"The repository, unless global is set."`
	scopeArgs
}

func planConfigSet(step *state.Step, args configSetArgs) (state.Plan, error) {
	wanted, err := args.values()
	if err != nil {
		return state.Plan{}, err
	}
	c, err := args.open(step.Call, args.Repo)
	if err != nil {
		return state.Plan{}, err
	}
	old, err := c.values(args.Name)
	key, text := secret.HideLogins(args.Name), secret.HideLogins(strings.Join(wanted, "', '"))
	if err != nil || slices.Equal(old, wanted) {
		return state.Plan{Comment: fmt.Sprintf("'%s' is already set to '%s'", key, text)}, err
	}
	return state.Will(fmt.Sprintf("'%s' would be set to '%s'", key, text), fmt.Sprintf("'%s' was set to '%s'", key, text),
		value.DictOf(key, value.DictOf("old", shown(old), "new", shown(wanted))), func() error {
			return c.set(args.Name, wanted)
		}), nil
}

type configUnsetArgs struct {
	Name       string `arg:"name,required" help:"A regular expression for whole keys."`
	ValueRegex string `arg:"value_regex" help:"Remove only the values that match this."`
	Repo       string `arg:"repo" help:"The repository, unless global is set."`
	All        bool   `arg:"all" help:"Allow the removal of several values of one key."`
	scopeArgs
}

func planConfigUnset(step *state.Step, args configUnsetArgs) (state.Plan, error) {
	c, err := args.open(step.Call, args.Repo)
	if err != nil {
		return state.Plan{}, err
	}
	found, err := c.matching("^"+strings.TrimRight(strings.TrimLeft(args.Name, "^"), "$")+"$", args.ValueRegex)
	if err != nil || found.Len() == 0 {
		return state.Plan{Comment: "No matching keys are set"}, err
	}
	changes := value.NewDict()
	for key, values := range found.All() {
		name := secret.HideLogins(value.Str(key))
		if len(value.Listify(values)) > 1 && !args.All {
			return state.Plan{}, fmt.Errorf("several values of %s match (set 'all' to True to force removal)", name)
		}
		changes.Set(name, shown(value.Strings(values)))
	}
	return state.Will(fmt.Sprintf("%d key(s) would have value(s) unset", found.Len()), "Value(s) successfully unset",
		changes, func() (err error) {
			for key := range found.All() {
				err = errors.Join(err, c.unset(value.Str(key), args.ValueRegex, args.All))
			}
			return err
		}), nil
}
