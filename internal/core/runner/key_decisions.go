package runner

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// selector picks keys: by globs of ids, or by a mapping from Salt's groups to ids.
type selector struct {
	globs   matchArgs
	byGroup *value.Dict
}

// UnmarshalValue implements decl.Unmarshaler.
func (s *selector) UnmarshalValue(v any) error {
	s.byGroup, _ = v.(*value.Dict)
	if s.byGroup == nil {
		s.globs.Match = value.Strings(v)
	}
	return nil
}

func (s selector) picks(key fleet.ListedKey) bool {
	return s.globs.matches(key) || slices.ContainsFunc(keyGroups, func(group keyGroup) bool {
		return group.state == key.State && slices.Contains(value.Strings(s.byGroup.Get(group.name)), key.Agent)
	})
}

type selectArgs struct {
	Match selector `arg:"match,required" help:"Globs of ids, or a mapping from groups such as minions_pre to ids."`
}

type acceptArgs struct {
	selectArgs
	Rejected bool `arg:"include_rejected" help:"Accept rejected keys too."`
	Denied   bool `arg:"include_denied" help:"Accept denied keys too. One replaces the key that its id has."`
}

type rejectArgs struct {
	selectArgs
	Accepted bool `arg:"include_accepted" help:"Reject accepted keys too."`
	Denied   bool `arg:"include_denied" help:"Reject denied keys too."`
}

type generateArgs struct {
	ID    string `arg:"id_,required" alias:"id" help:"The agent's id."`
	Force bool   `arg:"force,keyword" help:"With gen_accept, replace a key that the id already has."`

	_ struct{} `ignored:"keysize"`
}

func (s *Service) keyDecisions() []*module.Function {
	const example = "match: web1"
	return []*module.Function{
		module.Declare(doc("key.accept", "Accept pending keys.", example), func(c *module.Call, a acceptArgs) (any, error) {
			return s.decide(c, wire.KeyAccepted, a.Match, map[string]bool{
				wire.KeyPending: true, wire.KeyRejected: a.Rejected, wire.KeyDenied: a.Denied,
			})
		}).Alias("key.accept_dict"),
		module.Declare(doc("key.reject", "Reject pending keys.", example), func(c *module.Call, a rejectArgs) (any, error) {
			return s.decide(c, wire.KeyRejected, a.Match, map[string]bool{
				wire.KeyPending: true, wire.KeyAccepted: a.Accepted, wire.KeyDenied: a.Denied,
			})
		}).Alias("key.reject_dict"),
		module.Declare(doc("key.delete",
			"Delete keys, with their agents' grains and mine data. The history stays.", example),
			func(c *module.Call, a selectArgs) (any, error) {
				_, err := s.changeKeys(c, "", a.Match.picks)
				return value.NewDict(), err
			}).Alias("key.delete_dict"),
		module.Declare(doc("key.gen",
			"Make a key pair for an agent. Only the waiting caller sees the private key.", "id_: web1"),
			func(c *module.Call, a generateArgs) (any, error) { return s.generate(c, a, false) }).
			Order("id_,keysize"),
		module.Declare(doc("key.gen_accept", "Make a key pair for an agent, and accept it.", "id_: web1"),
			func(c *module.Call, a generateArgs) (any, error) { return s.generate(c, a, true) }).
			Order("id_,keysize,force"),
	}
}

func (s *Service) changeKeys(
	call *module.Call, to string, picks func(fleet.ListedKey) bool,
) ([]fleet.ListedKey, error) {
	keys, err := s.keysWhere(call, picks)
	if err != nil {
		return nil, err
	}
	return s.Fleet.ChangeKeys(call.Context, fleet.KeyChange{Keys: keys, To: to, CauseJID: call.Job.JID})
}

// decide returns where the keys that it picked stand afterwards.
func (s *Service) decide(call *module.Call, to string, match selector, from map[string]bool) (any, error) {
	changed, err := s.changeKeys(call, to, func(key fleet.ListedKey) bool { return from[key.State] && match.picks(key) })
	if err != nil {
		return nil, err
	}
	moved := map[string]bool{}
	for _, key := range changed {
		moved[key.Agent] = true
	}
	now, err := s.keysWhere(call, func(key fleet.ListedKey) bool { return moved[key.Agent] || match.globs.matches(key) })
	return idsByGroup(now), err
}

func (s *Service) generate(call *module.Call, args generateArgs, accept bool) (any, error) {
	if err := wire.CheckID(args.ID); err != nil {
		return nil, err
	}
	public, private, err := newKeyPair()
	if err != nil {
		return nil, err
	}
	if accept {
		if err := s.acceptNew(call, args, public); err != nil {
			return nil, err
		}
	}
	s.Dispatcher.Confide(call.Job.JID, value.DictOf("priv", private, "pub", public))
	return value.DictOf("pub", public), nil
}

func (s *Service) acceptNew(call *module.Call, args generateArgs, public string) error {
	known, err := s.Roster.Lookup(call.Context, args.ID)
	if err != nil {
		return err
	}
	if known[0].Accepted() && !args.Force {
		return fmt.Errorf("%s already has an accepted key; force=True replaces it", args.ID)
	}
	_, err = s.Fleet.ChangeKeys(call.Context, fleet.KeyChange{
		Keys: []fleet.ListedKey{{Agent: args.ID, PublicKey: public}}, To: wire.KeyAccepted, CauseJID: call.Job.JID,
	})
	return err
}

func newKeyPair() (public, private string, err error) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", "", err
	}
	der, err := x509.MarshalPKCS8PrivateKey(privateKey)
	if err != nil {
		return "", "", err
	}
	public, err = wire.EncodePublicKey(publicKey)
	return public, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), err
}
