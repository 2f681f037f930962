package ssh

import (
	"cmp"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// usersArg is one user, several, or all.
type usersArg struct {
	Users any `arg:"user" help:"A user, or a list of them. The default is every user."`
}

// each returns what describe says of each user, leaving out those of whom it says nothing.
func (a usersArg) each(call *module.Call, describe func(user string) (*value.Dict, error)) (_ *value.Dict, err error) {
	if !value.Truth(a.Users) {
		if a.Users, err = call.Invoke("user.list_users", nil, nil); err != nil {
			return nil, err
		}
	}
	all := value.NewDict()
	for _, user := range value.Strings(a.Users) {
		described, err := describe(user)
		if err != nil {
			return nil, err
		}
		if described.Len() > 0 {
			all.Set(user, described)
		}
	}
	return all, nil
}

func listAuthorized(call *module.Call, args struct {
	usersArg
	authorizedFile
}) (any, error) {
	describe := func(user string) (*value.Dict, error) { return args.describe(call, user) }
	if user, isOne := value.AsString(args.Users); isOne && user != "" {
		return describe(user)
	}
	return args.each(call, describe)
}

func (a authorizedFile) describe(call *module.Call, user string) (*value.Dict, error) {
	f, err := openKeyFile(call.Context, user, a.Config)
	if err != nil {
		return nil, err
	}
	keys := value.NewDict()
	for _, line := range f.lines {
		if k, ok := parseKey(line); ok && k.check() == nil {
			fingerprint, err := a.fingerprint(k)
			if err != nil {
				return nil, err
			}
			keys.Set(k.base64, value.DictOf("enc", k.kind, "comment", k.comment, "options", k.options,
				"fingerprint", fingerprint))
		}
	}
	return keys, nil
}

type keyArg struct {
	Key string `arg:"key,required" help:"The key."`
}

type oneKeyArgs struct {
	userArg
	keyArg
	keyDetails
	authorizedFile
	_ struct{} `ignored:"cache_keys"`
}

type keySourceArgs struct {
	userArg
	Source string `arg:"source,required" help:"A file of keys."`
	authorizedFile
	Env string `arg:"saltenv" default:"base" help:"The environment of a salt:// source."`
}

// A keyEdit is some keys, and the file that they are to be put in or taken out of.
type keyEdit struct {
	*keyFile
	keys []key
}

func (a oneKeyArgs) open(call *module.Call) (keyEdit, error) {
	f, err := openKeyFile(call.Context, a.User, a.Config)
	return keyEdit{f, []key{a.complete(a.Key)}}, err
}

func (a keySourceArgs) open(call *module.Call) (keyEdit, error) {
	keys, badSource := keyDetails{}.fromSource(call, a.Source, a.Env)
	f, err := openKeyFile(call.Context, a.User, a.Config)
	return keyEdit{f, keys}, cmp.Or(badSource, err)
}

type keyOpener interface {
	open(*module.Call) (keyEdit, error)
}

func setAuthorized[A keyOpener](call *module.Call, args A) (any, error) {
	edit, err := args.open(call)
	if err != nil {
		return nil, err
	}
	verdict := ""
	for _, k := range edit.keys {
		switch word, err := edit.authorize(k); {
		case err != nil:
			return nil, err
		case word == "Updated":
			verdict = "replace"
		case word == "New":
			verdict = cmp.Or(verdict, "new")
		}
	}
	if verdict == "" {
		return "no change", nil
	}
	return verdict, edit.save()
}

func (e keyEdit) remove() (any, error) {
	removed := false
	for _, k := range e.keys {
		removed = e.revoke(k.base64) || removed
	}
	if !removed {
		return "Key not present", nil
	}
	return "Key removed", e.save()
}

func removeAuthorized(call *module.Call, args struct {
	userArg
	keyArg
	authorizedFile
}) (any, error) {
	f, err := openKeyFile(call.Context, args.User, args.Config)
	if err != nil {
		return nil, err
	}
	return keyEdit{f, []key{keyDetails{}.complete(args.Key)}}.remove()
}

func removeListed(call *module.Call, args keySourceArgs) (any, error) {
	edit, err := args.open(call)
	if err != nil {
		return nil, err
	}
	return edit.remove()
}

// needs says what each key would take: add, update or exists.
func needs(call *module.Call, args keyOpener) (*value.Dict, error) {
	edit, err := args.open(call)
	verdicts := value.NewDict()
	for i := 0; i < len(edit.keys) && err == nil; i++ {
		var word string
		word, err = edit.authorize(edit.keys[i])
		verdicts.Set(edit.keys[i].base64, map[string]string{"New": "add", "Updated": "update", "": "exists"}[word])
	}
	return verdicts, err
}

func checkAuthorized(call *module.Call, args oneKeyArgs) (any, error) {
	verdicts, err := needs(call, args)
	return verdicts.Get(args.complete(args.Key).base64), err
}

func checkListed(call *module.Call, args keySourceArgs) (any, error) { return needs(call, args) }
