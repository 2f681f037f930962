package git

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// update brings an existing clone to the revision that git.latest wants.
type update struct {
	repo
	args   latestArgs
	from   remote
	theirs refs
	wanted revision

	// head and current are the commit and branch that are checked out. base is where the branch to be updated stands.
	head, current, base string
	modified            bool
	actions             []action
}

// action is one step of an update. Its changes are reported once it has run.
type action struct {
	what    string
	changes *value.Dict
	run     func() error
}

func (u *update) add(what string, changes *value.Dict, run func() error) {
	u.actions = append(u.actions, action{what, changes, run})
}

func (u *update) plan() (state.Plan, error) {
	for _, stage := range []func() error{
		u.inspect, u.planRemote, u.planFetch, u.planMove, u.planTracking, u.planSubmodules,
	} {
		if err := stage(); err != nil {
			return state.Plan{}, err
		}
	}
	if len(u.actions) == 0 {
		comment := fmt.Sprintf("Repository %s is up-to-date", u.dir)
		if u.modified {
			comment += ", but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes."
		}
		return state.Plan{Comment: comment}, nil
	}
	comment, changes := describe(u.actions)
	return state.Plan{Comment: "Changes that would be made: " + comment, Changes: changes,
		Apply: func() (state.Outcome, error) {
			for i, next := range u.actions {
				if err := next.run(); err != nil {
					_, changes := describe(u.actions[:i])
					return state.Outcome{Changes: changes}, err
				}
			}
			comment, changes := describe(u.actions)
			return state.Outcome{Comment: "Changes made: " + comment, Changes: changes}, nil
		}}, nil
}

func describe(actions []action) (string, *value.Dict) {
	var phrases []string
	changes := value.NewDict()
	for _, each := range actions {
		phrases = append(phrases, each.what)
		changes.Update(each.changes)
	}
	return strings.Join(phrases, "; "), changes
}

func (u *update) inspect() (err error) {
	if u.head, err = u.commit("HEAD"); err != nil {
		return err
	}
	if u.current, err = u.branch(); err != nil {
		return err
	}
	u.base = u.head
	if u.switching() {
		if u.base, err = u.commit(headsPrefix + u.args.Branch); err != nil {
			return err
		}
	}
	u.modified, err = u.dirty()
	return err
}

func (u *update) switching() bool { return u.args.Branch != "" && u.args.Branch != u.current }

func (u *update) planRemote() error {
	stored, err := u.remoteURL(u.args.Remote)
	if err == nil && !u.from.is(stored) {
		u.add(fmt.Sprintf("set remote '%s' to %s", u.args.Remote, u.from.url),
			value.DictOf("new", u.from.url+" => "+u.args.Remote),
			func() error { return u.from.point(u.repo, u.args.Remote, stored) })
	}
	return err
}

func (u *update) planFetch() error {
	ours, err := u.refs()
	if err != nil || u.wanted.commit == "" {
		return err
	}
	known, err := u.commit(u.wanted.commit)
	tracking := "refs/remotes/" + u.args.Remote + "/"
	branches := refspec(u.args.ForceFetch, headsPrefix+u.args.RefspecBranch, tracking+u.args.RefspecBranch)
	branch, isBranch := u.wanted.branch()
	if u.args.Depth > 0 && isBranch {
		branches = refspec(u.args.ForceFetch, u.wanted.ref, tracking+branch)
	}
	if known == "" && (isBranch || u.args.Depth == 0 || u.wanted.ref == "") {
		u.add("fetch "+u.from.url, nil, func() error { return u.fetchBranches(branches) })
	}
	// Every tag would bring its whole history into a shallow clone.
	if u.args.FetchTags && u.args.Depth == 0 {
		u.planTags(u.selectedTags(u.theirs), u.selectedTags(ours))
	}
	return err
}

func (u *update) fetchBranches(refspec string) error {
	_, err := u.from.run(u.repo, "fetch", "--no-tags", "--", u.from.url, refspec)
	if err != nil && strings.Contains(err.Error(), "non-fast-forward") {
		return fmt.Errorf("fetch failed. Set 'force_fetch' to True to accept rewritten history: %w", err)
	}
	return err
}

func (u *update) selectedTags(all refs) map[string]string {
	tags := all.under(tagsPrefix)
	maps.DeleteFunc(tags, func(name, _ string) bool { return !glob.Match(u.args.RefspecTag, name) })
	return tags
}

