package statetag

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestAFailedStateCanHaveChangedAndADryRunHasNot(t *testing.T) {
	var counts Counts
	changes := value.DictOf("diff", "New file")
	assert.False(t, counts.Add(value.DictOf("result", true, "changes", value.NewDict())))
	assert.False(t, counts.Add(value.DictOf("result", true, "changes", changes)))
	assert.True(t, counts.Add(value.DictOf("result", false, "changes", changes)))
	assert.Equal(t, "2 ok, 1 failed, 2 changed", counts.String())
	assert.False(t, counts.Add(value.DictOf("result", nil, "changes", changes)))
	assert.False(t, counts.Add(value.DictOf("result", false, "__state_ran__", false)))
	assert.Equal(t, "3 ok, 1 failed, 2 changed, 1 would change, 1 not run", counts.String())
}
