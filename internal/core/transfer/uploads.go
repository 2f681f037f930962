package transfer

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Owner is a user, as their jobs name them.
type Owner struct {
	Eauth, User string
}

// uploadPath depends on the owner, so that an id which is read in the history is of no use to anyone else.
func (s *Service) uploadPath(owner Owner, id string) string {
	name := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", owner.Eauth, store.CleanText(owner.User), id))
	return filepath.Join(s.uploads, fmt.Sprintf("%x", name))
}

// Upload keeps content for the owner's jobs, and returns its id.
func (s *Service) Upload(owner Owner, content io.Reader) (string, error) {
	if err := os.MkdirAll(s.uploads, 0o700); err != nil {
		return "", err
	}
	id := rand.Text()
	file, err := atomicfile.Create(s.uploadPath(owner, id))
	if err != nil {
		return "", err
	}
	defer file.Discard()
	if _, err := fill(file.File, content); err != nil {
		return "", err
	}
	return id, file.Commit()
}

// Remove deletes an upload, if it is there. An agent that has begun to read it can finish.
func (s *Service) Remove(owner Owner, id string) error {
	path := s.uploadPath(owner, id)
	return errors.Join(os.RemoveAll(path), os.RemoveAll(path+unpackedSuffix))
}

// Open returns an upload to an agent that is running a job of its owner's.
func (s *Service) Open(ctx context.Context, agent, jid, id string) (*os.File, error) {
	task, err := s.store.TaskOf(ctx, jid, agent)
	if errors.Is(err, store.ErrNotFound) || err == nil && task.Status != store.TaskRunning {
		return nil, &wire.Failure{Code: wire.CodeRefused, Message: "only a job that is under way may read an upload"}
	} else if err != nil {
		return nil, err
	}
	job, err := s.store.Job(ctx, jid)
	if err != nil {
		return nil, err
	}
	path := s.uploadPath(Owner{job.Eauth, job.User}, id)
	_ = os.Chtimes(path, time.Time{}, time.Now()) // For removeStale; Open reports a file that is missing.
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &wire.Failure{Code: wire.CodeNotFound, Message: "the agent's server does not have the upload: " +
			"salt-cp has ended, or it ran against another server, which does not share the folder " + s.uploads}
	}
	return file, err
}
