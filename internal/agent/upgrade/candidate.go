package upgrade

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// runningBinary is this program, even after its file has been replaced.
const runningBinary = "/proc/self/exe"

// commandLimit bounds a command that only answers a question.
const commandLimit = 30 * time.Second

// candidate is the new binary, at path, that is to replace the installed one.
type candidate struct {
	installed, path, checksum string
}

// newCandidate says why the installed binary may not be replaced, or else picks a place beside it.
func newCandidate(ctx context.Context, id, checksum string) (candidate, error) {
	installed, err := os.Executable()
	if err != nil {
		return candidate{}, err
	}
	if isPackaged(ctx, installed) {
		return candidate{}, fmt.Errorf("a package installed %s, so upgrade that package, as with pkg.install", installed)
	}
	if err := unix.Access(filepath.Dir(installed), unix.W_OK); err != nil {
		return candidate{}, fmt.Errorf("the agent cannot replace %s: %w", installed, err)
	}
	// Agents on one host may share a binary.
	path := fmt.Sprintf("%s.new-%08x", installed, crc32.ChecksumIEEE([]byte(id)))
	return candidate{installed: installed, path: path, checksum: checksum}, nil
}

func isPackaged(ctx context.Context, path string) bool {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	return exec.CommandContext(ctx, "dpkg-query", "--search", path).Run() == nil ||
		exec.CommandContext(ctx, "rpm", "--query", "--file", path).Run() == nil
}

// fetch downloads the binary, and checks all that can be checked while the agent runs.
func (c candidate) fetch(ctx context.Context, server Source) error {
	old, err := os.Stat(runningBinary)
	if err != nil {
		return err
	}
	err = server.DownloadBinary(ctx, func(body io.Reader) error {
		return atomicfile.WriteFrom(c.path, body, old.Mode().Perm())
	})
	if err != nil {
		return fmt.Errorf("cannot download the new binary: %w", err)
	}
	if found, err := checksumOf(c.path); err != nil {
		return err
	} else if found != c.checksum {
		return fmt.Errorf("the download's SHA-256 is %s, and the server said %s", found, c.checksum)
	}
	// An emulator would run it, slowly, so failing to start is not enough.
	if own, given := processorOf(runningBinary), processorOf(c.path); given != own && given != elf.EM_NONE {
		return fmt.Errorf("the new binary is for the processor %s, and this is %s: correct agent_binaries", given, own)
	}
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	var printed head
	command := exec.CommandContext(ctx, c.path, "version")
	command.Stdout, command.Stderr, command.WaitDelay = &printed, &printed, time.Second
	if err := command.Run(); err != nil {
		return fmt.Errorf("the new binary does not run: %w%s", err, printed.quoted())
	} else if !strings.HasPrefix(string(printed), "brine ") {
		return fmt.Errorf("the new binary is not brine%s", printed.quoted())
	}
	return nil
}

func processorOf(path string) elf.Machine {
	file, err := elf.Open(path)
	if err != nil {
		return elf.EM_NONE
	}
	defer file.Close()
	return file.Machine
}

func checksumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// install puts the binary in place, and keeps the one before beside it. It needs no room on the disk.
func (c candidate) install() error {
	if found, _ := checksumOf(c.installed); found == c.checksum {
		return nil
	}
	previous := c.installed + ".previous"
	_ = os.Remove(previous) // If it stays, Link says so.
	if err := os.Link(c.installed, previous); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := os.Rename(c.path, c.installed); err != nil {
		return err
	}
	_ = atomicfile.SyncDir(filepath.Dir(c.installed)) // A crash then leaves one whole binary or the other.
	return nil
}

func (c candidate) discard() { _ = os.Remove(c.path) }

// head keeps the start of what a program prints, which is where a crash gives its cause.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	const limit = 1000
	*h = append(*h, data[:min(len(data), limit-len(*h))]...)
	return len(data), nil
}

func (h *head) quoted() string {
	if text := strings.TrimSpace(strings.ToValidUTF8(string(*h), "")); text != "" {
		return "; it printed: " + text
	}
	return ""
}
