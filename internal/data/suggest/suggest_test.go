package suggest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNearest(t *testing.T) {
	candidates := []string{"file.managed", "file.absent", "require", "x"}
	for name, want := range map[string]string{
		"file.manged": "file.managed", "REQUIRE": "require", "requrie": "require", "require": "", "y": "", "": "",
		"service.dead": "", strings.Repeat("file.absent", 100): "",
	} {
		assert.Equal(t, want, Nearest(name, candidates), name)
	}
	assert.Equal(t, "; did you mean 'require'?", Hint("requires", candidates))
	assert.Empty(t, Hint("unrelated", candidates))
}
