// Package standin puts stand-ins for programs first on a test's PATH.
package standin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/host/shell"
)

// Script stands in for a program with the body of a shell script.
func Script(t *testing.T, program, body string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), program)
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755))
	t.Setenv("PATH", filepath.Dir(path)+":"+os.Getenv("PATH"))
	require.Equal(t, path, shell.Which(program))
}

// Printing stands in for a program with one that prints the output.
func Printing(t *testing.T, program, output string) {
	t.Helper()
	Script(t, program, "cat <<'END'\n"+output+"\nEND")
}

// Recording stands in for programs that would change this machine. The function that it returns gives the calls made
// since it was last asked, with "; " between them.
func Recording(t *testing.T, programs ...string) func() string {
	t.Helper()
	log := filepath.Join(t.TempDir(), "calls")
	for _, program := range programs {
		Script(t, program, fmt.Sprintf(`echo %s "$@" >>'%s'`, program, log))
	}
	return func() string {
		calls, _ := os.ReadFile(log)
		_ = os.Remove(log)
		return strings.ReplaceAll(strings.TrimSpace(string(calls)), "\n", "; ")
	}
}
