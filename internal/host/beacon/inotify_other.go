//go:build !linux

package beacon

import "errors"

func newInotify([]any) (Beacon, error) { return nil, errors.New("inotify exists only on Linux") }
