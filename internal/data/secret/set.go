// Package secret tells which values are secret, and masks them in text, values and logs.
//
// A process has one Set, to which each secret is added where it is first seen: as a pillar arrives, or as Vault, GPG
// or sdb answers. Whatever reports or shows something then asks the Set for a masked copy.
package secret

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

// Mask stands for a secret.
const Mask = "**********"

const (
	// shortestInside is the length from which a secret is masked inside other text. It is also an anchor's size.
	shortestInside = 8
	// longestPiece bounds what a search hashes at one place. A longer form is known by its pieces.
	longestPiece = 255
	filterBits   = 20
	// A set with more than crowded forms forgets those that it has not been given for daysKept. Some secrets are new
	// at each reading, and would otherwise fill the memory.
	crowded  = 100_000
	daysKept = 7
)

// Set is the secrets that a process has seen. It is safe for concurrent use. A nil Set has none, and keeps none.
//
// It holds hashes, not text. To search in time that does not depend on their number, it knows each form of a secret by
// its anchor: the eight bytes in its middle, since many keys and tokens begin alike. A search hashes a part of the
// text only where it meets an anchor.
type Set struct {
	mutex sync.RWMutex
	// added gives the day on which each secret was last added, and forms has each way of writing one. Both are by hash.
	added map[uint64]day
	forms map[uint64]form
	// lengths lists the lengths of the forms that have an anchor, and filter has a bit set for each anchor.
	lengths map[uint32][]uint8
	filter  *[1 << filterBits / 64]uint64
	pruned  day
	// starts knows how the forms begin, but for any that were learned from fingerprints.
	starts     *starts
	hasLearned bool
	// public has the hashes of texts that are never masked.
	public map[uint64]bool
}

type day uint16

func today() day { return day(time.Now().Unix() / (24 * 60 * 60)) }

type form struct {
	anchor uint32
	// length is 0 for a form that is too short to be masked inside other text.
	length uint8
	added  day
}

func formOf(text string) form {
	if utf8.RuneCountInString(text) < shortestInside {
		return form{}
	}
	return form{anchor: anchorAt(text, anchorOffset(len(text))), length: uint8(len(text))}
}

// NewSet returns an empty set.
func NewSet() *Set {
	return &Set{
		added: map[uint64]day{}, forms: map[uint64]form{}, lengths: map[uint32][]uint8{}, public: map[uint64]bool{},
	}
}

// Add makes texts secret, in all their forms.
func (s *Set) Add(texts ...string) {
	if s == nil || len(texts) == 0 {
		return
	}
	now := today()
	for _, text := range texts {
		sum := xxhash.Sum64String(text)
		s.mutex.RLock()
		known := s.added[sum] == now
		s.mutex.RUnlock()
		if !known {
			s.add(sum, formsOf(text), now)
		}
	}
}

// Exempt keeps a whole text from being masked. It is for agents' ids, by which clients find results: a host's name
// often stands in Vault beside its password.
func (s *Set) Exempt(text string) {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.public[xxhash.Sum64String(text)] = true
}

func (s *Set) add(sum uint64, written []string, now day) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.added[sum] = now
	if s.starts == nil {
		s.starts = new(starts)
	}
	for _, text := range written {
		// The last piece reaches back, so that none is short enough to be found by chance.
		for start := 0; start < len(text); start += longestPiece {
			end := min(start+longestPiece, len(text))
			piece := text[max(0, end-longestPiece):end]
			s.starts.add(piece)
			s.put(xxhash.Sum64String(piece), formOf(piece), now)
		}
	}
}

func (s *Set) put(sum uint64, entry form, now day) {
	if len(s.forms) > crowded && s.pruned != now {
		s.prune(now)
	}
	entry.added = now
	s.forms[sum] = entry
	s.index(entry)
}

func (s *Set) index(entry form) {
	if entry.length < shortestInside || slices.Contains(s.lengths[entry.anchor], entry.length) {
		return
	}
	if s.filter == nil {
		s.filter = new([1 << filterBits / 64]uint64)
	}
	word, bit := filterPlace(entry.anchor)
	s.filter[word] |= bit
	s.lengths[entry.anchor] = append(s.lengths[entry.anchor], entry.length)
}

func (s *Set) prune(now day) {
	maps.DeleteFunc(s.added, func(_ uint64, added day) bool { return added+daysKept < now })
	maps.DeleteFunc(s.forms, func(_ uint64, entry form) bool { return entry.added+daysKept < now })
	s.lengths, s.filter, s.pruned = map[uint32][]uint8{}, nil, now
	for _, entry := range s.forms {
		s.index(entry)
	}
}

func (s *Set) isEmpty() bool {
	if s == nil {
		return true
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return len(s.forms) == 0
}

func anchorOffset(length int) int { return (length - shortestInside) / 2 }

// anchorAt hashes eight bytes of a text.
func anchorAt(text string, at int) uint32 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return uint32(binary.LittleEndian.Uint64([]byte(text[at:at+shortestInside])) * goldenRatio >> 32)
}

func filterPlace(anchor uint32) (word uint32, bit uint64) {
	place := anchor >> (32 - filterBits)
	return place / 64, 1 << (place % 64)
}

// span is where a secret stands in a text.
type span struct{ start, end int }

// search finds the secrets in a text, in no order. A short one counts only as the whole, spaces aside.
func (s *Set) search(text string) (found []span) {
	if s == nil {
		return nil
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	found = s.scan(text)
	if len(found) > 0 && s.public[xxhash.Sum64String(text)] {
		return nil
	}
	return found
}

func (s *Set) scan(text string) (found []span) {
	if whole := strings.TrimSpace(text); len(whole) < shortestInside*utf8.UTFMax && s.has(whole) {
		start := strings.Index(text, whole)
		return []span{{start, start + len(whole)}}
	}
	if s.filter == nil {
		return nil
	}
	for at := 0; at+shortestInside <= len(text); at++ {
		anchor := anchorAt(text, at)
		if word, bit := filterPlace(anchor); s.filter[word]&bit == 0 {
			continue
		}
		for _, length := range s.lengths[anchor] {
			start := at - anchorOffset(int(length))
			end := start + int(length)
			if start >= 0 && end <= len(text) && s.has(text[start:end]) {
				found = append(found, span{start, end})
			}
		}
	}
	return found
}

func (s *Set) has(text string) bool {
	_, has := s.forms[xxhash.Sum64String(text)]
	return has
}