func (u *update) planTags(theirs, ours map[string]string) {
	if gone := surplus(theirs, ours); u.args.SyncTags && len(gone) > 0 {
		u.add("delete the tags "+strings.Join(gone, ", "), value.DictOf("deleted_tags", gone),
			func() error { return u.do(append([]string{"tag", "--delete", "--"}, gone...)...) })
	}
	if added := differing(theirs, ours); len(added) > 0 {
		tags := tagsPrefix + u.args.RefspecTag
		u.add("fetch tags", value.DictOf("new_tags", added), func() error {
			return u.from.fetch(u.repo, refspec(true, tags, tags))
		})
	}
}

func (u *update) planMove() error {
	if u.wanted.commit == "" || !u.args.UpdateHead {
		return nil
	}
	moves := !strings.HasPrefix(u.head, u.wanted.commit)
	discards := u.modified &&
		(u.args.ForceReset.always || moves && u.args.ForceReset.onUpdate || u.switching() && u.args.ForceCheckout)
	if !moves && !discards && !u.switching() {
		return nil
	}
	if u.modified && !discards {
		return fmt.Errorf(
			"repository would be updated to %s, but there are uncommitted changes. "+
				"Set 'force_reset' to True (or 'remote-changes') to discard them",
			short(u.wanted.commit))
	}
	changes := value.NewDict()
	if discards {
		changes.Set("forced update", true)
	}
	if u.switching() {
		changes.Set("local branch", value.DictOf("old", value.OrNone(u.current), "new", u.args.Branch))
	}
	// weigh runs now if the commit is here already, and again when it has been fetched.
	weigh := func(commit string) error {
		if moves {
			changes.Set("revision", value.DictOf("old", value.OrNone(u.head), "new", commit))
		}
		return u.checkFastForward(commit, changes)
	}
	u.add("check out "+short(u.wanted.commit), changes, func() error {
		commit, err := u.obtain(u.from, u.wanted)
		if err == nil {
			err = weigh(commit)
		}
		if err != nil {
			return err
		}
		return u.move(commit, discards || u.args.ForceReset.onUpdate || u.switching() && u.args.ForceCheckout)
	})
	known, err := u.commit(u.wanted.commit)
	if known == "" {
		changes.Set("revision", value.DictOf("old", value.OrNone(u.head), "new", u.wanted.commit))
		return err
	}
	return weigh(known)
}

// checkFastForward refuses to drop commits from the branch, unless that is forced.
func (u *update) checkFastForward(commit string, changes *value.Dict) error {
	if u.base == "" {
		return nil
	}
	if forward, err := u.isAncestor(u.base, commit); forward || err != nil {
		return err
	}
	if !u.args.ForceReset.onUpdate {
		return fmt.Errorf(
			"repository would be updated from %s to %s, but this is not a fast-forward merge. "+
				"Set 'force_reset' to True to force this update",
			short(u.base), short(commit))
	}
	changes.Set("forced update", true)
	return nil
}

func (u *update) move(commit string, force bool) error {
	checkout := []string{"checkout", "--quiet"}
	if force {
		checkout = append(checkout, "--force")
	}
	switch {
	case u.switching():
		return u.do(append(checkout, "-B", u.args.Branch, commit)...)
	case force:
		return u.do("reset", "--quiet", "--hard", commit)
	}
	return u.do("merge", "--quiet", "--ff-only", commit)
}

// planTracking makes the local branch track the remote one, or nothing if rev is not a branch.
func (u *update) planTracking() error {
	local := cmp.Or(u.args.Branch, u.current)
	if local == "" || u.wanted.commit == "" || !u.args.UpdateHead {
		return nil
	}
	key := "branch." + local
	tracked, err := u.ask("config", "--get", key+".merge")
	if err != nil {
		return err
	}
	remote, err := u.ask("config", "--get", key+".remote")
	switch branch, isBranch := u.wanted.branch(); {
	case isBranch && (tracked != u.wanted.ref || remote != u.args.Remote):
		u.add("track "+u.args.Remote+"/"+branch, nil, func() error {
			return cmp.Or(u.do("config", key+".remote", u.args.Remote), u.do("config", key+".merge", u.wanted.ref))
		})
	case !isBranch && tracked != "":
		u.add("unset the tracking branch", nil, func() error { return u.do("config", "--unset-all", key+".merge") })
	}
	return err
}

func (u *update) planSubmodules() error {
	if !u.args.Submodules || !u.args.UpdateHead {
		return nil
	}
	stale, err := u.submodulesStale()
	var changes *value.Dict
	if stale {
		changes = value.DictOf("submodules", "updated")
	}
	if stale || len(u.actions) > 0 {
		u.add("update submodules", changes, func() error { return u.from.reach(u.repo, repo.updateSubmodules) })
	}
	return err
}
