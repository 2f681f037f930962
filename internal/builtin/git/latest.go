package git

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type checkoutArgs struct {
	Name   string `arg:"name,required" help:"The repository's URL."`
	Target string `arg:"target,required" help:"The directory of the clone."`
	userArg
	loginArgs
}

func (a checkoutArgs) open(step *state.Step, names ...string) (repo, remote, error) {
	a.Saltenv = step.Env
	from, err := a.remote(a.Name)
	return a.at(step.Call, a.Target), from, cmp.Or(err, checkTarget(a.Target, names...))
}

// resetPolicy is force_reset.
type resetPolicy struct{ onUpdate, always bool }

// UnmarshalValue implements decl.Unmarshaler.
func (p *resetPolicy) UnmarshalValue(v any) error {
	switch strings.ToLower(value.Str(v)) {
	case "true":
		*p = resetPolicy{true, true}
	case "remote-changes":
		p.onUpdate = true
	case "false":
	default:
		return errors.New("must be True, False or 'remote-changes'")
	}
	return nil
}

type latestArgs struct {
	checkoutArgs
	Rev           string      `arg:"rev" default:"HEAD" help:"The remote branch, tag or commit to follow."`
	Branch        string      `arg:"branch" help:"The local branch to hold it. By default, whichever is checked out."`
	UpdateHead    bool        `arg:"update_head" default:"true" help:"False fetches, and leaves the working tree alone."`
	ForceCheckout bool        `arg:"force_checkout" help:"Discard uncommitted changes in order to change branch."`
	ForceClone    bool        `arg:"force_clone" help:"Replace the contents of a target that is not a repository. They go only once the new clone is whole."`
	ForceFetch    bool        `arg:"force_fetch" help:"Accept remote branches whose history was rewritten."`
	ForceReset    resetPolicy `arg:"force_reset" help:"Discard local changes and commits. With remote-changes, only when there is an update."`
	Submodules    bool        `arg:"submodules" help:"Keep submodules up to date."`
	Bare          bool        `arg:"bare" help:"Keep a bare clone."`
	Mirror        bool        `arg:"mirror" help:"Keep a bare clone of every ref."`
	Remote        string      `arg:"remote" default:"origin" help:"The remote's name."`
	FetchTags     bool        `arg:"fetch_tags" default:"true" help:"Fetch every tag."`
	SyncTags      bool        `arg:"sync_tags" default:"true" help:"With fetch_tags, delete the tags that the remote lacks."`
	Depth         int         `arg:"depth" help:"Clone only this many commits. Tags other than rev are not fetched."`
	RefspecBranch string      `arg:"refspec_branch" default:"*" help:"A glob of the branches to fetch."`
	RefspecTag    string      `arg:"refspec_tag" default:"*" help:"A glob of the tags to fetch."`
	_             struct{}    `unknown:"warn" ignored:"password,output_encoding"`
}

func planLatest(step *state.Step, args latestArgs) (state.Plan, error) {
	r, from, err := args.open(step, args.Rev, args.Branch, args.Remote)
	if err != nil {
		return state.Plan{}, err
	}
	bare := args.Bare || args.Mirror
	if bare && args.Rev != "HEAD" {
		return state.Plan{}, errors.New("'rev' is not compatible with the 'mirror' and 'bare' arguments")
	}
	// A repository's own settings, such as core.sshCommand, count for reaching its remote.
	exists, lister := isRepository(r.dir, bare), r
	if !exists {
		lister = r.outside()
	} else if err := r.do("rev-parse", "--git-dir"); err != nil {
		return state.Plan{}, err
	}
	theirs, err := from.list(lister)
	if err != nil {
		return state.Plan{}, unreachable(err)
	}
	u := &update{repo: r, args: args, from: from, theirs: theirs}
	if u.wanted, err = theirs.resolve(args.Rev); err != nil && !bare {
		return state.Plan{}, err
	}
	if bare {
		step.Want(fmt.Sprint(theirs.under("refs/")))
	} else {
		step.Want(fmt.Sprint(u.wanted.commit, u.selectedTags(theirs)))
	}
	switch {
	case !exists:
		return u.planClone()
	case bare:
		return u.planBare()
	}
	return u.plan()
}

func (u *update) planClone() (state.Plan, error) {
	clone := cloning{
		repo: u.repo, from: u.from, force: u.args.ForceClone, options: []string{"--origin", u.args.Remote},
		finish: u.finishClone,
	}
	switch {
	case u.args.Mirror:
		clone.options = []string{"--mirror"}
	case u.args.Bare:
		clone.options = []string{"--bare"}
	}
	if u.args.Depth > 0 {
		clone.options = append(clone.options, "--depth", strconv.Itoa(u.args.Depth))
		if u.args.Rev != "HEAD" {
			if u.wanted.ref == "" {
				return state.Plan{},
					errors.New("when 'depth' is used, 'rev' must be a branch or tag of the remote repository")
			}
			clone.options = append(clone.options, "--branch", u.args.Rev)
		}
	}
	return clone.plan()
}

func (u *update) finishClone(changes *value.Dict) error {
	if u.wanted.commit == "" {
		return nil
	}
	if !u.args.Bare && !u.args.Mirror {
		if err := u.checkOutClone(); err != nil {
			return err
		}
	}
	head, err := u.commit("HEAD")
	changes.Set("revision", value.DictOf("old", nil, "new", value.OrNone(head)))
	return err
}

func (u *update) checkOutClone() error {
	commit, err := u.obtain(u.from, u.wanted)
	if err != nil {
		return err
	}
	move := []string{"reset", "--quiet", "--hard", commit}
	if u.args.Branch != "" {
		move = []string{"checkout", "--quiet", "-B", u.args.Branch, commit}
	}
	if err := u.do(move...); err != nil {
		return err
	}
	// What is left, such as tracking and submodules, is an ordinary update.
	rest, err := u.plan()
	if err == nil && rest.Apply != nil {
		_, err = rest.Apply()
	}
	return err
}

func (u *update) planBare() (state.Plan, error) {
	ours, err := u.refs()
	if err != nil {
		return state.Plan{}, err
	}
	prefixes := []string{headsPrefix, tagsPrefix}
	if u.args.Mirror {
		prefixes = []string{"refs/"}
	}
	fetch := []string{"fetch", "--quiet", "--no-tags"}
	if u.args.Mirror {
		fetch = append(fetch, "--prune")
	}
	fetch = append(fetch, "--", u.from.url)
	var stale []string
	for _, prefix := range prefixes {
		names := differing(u.theirs.under(prefix), ours.under(prefix))
		if u.args.Mirror {
			names = append(names, surplus(u.theirs.under(prefix), ours.under(prefix))...)
		}
		for _, name := range names {
			stale = append(stale, prefix+name)
		}
		fetch = append(fetch, refspec(u.args.Mirror || u.args.ForceFetch, prefix+"*", prefix+"*"))
	}
	if len(stale) == 0 {
		return state.Plan{Comment: fmt.Sprintf("Repository %s is up-to-date", u.dir)}, nil
	}
	changes := value.DictOf("refs", stale)
	head, err := u.commit("HEAD")
	if head != u.wanted.commit {
		changes.Set("revision", value.DictOf("old", value.OrNone(head), "new", value.OrNone(u.wanted.commit)))
	}
	return state.Will("Bare repository at "+u.dir+" would be fetched", "Bare repository at "+u.dir+" was fetched",
		changes, func() error {
			_, err := u.from.run(u.repo, fetch...)
			return err
		}), err
}

func refspec(force bool, theirs, ours string) string {
	if force {
		theirs = "+" + theirs
	}
	return theirs + ":" + ours
}
