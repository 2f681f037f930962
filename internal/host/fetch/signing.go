package fetch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Signing holds the arguments that ask for a check of signatures.
type Signing struct {
	Signature any `arg:"signature,keyword" help:"The path or URL of a signature that new content must have, or True if it is inside."`
	HashSigning
}

// HashSigning is Signing for what checks only a file of hashes.
type HashSigning struct {
	HashSignature any      `arg:"source_hash_sig,keyword" help:"The path or URL of a signature on source_hash's file, or True if it is inside."`
	AnyOf         []string `arg:"signed_by_any,keyword" help:"Keys' fingerprints, of which one must have signed. Give them whole. A key that has expired or was revoked does not count."`
	AllOf         []string `arg:"signed_by_all,keyword" help:"Keys' fingerprints, of which all must have signed."`
	Keyring       string   `arg:"keyring,keyword" help:"The file that holds the only keys to accept."`
	Home          string   `arg:"gnupghome,keyword" help:"The GnuPG home that holds the keys."`
	Backend       string   `arg:"sig_backend,keyword" help:"A module whose function verify checks signatures, in place of gpg."`
}

// SignsHashes tells whether the file of hashes must have a signature.
func (s HashSigning) SignsHashes() bool { return value.Truth(s.HashSignature) }

// PlanSigned plans a state that takes these arguments. It refuses those that would check nothing, since their author
// counts on a check. A dry run tolerates keys that an earlier state has yet to bring.
func (s Signing) PlanSigned(
	step *state.Step, skipVerify bool, plan func(*state.Step) (state.Plan, error),
) (state.Plan, error) {
	switch {
	case len(s.AnyOf)+len(s.AllOf) > 0 && s.Signature == nil && s.HashSignature == nil:
		return state.Plan{}, errors.New(
			"'signed_by_any' and 'signed_by_all' check nothing without 'signature' or 'source_hash_sig'")
	case skipVerify && s.SignsHashes():
		return state.Plan{}, errors.New("'skip_verify' would leave 'source_hash_sig' unchecked")
	case !s.SignsHashes() && !value.Truth(s.Signature):
		return plan(step)
	}
	return state.Patient(func(step *state.Step, _ struct{}) (state.Plan, error) { return plan(step) })(step, struct{}{})
}

// CheckSignature checks a file on this machine against the argument signature, if that is given.
func (o Options) CheckSignature(call *module.Call, env, path string) error {
	if !value.Truth(o.Signing.Signature) {
		return nil
	}
	if err := o.verify(call, env, path, o.Signing.Signature); err != nil {
		return fmt.Errorf("the signature could not be verified: %w", err)
	}
	return nil
}

// verify checks a file against the signatures at some sources, or with True against those inside it.
func (o Options) verify(call *module.Call, env, path string, given any) error {
	usesGPG := o.Signing.Backend == "" || o.Signing.Backend == "gpg"
	var detached []string
	for _, name := range value.Listify(given) {
		if name == true {
			continue
		}
		source, err := Parse(value.Str(name), env)
		if err != nil {
			return err
		}
		if !usesGPG && source.Kind == Local && !strings.HasPrefix(source.Path, "/") {
			detached = append(detached, value.Str(name)) // Other backends take the signature itself too.
			continue
		}
		found, err := source.Get(call, Options{Insecure: o.Insecure})
		if err != nil {
			return err
		}
		detached = append(detached, found.Path)
	}
	if usesGPG {
		return o.Signing.verifyWithGPG(call.Context, path, detached)
	}
	return o.Signing.verifyWithModule(call, path, detached)
}

func (s Signing) verifyWithModule(call *module.Call, path string, detached []string) error {
	kwargs := value.DictOf("filename", path, "signature", nil, "signed_by_any", nil, "signed_by_all", nil,
		"keyring", value.OrNone(s.Keyring), "gnupghome", value.OrNone(s.Home))
	for name, items := range map[string][]string{
		"signature": detached, "signed_by_any": s.AnyOf, "signed_by_all": s.AllOf,
	} {
		if len(items) > 0 {
			kwargs.Set(name, value.From(items))
		}
	}
	if len(detached) == 1 {
		kwargs.Set("signature", detached[0])
	}
	returned, err := call.Invoke(s.Backend+".verify", nil, kwargs)
	if err != nil {
		return fmt.Errorf("sig_backend: %w", err)
	}
	if answer, _ := returned.(*value.Dict); answer.Get("res") != true {
		return fmt.Errorf("%s.verify refused it: %s", s.Backend, value.Str(answer.Get("message")))
	}
	return nil
}
