// Package key shows the fingerprints of an agent's key and of its server's.
package key

import (
	"fmt"

	"github.com/brine-sh/brine/internal/agent/identity"
	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/wire"
)

// Functions returns the key functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name:    "key.finger",
			Summary: "Return the fingerprint of this agent's key, to compare with what `brine key -f` shows.",
		}, fingerOf(identity.Store.PublicKey)),
		module.Declare(decl.Doc{
			Name:    "key.finger_master",
			Summary: "Return the fingerprint of the server's key as this agent recorded it, or nothing before the first contact.",
		}, fingerOf(identity.Store.Pinned)),
	}
}

type fingerArgs struct {
	HashType string `arg:"hash_type" default:"sha256" help:"Only sha256 is supported."`
}

func fingerOf(read func(identity.Store) (string, error)) func(*module.Call, fingerArgs) (any, error) {
	return func(call *module.Call, args fingerArgs) (any, error) {
		if args.HashType != "sha256" {
			return nil, fmt.Errorf("fingerprints are always sha256, not %s", args.HashType)
		}
		key, err := read(identity.In(call.Host.DataDir))
		if err != nil || key == "" {
			return "", err
		}
		return wire.Fingerprint(key), nil
	}
}
