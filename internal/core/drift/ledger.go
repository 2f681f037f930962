package drift

// This file has what is known of one agent's states, and its stored form.

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// kindUnknown is the finding for a run of which too little is known.
const kindUnknown = "unknown"

const (
	// runKey is the key of the finding that is about the highstate as a whole.
	runKey = 0
	// awaitedKey is that of a run that has been given up on, and whose result may yet come.
	awaitedKey = math.MaxUint64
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
	// Owed is a reaction that was not done. It stays failed until it has been, or someone dismisses it.
	Owed bool `json:"owed,omitempty"`
	// OnlyDry is a failure that no real run has had.
	OnlyDry bool `json:"only_dry,omitempty"`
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
	now      time.Time
}

func readLedger(record store.DriftRecord) (*ledger, error) {
	l := &ledger{make(map[uint64]mark, len(record.Marks)/markSize), map[uint64]Finding{}, record.Now.UTC()}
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

func (l *ledger) clone() *ledger { return &ledger{maps.Clone(l.marks), maps.Clone(l.findings), l.now} }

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
func (l *ledger) note(found Finding, jid string) {
	earlier, known := l.findings[found.Key]
	found.Since, found.JID = earlier.Since, earlier.JID
	found.Drifted = earlier.Drifted || found.Kind == store.DriftDrifted
	if found != earlier {
		found.JID = jid
	}
	if !known {
		found.Since = l.now
	}
	l.findings[found.Key] = found
}

// doubt keeps the agent from being right until its next highstate. One that has failed does that already.
func (l *ledger) doubt(why, jid string) {
	if l.findings[runKey].Kind != store.DriftFailed {
		l.note(Finding{Key: runKey, ID: "highstate", Kind: kindUnknown, Comment: why}, jid)
	}
}

// await is a doubt that the job's own result also ends. Only one job is awaited.
func (l *ledger) await(jid, status string) {
	why := "A state run was " + status + " before the agent said what it had done"
	if _, taken := l.findings[awaitedKey]; taken {
		l.doubt(why, jid)
	} else {
		l.note(Finding{Key: awaitedKey, ID: "highstate", Kind: kindUnknown, Comment: why}, jid)
	}
}

func (l *ledger) heardOf(jid string) {
	if l.findings[awaitedKey].JID == jid {
		delete(l.findings, awaitedKey)
	}
}
