package git

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type detachedArgs struct {
	checkoutArgs
	Rev           string   `arg:"rev,required" help:"The branch, tag or commit to check out."`
	Remote        string   `arg:"remote" default:"origin" help:"The remote's name."`
	ForceClone    bool     `arg:"force_clone" help:"Replace the contents of a target that is not a repository. They go only once the new clone is whole."`
	ForceCheckout bool     `arg:"force_checkout" help:"Discard uncommitted changes that are in the way."`
	FetchRemote   bool     `arg:"fetch_remote" default:"true" help:"False uses only what the clone already has."`
	HardReset     bool     `arg:"hard_reset" help:"Discard every uncommitted change when the revision changes."`
	Submodules    bool     `arg:"submodules" help:"Update submodules after a checkout."`
	_             struct{} `ignored:"password,output_encoding"`
}

type detaching struct {
	repo
	args   detachedArgs
	from   remote
	wanted revision
}

func planDetached(step *state.Step, args detachedArgs) (state.Plan, error) {
	r, from, err := args.open(step, args.Rev, args.Remote)
	if err != nil {
		return state.Plan{}, err
	}
	d := detaching{repo: r, args: args, from: from}
	exists := isRepository(r.dir, false)
	if d.wanted, err = d.resolve(exists); err != nil {
		return state.Plan{}, err
	}
	if !isCommitID(args.Rev) {
		step.Want(d.wanted.commit)
	}
	if !exists {
		return cloning{repo: r, from: from, force: args.ForceClone, options: []string{"--origin", args.Remote},
			finish: func(changes *value.Dict) error { return d.checkOut("", changes) }}.plan()
	}
	head, err := r.commit("HEAD")
	if err != nil || strings.HasPrefix(head, d.wanted.commit) {
		return state.Plan{Comment: fmt.Sprintf("Target directory %s is already at revision %s", r.dir, args.Rev)}, err
	}
	return state.Plan{
		Comment: fmt.Sprintf("Commit ID %s would be checked out at %s", d.wanted.commit, r.dir),
		Changes: value.DictOf("HEAD", value.DictOf("old", value.OrNone(head), "new", d.wanted.commit)),
		Apply: func() (state.Outcome, error) {
			outcome := state.Outcome{
				Comment: fmt.Sprintf("Commit ID %s was checked out at %s", d.wanted.commit, r.dir),
				Changes: value.NewDict(),
			}
			if err := d.refresh(); err != nil {
				return outcome, err
			}
			return outcome, d.checkOut(head, outcome.Changes)
		},
	}, nil
}

func (d detaching) resolve(exists bool) (revision, error) {
	lister := d.outside()
	if exists {
		lister = d.repo
		if local, err := d.resolveLocally(); local != "" || err != nil {
			return revision{commit: local}, err
		}
		if !d.args.FetchRemote {
			return revision{}, fmt.Errorf("the clone has no revision '%s', and fetch_remote is off", d.args.Rev)
		}
	}
	theirs, err := d.from.list(lister)
	if err != nil {
		return revision{}, unreachable(err)
	}
	wanted, err := theirs.resolve(d.args.Rev)
	if err == nil && wanted.commit == "" {
		err = errors.New("the remote repository is empty")
	}
	return wanted, err
}

// resolveLocally spares the remote where it cannot, or must not, have a say.
func (d detaching) resolveLocally() (string, error) {
	if d.args.FetchRemote && !isCommitID(d.args.Rev) {
		return "", nil
	}
	if !d.args.FetchRemote {
		if commit, err := d.commit("refs/remotes/" + d.args.Remote + "/" + d.args.Rev); commit != "" || err != nil {
			return commit, err
		}
	}
	commit, err := d.commit(d.args.Rev)
	if d.args.FetchRemote && !strings.HasPrefix(commit, strings.ToLower(d.args.Rev)) {
		return "", err // A ref whose name only looks like a commit id.
	}
	return commit, err
}

func (d detaching) refresh() error {
	if known, err := d.commit(d.wanted.commit); known != "" || err != nil {
		return err
	}
	stored, err := d.remoteURL(d.args.Remote)
	if err == nil && !d.from.is(stored) {
		err = d.from.point(d.repo, d.args.Remote, stored)
	}
	if err != nil {
		return err
	}
	return d.from.fetch(d.repo, refspec(true, headsPrefix+"*", "refs/remotes/"+d.args.Remote+"/*"),
		refspec(true, tagsPrefix+"*", tagsPrefix+"*"))
}

func (d detaching) checkOut(old string, changes *value.Dict) error {
	commit, err := d.obtain(d.from, d.wanted)
	if err != nil {
		return err
	}
	checkout := []string{"checkout", "--quiet", "--detach"}
	if d.args.ForceCheckout || d.args.HardReset {
		checkout = append(checkout, "--force")
	}
	if err := d.do(append(checkout, commit)...); err != nil {
		return err
	}
	changes.Set("HEAD", value.DictOf("old", value.OrNone(old), "new", commit))
	if d.args.Submodules {
		return d.from.reach(d.repo, repo.updateSubmodules)
	}
	return nil
}

type clonedArgs struct {
	checkoutArgs
	Branch string   `arg:"branch" help:"The branch to have checked out."`
	_      struct{} `ignored:"password,output_encoding"`
}

func planCloned(step *state.Step, args clonedArgs) (state.Plan, error) {
	r, from, err := args.open(step, args.Branch)
	if err != nil {
		return state.Plan{}, err
	}
	if !isRepository(r.dir, false) {
		clone := cloning{repo: r, from: from}
		if args.Branch != "" {
			clone.options = []string{"--branch", args.Branch}
		}
		return clone.plan()
	}
	current, err := r.branch()
	if err != nil || args.Branch == "" || args.Branch == current || current == "" && r.isAt(tagsPrefix+args.Branch) {
		return state.Plan{Comment: "Repository already exists at " + r.dir}, err
	}
	changes := value.DictOf("branch", value.DictOf("old", cmp.Or(current, "HEAD"), "new", args.Branch))
	return state.Will("Branch would be changed to '"+args.Branch+"'", "Branch changed to '"+args.Branch+"'", changes,
		func() error { return r.do("checkout", "--quiet", args.Branch, "--") }), nil
}

func (r repo) isAt(rev string) bool {
	head, _ := r.commit("HEAD")
	commit, _ := r.commit(rev)
	return head != "" && head == commit
}
