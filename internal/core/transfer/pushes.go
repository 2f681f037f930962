package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// PushFolder has a folder for each agent that has pushed a file, where Salt has it.
func PushFolder(cfg *config.Config) string {
	return filepath.Join(cfg.Opts.GetString("cachedir"), "minions")
}

// Push is a file on its way from an agent.
type Push struct {
	wire.PushRequest
	Content io.Reader
	// Sum gives the sender's SHA-256 in hex, once Content has been read.
	Sum func() (string, error)
}

// Receive puts a pushed file in place if all of it arrives, and otherwise leaves what was there.
func (s *Service) Receive(ctx context.Context, agent string, push Push) error {
	err := s.receive(ctx, agent, push)
	if err == nil || ctx.Err() != nil || store.Unavailable(err) {
		return err
	}
	s.log.Warn("an agent's file was refused", "agent", agent, "path", fmt.Sprintf("%.500s", push.Path), "cause", err)
	return &wire.Failure{Code: wire.CodeRefused, Message: err.Error()}
}

func (s *Service) receive(ctx context.Context, agent string, push Push) error {
	const mebibyte, mostMebibytes = 1 << 20, 1 << 40
	limit := int64(min(s.Megabytes, mostMebibytes) * mebibyte)
	tooLarge := fmt.Errorf("it is larger than the server's file_recv_max_size, %g MiB", s.Megabytes)
	switch {
	case !s.Receives:
		return errors.New("the server's setting file_recv is not True")
	case !filepath.IsLocal(push.Path) || filepath.Clean(push.Path) == ".":
		return errors.New("its path leads outside the agent's own folder")
	case push.Size > limit:
		return tooLarge
	}
	if err := s.checkShared(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(s.arriving(), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(s.arriving(), "")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	sum := sha256.New()
	if size, err := fill(file, io.TeeReader(io.LimitReader(push.Content, limit+1), sum)); err != nil {
		return err
	} else if size > limit {
		return tooLarge
	}
	if wanted, err := push.Sum(); err != nil {
		return err
	} else if wanted != hex.EncodeToString(sum.Sum(nil)) {
		return errors.New("it was damaged on the way")
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return s.place(file.Name(), agent, filepath.Clean(push.Path))
}

// arriving has the pushes that are not whole yet. No agent's id has a comma.
func (s *Service) arriving() string { return filepath.Join(s.pushes, ".arriving,") }

// place moves a file into the agent's folder, and follows no link out of that.
func (s *Service) place(arrived, agent, path string) error {
	if err := wire.CheckID(agent); err != nil {
		return err
	}
	folder := filepath.Join(s.pushes, agent, "files")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	path = filepath.Join(folder, path)
	if err := os.Rename(arrived, path); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}

// markPath names the file by which a server shows that it uses the folder.
func (s *Service) markPath(server string) string {
	return filepath.Join(s.pushes, ".server,"+filepath.Base(server))
}

func (s *Service) markFolder() error {
	if !s.Receives {
		return nil
	}
	if err := os.MkdirAll(s.pushes, 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.markPath(s.server), nil, 0o600)
}

// checkShared refuses a push that only some servers would see. Whoever asked for it may look on any, and find an
// older copy.
func (s *Service) checkShared(ctx context.Context) error {
	others, err := s.store.OtherServerAgents(ctx)
	for _, other := range others {
		if _, err := os.Stat(s.markPath(other)); err != nil {
			name, _, _ := strings.Cut(other, "/")
			return fmt.Errorf("all servers must have file_recv and share the folder %s, and %s does not", s.pushes, name)
		}
	}
	return err
}
