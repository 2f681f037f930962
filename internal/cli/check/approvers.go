package check

import (
	"github.com/brine-sh/brine/internal/cli/check/sketch"
	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/data/value"
)

// checkApprovers finds an approver's name that several login backends admit, for which the run would be refused.
func checkApprovers(s *Subject, report reporter) {
	for _, file := range s.Files {
		for _, d := range file.Declarations {
			if d.Module != "salt" || d.Function != "approval" && d.Function != "rollout" {
				continue
			}
			for _, name := range value.Listify(d.Args.Get("approvers")) {
				err := acl.Approvers{value.Str(name)}.Check(s.Configs[0].Opts.GetDict("external_auth"))
				if err != nil && sketch.IsKnown(name) {
					report(d.At("approvers"), "%v", err)
				}
			}
		}
	}
}
