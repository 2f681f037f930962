package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/wire"
)

type autosignSettings struct {
	_ struct{} `topic:"keys" by:"server"`

	All        bool    `arg:"auto_accept" help:"Accept every new key. Anyone who can reach the server can then become an agent."`
	SignFile   string  `arg:"autosign_file" help:"A file of the ids to accept, with a glob or a regular expression on each line. Anyone who can reach the server can claim such an id."`
	RejectFile string  `arg:"autoreject_file" help:"A file of the ids to reject, in the same form. It overrides the other settings, join tokens and autoscaling. While it cannot be read, no key is taken."`
	GrainsDir  string  `arg:"autosign_grains_dir" help:"A folder with a file for each grain, which lists the values to accept."`
	Minutes    float64 `arg:"autosign_timeout" default:"120" help:"Minutes for which an empty file minions_autosign/ID in pki_dir lets that id in, once."`
	Permissive bool    `arg:"permissive_pki_access" help:"Let a file that accepts keys be writable by its group. Otherwise it then counts as empty, as it always does if others may write to it."`
	PKIDir     string  `arg:"pki_dir" by:"both" help:"Salt's folder of keys. The server finds minions_autosign there. An agent finds the Salt keys with which it takes a minion's place. Brine keeps its own keys elsewhere."`
}

// autosign decides about keys with no operator. It reads its files for each offer, so an edit needs no restart.
type autosign struct {
	autosignSettings
	log *slog.Logger
}

func newAutosign(cfg *config.Config, log *slog.Logger) (autosign, error) {
	settings, err := config.Read[autosignSettings](cfg)
	if err != nil {
		return autosign{}, err
	}
	for name, path := range map[string]*string{
		"autosign_file": &settings.SignFile, "autoreject_file": &settings.RejectFile,
		"autosign_grains_dir": &settings.GrainsDir,
	} {
		if *path == "" {
			continue
		}
		*path = cfg.Path(*path)
		file, err := os.Open(*path)
		if errors.Is(err, fs.ErrNotExist) {
			log.Warn(fmt.Sprintf("%s: '%s' names %s, which does not exist yet", cfg.Where(name), name, *path))
			continue
		} else if err != nil {
			return autosign{}, fmt.Errorf("%s: '%s' cannot be read: %w", cfg.Where(name), name, err)
		}
		file.Close()
	}
	return autosign{settings, log}, nil
}

// verdict returns the state that a new or pending key is to have.
func (a autosign) verdict(offer wire.KeyOffer) (string, error) {
	rejected, err := a.rejects(offer.ID)
	switch {
	case rejected || err != nil:
		return wire.KeyRejected, err
	case a.All, namesID(a.trustedLines(a.SignFile), offer.ID), a.hasStub(offer.ID), a.knowsGrain(offer.AutosignGrains):
		return wire.KeyAccepted, nil
	}
	return wire.KeyPending, nil
}

// rejects fails if autoreject_file cannot be read, and no key may then be accepted automatically.
func (a autosign) rejects(id string) (bool, error) {
	lines, err := readLines(a.RejectFile)
	if err != nil {
		a.log.Error("autoreject_file cannot be read, so no new key is taken", "error", err)
		return false, refusal(wire.CodeUnavailable, "the server cannot read its autoreject_file")
	}
	return namesID(lines, id), nil
}

// namesID takes each line as a glob, and then as a regular expression for the whole id.
func namesID(lines []string, id string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		if glob.Match(line, id) {
			return true
		}
		// Most lines of a long list are plain ids, which need no compiling unless they are as long as this one.
		if !strings.ContainsAny(line, `\^$*+?{[(|`) && len(line) != len(id) {
			return false
		}
		pattern, err := pyre.Compile(line, 0)
		return err == nil && matchesWhole(pattern, id)
	})
}

// knowsGrain tells whether a file in autosign_grains_dir has the name of an offered grain, and lists its value.
func (a autosign) knowsGrain(offered map[string]string) bool {
	if a.GrainsDir == "" || len(offered) == 0 {
		return false
	}
	files, err := os.ReadDir(a.GrainsDir)
	if err != nil {
		a.log.Warn("autosign_grains_dir cannot be read", "error", err)
	}
	return slices.ContainsFunc(files, func(file fs.DirEntry) bool {
		grain, isOffered := offered[file.Name()]
		return isOffered && slices.Contains(a.trustedLines(filepath.Join(a.GrainsDir, file.Name())), grain)
	})
}

// stub is the file by which an operator lets one id in, once.
func (a autosign) stub(id string) string {
	return filepath.Join(a.PKIDir, "minions_autosign", id)
}

func (a autosign) hasStub(id string) bool {
	info, err := os.Stat(a.stub(id))
	return err == nil && info.Mode().IsRegular() && (a.Minutes <= 0 || time.Since(info.ModTime()).Minutes() < a.Minutes)
}

func (a autosign) spendStub(id string) {
	if !a.hasStub(id) {
		return
	}
	if err := os.Remove(a.stub(id)); err != nil {
		a.log.Warn("a file in minions_autosign has served, and cannot be removed", "error", err)
	}
}

// trustedLines is readLines for a file that lets keys in. One that others may write to counts as empty.
func (a autosign) trustedLines(path string) []string {
	forbidden := fs.FileMode(0o022)
	if a.Permissive {
		forbidden = 0o002
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&forbidden != 0 {
		a.log.Warn("no key is accepted by a file that others may write to: run `chmod go-w` on it", "file", path)
		return nil
	}
	lines, err := readLines(path)
	if err != nil {
		a.log.Warn("no key is accepted by a file that cannot be read", "error", err)
	}
	return lines
}

// readLines leaves out comments and blank lines. A file that does not exist has none.
func readLines(path string) (lines []string, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines, err
}
