package acl

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type target struct {
	Path    string    `arg:"name,required" help:"The file or directory."`
	Type    entryType `arg:"acl_type,required" help:"user, group, mask or other, with default: before it for what new files inherit."`
	Recurse bool      `arg:"recurse" help:"Include all that lies under it."`
}

type oneName struct {
	Name string `arg:"acl_name" help:"The user or group, by name or number. With none, the file's own."`
}

type manyNames struct {
	Names any `arg:"acl_names" help:"The users or groups."`
}

type grant struct {
	Permissions permissions `arg:"perms" help:"Letters of rwxX, or a digit."`
	Force       bool        `arg:"force" help:"If an entry has to change, first remove all the others."`
}

const (
	asWanted    = "Permissions are in the desired state"
	oneExample  = "{name: /srv/shop, acl_type: user, acl_name: fred"
	manyExample = "{name: /srv/shop, acl_type: group, acl_names: [web, ops]"
)

// States returns the acl states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(doc("present", "Give a user or a group rights on a file. Unlike Salt's, it converges with X, a "+
			"numeric id and the type other.", oneExample+", perms: rwX}"),
			func(step *state.Step, args struct {
				target
				oneName
				grant
			}) (state.Plan, error) {
				return args.planPresent(step, []string{args.Name}, args.grant)
			}),
		state.Declare(doc("list_present", "Give several users or groups the same rights.", manyExample+", perms: r}"),
			func(step *state.Step, args struct {
				target
				manyNames
				grant
			}) (state.Plan, error) {
				return args.planPresent(step, value.Strings(args.Names), args.grant)
			}),
		state.Declare(doc("absent", "Remove the entry of a user or a group. Unlike Salt's, it reports what it "+
			"removes.", oneExample+"}"),
			func(step *state.Step, args struct {
				target
				oneName
				_ struct{} `ignored:"perms"`
			}) (state.Plan, error) {
				return args.planAbsent(step, []string{args.Name})
			}),
		state.Declare(doc("list_absent", "Remove the entries of several users or groups.", manyExample+"}"),
			func(step *state.Step, args struct {
				target
				manyNames
			}) (state.Plan, error) {
				return args.planAbsent(step, value.Strings(args.Names))
			}),
	}
}

// difference is a holder whose entry is not as wanted, and the first file where that is so.
type difference struct {
	holder
	path string
	// had is the rights that it has there, or "".
	had string
}

// compare looks for the entries that lack the wanted permissions, or with none, for those that exist. A file or an
// account that is missing has no entry.
func (t target) compare(names []string, wanted *permissions) (differences []difference, _ error) {
	files, err := readTree(t.Path, t.Recurse)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if t.Type.isDefault && len(files) > 0 && !files[0].info.IsDir() && wanted != nil {
		return nil, fmt.Errorf("%s is not a directory, so it can have no default entries", t.Path)
	}
	for _, name := range names {
		h := holder{t.Type, name}
		if err := h.check(); err != nil {
			return nil, err
		}
		tag, id, unknown := h.key()
		if files == nil || unknown != nil && wanted != nil {
			differences = append(differences, difference{holder: h, path: t.Path})
			continue
		}
		for _, f := range files {
			l, applies := t.Type.listOf(f)
			e, has := l.find(tag, id)
			differs := has && unknown == nil
			if wanted != nil {
				rights := wanted.on(l, f.info.IsDir())
				differs = applies && (!has || e.rights != rights || l.effective(e) != rights)
			}
			if differs {
				found := difference{holder: h, path: f.path}
				if has {
					found.had = letters(l.effective(e))
				}
				differences = append(differences, found)
				break
			}
		}
	}
	return differences, nil
}

func (t target) entryValue(names []string, perms string) *value.Dict {
	return value.DictOf("acl_name", strings.Join(names, ", "), "acl_type", t.Type.written, "perms", perms)
}

func (t target) planPresent(step *state.Step, names []string, g grant) (state.Plan, error) {
	differences, err := t.compare(names, &g.Permissions)
	if len(differences) == 0 {
		return state.Plan{Comment: asWanted}, err
	}
	listed := strings.Join(names, ", ")
	changes := value.DictOf("new", t.entryValue(names, string(g.Permissions)))
	predicted := fmt.Sprintf("New permissions will be applied for %s: %s", listed, g.Permissions)
	done := "Applied new permissions for " + listed
	if had := differences[0].had; had != "" {
		changes.Set("old", t.entryValue(names, had))
		predicted = fmt.Sprintf("Updated permissions will be applied for %s: %s -> %s", listed, had, g.Permissions)
		done = "Updated permissions for " + listed
	}
	holders := make([]holder, len(names))
	for i, name := range names {
		holders[i] = holder{t.Type, name}
	}
	// One command, so that a mistyped name wipes nothing.
	options := []string{modifying(holders, g.Permissions)}
	if g.Force {
		options = slices.Insert(options, 0, wiping)
	}
	return state.Plan{Comment: predicted, Changes: changes, Apply: func() (state.Outcome, error) {
		for _, h := range holders {
			if _, _, err := h.key(); err != nil {
				return state.Outcome{}, err
			}
		}
		return t.apply(step, options, names, &g.Permissions, state.Outcome{Comment: done, Changes: changes})
	}}, nil
}

func (t target) planAbsent(step *state.Step, names []string) (state.Plan, error) {
	differences, err := t.compare(names, nil)
	if len(differences) == 0 {
		return state.Plan{Comment: asWanted}, err
	}
	var options, present []string
	for _, each := range differences {
		options, present = append(options, removing(each.holder)), append(present, each.name)
	}
	const comment = "Removing permissions"
	changes := value.DictOf("old", t.entryValue(present, differences[0].had))
	return state.Plan{Comment: comment, Changes: changes, Apply: func() (state.Outcome, error) {
		return t.apply(step, options, names, nil, state.Outcome{Comment: comment, Changes: changes})
	}}, nil
}

// apply looks again afterwards, since setfacl succeeds without removing a mask that other entries need.
func (t target) apply(
	step *state.Step, options, names []string, wanted *permissions, done state.Outcome,
) (state.Outcome, error) {
	if err := setfacl(step.Context, t.Recurse, []string{t.Path}, options...); err != nil {
		return state.Outcome{}, err
	}
	left, err := t.compare(names, wanted)
	if len(left) > 0 {
		return state.Outcome{}, fmt.Errorf("after setfacl, the entry %s of %s is still not as wanted",
			left[0].spec(), left[0].path)
	}
	return done, err
}
