package extpillar

import (
	"cmp"
	"errors"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

type vaultArgs struct {
	_ struct{} `under:"ext_pillar" prefix:"vault:"`

	Path       string `arg:"path" alias:"conf" help:"The secret to read, which can also stand directly after the source's name. It may hold {minion}, {pillar[key]} and {grains[key]}. An absent secret adds nothing."`
	NestingKey string `arg:"nesting_key" help:"A key to put the secret's fields under."`
	Strategy   string `arg:"merge_strategy" unset:"pillar_source_merging_strategy" help:"How the secrets of several paths are merged."`
	MergeLists *bool  `arg:"merge_lists" unset:"pillar_merge_lists" help:"Whether their lists are joined."`
}

// pattern takes a path alone, as saltext-vault does, or Salt 3006's words, of which one is path=PATH.
func (a vaultArgs) pattern() (string, error) {
	words := strings.Fields(a.Path)
	for _, word := range words {
		if pattern, ok := strings.CutPrefix(word, "path="); ok {
			return pattern, nil
		}
	}
	if len(words) != 1 {
		return "", errors.New("it needs one path, such as secret/hosts/{minion}")
	}
	return words[0], nil
}

func (a vaultArgs) paths(call *module.Call, soFar *value.Dict) ([]string, error) {
	pattern, err := a.pattern()
	if err != nil {
		return nil, err
	}
	subject := vault.Subject{
		ID: call.Host.ID, Grains: call.Grains(), Pillar: func() (*value.Dict, error) { return soFar, nil },
	}
	return subject.Expand(pattern)
}

// fromVault takes a path that has no secret for an empty one. Any refusal fails it.
func fromVault(call *module.Call, soFar *value.Dict, args vaultArgs) (*value.Dict, error) {
	strategy, err := value.ParseMergeStrategy(cmp.Or(args.Strategy,
		call.Opts().GetString("pillar_source_merging_strategy")))
	if err != nil {
		return nil, err
	}
	paths, err := args.paths(call, soFar)
	if err != nil {
		return nil, err
	}
	mergeLists := value.Truth(call.Opts().Get("pillar_merge_lists"))
	if args.MergeLists != nil {
		mergeLists = *args.MergeLists
	}
	secrets := value.NewDict()
	for _, path := range paths {
		reply, err := vault.Do(call, wire.VaultRequest{Action: wire.VaultRead, Path: path})
		if errors.Is(err, vault.ErrClosed) {
			return value.NewDict(), nil
		} else if err != nil {
			return nil, err
		}
		secrets = value.MergeInto(secrets, reply.Data.Clone(), strategy, mergeLists)
	}
	if args.NestingKey != "" {
		return value.DictOf(args.NestingKey, secrets), nil
	}
	return secrets, nil
}
