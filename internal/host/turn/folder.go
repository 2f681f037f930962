package turn

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// folder is the level of the queue that processes share.
type folder string

func folderIn(dataDir string) folder { return folder(filepath.Join(dataDir, "turns")) }

func (f folder) path(number int) string { return filepath.Join(string(f), strconv.Itoa(number)) }

// lock keeps other processes from adding a file.
func (f folder) lock() (*os.File, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	opened, err := os.Open(string(f))
	if err != nil {
		return nil, err
	}
	if err := atomicfile.Flock(opened, syscall.LOCK_EX); err != nil {
		_ = opened.Close()
		return nil, err
	}
	return opened, nil
}

func (f folder) numbers() ([]int, error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// survey sorts the files into those whose runs live and those that were left behind. If below is positive it leaves out
// those from that number on.
func (f folder) survey(below int) (live, dead []int, err error) {
	numbers, err := f.numbers()
	for _, number := range numbers {
		if err != nil || below > 0 && number >= below {
			break
		}
		var isLive bool
		isLive, err = f.isLive(number)
		if isLive {
			live = append(live, number)
		} else {
			dead = append(dead, number)
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the queue of state runs: %w", err)
	}
	return live, dead, nil
}

func (f folder) isLive(number int) (bool, error) {
	file, err := os.Open(f.path(number))
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer atomicfile.Unlock(file)
	free, err := atomicfile.TryFlock(file, syscall.LOCK_SH)
	return err == nil && !free, err
}

// ChangedSince tells whether a run has entered or left the folder since a time, however briefly it ran.
func ChangedSince(dataDir string, since time.Time) bool {
	const fileClockLag = 10 * time.Millisecond // file times come from a coarser clock
	info, err := os.Stat(string(folderIn(dataDir)))
	return err == nil && info.ModTime().After(since.Add(-fileClockLag))
}
