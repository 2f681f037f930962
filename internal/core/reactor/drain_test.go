package reactor

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneRiverJobStaysWithAPromptedDrainAndSharesItsFate(t *testing.T) {
	d := newDrains()
	prompted, mine := d.enter("tag", false)
	require.True(t, mine)
	other, _ := d.enter("tag", false)
	assert.Nil(t, other, "another prompt")
	backing, mine := d.enter("tag", true)
	assert.Same(t, prompted, backing)
	assert.False(t, mine)
	other, _ = d.enter("tag", true)
	assert.Nil(t, other, "a second River job")

	assert.False(t, d.leave("tag", nil), "more has come")
	d.enter("tag", false)
	failure := errors.New("the database is away")
	assert.True(t, d.leave("tag", failure))
	<-backing.ended
	assert.Equal(t, failure, backing.err)
	_, mine = d.enter("tag", true)
	assert.True(t, mine)
	assert.True(t, d.leave("tag", nil))
}
