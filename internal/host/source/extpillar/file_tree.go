package extpillar

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/target"
)

type fileTree struct {
	_ struct{} `under:"ext_pillar" prefix:"file_tree:"`

	Root        string   `arg:"root_dir,required" help:"A folder whose hosts/ID and nodegroups/NAME become keys. A relative one is under pillar_roots, and needs a pillarenv."`
	FollowLinks bool     `arg:"follow_dir_links" help:"Follow links to folders."`
	KeepNewline any      `arg:"keep_newline" help:"Keep a file's last line break: True, or globs of the files."`
	Renderer    string   `arg:"render_default" unset:"renderer" help:"With 'template': the renderers of a file that names none."`
	Template    bool     `arg:"template" help:"Render each file."`
	_           struct{} `ignored:"debug" unsupported:"renderer_blacklist,renderer_whitelist"`
}

// fromFileTree makes keys of the folders and files under hosts/ID, and under nodegroups/NAME for the agent's groups.
func fromFileTree(call *module.Call, _ *value.Dict, t fileTree) (*value.Dict, error) {
	roots, err := t.roots(call.Opts())
	if err != nil {
		return nil, err
	}
	all := value.NewDict()
	for _, root := range roots {
		folders, err := foldersFor(call, root)
		if err != nil {
			return nil, err
		}
		for _, folder := range folders {
			part, err := t.read(call, folder, ".")
			if err != nil {
				return nil, err
			}
			all = value.Update(all, part, false)
		}
	}
	return all, nil
}

func (t fileTree) roots(opts *value.Dict) (roots []string, err error) {
	if filepath.IsAbs(t.Root) {
		_, err := os.ReadDir(t.Root)
		return []string{t.Root}, err
	}
	env := opts.GetString("pillarenv")
	if env == "" {
		return nil, fmt.Errorf("the relative root_dir %s needs a pillarenv", t.Root)
	}
	for _, root := range value.Strings(opts.GetDict("pillar_roots").Get(env)) {
		roots = append(roots, filepath.Join(root, t.Root))
	}
	return roots, nil
}

func foldersFor(call *module.Call, root string) (folders []string, err error) {
	groups := target.Nodegroups(call.Opts())
	candidates, err := os.ReadDir(filepath.Join(root, "nodegroups"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, candidate := range candidates {
		if !groups.Has(candidate.Name()) {
			continue
		}
		members, err := target.Compile(candidate.Name(), "nodegroup", target.Options{Nodegroups: groups})
		if err != nil {
			return nil, err
		}
		if matched, err := members.Match(
			target.Subject{ID: call.Host.ID, Grains: call.Grains(), Pillar: call.Pillar}); err != nil {
			return nil, err
		} else if matched {
			folders = append(folders, filepath.Join(root, "nodegroups", candidate.Name()))
		}
	}
	own := filepath.Join(root, "hosts", call.Host.ID)
	if _, err := os.Stat(own); !errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(call.Host.ID) {
		folders = append(folders, own)
	}
	return folders, nil
}

// read ends a loop of links with the system's error for too many of them.
func (t fileTree) read(call *module.Call, top, dir string) (*value.Dict, error) {
	entries, err := os.ReadDir(filepath.Join(top, dir))
	if err != nil {
		return nil, err
	}
	node := value.NewDict()
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		info, err := os.Stat(filepath.Join(top, name))
		var content any = value.NewDict()
		switch {
		case err != nil:
		case info.Mode().IsRegular():
			content, err = t.readFile(call, top, name)
		case !info.IsDir():
			continue
		case entry.IsDir() || t.FollowLinks:
			content, err = t.read(call, top, name)
		}
		if err != nil {
			return nil, err
		}
		node.Set(entry.Name(), content)
	}
	return node, nil
}

func (t fileTree) readFile(call *module.Call, top, name string) (any, error) {
	path := filepath.Join(top, name)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !t.keepsNewline(name) {
		content = bytes.TrimSuffix(content, []byte("\n"))
	}
	if !utf8.Valid(content) {
		return content, nil
	} else if !t.Template {
		return string(content), nil
	}
	opts := call.Opts().Clone()
	opts.Set("renderer", cmp.Or(t.Renderer, opts.GetString("renderer")))
	document, err := render.Data(call.WithOpts(opts), render.Source{
		Name: path, Path: path, Text: value.Text{S: charset.Text(content)},
	}, nil)
	return document.Value, err
}

func (t fileTree) keepsNewline(name string) bool {
	if all, isBool := t.KeepNewline.(bool); isBool {
		return all
	}
	return slices.ContainsFunc(value.Strings(t.KeepNewline), func(pattern string) bool {
		return glob.Match(pattern, name)
	})
}
