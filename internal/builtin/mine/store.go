package mine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/wire"
)

type store interface {
	MineGet(ctx context.Context, query wire.MineQuery) (*value.Dict, error)
	MineSet(ctx context.Context, update wire.MineUpdate) error
}

func storeOf(call *module.Call) store {
	if call.Host.Server != nil {
		return call.Host.Server
	}
	return localStore{call}
}

// localStore is the mine of an agent with no server, which holds that agent alone.
type localStore struct{ call *module.Call }

var localEdits sync.Mutex

func (s localStore) path() string { return filepath.Join(s.call.Host.DataDir, "mine.json") }

func (s localStore) load() (*value.Dict, error) {
	entries := value.NewDict()
	text, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return entries, nil
	}
	if err != nil {
		return nil, err
	}
	return entries, entries.UnmarshalJSON(text)
}

func (s localStore) MineGet(_ context.Context, query wire.MineQuery) (*value.Dict, error) {
	compiled, err := target.Compile(query.Target.V, query.TargetType, target.Options{})
	if err != nil {
		return nil, err
	}
	matches, err := compiled.Match(target.Subject{ID: s.call.Host.ID, Grains: s.call.Grains(), Pillar: s.call.Pillar})
	if err != nil || !matches {
		return value.NewDict(), err
	}
	entries, err := s.load()
	if err != nil {
		return nil, err
	}
	return value.DictOf(s.call.Host.ID, entries), nil
}

func (s localStore) MineSet(_ context.Context, update wire.MineUpdate) error {
	localEdits.Lock()
	defer localEdits.Unlock()
	entries, err := s.load()
	if update.Clear {
		entries, err = value.NewDict(), nil
	}
	if err != nil {
		return err
	}
	for _, name := range update.Delete {
		entries.Delete(name)
	}
	for _, entry := range update.Set {
		entries.Set(entry.Function, entry.Value.V)
	}
	text, err := value.Encode(entries)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.call.Host.DataDir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(s.path(), text, 0o600)
}
