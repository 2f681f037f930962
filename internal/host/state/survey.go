package state

import (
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
	"cmd.*", "module.*", "event.*", "test.*", "http.*", "loop.*", "saltutil.*", "file.touch",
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

type surveyor struct {
	*journal
	mac     hash.Hash
	secrets *secret.Set
	dry     bool
	room    int
	// routine holds the keys of the states so far that acted only because they always do.
	routine map[uint64]bool
}

// Survey adds what the run learnt of each state. Only hashes under the key say what was wanted.
func (r *Report) Survey(survey *wire.Survey, key []byte, secrets *secret.Set) {
	s := &surveyor{r.journal, hmac.New(sha256.New, key), secrets, survey.Dry, roomForChanges, map[uint64]bool{}}
	for _, ended := range s.entries {
		wish, result := s.wish(ended.chunk, ended.tag, ended.result.content), ended.result
		outcome := s.outcomeOf(result)
		if outcome == "" {
			survey.Right = wish.Append(survey.Right)
			continue
		}
		state := s.describe(ended.chunk, wish, outcome, result.Logged(ended.chunk))
		if state.Routine = result.reacted || s.alwaysActs(ended.chunk); state.Routine {
			state.Follows = s.triggersOf(ended.chunk)
			s.routine[wish.Key] = len(state.Follows) == 0
		}
		survey.States = append(survey.States, state)
	}
	for i, chunk := range s.chunks {
		if survey.Whole && s.entryOf(chunk) == nil {
			state := s.describe(chunk, s.wish(chunk, s.tags[i], nil), wire.StateUnreached,
				Result{Comment: "The run ended before this state"})
			state.Routine = s.alwaysActs(chunk)
			survey.States = append(survey.States, state)
		}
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
	case pending || changed && s.dry:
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

// key tells a state of the tree from one of the same tag elsewhere, as in state.single, which may want less.
func (s *surveyor) key(chunk *sls.Chunk, tag string) uint64 {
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
		(!s.dry || strings.Contains(value.Repr(stateful), "test_name")) {
		return false
	}
	return slices.ContainsFunc(alwaysActing, func(pattern string) bool { return glob.Match(pattern, chunk.Function()) })
}

// triggersOf passes over those that change on every run, since what follows them acts on every run too.
func (s *surveyor) triggersOf(chunk *sls.Chunk) (keys []uint64) {
	for _, kind := range []sls.Kind{sls.Watch, sls.WatchAny, sls.OnChanges, sls.OnChangesAny, sls.Listen, sls.Prereq} {
		for _, index := range chunk.Requisites[kind] {
			if result, _ := s.ResultOf(s.chunks[index]); result.Triggers() {
				keys = append(keys, s.key(s.chunks[index], s.tags[index]))
			}
		}
	}
	return slices.DeleteFunc(keys, func(key uint64) bool { return s.routine[key] })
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
	if changes := changesOf(result); !s.dry && changes.Len() > 0 {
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
