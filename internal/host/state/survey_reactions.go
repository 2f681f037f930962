package state

// This file tells a survey which changes set a state off.

import (
	"slices"

	"github.com/brine-sh/brine/internal/lang/sls"
)

// findListeners fills in heard, and returns the states that listen.
func (s *surveyor) findListeners() (listeners []*sls.Chunk) {
	hears := func(listener *sls.Chunk, source int) {
		_, tag := handlerOf(listener)
		if s.heard[tag] == nil {
			listeners = append(listeners, listener)
		}
		s.heard[tag] = append(s.heard[tag], source)
	}
	for _, chunk := range s.chunks {
		for _, index := range chunk.Requisites[sls.Listen] {
			hears(chunk, index)
		}
		for _, index := range chunk.Requisites[sls.ListenIn] {
			hears(s.chunks[index], chunk.Index)
		}
	}
	return listeners
}

func requisitesIn(chunk *sls.Chunk, kinds ...sls.Kind) (indexes []int) {
	for _, kind := range kinds {
		indexes = append(indexes, chunk.Requisites[kind]...)
	}
	return indexes
}

// causesOf returns the states whose changes a state is to react to, and that have changed.
func (s *surveyor) causesOf(chunk *sls.Chunk, tag string) []int {
	if chunk.Index < 0 {
		return s.changedAmong(s.heard[tag])
	}
	causes := s.changedAmong(requisitesIn(chunk, sls.OnChanges, sls.OnChangesAny))
	// For a function with no reaction, a watch is a require.
	if watched := s.changedAmong(requisitesIn(chunk, sls.Watch, sls.WatchAny)); len(watched) > 0 && s.hasWatch(chunk) {
		causes = append(causes, watched...)
	}
	return causes
}

func (s *surveyor) changedAmong(indexes []int) []int {
	return slices.DeleteFunc(slices.Clone(indexes), func(index int) bool {
		result, _ := s.ResultOf(s.chunks[index])
		return !result.Triggers()
	})
}

func (s *surveyor) isSetOff(chunk *sls.Chunk, tag string) bool {
	return len(s.causesOf(chunk, tag)) > 0
}

// isOwed tells whether a state was to react to a change that the next run will not make again.
func (s *surveyor) isOwed(chunk *sls.Chunk, tag string) bool {
	return !s.Dry && slices.ContainsFunc(s.causesOf(chunk, tag), func(index int) bool {
		result, _ := s.ResultOf(s.chunks[index])
		return result.Verdict == Succeeded && !s.routine[s.key(s.chunks[index], s.tags[index])]
	})
}

// triggersOf passes over those that change on every run, since what follows them acts on every run too.
func (s *surveyor) triggersOf(chunk *sls.Chunk, tag string) (keys []uint64) {
	for _, index := range append(s.causesOf(chunk, tag), s.changedAmong(chunk.Requisites[sls.Prereq])...) {
		if key := s.key(s.chunks[index], s.tags[index]); !s.routine[key] {
			keys = append(keys, key)
		}
	}
	return keys
}
