package drift

// This file decides what a survey means for one agent, and does no I/O.

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// The kinds of change.
const (
	intended   = "intended"
	corrective = "corrective"
)

// kindUnknown is the finding for a run that brought no survey.
const kindUnknown = "unknown"

const (
	// runKey is the key of the finding that is about the highstate as a whole.
	runKey = 0
	// Past this many states outside its highstate, an agent's earlier ones are forgotten.
	mostOtherStates = 5000
	markSize        = wire.WishSize + 1
)

// Finding is a state that is not right.
type Finding struct {
	Key      uint64 `json:"key,string"`
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
	Function string `json:"fun,omitempty"`
	SLS      string `json:"sls,omitempty"`
	Source   string `json:"source,omitempty"`
	Kind     string `json:"kind"`
	// Drifted stays set until the state is right, so that a correction which fails is no recovery.
	Drifted bool `json:"drifted,omitempty"`
	// Since is when it was first found not to be right. JID is the first job to find it as it is now.
	Since   time.Time `json:"since"`
	JID     string    `json:"jid"`
	Comment string    `json:"comment,omitempty"`
}

// mark is what the host last had of a state. Its hashes are zero if that is unknown.
type mark struct {
	arguments, content uint64
	inHighstate        bool
}

// had tells whether the host has had just what is wanted now.
func (m mark) had(wish wire.Wish) bool {
	return m.arguments == wish.Arguments && (m.content == wish.Content || m.content == 0 || wish.Content == 0)
}

func (m *mark) set(wish wire.Wish) {
	if m.arguments != wish.Arguments || wish.Content != 0 {
		m.arguments, m.content = wish.Arguments, wish.Content
	}
}

// ledger is what is known of one agent's states.
type ledger struct {
	marks    map[uint64]mark
	findings map[uint64]Finding
}

func readLedger(record store.DriftRecord) (*ledger, error) {
	l := &ledger{make(map[uint64]mark, len(record.Marks)/markSize), map[uint64]Finding{}}
	flags := record.Marks[len(record.Marks)/markSize*wire.WishSize:]
	for i, wish := range wire.UnpackWishes(record.Marks[:len(record.Marks)-len(flags)]) {
		l.marks[wish.Key] = mark{wish.Arguments, wish.Content, flags[i] == 1}
	}
	if record.Findings == nil {
		return l, nil
	}
	findings, err := decodeFindings(*record.Findings)
	for _, finding := range findings {
		l.findings[finding.Key] = finding
	}
	return l, err
}

func decodeFindings(text string) (findings []Finding, err error) {
	err = json.Unmarshal([]byte(text), &findings)
	return findings, err
}

func (l *ledger) clone() *ledger { return &ledger{maps.Clone(l.marks), maps.Clone(l.findings)} }

// packMarks gives the wishes, and then a byte for each that says whether it is in the highstate.
func (l *ledger) packMarks() []byte {
	packed, flags := make([]byte, 0, len(l.marks)*markSize), make([]byte, len(l.marks))
	for i, key := range slices.Sorted(maps.Keys(l.marks)) {
		m := l.marks[key]
		if packed = (wire.Wish{Key: key, Arguments: m.arguments, Content: m.content}).Append(packed); m.inHighstate {
			flags[i] = 1
		}
	}
	return append(packed, flags...)
}

func (l *ledger) sortedFindings() []Finding {
	return slices.SortedFunc(maps.Values(l.findings), func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.SLS, b.SLS), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Function, b.Function),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
	})
}

// sumUp fills in all of a record that follows from the findings.
func (l *ledger) sumUp(record *store.DriftRecord) {
	kinds, pattern := map[string]bool{}, sha256.New()
	record.Wrong, record.Drifted = len(l.findings), false
	for _, finding := range l.sortedFindings() {
		kinds[finding.Kind], record.Drifted = true, record.Drifted || finding.Drifted
		fmt.Fprintf(pattern, "%q", []string{finding.SLS, finding.ID, finding.Function, finding.Kind})
	}
	record.Pattern = fmt.Sprintf("%.12x", pattern.Sum(nil))
	switch {
	case kinds[store.DriftFailed]:
		record.Status = store.DriftFailed
	case kinds[store.DriftDrifted]:
		record.Status = store.DriftDrifted
	case kinds[store.DriftPending]:
		record.Status = store.DriftPending
	case kinds[kindUnknown] || record.CheckedAt == nil:
		record.Status = store.DriftUnseen
	default:
		record.Status = store.DriftRight
	}
}

