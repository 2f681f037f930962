package ssh

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type userArg struct {
	User string `arg:"user,required" help:"The user who is logged in as."`
}

type authorizedFile struct {
	Config string `arg:"config" default:".ssh/authorized_keys" help:"The file, relative to the user's home. It may hold %h, %u and %U."`
	hashArg
}

type keyDetails struct {
	Kind    string   `arg:"enc" default:"ssh-rsa" help:"The key's type."`
	Comment string   `arg:"comment" help:"A comment to put after it."`
	Options []string `arg:"options" help:"sshd's options for it."`
}

// complete reads a bare key, one with a comment, or a whole line. What that leaves out comes from the details.
func (d keyDetails) complete(text string) key {
	k, whole := parseKey(text)
	if !whole {
		encoded, comment, _ := strings.Cut(strings.TrimSpace(text), " ")
		k = key{kind: fullKind(d.Kind), base64: encoded, comment: strings.TrimSpace(comment)}
	}
	if k.comment == "" {
		k.comment = strings.TrimSpace(d.Comment)
	}
	if k.options == nil {
		k.options = d.Options
	}
	return k
}

type authArgs struct {
	Name string `arg:"name,required" help:"The key, on its own or as a whole line."`
	userArg
	keyDetails
	Source string `arg:"source" help:"A file of keys, in place of name."`
	authorizedFile
	_ struct{} `unknown:"warn"`
}

func (a authArgs) keys(step *state.Step) ([]key, error) {
	if a.Source == "" {
		return []key{a.complete(a.Name)}, nil
	}
	return a.fromSource(step.Call, a.Source, step.Env)
}

// fromSource reads a file of keys, each of which has its own comment or none.
func (d keyDetails) fromSource(call *module.Call, source, env string) (keys []key, _ error) {
	path, err := fetch.Path(call, source, env)
	if err != nil {
		return nil, err
	}
	content, err := charset.ReadFile(path)
	d.Comment = ""
	for line := range strings.Lines(content) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		} else if _, ok := parseKey(line); !ok {
			return nil, fmt.Errorf("the source has a line that is not a public key, after %d that are", len(keys))
		}
		keys = append(keys, d.complete(line))
	}
	return keys, err
}

func holding(encoded string) func(string) bool {
	return func(line string) bool {
		k, ok := parseKey(line)
		return ok && k.base64 == encoded
	}
}

// authorize returns Salt's word for the change, or "" if there is none. Other lines with the key go, since sshd would
// honour their options too.
func (f *keyFile) authorize(k key) (string, error) {
	if err := k.check(); err != nil {
		return "", err
	}
	index := slices.IndexFunc(f.lines, holding(k.base64))
	if index < 0 {
		f.lines = append(f.lines, k.String())
		return "New", nil
	}
	current, _ := parseKey(f.lines[index])
	if current.String() == k.String() && !slices.ContainsFunc(f.lines[index+1:], holding(k.base64)) {
		return "", nil
	}
	f.revoke(k.base64)
	f.lines = slices.Insert(f.lines, index, k.String())
	return "Updated", nil
}

func (f *keyFile) revoke(encoded string) bool {
	count := len(f.lines)
	f.lines = slices.DeleteFunc(f.lines, holding(encoded))
	return len(f.lines) < count
}

func (f *keyFile) plan(changes *value.Dict, unchanged, predicted, done string) state.Plan {
	if changes.Len() == 0 {
		return state.Plan{Comment: unchanged}
	}
	return state.Plan{Comment: predicted, Apply: func() (state.Outcome, error) {
		if err := f.save(); err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: done, Changes: changes}, nil
	}}
}

func (a authArgs) open(step *state.Step) (f *keyFile, keys []key, label string, err error) {
	if keys, err = a.keys(step); err != nil {
		return nil, nil, "", err
	}
	label = a.Name
	if a.Source == "" {
		label = keys[0].base64
	}
	f, err = openKeyFile(step.Context, a.User, a.Config)
	return f, keys, label, err
}

func authPresent(step *state.Step, args authArgs) (state.Plan, error) {
	f, keys, label, err := args.open(step)
	if err != nil {
		return state.Plan{}, err
	}
	changes, verb := value.NewDict(), "added"
	for _, k := range keys {
		if word, err := f.authorize(k); err != nil {
			return state.Plan{}, err
		} else if word != "" {
			changes.Set(label, word)
		}
	}
	if changes.Get(label) == "Updated" {
		verb = "updated"
	}
	return f.plan(changes, fmt.Sprintf("The authorized host key %s is already present for user %s", label, args.User),
		fmt.Sprintf("Key %s for user %s is set to be %s", label, args.User, verb),
		fmt.Sprintf("The authorized host key %s for user %s was %s", label, args.User, verb)), nil
}

func authAbsent(step *state.Step, args authArgs) (state.Plan, error) {
	f, keys, label, err := args.open(step)
	if err != nil {
		return state.Plan{}, err
	}
	changes := value.NewDict()
	for _, k := range keys {
		if f.revoke(k.base64) {
			changes.Set(label, "Removed")
		}
	}
	return f.plan(changes, "Key is already absent",
		fmt.Sprintf("Key %s for user %s is set for removal", label, args.User), "Key removed"), nil
}

func authManage(step *state.Step, args struct {
	authArgs
	Keys []string `arg:"ssh_keys,required" help:"All the keys that the user is to have, with those of source."`
}) (state.Plan, error) {
	f, keys, _, err := args.open(step)
	if err != nil {
		return state.Plan{}, err
	}
	if args.Source == "" {
		keys = nil
	}
	for _, text := range args.Keys {
		keys = append(keys, args.complete(text))
	}
	changes := value.NewDict()
	for _, line := range slices.Clone(f.lines) {
		if old, ok := parseKey(line); ok && !slices.ContainsFunc(keys, func(k key) bool { return k.base64 == old.base64 }) {
			f.revoke(old.base64)
			changes.Set(old.base64, "Key removed")
		}
	}
	for _, k := range keys {
		if word, err := f.authorize(k); err != nil {
			return state.Plan{}, err
		} else if word != "" {
			changes.Set(k.base64, word)
		}
	}
	subject := "The authorized keys of user " + args.User
	return f.plan(changes, subject+" are as listed", subject+" are set to change: "+value.Repr(changes),
		subject+" were updated"), nil
}
