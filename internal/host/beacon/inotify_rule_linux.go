package beacon

import (
	"errors"
	"fmt"
	"math/bits"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
)

// maskNames are by the number of their bit.
var maskNames = [32]string{
	"access", "modify", "attrib", "close_write", "close_nowrite", "open", "moved_from", "moved_to", "create", "delete",
	"delete_self", "move_self", 13: "unmount", "q_overflow", "ignored", 24: "onlydir", "dont_follow", "excl_unlink",
	30: "isdir", "oneshot",
}

// changeName spells an event's mask as pyinotify does.
func changeName(mask uint32) string {
	var names []string
	for ; mask != 0; mask &= mask - 1 {
		names = append(names, "IN_"+strings.ToUpper(maskNames[bits.TrailingZeros32(mask)]))
	}
	return strings.Join(names, "|")
}

// rule is one entry of the beacon's files.
type rule struct {
	path             string
	mask             uint32
	recurse, autoAdd bool
	excludes         []func(path string) bool

	// root is the watch on the path, or 0 while nothing is there.
	root int32
	// spent is set once a oneshot rule has fired.
	spent bool
}

func parseRule(path string, written any) (*rule, error) {
	own, ok := written.(*value.Dict)
	if !ok && written != nil {
		return nil, errors.New("its settings must be a mapping")
	}
	if !filepath.IsAbs(path) {
		return nil, errors.New("the path must be absolute")
	}
	settings, err := decl.Pick[struct {
		_ struct{} `under:"beacons:inotify:files:PATH"`

		Mask    any  `arg:"mask" default:"[\"create\", \"delete\", \"modify\"]" help:"The kinds of change to report."`
		Recurse bool `arg:"recurse" help:"Watch the folders under the path too."`
		AutoAdd bool `arg:"auto_add" help:"Watch folders that are made later too."`
		Exclude any  `arg:"exclude" help:"What to leave out: a list of prefixes, globs with *, or '{PATTERN: {regex: true}}'."`
	}](own)
	if err != nil {
		return nil, err
	}
	r := &rule{path: filepath.Clean(path), recurse: settings.Recurse, autoAdd: settings.AutoAdd}
	for _, name := range value.Strings(settings.Mask) {
		bit := slices.Index(maskNames[:], name)
		if bit < 0 || name == "" {
			return nil, fmt.Errorf("%q is not a mask", name)
		}
		r.mask |= 1 << bit
	}
	r.mask &^= unix.IN_ISDIR
	for _, exclusion := range value.Listify(settings.Exclude) {
		matches, err := parseExclusion(exclusion)
		if err != nil {
			return nil, err
		}
		r.excludes = append(r.excludes, matches)
	}
	return r, nil
}

// parseExclusion reads a prefix, a glob, or {pattern: {regex: true}}.
func parseExclusion(written any) (func(string) bool, error) {
	pattern, isRegex := value.Str(written), false
	if detailed, ok := written.(*value.Dict); ok && detailed.Len() > 0 {
		key := detailed.Keys()[0]
		pattern, isRegex = value.Str(key), value.Truth(detailed.GetDict(key).Get("regex"))
	}
	switch {
	case isRegex:
		compiled, err := pyre.Compile(pattern, 0)
		return func(path string) bool {
			match, _ := compiled.Search(path) // a search that takes too long hides nothing
			return match != nil
		}, err
	case strings.Contains(pattern, "*"):
		return func(path string) bool { return glob.Match(pattern, path) }, nil
	}
	return func(path string) bool { return strings.HasPrefix(path, pattern) }, nil
}

func (r *rule) excluded(path string) bool {
	return slices.ContainsFunc(r.excludes, func(matches func(string) bool) bool { return matches(path) })
}

// firstOf returns the first of some changes that the rule asks for, or 0.
func (r *rule) firstOf(changes ...uint32) uint32 {
	for _, change := range changes {
		if r.mask&change != 0 {
			return change
		}
	}
	return 0
}

// kernelMask is what to ask for: the rule's changes, and those needed to follow renames and new folders. Rules can
// share a watch, so it only ever adds.
func (r *rule) kernelMask() uint32 {
	const flags = unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK
	return r.mask&(unix.IN_ALL_EVENTS|flags) | unix.IN_CREATE | unix.IN_MOVE | unix.IN_MASK_ADD
}
