package gitfs

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestARemoteCannotChooseItsRefspecs(t *testing.T) {
	read := func(refspecs ...any) error {
		remote := value.DictOf("https://example.com/states.git", value.DictOf("refspecs", value.NewList(refspecs...)))
		_, err := readEntry(value.NewDict(), "gitfs_", remote)
		return err
	}
	assert.NoError(t, read("+refs/tags/*:refs/tags/*", "+refs/heads/*:refs/remotes/origin/*"))
	assert.ErrorContains(t, read("+refs/heads/main:refs/remotes/origin/main"), "remove refspecs")
}
