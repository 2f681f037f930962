package plan

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/migrate"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/sls"
)

const (
	// hidden stands for a diff or a value that may not be shown.
	hidden = "changed"
	// longestDiff keeps one generated file from crowding out the rest of an answer.
	longestDiff = 64 << 10
)

func (p *planner) compare(before, after *side) error {
	old, proposed := keyed(before, after), keyed(after, before)
	changed := map[int]bool{}
	for key, item := range proposed.All() {
		now, was := after.wanted[item.(int)], (*wanted)(nil)
		if index, had := old.Get(key).(int); had {
			was = before.wanted[index]
		}
		change, err := p.compareState(was, now)
		if err != nil {
			return err
		}
		if change.Kind == Added || len(change.Arguments)+len(change.Files) > 0 {
			p.Changes = append(p.Changes, change)
			changed[now.chunk.Index] = len(change.Files) > 0 || change.Kind == Added ||
				slices.ContainsFunc(change.Arguments, func(a Argument) bool { return !isRequisite(a.Name) })
		}
		p.check(was, now)
	}
	for key, item := range old.All() {
		if !proposed.Has(key) {
			p.Changes = append(p.Changes, changeOf(Removed, before.chunks[item.(int)]))
		}
	}
	for _, moved := range migrate.Reordered(old, proposed) {
		p.Changes = append(p.Changes, Change{
			Kind: Reordered, ID: "the order of states", Arguments: []Argument{{"order", moved.Salt, moved.Brine}},
		})
	}
	p.follow(after.chunks, changed)
	return nil
}

func isRequisite(argument string) bool { return slices.Contains(sls.Kinds, sls.Kind(argument)) }

// keyed gives the index of each state, under a key by which the other side has the same one. The name is part of that
// only where an ID has several, so that a state whose name changes is still one state.
func keyed(own, other *side) *value.Dict {
	keyOf := func(chunk *sls.Chunk) string { return chunk.ID + " (" + chunk.Function() + ")" }
	several := map[string]bool{}
	for _, each := range []*side{own, other} {
		seen := map[string]bool{}
		for _, chunk := range each.chunks {
			key := keyOf(chunk)
			several[key], seen[key] = several[key] || seen[key], true
		}
	}
	indexes := value.NewDict()
	for index, chunk := range own.chunks {
		key := keyOf(chunk)
		if several[key] {
			key += " " + value.Str(chunk.Name())
		}
		for indexes.Has(key) {
			key += " again"
		}
		indexes.Set(key, index)
	}
	return indexes
}

func changeOf(kind string, chunk *sls.Chunk) Change {
	return Change{Kind: kind, ID: chunk.ID, Function: chunk.Function(), Name: value.Str(chunk.Name()), SLS: chunk.SLS}
}

// compareState takes nil for a state that today's tree lacks.
func (p *planner) compareState(was, now *wanted) (Change, error) {
	change := changeOf(Changed, now.chunk)
	if was == nil {
		change.Kind = Added
		was = &wanted{arguments: value.DictOf("name", now.chunk.Name(), "__env__", now.chunk.Low.Get("__env__"))}
	}
	change.Arguments = p.differences(was.arguments, now.arguments)
	if now.fault != nil {
		return change, nil
	}
	for _, path := range keysOfBoth(was.contents, now.contents) {
		old, had := was.contents[path]
		proposed, has := now.contents[path]
		if had == has && (old == proposed || old.hash != "" && old.hash == proposed.hash) && was.fault == nil {
			continue
		}
		oldText, oldErr := was.textOf(old)
		text, err := now.textOf(proposed)
		if err != nil || oldErr != nil {
			return change, errors.Join(oldErr, err)
		}
		diff := strings.TrimPrefix(hostfs.Diff(endingLine(oldText), endingLine(text)), "--- \n+++ \n")
		switch {
		case diff == "" && len(text) > hostfs.MaxDiffSize:
			diff = hostfs.LargeDiff
		case diff == "" && had == has && was.fault == nil:
			continue
		case was.hidesChanges() || now.hidesChanges():
			diff = hidden
		}
		change.Files = append(change.Files, File{Path: path, Diff: shortened(p.call.Host.Secrets.Text(diff))})
	}
	return change, nil
}

// endingLine keeps a last line that has no line break apart from the next line of a diff.
func endingLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n(no line break at the end)\n"
}

func shortened(diff string) string {
	if len(diff) <= longestDiff {
		return diff
	}
	// The sum keeps agents whose diffs differ only further on in groups of their own.
	end := strings.LastIndexByte(diff[:longestDiff], '\n') + 1
	return fmt.Sprintf("%s(%d more bytes, sum %08x)\n", diff[:end], len(diff)-end, crc32.ChecksumIEEE([]byte(diff)))
}

func (w *wanted) hidesChanges() bool {
	return w.chunk != nil && (w.chunk.Low.Get("show_changes") == false || w.chunk.Low.Get("show_diff") == false ||
		value.Truth(w.call.Opts().Get("obfuscate_templates")))
}

