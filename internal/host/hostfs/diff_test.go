package hostfs

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// These are what diff -u gives.
func TestALastLineWithNoBreakKeepsToItself(t *testing.T) {
	const header, note = "--- \n+++ \n", "\\ No newline at end of file\n"
	assert.Equal(t, header+"@@ -1 +1 @@\n-1.0.0\n"+note+"+2.0.0\n"+note, Diff("1.0.0", "2.0.0"))
	assert.Equal(t, header+"@@ -1 +1 @@\n-a\n"+note+"+a\n", Diff("a", "a\n"))
	assert.Equal(t, header+"@@ -1,2 +1,2 @@\n-a\n+b\n end\n"+note, Diff("a\nend", "b\nend"))
}
