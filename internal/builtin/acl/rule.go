package acl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
)

// entryType is an acl_type, such as user or default:group.
type entryType struct {
	written, kind string
	isDefault     bool
}

// UnmarshalValue implements decl.Unmarshaler.
func (t *entryType) UnmarshalValue(given any) error {
	t.written = value.Str(given)
	word := t.written
	if prefix, rest, _ := strings.Cut(word, ":"); prefix == "d" || prefix == "default" {
		word, t.isDefault = rest, true
	}
	for _, kind := range []string{"user", "group", "mask", "other"} {
		if word == kind || word == kind[:1] {
			t.kind = kind
			return nil
		}
	}
	return fmt.Errorf("must be user, group, mask or other, with or without default:, not '%s'", t.written)
}

// listOf returns the list of a file in which the type's entries stand, and whether the file can have one.
func (t entryType) listOf(f file) (list, bool) {
	if t.isDefault {
		return f.defaults, f.info.IsDir()
	}
	return f.access, true
}

// holder is whom an entry is for. With no name, a user or a group is the file's own.
type holder struct {
	entryType
	name string
}

func (h holder) check() error {
	if strings.ContainsAny(h.name, ",:\n") || h.name != "" && h.kind != "user" && h.kind != "group" {
		return fmt.Errorf("'%s' cannot be the name in an entry of the type %s", h.name, h.written)
	}
	return nil
}

// key fails for an account that does not exist.
func (h holder) key() (tag, id int, err error) {
	switch {
	case h.name == "":
		tags := map[string]int{"user": tagOwner, "group": tagOwningGroup, "mask": tagMask, "other": tagOther}
		return tags[h.kind], noID, nil
	case h.kind == "user":
		id, err = hostfs.UID(h.name)
		return tagUser, id, err
	}
	id, err = hostfs.GID(h.name)
	return tagGroup, id, err
}

// spec writes the holder as setfacl reads it, to which a backslash begins an escape.
func (h holder) spec() string {
	spec := h.kind + ":" + strings.NewReplacer(`\`, `\134`, " ", `\040`).Replace(h.name)
	if h.isDefault {
		return "default:" + spec
	}
	return spec
}

// permissions are written as setfacl takes them: letters, or one digit.
type permissions string

// UnmarshalValue implements decl.Unmarshaler.
func (p *permissions) UnmarshalValue(given any) error {
	text := value.Str(given)
	if strings.Trim(text, "rwxX-") != "" && (len(text) != 1 || text < "0" || text > "7") {
		return fmt.Errorf("must be letters of rwxX-, or a digit from 0 to 7, not '%s'", text)
	}
	*p = permissions(text)
	return nil
}

// on returns the rights that p stands for in a list. X is x for a directory, and for what someone can already run.
func (p permissions) on(l list, isDir bool) (rights int) {
	runnable := isDir || slices.ContainsFunc(l, func(e entry) bool { return e.rights&mayExecute != 0 })
	for _, letter := range p {
		switch {
		case letter == 'r':
			rights |= mayRead
		case letter == 'w':
			rights |= mayWrite
		case letter == 'x', letter == 'X' && runnable:
			rights |= mayExecute
		case letter >= '0' && letter <= '7':
			rights = int(letter - '0')
		}
	}
	return rights
}

func letters(rights int) string {
	return []string{"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"}[rights&7]
}

func setfacl(ctx context.Context, recursive bool, paths []string, options ...string) error {
	if recursive {
		options = append(options, "--recursive")
	}
	_, err := shell.Output(ctx, slices.Concat([]string{"setfacl"}, options, []string{"--"}, paths)...)
	return err
}

// modifying returns setfacl's option that gives holders some permissions.
func modifying(holders []holder, p permissions) string {
	if p == "" {
		p = "-"
	}
	specs := make([]string, len(holders))
	for i, h := range holders {
		specs[i] = h.spec() + ":" + string(p)
	}
	return "--modify=" + strings.Join(specs, ",")
}

func removing(h holder) string { return "--remove=" + h.spec() }

const wiping = "--remove-all"