// differences shows neither value where one holds a secret, since the other is then its old or its new form.
func (p *planner) differences(before, after *value.Dict) (arguments []Argument) {
	show := func(item any) string {
		if text := value.Repr(item); value.Repr(p.call.Host.Secrets.Value(item)) == text {
			return text
		}
		return secret.Mask
	}
	for _, found := range migrate.Between(before, after, show) {
		argument := Argument{Name: found.Place, Old: found.Salt, New: found.Brine}
		if argument.Old == migrate.Absent {
			argument.Old = ""
		} else if argument.New == migrate.Absent {
			argument.New = ""
		}
		if found.Salt == secret.Mask || found.Brine == secret.Mask || secret.IsKey(found.Place) {
			argument.Old, argument.New = "", hidden
		}
		arguments = append(arguments, argument)
	}
	return arguments
}

// compareSettings covers the keys of the pillar that an agent acts on with no state.
func (p *planner) compareSettings(before, after *value.Dict) {
	for _, key := range []string{"beacons", "mine_functions", "schedule", "test"} {
		found := p.differences(value.DictOf(key, before.Get(key)), value.DictOf(key, after.Get(key)))
		if len(found) > 0 {
			p.Changes = append(p.Changes, Change{Kind: Changed, ID: "the pillar's " + key, Arguments: found})
		}
	}
}

// check notes what is wrong with a proposed state, and what cannot be known of it.
func (p *planner) check(was, now *wanted) {
	chunk := now.chunk
	state := fmt.Sprintf("%s (%s)", chunk.ID, chunk.Function())
	fail := func(fault any) {
		p.Failures = append(p.Failures, fmt.Sprintf("%s:%d: %s: %v", chunk.File, chunk.Line, state, fault))
	}
	for _, doubt := range now.doubts {
		p.doubt("%s: %s", state, doubt)
	}
	failsAlike := now.fault != nil && was != nil && was.fault != nil && was.fault.Error() == now.fault.Error()
	switch {
	case now.fault == nil, len(now.doubts) > 0, failsAlike && errors.Is(now.fault, errNoSource):
	case failsAlike:
		p.doubt("%s does not render today either, and may need an earlier state to have run: %v", state, now.fault)
	default:
		fail(now.fault)
	}
	for _, missing := range chunk.Missing {
		if was == nil || !slices.ContainsFunc(was.chunk.Missing, func(old sls.Reference) bool {
			return old.Kind == missing.Kind && old.Name == missing.Name
		}) {
			fail(fmt.Sprintf("%s names no state: %s: %s%s", missing.Kind, missing.State, missing.Name, missing.Hint))
		}
	}
	if was == nil {
		if _, err := p.states.Resolve(p.call, chunk.Function()); err != nil {
			p.doubt("%s:%d: %s: %v", chunk.File, chunk.Line, state, err)
		}
	} else if chunk.State == "module" && strings.Contains(value.Repr(now.arguments), "'state.") {
		p.doubt("%s runs further states, which a plan does not follow", state)
	} else if p.pillarDiffers && p.readsPillarWhenRun(now) {
		p.doubt("%s may read the pillar, which changes, when it runs", state)
	}
}

func (p *planner) readsPillarWhenRun(w *wanted) bool {
	// A slot calls a function, and so can a condition such as onlyif.
	calls := func(text string) bool {
		return strings.HasPrefix(text, "__slot__:") || strings.HasPrefix(text, "pillar.") || text == "config.get" ||
			strings.HasPrefix(text, "match.")
	}
	if w.chunk.State == "module" || w.chunk.Fun == "check_pillar" || w.engine != "" && !w.rendered ||
		slices.ContainsFunc(textsIn(w.arguments, nil), calls) {
		return true
	}
	function, err := p.states.Resolve(p.call, w.chunk.Function())
	return err != nil || function.Signature == nil
}

// follow adds the states that the changed ones would set off, and those that these would.
func (p *planner) follow(chunks []*sls.Chunk, changed map[int]bool) {
	type link struct {
		follower int
		kind     sls.Kind
	}
	links := map[int][]link{}
	var causes []int
	for index, chunk := range chunks {
		for _, kind := range []sls.Kind{sls.Watch, sls.WatchAny, sls.OnChanges, sls.OnChangesAny, sls.Listen, sls.Prereq} {
			for _, cause := range chunk.Requisites[kind] {
				links[cause] = append(links[cause], link{index, kind})
			}
		}
		for _, follower := range chunk.Requisites[sls.ListenIn] {
			links[index] = append(links[index], link{follower, sls.Listen})
		}
		if changed[index] {
			causes = append(causes, index)
		}
	}
	listed := map[int]bool{}
	for ; len(causes) > 0; causes = causes[1:] {
		for _, each := range links[causes[0]] {
			if !listed[each.follower] {
				listed[each.follower], causes = true, append(causes, each.follower)
				change := changeOf(Follows, chunks[each.follower])
				change.Cause = string(each.kind) + ": " + chunks[causes[0]].ID
				p.Changes = append(p.Changes, change)
			}
		}
	}
}
