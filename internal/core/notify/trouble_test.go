package notify

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// story drives a trouble with a clock of its own, and keeps what is told.
type story struct {
	trouble
	now  time.Time
	told []message
}

func newStory() *story { return &story{now: time.Unix(1_800_000_000, 0)} }

func (s *story) pass(span time.Duration) {
	end := s.now.Add(span)
	for due := s.nextDue(); due != nil && !due.After(end); due = s.nextDue() {
		if due.After(s.now) {
			s.now = *due
		}
		s.told = append(s.told, s.take(s.now, true)...)
	}
	s.now = end
}

func (s *story) fails(cause string, agents ...string) {
	s.fail(message{Kind: kindFailure, Summary: cause}, cause, agents, s.now, s.now)
	s.pass(time.Millisecond)
}

func (s *story) succeeds(agents ...string) {
	s.succeed(message{Kind: kindRecovery, Summary: "well"}, agents, s.now, s.now)
	s.pass(time.Millisecond)
}

func (s *story) summaries() (all []string) {
	for _, m := range s.told {
		all = append(all, m.Summary)
	}
	return all
}

func TestRepeatsAreCountedEverMoreSeldom(t *testing.T) {
	s := newStory()
	for range 180 {
		s.fails("full")
		s.pass(time.Minute - time.Millisecond)
	}
	s.succeeds()
	assert.Equal(t, []string{
		"full", "2 times now: full", "6 times now: full", "66 times now: full", "126 times now: full",
		"well, after 180 failures",
	}, s.summaries())
	s.pass(time.Hour)
	assert.Empty(t, s.Incidents)
	assert.Nil(t, s.nextDue())
}

func TestAnotherErrorIsToldAtOnceUnlessAllDiffer(t *testing.T) {
	s := newStory()
	for n := range 1000 {
		s.fails(fmt.Sprint("error ", n))
	}
	s.pass(time.Minute)
	s.succeeds()
	assert.Equal(t, []string{"error 0", "error 1", "error 2", "998 times now: error 999", "well, after 1000 failures"},
		s.summaries())
	assert.Equal(t, []string{s.told[0].Incidents[0], s.told[1].Incidents[0], s.told[2].Incidents[0]},
		s.told[4].Incidents)
}

func TestOnlyALaterSuccessOnEachAgentRecovers(t *testing.T) {
	s := newStory()
	earlier := s.now.Add(-time.Second)
	s.fails("full", "web1", "web2")
	assert.False(t, s.succeed(message{}, []string{"web1", "web2"}, earlier, s.now))
	s.succeeds("web1", "db1")
	assert.Equal(t, []string{"web2"}, s.failing())
	s.succeeds("web2")
	assert.Equal(t, []string{"full", "well"}, s.summaries())
}

func TestAFlappingSubjectCountsAsFailingUntilItIsSteady(t *testing.T) {
	s := newStory()
	for range 100 {
		s.fails("full")
		s.succeeds()
	}
	assert.Equal(t, []string{"full", "well", "full", "well", "full"}, s.summaries())
	s.pass(2 * steadyFor)
	assert.Equal(t, []string{"98 times now: full", "well, after 98 failures"}, s.summaries()[5:])
}

func TestTheCountIsToldWhereTheRecoveryIsNot(t *testing.T) {
	s := newStory()
	s.fails("full")
	s.fails("full")
	s.succeed(message{Kind: kindRecovery}, nil, s.now, s.now)
	due := s.take(s.now, false)
	require.NotEmpty(t, due)
	assert.Equal(t, "2 times now: full", due[0].Summary)
}
