// Package pyrandom draws the numbers that Python's random module draws from a seed. Trees seed it with an id to spread
// cron jobs, and other numbers would move every one of them.
package pyrandom

import (
	"crypto/sha512"
	"fmt"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
)

// The Mersenne Twister MT19937's sizes.
const (
	stateWords = 624
	shift      = 397
)

// Source is a seeded generator. It is not for secrets.
type Source struct {
	state [stateWords]uint32
	next  int
}

// New is random.Random(seed), for a whole number or text. With None the seed is random.
func New(seed any) (*Source, error) {
	number := new(big.Int)
	switch seed := seed.(type) {
	case nil:
		number.SetUint64(rand.Uint64())
	case int:
		number.SetInt64(int64(seed))
	case *big.Int:
		number.Set(seed)
	case string, value.Text:
		text := []byte(value.Str(seed))
		digest := sha512.Sum512(text)
		number.SetBytes(append(text, digest[:]...))
	default:
		return nil, fmt.Errorf("a seed must be a whole number or text, not a %s", value.TypeName(seed))
	}
	var key []uint32
	for number.Abs(number); number.Sign() > 0 || key == nil; number.Rsh(number, 32) {
		key = append(key, uint32(new(big.Int).And(number, big.NewInt(1<<32-1)).Uint64()))
	}
	return seeded(key), nil
}

func seeded(key []uint32) *Source {
	s := &Source{next: stateWords}
	s.state[0] = 19650218
	spread := func(i int) uint32 { return s.state[i-1] ^ s.state[i-1]>>30 }
	for i := 1; i < stateWords; i++ {
		s.state[i] = 1812433253*spread(i) + uint32(i)
	}
	at := 1
	stir := func(factor, added uint32) {
		s.state[at] = (s.state[at] ^ spread(at)*factor) + added
		at++
		if at == stateWords {
			s.state[0], at = s.state[stateWords-1], 1
		}
	}
	for i := range max(stateWords, len(key)) {
		stir(1664525, key[i%len(key)]+uint32(i%len(key)))
	}
	for range stateWords - 1 {
		stir(1566083941, -uint32(at))
	}
	s.state[0] = 1 << 31
	return s
}

func (s *Source) word() uint64 {
	if s.next == stateWords {
		for i := range s.state {
			y := s.state[i]&(1<<31) | s.state[(i+1)%stateWords]&(1<<31-1)
			s.state[i] = s.state[(i+shift)%stateWords] ^ y>>1 ^ (y&1)*0x9908b0df
		}
		s.next = 0
	}
	y := s.state[s.next]
	s.next++
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return uint64(y ^ y>>18)
}

// Below is randrange(limit), for a limit above zero.
func (s *Source) Below(limit int) int {
	for size := bits.Len(uint(limit)); ; {
		drawn := s.word() >> max(32-size, 0)
		if size > 32 {
			drawn |= s.word() >> (64 - size) << 32
		}
		if drawn < uint64(limit) {
			return int(drawn)
		}
	}
}

// Sample is sample(items, count), for a count from zero to the number of items.
func (s *Source) Sample(items []any, count int) []any {
	// Python picks between two ways by the memory that a set of the taken places would need.
	setSize := 21
	if count > 5 {
		setSize += 1 << ((bits.Len(uint(3*count-1)) + 1) &^ 1)
	}
	pool, taken := slices.Clone(items), map[int]bool{}
	sample := make([]any, 0, count)
	for len(sample) < count {
		at := s.Below(len(pool))
		if !taken[at] {
			sample = append(sample, pool[at])
		}
		if len(items) > setSize {
			taken[at] = true
		} else {
			pool[at], pool = pool[len(pool)-1], pool[:len(pool)-1]
		}
	}
	return sample
}
