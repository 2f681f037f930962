package git

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/state"
)

// States returns the git states.
func States() []*state.Function {
	const clone = "name: 'https://git.example.com/app.git', target: /srv/app"
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "git.latest", Summary: "Keep a clone at the tip of a branch, or at a tag or commit. A login " +
				"reaches git through its environment, and is not stored in the clone. So a git pull of your own " +
				"there needs its own. A URL that Salt stored with a login is left as it is. The changes may also " +
				"have local branch, submodules and refs. output_encoding has no effect.",
			Example: "{" + clone + ", rev: main}",
		}, state.Patient(planLatest)),
		state.Declare(decl.Doc{
			Name: "git.detached", Summary: "Check out one revision, on no branch.", Example: "{" + clone + ", rev: v1.2}",
		}, state.Patient(planDetached)),
		state.Declare(decl.Doc{
			Name: "git.cloned", Summary: "Clone a repository once, and never update it.", Example: "{" + clone + "}",
		}, state.Patient(planCloned)),
		state.Declare(decl.Doc{
			Name: "git.present", Summary: "Make an empty repository where there is none.",
			Example: "{name: /srv/git/app.git}",
		}, planPresent),
		state.Declare(decl.Doc{
			Name: "git.config_set", Summary: "Set a key of git's configuration.",
			Example: "{name: user.name, value: Deploy, global: true}",
		}, state.Patient(planConfigSet)),
		state.Declare(decl.Doc{
			Name: "git.config_unset", Summary: "Remove keys from git's configuration.",
			Example: "{name: user.name, global: true}",
		}, state.Patient(planConfigUnset)),
	}
}
