package state

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"io"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

// These bound a survey's texts. The job's own result has them whole.
const (
	longestName    = 1000
	longestComment = 300
	longestChange  = 16 << 10
	roomForChanges = 512 << 10
)

// alwaysActing matches the functions that do not ask whether the host needs them.
var alwaysActing = []string{
	"cmd.*", "module.*", "event.*", "test.*", "http.*", "loop.*", "saltutil.*", "file.touch", "docker_container.run",
}

// Want adds to what the state wants something that its arguments do not show, such as a rendered template. It is how
// a change of the tree is told from one of the host.
func (s *Step) Want(content string) {
	if s.content != nil {
		sum := sha256.New()
		sum.Write(*s.content)
		_, _ = io.WriteString(sum, content) // A hash takes all.
		*s.content = sum.Sum(nil)
	}
}

// stepKey holds the *Step that a context is part of.
type stepKey struct{}

// WantSource is Want for a file that is fetched within a state, if it is. Each source counts once.
func WantSource(ctx context.Context, source string, identity func() string) {
	if step, ok := ctx.Value(stepKey{}).(*Step); ok && !slices.Contains(step.sources, source) {
		step.sources = append(step.sources, source)
		step.Want(identity())
	}
}

type surveyor struct {
	*journal
	*wire.Survey
	hasWatch func(*sls.Chunk) bool
	mac      hash.Hash
	secrets  *secret.Set
	room     int
	// namesakes counts the states of each module and ID, of which `names` makes several.
	namesakes map[[2]string]int
	// heard has, by the tag of a listener's handler, the states that it listens to.
	heard map[string][]int
	// routine holds the keys of the states so far that acted only because they always do.
	routine map[uint64]bool
}

// Survey adds what the run learnt of each state. Only hashes under the key say what was wanted.
func (r *Report) Survey(survey *wire.Survey, key []byte, secrets *secret.Set) {
	s := &surveyor{
		journal: r.journal, Survey: survey, hasWatch: r.hasWatch, mac: hmac.New(sha256.New, key), secrets: secrets,
		room: roomForChanges, namesakes: map[[2]string]int{}, heard: map[string][]int{}, routine: map[uint64]bool{},
	}
	for _, chunk := range s.chunks {
		s.namesakes[[2]string{chunk.State, chunk.ID}]++
	}
	listeners := s.findListeners()
	for _, ended := range s.entries {
		s.add(ended.chunk, ended.tag, ended.result)
	}
	for i, chunk := range s.chunks {
		if s.entryOf(chunk) == nil {
			s.addUnreached(chunk, s.tags[i])
		}
	}
	// A handler that had no cause to run is still part of the highstate.
	for _, listener := range listeners {
		handler, tag := handlerOf(listener)
		if s.tagged(tag) == nil && s.isSetOff(handler, tag) {
			s.addUnreached(handler, tag)
		} else if s.tagged(tag) == nil {
			s.Right = s.wish(handler, tag, nil).Append(s.Right)
		}
	}
}

func (s *surveyor) add(chunk *sls.Chunk, tag string, result Result) {
	wish, outcome := s.wish(chunk, tag, result.content), s.outcomeOf(result)
	// A reaction has been done even if it reports no changes.
	if outcome == "" && !s.Dry && !result.NotRun && s.isSetOff(chunk, tag) {
		outcome = wire.StateChanged
	}
	if outcome == "" {
		s.Right = wish.Append(s.Right)
		return
	}
	state := s.describe(chunk, wish, outcome, result.Logged(chunk))
	state.Blind, state.Owed = result.blind, outcome == wire.StateFailed && s.isOwed(chunk, tag)
	follows := s.triggersOf(chunk, tag)
	if state.Routine = result.reacted || s.alwaysActs(chunk) ||
		len(follows) > 0 && len(requisitesIn(chunk, sls.OnChanges, sls.OnChangesAny)) > 0; state.Routine {
		state.Follows, s.routine[wish.Key] = follows, len(follows) == 0
	}
	s.States = append(s.States, state)
}

func (s *surveyor) addUnreached(chunk *sls.Chunk, tag string) {
	if owed := s.isOwed(chunk, tag); owed || s.Whole {
		state := s.describe(chunk, s.wish(chunk, tag, nil), wire.StateUnreached,
			Result{Comment: "The run ended before this state"})
		state.Routine, state.Owed = s.alwaysActs(chunk), owed
		s.States = append(s.States, state)
	}
}

