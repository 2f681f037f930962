package secret

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Fingerprints are hashes by which another process can find secrets in data that it holds. They are made only of what
// stands in that data, so they tell its holder nothing new. They are sent and stored: their form never changes.
//
// Each has 13 bytes, the numbers in little-endian order: the XXH64 of the text (8), its anchor (4) and its length (1).
type Fingerprints []byte

const (
	fingerprintSize = 13
	// mostLearned keeps other machines from filling this one's memory.
	mostLearned = 2_000_000
)

// Fingerprints returns those of the secrets that values hold.
func (s *Set) Fingerprints(values ...any) (prints Fingerprints) {
	seen := map[string]bool{}
	s.eachHolder(values, func(text string, found []span) {
		for _, each := range found {
			if piece := text[each.start:each.end]; !seen[piece] {
				seen[piece] = true
				entry := formOf(piece)
				prints = binary.LittleEndian.AppendUint64(prints, xxhash.Sum64String(piece))
				prints = append(binary.LittleEndian.AppendUint32(prints, entry.anchor), entry.length)
			}
		}
	})
	return prints
}

// First returns no more than count whole fingerprints.
func (f Fingerprints) First(count int) Fingerprints {
	return f[:min(len(f)/fingerprintSize, count)*fingerprintSize]
}

// All yields each fingerprint by itself.
func (f Fingerprints) All() iter.Seq[Fingerprints] {
	return slices.Chunk(f.First(len(f)), fingerprintSize)
}

// Learn makes secret the texts that have these fingerprints.
func (s *Set) Learn(prints Fingerprints) {
	if s == nil || len(prints) == 0 {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now := today()
	for one := range prints.All() {
		sum := binary.LittleEndian.Uint64(one)
		entry, known := s.forms[sum]
		if !known {
			s.hasLearned = true
			entry = form{anchor: binary.LittleEndian.Uint32(one[8:]), length: one[12]}
		}
		if known || len(s.forms) < mostLearned {
			s.put(sum, entry, now)
		}
	}
}
