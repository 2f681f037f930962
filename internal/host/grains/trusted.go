package grains

import "github.com/brine-sh/brine/internal/data/value"

// SetTrusted replaces the grains that the server vouches for, which win over all others.
func (s *Store) SetTrusted(trusted *value.Dict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trusted.Len()+trusted.Len() > 0 && !value.Equal(s.trusted.Clone(), trusted.Clone()) {
		s.trusted, s.current = trusted, nil
	}
}
