package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/brine-sh/brine/internal/wire/parcel"
)

// gatherRoots lists what a plan uploads, from the folders of each kind.
func gatherRoots(byKind map[string][]string) (items []parcel.Item, _ error) {
	for kind, folders := range byKind {
		for i, folder := range folders {
			found, err := gatherRoot(folder, path.Join(kind, fmt.Sprintf("%04d", i)))
			if err != nil {
				return nil, err
			}
			items = append(items, found...)
		}
	}
	return items, nil
}

// gatherRoot lists a folder's files, folders and links, less git's own.
func gatherRoot(folder, prefix string) (items []parcel.Item, _ error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil || entry.Name() == ".git" {
			return err
		}
		item := parcel.Item{
			Name: path.Join(prefix, name), Source: root.Name() + "/" + name, Mode: int(info.Mode().Perm()),
			IsFolder: info.IsDir(),
		}
		if info.Mode().Type() == fs.ModeSymlink {
			item.Link, err = linkWithin(root, name)
		} else if !info.IsDir() && !info.Mode().IsRegular() {
			return nil
		}
		items = append(items, item)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	return items, nil
}

// linkWithin returns a link's target, in a form that leads to the same file in a copy of the root.
func linkWithin(root *os.Root, name string) (string, error) {
	target, err := root.Readlink(name)
	if _, unreachable := root.Stat(name); err != nil || unreachable == nil {
		return target, err
	}
	reached, dangles := realPath(root.Name() + "/" + name)
	if dangles != nil {
		return target, nil
	}
	top, err := realPath(root.Name())
	if err != nil {
		return "", err
	}
	if inner, err := filepath.Rel(top, reached); err != nil || !filepath.IsLocal(inner) {
		return "", fmt.Errorf("the link %s leads out of the folder, and a plan uploads nothing from elsewhere; "+
			"if you trust the link, plan a copy that `cp -rL` made", name)
	}
	return filepath.Rel(filepath.Join(top, path.Dir(name)), reached)
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