// outcomeOf is empty for a state that the host had already.
func (s *surveyor) outcomeOf(result Result) string {
	changed, pending := changesOf(result).Len() > 0, result.Verdict == Pending
	for _, item := range value.Listify(result.Extra.Get(subStates)) {
		sub, _ := item.(*value.Dict)
		pending = pending || VerdictOf(sub.Get("result")) == Pending
	}
	switch {
	case result.Verdict == Failed:
		return wire.StateFailed
	case pending || changed && s.Dry:
		return wire.StateDiffers
	case changed:
		return wire.StateChanged
	}
	return ""
}

// changesOf includes those of sub-states.
func changesOf(result Result) *value.Dict {
	changes := result.Changes
	for _, item := range value.Listify(result.Extra.Get(subStates)) {
		if sub, _ := item.(*value.Dict); value.Truth(sub.Get("changes")) {
			changes = changes.Clone()
			changes.Set(value.Str(sub.GetDict("low").Get("name")), sub.Get("changes"))
		}
	}
	return changes
}

func (s *surveyor) sum(data []byte) uint64 {
	s.mac.Reset()
	s.mac.Write(data)
	return binary.BigEndian.Uint64(s.mac.Sum(nil))
}

// key tells a state of the tree from one of the same tag elsewhere, as in state.single, which may want less. A command
// that has been edited is still the same state.
func (s *surveyor) key(chunk *sls.Chunk, tag string) uint64 {
	if chunk.State == "cmd" && s.namesakes[[2]string{chunk.State, strings.TrimPrefix(chunk.ID, handlerPrefix)}] == 1 {
		tag = chunk.ID
	}
	return s.sum([]byte(chunk.Env + "\n" + chunk.SLS + "\n" + tag))
}

// wish leaves out the state's place and requisites, and the order of its arguments, which ask nothing of the host.
func (s *surveyor) wish(chunk *sls.Chunk, tag string, content []byte) wire.Wish {
	var arguments []string
	for key, item := range chunk.Low.All() {
		if name := value.Str(key); !IsGlobalArgument(name) || isGuard(name) || name == "runas" {
			arguments = append(arguments, name+"="+value.Repr(item))
		}
	}
	slices.Sort(arguments)
	wish := wire.Wish{Key: s.key(chunk, tag), Arguments: s.sum([]byte(tag + strings.Join(arguments, "\n")))}
	if content != nil {
		wish.Content = s.sum(append([]byte(tag), content...))
	}
	return wish
}

func isGuard(name string) bool { return name == "onlyif" || name == "unless" || name == "creates" }

func (s *surveyor) alwaysActs(chunk *sls.Chunk) bool {
	if chunk.Index < 0 {
		return true // It is a listener's handler.
	}
	for key, item := range chunk.Low.All() {
		if isGuard(value.Str(key)) && value.Truth(item) {
			return false
		}
	}
	// A stateful command says whether it changed anything, but a dry run asks it only through test_name.
	if stateful := chunk.Low.Get("stateful"); value.Truth(stateful) &&
		(!s.Dry || strings.Contains(value.Repr(stateful), "test_name")) {
		return false
	}
	return slices.ContainsFunc(alwaysActing, func(pattern string) bool { return glob.Match(pattern, chunk.Function()) })
}

func (s *surveyor) describe(chunk *sls.Chunk, wish wire.Wish, outcome string, result Result) wire.SurveyedState {
	// Masking comes first, since a secret that is cut short would not be found.
	shown := func(text string, limit int) string {
		return value.Shorten(s.secrets.Text(text), limit)
	}
	state := wire.SurveyedState{
		Wish: wish, Outcome: outcome, Function: chunk.Function(), Env: chunk.Env, SLS: shown(chunk.SLS, longestName),
		ID: shown(chunk.ID, longestName), Name: shown(value.Str(chunk.Name()), longestName),
		Source:  shown(strings.TrimSuffix(position(chunk), ": "), longestName),
		Comment: shown(result.Comment, longestComment),
	}
	if changes := changesOf(result); !s.Dry && changes.Len() > 0 {
		state.Changes = s.fit(s.secrets.Dict(changes))
	}
	return state
}

func (s *surveyor) fit(changes *value.Dict) *value.Dict {
	kept := value.NewDict()
	for key, item := range changes.All() {
		if s.room <= 0 {
			kept.Set("...", "The rest is only in the job's result")
			break
		}
		encoded, err := value.Encode(item)
		if err != nil || len(encoded) > longestChange {
			item = value.Shorten(value.Str(item), longestChange)
		}
		kept.Set(key, item)
		s.room -= len(value.Str(key)) + min(len(encoded), longestChange)
	}
	return kept
}
