package states

import (
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

const mostFilesAhead = 4

// ReadsAhead tells whether ReadAhead knows a function.
func ReadsAhead(function string) bool {
	return slices.Contains([]string{"state.apply", "state.test", "state.sls", "state.highstate"}, function)
}

// ReadAhead asks, all at once, for the pillar and the files that the call's job will begin with, so that sources which
// remember have them ready. It renders and runs nothing, and leaves any fault for the job to find.
func ReadAhead(call *module.Call) {
	defer leaveToTheJob()
	args, _, err := decl.Bind[applyArgs](call.Job.Args, call.Job.Kwargs)
	if err != nil || args.PillarEncryption != "" {
		return
	}
	run, defaultEnv := &session{Call: call, options: args.options}, ""
	if len(args.Mods) > 0 {
		defaultEnv = "base"
	}
	if run.configure(defaultEnv) != nil {
		return
	}
	var reading sync.WaitGroup
	defer reading.Wait()
	env := run.Opts().GetString("saltenv")
	for _, name := range args.Mods[:min(len(args.Mods), mostFilesAhead)] {
		if !glob.IsPattern(name) {
			reading.Go(func() {
				defer leaveToTheJob()
				_, _ = render.FindSLS(run.Call, env, name)
			})
		}
	}
	_, _ = run.compilePillar(run.Call)
}

// leaveToTheJob keeps a panic from ending the agent. The job meets it again, and reports it.
func leaveToTheJob() { _ = recover() }
