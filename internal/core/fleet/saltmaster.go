package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/trust"
)

// SaltMinion is one accepted minion.
type SaltMinion struct {
	ID string
	// PublicKey is "" if its file cannot be read.
	PublicKey string
	// Grains and Mine are nil if they are not cached, or cannot be read.
	Grains *value.Dict
	Mine   *wire.MineUpdate
}

// ReadSaltMaster returns the accepted minions, and a message for each file that it had to pass over.
func ReadSaltMaster(pkiDir, cacheDir string) (minions []SaltMinion, faults []string, err error) {
	accepted, err := os.ReadDir(filepath.Join(pkiDir, "minions"))
	if err != nil {
		return nil, nil, fmt.Errorf("the Salt master's accepted keys cannot be read: %w", err)
	}
	note := func(err error) {
		if err != nil {
			faults = append(faults, err.Error())
		}
	}
	if _, err := os.ReadDir(filepath.Join(cacheDir, "minions")); err != nil && len(accepted) > 0 {
		note(fmt.Errorf("there are no cached grains or mine data: %w", err))
	}
	for _, entry := range accepted {
		minion := SaltMinion{ID: entry.Name()}
		if strings.HasPrefix(minion.ID, ".") {
			continue
		} else if err := wire.CheckID(minion.ID); err != nil {
			note(err)
			continue
		}
		minion.PublicKey, err = trust.ReadSaltPublicKey(filepath.Join(pkiDir, "minions", minion.ID))
		note(err)
		data, err := readCache(filepath.Join(cacheDir, "minions", minion.ID, "data.p"))
		note(err)
		minion.Grains = data.GetDict("grains")
		mine, err := readCache(filepath.Join(cacheDir, "minions", minion.ID, "mine.p"))
		note(err)
		if err == nil {
			minion.Mine = mineOf(mine)
		}
		minions = append(minions, minion)
	}
	return minions, faults, nil
}

func readCache(path string) (*value.Dict, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	decoded, err := unpack(data)
	mapping, isMapping := decoded.(*value.Dict)
	if err == nil && !isMapping {
		err = errors.New("it holds no mapping")
	}
	if err != nil {
		return nil, fmt.Errorf("the cache file %s cannot be read: %w", path, err)
	}
	return mapping, nil
}

// mineOf unwraps the entries that Salt stores together with who may read them.
func mineOf(cached *value.Dict) *wire.MineUpdate {
	update := &wire.MineUpdate{Clear: true}
	for function, item := range cached.All() {
		entry := wire.MineEntry{Function: value.Str(function), Value: value.Box{V: item}}
		if wrapped, _ := item.(*value.Dict); wrapped.Has("__saltmine_acl__") {
			entry.Value.V, entry.AllowTarget.V = wrapped.Get("__data__"), wrapped.Get("allow_tgt")
			entry.AllowTargetType = wrapped.GetString("allow_tgt_type")
		}
		update.Set = append(update.Set, entry)
	}
	return update
}
