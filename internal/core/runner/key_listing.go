package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// keyGroup is Salt's name for the keys in one state, and the words that select it.
type keyGroup struct {
	state, name string
	prefixes    []string
}

var keyGroups = []keyGroup{
	{wire.KeyAccepted, "minions", []string{"acc"}},
	{wire.KeyPending, "minions_pre", []string{"pre", "un"}},
	{wire.KeyRejected, "minions_rejected", []string{"rej"}},
	{wire.KeyDenied, "minions_denied", []string{"den"}},
}

const serverKeyName = "master.pub"

type matchArgs struct {
	Match []string `arg:"match,required" help:"A glob of ids, or several: a list, or joined by commas."`
}

func (a matchArgs) matches(key fleet.ListedKey) bool {
	for _, patterns := range a.Match {
		for pattern := range strings.SplitSeq(patterns, ",") {
			if glob.Match(pattern, key.Agent) {
				return true
			}
		}
	}
	return false
}

type hashArgs struct {
	HashType string `arg:"hash_type" default:"sha256" help:"Only sha256 is supported."`
}

func (a hashArgs) check() error {
	if a.HashType != "sha256" {
		return fmt.Errorf("fingerprints are sha256, not %s", a.HashType)
	}
	return nil
}

type fingerArgs struct {
	matchArgs
	hashArgs
}

type groupArgs struct {
	Group string `arg:"match,required" help:"accepted, unaccepted, rejected, denied or all."`
}

func (s *Service) keyListing() []*module.Function {
	const example = "match: web*"
	return []*module.Function{
		module.Declare(doc("key.list_all", "List every key, by its state.", ""),
			func(c *module.Call, _ module.NoArgs) (any, error) {
				return s.listGroups(c, groupArgs{"all"})
			}),
		module.Declare(doc("key.list", "List the keys in one state.", "match: accepted"), s.listGroups).Alias("key.list_"),
		module.Declare(doc("key.name_match", "List the keys whose ids match.", example),
			func(c *module.Call, a matchArgs) (any, error) {
				keys, err := s.keysWhere(c, a.matches)
				return idsByGroup(keys), err
			}),
		module.Declare(doc("key.print", "Show the public keys of the ids that match.", example),
			func(c *module.Call, a matchArgs) (any, error) {
				keys, err := s.keysWhere(c, a.matches)
				return describeByGroup(keys, func(publicKey string) string { return publicKey }), err
			}).Alias("key.key_str"),
		module.Declare(doc("key.finger", "Show the fingerprints of the ids that match.", example),
			func(c *module.Call, a fingerArgs) (any, error) {
				if err := a.check(); err != nil {
					return nil, err
				}
				keys, err := s.keysWhere(c, a.matches)
				return describeByGroup(keys, wire.Fingerprint), err
			}),
		module.Declare(doc("key.finger_master", "Show the fingerprint of the server's key.", ""),
			func(_ *module.Call, a hashArgs) (any, error) {
				return value.DictOf(
					"local", value.DictOf(serverKeyName, wire.Fingerprint(s.Certificate.PublicKey()))), a.check()
			}),
		module.Declare(doc("key.master_key_str", "Show the server's public key.", ""),
			func(*module.Call, module.NoArgs) (any, error) {
				return value.DictOf("local", value.DictOf(serverKeyName, s.Certificate.PublicKey())), nil
			}),
	}
}

func (s *Service) keysWhere(call *module.Call, keep func(fleet.ListedKey) bool) ([]fleet.ListedKey, error) {
	keys, err := s.Fleet.Keys(call.Context)
	return slices.DeleteFunc(keys, func(key fleet.ListedKey) bool { return !keep(key) }), err
}

func (s *Service) listGroups(call *module.Call, args groupArgs) (any, error) {
	keys, err := s.Fleet.Keys(call.Context)
	found, listed := idsByGroup(keys), value.NewDict()
	for _, group := range keyGroups {
		if args.Group == "all" || slices.ContainsFunc(group.prefixes,
			func(prefix string) bool { return strings.HasPrefix(args.Group, prefix) }) {
			listed.Set(group.name, value.NewList(value.Listify(found.Get(group.name))...))
		}
	}
	if listed.Len() == 0 {
		return nil, fmt.Errorf("'%s' is not a state of keys: use accepted, unaccepted, rejected, denied or all", args.Group)
	}
	if args.Group == "all" {
		listed.Set("local", value.NewList(serverKeyName))
	}
	return listed, err
}

// describeByGroup gives {group: {id: description}}, without the groups that are empty.
func describeByGroup(keys []fleet.ListedKey, describe func(publicKey string) string) *value.Dict {
	groups := value.NewDict()
	for _, group := range keyGroups {
		members := value.NewDict()
		for _, key := range keys {
			if key.State == group.state {
				members.Set(key.Agent, describe(key.PublicKey))
			}
		}
		if members.Len() > 0 {
			groups.Set(group.name, members)
		}
	}
	return groups
}

func idsByGroup(keys []fleet.ListedKey) *value.Dict {
	groups := describeByGroup(keys, func(string) string { return "" })
	for _, name := range groups.Keys() {
		groups.Set(name, value.NewList(groups.GetDict(name).Keys()...))
	}
	return groups
}