// note keeps an earlier finding's time, and its job too if nothing is new.
func (l *ledger) note(found Finding, run store.StateRun) {
	earlier, known := l.findings[found.Key]
	found.Since, found.JID = earlier.Since, earlier.JID
	found.Drifted = earlier.Drifted || found.Kind == store.DriftDrifted
	if found != earlier {
		found.JID = run.JID
	}
	if !known {
		found.Since = run.Now.UTC()
	}
	l.findings[found.Key] = found
}

func (l *ledger) noteOfRun(kind, comment string, run store.StateRun) {
	l.note(Finding{Key: runKey, ID: "highstate", Kind: kind, Comment: comment}, run)
}

// change is a state's real change.
type change struct {
	wire.SurveyedState
	kind string
}

// take brings the ledger up to date with a survey, and returns the changes that belong in the history.
func (l *ledger) take(survey wire.Survey, run store.StateRun) (changes []change) {
	if survey.Error != "" {
		l.noteOfRun(store.DriftFailed, survey.Error, run)
		return nil
	}
	right := wire.UnpackWishes(survey.Right)
	l.enrol(survey, right)
	for _, wish := range right {
		if l.vouches(survey, wish) {
			l.settle(wish)
		}
	}
	// A prereq acts before the state that it follows.
	corrects := map[uint64]bool{}
	for _, state := range survey.States {
		corrects[state.Key] = l.marks[state.Key].had(state.Wish)
	}
	for _, state := range survey.States {
		had := l.marks[state.Key].had(state.Wish)
		// What acts on every run is history only when it is new.
		if repeats := state.Routine && len(state.Follows) == 0 && had; state.Changes.Len() > 0 && !repeats {
			if len(state.Follows) > 0 {
				had = !slices.ContainsFunc(state.Follows, func(key uint64) bool { return !corrects[key] })
				corrects[state.Key] = had
			}
			changes = append(changes, change{state, map[bool]string{true: corrective, false: intended}[had]})
		}
		l.judge(state, survey, run)
	}
	return changes
}

// enrol gives each state of a survey a mark. After a highstate, those that have left it are forgotten.
func (l *ledger) enrol(survey wire.Survey, right []wire.Wish) {
	present := make(map[uint64]bool, len(right)+len(survey.States))
	for _, wish := range right {
		present[wish.Key] = true
	}
	for _, state := range survey.States {
		present[state.Key] = true
	}
	others := 0
	for _, m := range l.marks {
		if !m.inHighstate {
			others++
		}
	}
	maps.DeleteFunc(l.marks, func(key uint64, m mark) bool {
		return !present[key] && (m.inHighstate && survey.Whole || !m.inHighstate && others > mostOtherStates)
	})
	if survey.Whole {
		maps.DeleteFunc(l.findings, func(key uint64, _ Finding) bool { return !present[key] })
		for key := range present {
			m := l.marks[key]
			m.inHighstate = true
			l.marks[key] = m
		}
	}
}

// vouches tells whether a host that has what a survey wished for has what its highstate wants.
func (l *ledger) vouches(survey wire.Survey, wish wire.Wish) bool {
	m := l.marks[wish.Key]
	return !survey.Trial || !m.inHighstate || m.had(wish) && l.findings[wish.Key].Kind != store.DriftPending
}

// settle records that the host has what a state wants.
func (l *ledger) settle(wish wire.Wish) {
	m := l.marks[wish.Key]
	m.set(wish)
	l.marks[wish.Key] = m
	delete(l.findings, wish.Key)
}

func (l *ledger) judge(state wire.SurveyedState, survey wire.Survey, run store.StateRun) {
	m, kind := l.marks[state.Key], store.DriftPending
	earlier, wasWrong := l.findings[state.Key]
	switch {
	case state.Outcome == wire.StateChanged && (state.Routine || l.vouches(survey, state.Wish)):
		l.settle(state.Wish)
		return
	case state.Outcome == wire.StateChanged:
		m.set(state.Wish)
		l.marks[state.Key], state.Comment = m, "It was applied with a pillar that the highstate may not have"
	case state.Outcome == wire.StateUnreached:
		if wasWrong || m.had(state.Wish) {
			return
		}
	case state.Outcome != wire.StateDiffers:
		kind = store.DriftFailed
		if state.Routine && state.Changes.Len() > 0 {
			// A command that fails on every run is history once, too.
			m.set(state.Wish)
			l.marks[state.Key] = m
		}
	case state.Routine:
		// A dry run cannot show that a command which failed would now succeed.
		if earlier.Kind != store.DriftFailed && !survey.Trial {
			delete(l.findings, state.Key)
		}
		return
	case m.had(state.Wish):
		kind = store.DriftDrifted
	}
	if m.inHighstate {
		l.note(Finding{
			Key: state.Key, ID: state.ID, Name: state.Name, Function: state.Function, SLS: state.SLS,
			Source: state.Source, Kind: kind, Comment: state.Comment,
		}, run)
	}
}
