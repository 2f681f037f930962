package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// side is a highstate, without or with the proposal.
type side struct {
	call   *module.Call
	files  tree.Remote
	chunks []*sls.Chunk
	// accumulated has what file.accumulated gives each file, and templates the text of each that has been read.
	accumulated map[string]*value.Dict
	templates   map[string]string
	// wanted has an item for each chunk.
	wanted []*wanted
}

// wanted is all that decides what one state does: its arguments, and what those name in the tree and the pillar.
type wanted struct {
	*side
	chunk     *sls.Chunk
	arguments *value.Dict
	// contents are by the file that they are for, or else by their source.
	contents map[string]content
	// engine renders the state's text, if it has one. rendered says that all of that has been done here.
	engine    string
	rendered  bool
	variables *value.Dict
	fault     error
	doubts    []string
}

// content is some text, or else a file of the tree, which is fetched only if it differs.
type content struct {
	text            string
	env, path, hash string
}

var errNoSource = errors.New("no such source")

func newSide(call *module.Call, files tree.Remote, chunks []*sls.Chunk) *side {
	s := &side{
		call: call, files: files, chunks: chunks, accumulated: map[string]*value.Dict{}, templates: map[string]string{},
	}
	for _, chunk := range chunks {
		if chunk.Function() == "file.accumulated" {
			file := chunk.Low.GetString("filename")
			texts := s.accumulated[file].Clone()
			texts.Set(chunk.Name(), value.NewList(slices.Concat(
				value.Listify(texts.Get(chunk.Name())), value.Listify(chunk.Low.Get("text")))...))
			s.accumulated[file] = texts
		}
	}
	return s
}

func (s *side) wantedBy(chunk *sls.Chunk) *wanted {
	w := &wanted{side: s, chunk: chunk, arguments: chunk.Low.Clone(), contents: map[string]content{}}
	for _, key := range []string{"order", "state", "fun", "__id__", "__sls__"} {
		w.arguments.Delete(key)
	}
	if engine, given := chunk.Low.Lookup("template"); value.Truth(engine) {
		w.engine = value.Str(engine)
	} else if !given && (chunk.Low.Has("source") || chunk.Low.Has("sources")) &&
		slices.Contains([]string{"file.append", "file.prepend", "file.blockreplace"}, chunk.Function()) {
		w.engine = "jinja"
	}
	if w.engine != "" {
		w.variables = s.variablesOf(chunk, w.arguments)
	}
	w.fault = errors.Join(w.readPillar(), w.readInline(), w.readSources())
	return w
}

func (w *wanted) name() string { return value.Str(w.chunk.Name()) }

func (w *wanted) env() string { return cmp.Or(w.chunk.Low.GetString("saltenv"), w.chunk.Env) }

// variablesOf returns what a state tells its template: its arguments, and what file.accumulated has for the file.
func (s *side) variablesOf(chunk *sls.Chunk, arguments *value.Dict) *value.Dict {
	variables := value.DictOf("user", nil, "group", nil, "mode", nil, "attrs", nil)
	variables.Update(arguments)
	for _, key := range []string{"template", "context", "defaults"} {
		variables.Delete(key)
	}
	if accumulated := s.accumulated[value.Str(chunk.Name())]; accumulated != nil {
		variables.Set("accumulator", accumulated)
	}
	return variables
}

// readPillar puts the value in the place of each argument that names a pillar key, such as contents_pillar.
func (w *wanted) readPillar() error {
	for key, given := range w.chunk.Low.All() {
		argument, namesKey := strings.CutSuffix(value.Str(key), "_pillar")
		if !namesKey || !value.Truth(given) {
			continue
		}
		pillar, err := w.call.Pillar()
		if err != nil {
			return err
		}
		var found []any
		for _, name := range value.Strings(given) {
			item, has := value.Traverse(pillar, name, cmp.Or(w.chunk.Low.GetString("contents_delimiter"), ":"))
			if !has && w.chunk.State == "file" {
				return fmt.Errorf("%w: the pillar has no key %s", errNoSource, name)
			}
			found = append(found, item)
		}
		if !value.Truth(w.arguments.Get(argument)) && len(found) == 1 {
			w.arguments.Set(argument, found[0])
		} else {
			w.arguments.Set(argument+" from the pillar", value.NewList(found...))
		}
	}
	return nil
}

func (w *wanted) readInline() error {
	inline := w.arguments.Get("contents")
	if w.chunk.Function() != "file.managed" || inline == nil {
		return nil
	}
	var text strings.Builder
	for _, item := range value.Listify(inline) {
		line, isText := value.AsString(item)
		if !isText && w.engine == "" {
			return nil // It stays an argument, where a secret is known in any type.
		} else if !isText {
			line = value.Str(item)
		}
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	w.arguments.Delete("contents")
	if w.engine == "" {
		w.contents[w.name()] = content{text: text.String()}
		return nil
	}
	// What came from a less trusted place keeps its marks, and so stays text.
	source := value.StrText(inline).Derive(text.String())
	return w.render(w.name(), render.Source{Name: "contents", Text: source, Env: w.env()}, "")
}

func (w *wanted) render(dest string, template render.Source, source string) error {
	variables := w.variables.DeepCopy()
	variables.Update(value.DictOf("saltenv", w.env(), "name", dest, "source", source))
	given := w.chunk.Low.GetDict("defaults").DeepCopy()
	given.Update(w.chunk.Low.GetDict("context").DeepCopy())
	if variables.Update(given); w.engine == "py" {
		variables.Set("context", given)
	}
	text, err := render.Template(w.call, template, w.engine, variables)
	w.contents[dest], w.rendered = content{text: text.S}, true
	return err
}

// readSources follows every salt:// in the arguments, so that it serves states of any kind, Python's too.
func (w *wanted) readSources() error {
	var faults []error
	for key, given := range w.chunk.Low.All() {
		switch name := value.Str(key); {
		case name == "source":
			faults = append(faults, w.readFirst(given))
		case name == "__id__", name == "contents", slices.Contains(sls.Kinds, sls.Kind(name)):
		default:
			isTemplate := name == "sources" || name == "name" && !w.chunk.Low.Has("source")
			for _, source := range textsIn(given, nil) {
				if !strings.HasPrefix(source, "salt://") {
					continue
				}
				if name == "name" && w.chunk.State == "cmd" {
					source = strings.Fields(source)[0]
				}
				if err := w.read(source, source, isTemplate); !errors.Is(err, errNoSource) {
					faults = append(faults, err)
				}
			}
		}
	}
	return errors.Join(faults...)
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

// readFirst reads the first of some sources that exists, or with merge all that do.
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
		if found = true; err != nil || !value.Truth(w.chunk.Low.Get("merge")) {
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
	err = w.readFile(source.Env, source.Path, given, dest, isTemplate)
	if errors.Is(err, tree.ErrNotFound) && w.contents[dest] == (content{}) && !w.rendered {
		return w.readFolder(source, given, dest, isTemplate)
	}
	return err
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
		w.contents[dest] = content{env: env, path: name, hash: file.Hash}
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

// textOf returns a content's text, or as much of it as shows that it is too large for a diff.
func (w *wanted) textOf(c content) (string, error) {
	if c.hash == "" {
		return c.text, nil
	}
	found, err := w.files.Find(w.call.Context, c.env, c.path)
	if err != nil {
		return "", err
	}
	file, err := os.Open(found.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, hostfs.MaxDiffSize+1))
	return string(data), err
}
