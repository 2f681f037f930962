package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// openTerminal returns a pseudo-terminal for a program to write to, and a function that gives all that it has shown.
func openTerminal(t *testing.T) (screen func() string, terminal *os.File) {
	control, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(t, err)
	require.NoError(t, unix.IoctlSetPointerInt(int(control.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(control.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(t, err)
	shown, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	require.NoError(t, err)
	t.Cleanup(func() { terminal.Close(); control.Close(); shown.Close() })
	go func() { _, _ = shown.ReadFrom(control) }() // It ends with an error when the terminal is closed.
	return func() string {
		text, err := os.ReadFile(shown.Name())
		require.NoError(t, err)
		return string(text)
	}, terminal
}
