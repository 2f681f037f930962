package plan

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/migrate"
	"github.com/brine-sh/brine/internal/data/glob"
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

// aboutAFile are the arguments that tell nothing of its content. A dataset, a context and so on do.
var aboutAFile = []string{
	"name", "source", "template", "contents_pillar", "user", "group", "mode", "file_mode", "dir_mode", "makedirs",
	"show_changes", "show_diff",
}

func (p *planner) compare(before, after *side) error {
	old, proposed := keyed(before, after), keyed(after, before)
	oldKeys, keys := sharedKeys(old, proposed), sharedKeys(proposed, old)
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
		if was != nil {
			change.Arguments = append(change.Arguments, rematched(was.chunk, now.chunk, oldKeys, keys)...)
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
	if circle := circleIn(after.chunks); circle != "" && circleIn(before.chunks) == "" {
		p.Failures = append(p.Failures, circle)
	}
	p.follow(after.chunks, changed)
	return nil
}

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
	isPrivate := was.hidesChanges() || now.hidesChanges()
	for i, argument := range change.Arguments {
		if isPrivate && !isRequisite(argument.Name) && !slices.Contains(aboutAFile, argument.Name) {
			change.Arguments[i] = Argument{Name: argument.Name, New: hidden}
		}
	}
	if now.unrendered || now.fault != nil && (was.fault == nil || !errors.Is(now.fault, errNoSource)) {
		return change, nil
	}
	for _, path := range keysOfBoth(was.contents, now.contents) {
		old, had := was.contents[path]
		proposed, has := now.contents[path]
		isComparable := had == has && !was.unrendered
		if isComparable && (old == proposed || old.hash != "" && old.hash == proposed.hash) {
			continue
		}
		// No agent fetches a large file only to say that it is one.
		diff := hostfs.LargeDiff
		if max(old.size, proposed.size) <= hostfs.MaxDiffSize {
			oldText, oldErr := was.textOf(old)
			text, err := now.textOf(proposed)
			if err != nil || oldErr != nil {
				return change, errors.Join(oldErr, err)
			} else if isComparable && oldText == text {
				continue
			}
			diff = strings.TrimPrefix(hostfs.Diff(oldText, text), "--- \n+++ \n")
		}
		if isPrivate {
			diff = hidden
		}
		change.Files = append(change.Files, File{Path: path, Diff: shortened(p.call.Host.Secrets.Text(diff))})
	}
	return change, nil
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
	return w.chunk != nil && (isOff(w.chunk, "show_changes") || isOff(w.chunk, "show_diff") ||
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

// These are globs for the keys of the pillar that an agent acts on by itself. Those of connections hold credentials
// under names that are not secret by themselves.
var (
	settingKeys = []string{
		"beacons", "mine_functions", "schedule", "test", "minion_blackout*", "cmd_*list_glob", "hosts.file",
	}
	connectionKeys = []string{"s3", "postgres.*", "docker.url", "*docker-registries"}
)

func (p *planner) compareSettings(before, after *value.Dict) {
	both := before.Clone()
	both.Update(after)
	for key := range both.All() {
		name := value.Str(key)
		matches := func(pattern string) bool { return glob.Match(pattern, name) }
		isConnection := slices.ContainsFunc(connectionKeys, matches)
		if !isConnection && !slices.ContainsFunc(settingKeys, matches) {
			continue
		}
		found := p.differences(value.DictOf(key, before.Get(key)), value.DictOf(key, after.Get(key)))
		if len(found) == 0 {
			continue
		} else if isConnection {
			found = []Argument{{Name: name, New: hidden}}
		}
		p.Changes = append(p.Changes, Change{Kind: Changed, ID: "the pillar's " + name, Arguments: found})
	}
}

// check notes what is wrong with a proposed state, and what cannot be known of it.
func (p *planner) check(was, now *wanted) {
	chunk := now.chunk
	state := chunk.ID + " (" + chunk.Function() + ")"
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
	} else if chunk.State == "module" && strings.Contains(value.Repr(now.arguments), "'state.") ||
		chunk.State == "docker_image" && chunk.Low.Has("sls") {
		p.doubt("%s runs further states, which a plan does not follow", state)
	} else if p.pillarDiffers && p.readsPillarWhenRun(now) {
		p.doubt("%s may read the pillar, which changes, when it runs", state)
	}
}

func (p *planner) readsPillarWhenRun(w *wanted) bool {
	// A slot calls a function, and so can a condition such as onlyif.
	calls := func(text string) bool {
		return strings.HasPrefix(text, slotPrefix) || strings.HasPrefix(text, "pillar.") || text == "config.get" ||
			strings.HasPrefix(text, "match.")
	}
	if w.chunk.State == "module" || w.chunk.Fun == "check_pillar" || w.engine != "" && !w.rendered ||
		slices.ContainsFunc(textsIn(w.arguments, nil), calls) {
		return true
	}
	function, err := p.states.Resolve(p.call, w.chunk.Function())
	return err != nil || function.Signature == nil
}
