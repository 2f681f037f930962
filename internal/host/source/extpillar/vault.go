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
	Conf       string `arg:"conf,required"`
	NestingKey string `arg:"nesting_key"`
	Strategy   string `arg:"merge_strategy"`
	MergeLists bool   `arg:"merge_lists"`
}

func (a vaultArgs) paths(call *module.Call, soFar *value.Dict) ([]string, error) {
	for word := range strings.FieldsSeq(a.Conf) {
		if pattern, ok := strings.CutPrefix(word, "path="); ok {
			subject := vault.Subject{
				ID: call.Host.ID, Grains: call.Grains(), Pillar: func() (*value.Dict, error) { return soFar, nil },
			}
			return subject.Expand(pattern)
		}
	}
	return nil, errors.New("it needs path=PATH")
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
	secrets := value.NewDict()
	for _, path := range paths {
		reply, err := vault.Do(call, wire.VaultRequest{Action: wire.VaultRead, Path: path})
		if errors.Is(err, vault.ErrClosed) {
			return value.NewDict(), nil
		} else if err != nil {
			return nil, err
		}
		secrets = value.MergeInto(secrets, reply.Data.Clone(), strategy,
			args.MergeLists || value.Truth(call.Opts().Get("pillar_merge_lists")))
	}
	if args.NestingKey != "" {
		return value.DictOf(args.NestingKey, secrets), nil
	}
	return secrets, nil
}
