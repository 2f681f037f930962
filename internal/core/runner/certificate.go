package runner

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

func (s *Service) certificateWheel() []*module.Function {
	return []*module.Function{module.Declare(decl.Doc{
		Name: "key.rotate_master",
		Summary: "Give the servers a new key and certificate, which agents take up when they next connect, " +
			"and return its fingerprint.",
	}, func(call *module.Call, _ module.NoArgs) (any, error) {
		err := s.Certificate.Rotate(call.Context)
		return wire.Fingerprint(s.Certificate.PublicKey()), err
	})}
}
