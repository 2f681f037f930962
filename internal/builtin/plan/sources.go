package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/sls"
)

const slotPrefix = "__slot__:"

var sourceInSlot = regexp.MustCompile(`salt://[^\s'",)]+`)

// readSources follows every salt:// in the arguments, so that it serves states of any kind, Python's too.
func (w *wanted) readSources() error {
	var faults []error
	for key, given := range w.chunk.Low.All() {
		switch name := value.Str(key); {
		case name == "source":
			faults = append(faults, w.readFirst(given))
		case name == "__id__", name == "contents", slices.Contains(sls.Kinds, sls.Kind(name)):
		default:
			isSource := name == "sources" || name == "name" && !w.chunk.Low.Has("source")
			for _, text := range textsIn(given, nil) {
				if name == "name" && w.chunk.State == "cmd" && strings.HasPrefix(text, "salt://") {
					text = strings.Fields(text)[0]
				}
				if strings.HasPrefix(text, "salt://") {
					// In any other argument it may be only words.
					if err := w.read(text, text, isSource); isSource || !errors.Is(err, errNoSource) {
						faults = append(faults, err)
					}
				}
			}
		}
	}
	return errors.Join(append(faults, w.readSlots())...)
}

// readSlots follows the files that a slot's call names, since what it returns is known only in a real run.
func (w *wanted) readSlots() error {
	for _, given := range w.chunk.Low.All() {
		for _, text := range textsIn(given, nil) {
			if !strings.HasPrefix(text, slotPrefix) {
				continue
			}
			for _, source := range sourceInSlot.FindAllString(text, -1) {
				if err := w.read(source, source, false); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func textsIn(v any, found []string) []string {
	if text, isText := value.AsString(v); isText {
		return append(found, text)
	}
	items, _ := value.AsSlice(v)
	if dict, ok := v.(*value.Dict); ok {
		items = slices.Concat(dict.Keys(), dict.Values())
	}
	for _, item := range items {
		found = textsIn(item, found)
	}
	return found
}

// readFirst reads the first of some sources that exists, or with merge all that do. It goes on past a URL, which may
// not answer.
func (w *wanted) readFirst(given any) (err error) {
	found := false
	for _, item := range value.Listify(given) {
		texts := textsIn(item, nil)
		if len(texts) == 0 {
			continue
		}
		dest := texts[0]
		if w.chunk.Function() == "file.managed" || w.chunk.Function() == "file.recurse" {
			dest = w.name()
		}
		if err = w.read(texts[0], dest, true); errors.Is(err, errNoSource) {
			continue
		}
		source, _ := fetch.Parse(texts[0], "")
		if found = true; err != nil || source.Kind != fetch.Remote && !value.Truth(w.chunk.Low.Get("merge")) {
			return err
		}
	}
	// A path on the host may be one that an earlier state makes.
	if found || errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func (w *wanted) read(given, dest string, isTemplate bool) error {
	source, err := fetch.Parse(given, w.env())
	if err != nil || source.Kind == fetch.Remote {
		return nil // The argument stands for it.
	}
	if source.Kind == fetch.Local {
		if info, err := os.Stat(source.Path); err != nil {
			return fmt.Errorf("%w: %w", errNoSource, os.ErrNotExist)
		} else if w.engine == "" || !info.Mode().IsRegular() {
			return nil
		}
		return w.renderFile(dest, given, render.Source{Name: source.Path, Path: source.Path, Env: w.env()})
	}
	if _, err := w.files.Describe(w.call.Context, source.Env, source.Path); errors.Is(err, tree.ErrNotFound) {
		return w.readFolder(source, given, dest, isTemplate)
	}
	return w.readFile(source.Env, source.Path, given, dest, isTemplate)
}

func (w *wanted) readFile(env, name, given, dest string, isTemplate bool) error {
	file, err := w.files.Describe(w.call.Context, env, name)
	if err != nil {
		return err
	}
	if mode := cmp.Or(w.chunk.Low.GetString("mode"), w.chunk.Low.GetString("file_mode")); strings.EqualFold(mode, "keep") {
		w.arguments.Set("mode of "+dest, fmt.Sprintf("%04o", file.Mode.Perm()))
	}
	if w.engine == "" || !isTemplate {
		w.contents[dest] = content{env: env, path: name, hash: file.Hash, size: file.Size}
		return nil
	}
	if file, err = w.files.Find(w.call.Context, env, name); err != nil {
		return err
	}
	return w.renderFile(dest, given, render.Source{Name: name, Path: file.Path, Env: w.env()})
}

func (w *wanted) renderFile(dest, given string, template render.Source) error {
	if _, known := w.templates[template.Path]; !known {
		data, err := os.ReadFile(template.Path)
		if err != nil {
			return err
		}
		w.templates[template.Path] = string(data)
	}
	bom, code := charset.CutBOM(w.templates[template.Path])
	template.Text = value.Text{S: code}
	err := w.render(dest, template, given)
	w.contents[dest] = content{text: bom + w.contents[dest].text}
	return err
}

func (w *wanted) readFolder(source fetch.Source, given, dest string, isTemplate bool) error {
	prefix := strings.TrimPrefix(source.Path+"/", "/")
	listing, err := w.files.List(w.call.Context, source.Env, prefix)
	if err != nil {
		return err
	}
	if len(listing.Files)+len(listing.Dirs) == 0 {
		// A folder that is empty is listed only in its parent.
		if above, err := w.files.List(w.call.Context, source.Env, source.Path); err != nil ||
			slices.Contains(above.Dirs, source.Path) {
			return err
		}
		return fmt.Errorf("%w: %s", errNoSource, given)
	}
	var include, exclude hostfs.Patterns
	include, exclude = value.Strings(w.chunk.Low.Get("include_pat")), value.Strings(w.chunk.Low.Get("exclude_pat"))
	destOf := func(name string) string {
		return strings.TrimSuffix(dest, "/") + "/" + strings.TrimPrefix(name, prefix)
	}
	w.files.Expect(w.call.Context, source.Env, listing.Files)
	for _, name := range listing.Files {
		selected, err := hostfs.Selects(strings.TrimPrefix(name, prefix), include, exclude)
		if _, taken := w.contents[destOf(name)]; selected && !taken {
			err = w.readFile(source.Env, name, "salt://"+path.Clean(name), destOf(name), isTemplate)
		}
		if err != nil {
			return err
		}
	}
	if value.Truth(w.chunk.Low.Get("include_empty")) {
		w.arguments.Set("empty folders of "+given, value.From(listing.EmptyDirs))
	}
	if value.Truth(w.chunk.Low.Get("keep_symlinks")) {
		for _, link := range keysOfBoth(listing.Symlinks, nil) {
			w.arguments.Set("link "+destOf(link), listing.Symlinks[link])
		}
	}
	return nil
}

// textOf fetches a content's text, if it is a file's.
func (w *wanted) textOf(c content) (string, error) {
	if c.hash == "" {
		return c.text, nil
	}
	found, err := w.files.Find(w.call.Context, c.env, c.path)
	if err != nil {
		return "", err
	}
	data, err := os.ReadFile(found.Path)
	return string(data), err
}
