package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type recurseArgs struct {
	Name string `arg:"name,required" help:"The directory's absolute path."`
	treeSelection
	FileMode      keepableMode `arg:"file_mode" help:"The mode of the files, or keep for that of each source."`
	SymMode       hostfs.Mode  `arg:"sym_mode" help:"The mode of the directories that are created for links."`
	Clean         bool         `arg:"clean" help:"Remove everything that neither the source has nor a required file state manages. An excluded file is kept, with its directory."`
	ForceSymlinks bool         `arg:"force_symlinks" help:"Remove what is in the way of a link."`
	fileOptions

	_ struct{} `ignored:"makedirs" unsupported:"beacon,signature,source_hash_sig,signed_by_any,signed_by_all"`
}

func recurseState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.recurse",
		Summary: "Keep a directory's files the same as those of a directory in the state tree. If any source or " +
			"template fails, nothing is changed.",
		Example: "{name: /srv/www, source: 'salt://site', file_mode: '0644', clean: true, exclude_pat: 'uploads*'}",
	}, func(step *state.Step, args recurseArgs) (state.Plan, error) { return args.plan(step) })
}

// part is the plan for one path under file.recurse.
type part struct {
	path string
	state.Plan
}

func (a recurseArgs) plan(step *state.Step) (state.Plan, error) {
	if a.Variables.Has("mode") {
		return state.Plan{}, errors.New("'mode' is not allowed in 'file.recurse'; use 'file_mode' and 'dir_mode'")
	}
	a.warnOfUnknown(step, decl.For[recurseArgs]())
	root, err := hostfs.Absolute(a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	if root = filepath.Clean(root); hostfs.Exists(root) && !hostfs.IsDir(root) {
		return state.Plan{}, fmt.Errorf("the path %s exists and is not a directory", root)
	}
	laid, err := a.layOut(step.Call, step.Env, root)
	if err != nil {
		return state.Plan{}, err
	}
	if !hostfs.IsDir(root) {
		laid.dirs[root] = true
	}
	parts, err := a.planParts(step, laid)
	var strays []string
	if err == nil && a.Clean {
		strays, err = findStrays(step, root, laid.paths(), a.Exclude)
	}
	if err != nil {
		return state.Plan{}, err
	}
	return combine(root, parts, slices.DeleteFunc(strays, laid.supplants))
}

// planParts returns the plans that have work to do, in the order in which it must be done.
func (a recurseArgs) planParts(step *state.Step, laid layout) ([]part, error) {
	var parts []part
	var faults []error
	for _, path := range slices.Sorted(slices.Values(laid.paths())) {
		if plan, err := a.planPart(step, laid, path); err != nil {
			faults = append(faults, fmt.Errorf("#### %s ####\n%w", path, err))
		} else if plan.Apply != nil {
			parts = append(parts, part{path, plan})
		}
	}
	return parts, errors.Join(faults...)
}

func (a recurseArgs) planPart(step *state.Step, laid layout, path string) (state.Plan, error) {
	if target, isLink := laid.links[path]; isLink {
		return symlinkArgs{
			Name: path, Target: target, Force: a.ForceSymlinks, MakeDirs: true, Mode: a.SymMode, ownership: a.ownership,
		}.plan()
	}
	source, isFile := laid.files[path]
	if !isFile {
		directory := directoryArgs{
			Name: path, ownership: a.ownership, DirMode: a.DirMode, MakeDirs: true, AllowSymlink: true,
			Force: a.Clean && !hostfs.IsDir(path),
		}
		return directory.plan(step)
	}
	file := managedArgs{Name: path, Mode: a.FileMode, MakeDirs: true, fileOptions: a.fileOptions}
	file.Source = source.String()
	if source.Env != step.Env {
		file.Source = source.String() + "?saltenv=" + source.Env
	}
	if !a.Clean || !a.Replace || !hostfs.IsDir(path) {
		return file.plan(step)
	}
	return state.Plan{Comment: "Replacing directory " + path + " with a file", Apply: func() (state.Outcome, error) {
		if err := hostfs.Remove(path); err != nil {
			return state.Outcome{}, err
		}
		plan, err := file.plan(step)
		if err != nil || plan.Apply == nil {
			return done("", "removed", path), err
		}
		return plan.Apply()
	}}, nil
}

func combine(root string, parts []part, strays []string) (state.Plan, error) {
	if len(parts)+len(strays) == 0 {
		return nothingToDo("The directory %s is in the correct state", root)
	}
	predicted := value.NewDict()
	var comments []string
	for _, part := range parts {
		comments = append(comments, "#### "+part.path+" ####\n"+part.Comment)
		if part.Changes.Len() > 0 {
			predicted.Set(part.path, part.Changes)
		}
	}
	if len(strays) > 0 {
		comments = append(comments, "#### removed ####\n"+strings.Join(strays, "\n"))
	}
	apply := func() (state.Outcome, error) {
		outcome := done("Recursively updated " + root)
		for _, part := range parts {
			result, err := part.Apply()
			if result.Changes.Len() > 0 {
				outcome.Changes.Set(part.path, result.Changes)
			}
			if err != nil {
				return outcome, fmt.Errorf("%s: %w", part.path, err)
			}
		}
		return outcome, removeAll(strays, outcome.Changes)
	}
	slight := len(strays) == 0 && !slices.ContainsFunc(parts, func(p part) bool { return !p.Slight })
	return state.Plan{Comment: strings.Join(comments, "\n\n"), Changes: predicted, Apply: apply, Slight: slight}, nil
}
