package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// wanted is all that decides what one state does: its arguments, and what those name in the tree and the pillar.
type wanted struct {
	*side
	chunk     *sls.Chunk
	arguments *value.Dict
	// contents are by the file that they are for, or else by their source.
	contents map[string]content
	// engine renders the state's text, if it has one. rendered says that all of that has been done here.
	engine   string
	rendered bool
	// unrendered says that a template failed, so that contents are not what the state would write.
	unrendered bool
	fault      error
	doubts     []string
}

// content is some text, or else a file of the tree, which is fetched only if it differs.
type content struct {
	text            string
	env, path, hash string
	size            int64
}

var errNoSource = errors.New("no such source")

func (s *side) wantedBy(chunk *sls.Chunk) *wanted {
	w := &wanted{side: s, chunk: chunk, arguments: value.SizedDict(chunk.Low.Len()), contents: map[string]content{}}
	for key, given := range chunk.Low.All() {
		if !isPlacing(value.Str(key)) {
			w.arguments.Set(key, given)
		}
	}
	if engine, given := chunk.Low.Lookup("template"); value.Truth(engine) {
		w.engine = value.Str(engine)
	} else if !given && (chunk.Low.Has("source") || chunk.Low.Has("sources")) &&
		slices.Contains([]string{"file.append", "file.prepend", "file.blockreplace"}, chunk.Function()) {
		w.engine = "jinja"
	}
	w.fault = errors.Join(w.readPillar(), w.readInline(), w.readSources())
	return w
}

// isPlacing tells whether a key of a low chunk says which state it is and where, and not what it does.
func isPlacing(key string) bool {
	return key == "order" || key == "state" || key == "fun" || key == "__id__" || key == "__sls__"
}

func (w *wanted) name() string { return value.Str(w.chunk.Name()) }

func (w *wanted) env() string { return cmp.Or(w.chunk.Low.GetString("saltenv"), w.chunk.Env) }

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
			if !has && w.chunk.State == "file" && argument == "contents" {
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
	if inline == nil || w.chunk.Function() != "file.managed" {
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
		if line != "" {
			text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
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
	text, err := render.Template(w.call, template, w.engine, w.variables(dest, source))
	w.contents[dest], w.rendered, w.unrendered = content{text: text.S}, true, w.unrendered || err != nil
	return err
}

// variables returns copies of what a state tells its template, which may change them in place.
func (w *wanted) variables(dest, source string) *value.Dict {
	low := w.chunk.Low
	variables := value.SizedDict(low.Len())
	for _, key := range []any{"user", "group", "mode", "attrs"} {
		variables.Set(key, nil)
	}
	for key, given := range low.All() {
		if name := value.Str(key); !isPlacing(name) && name != "template" && name != "context" && name != "defaults" {
			variables.Set(key, value.Copy(given))
		}
	}
	if accumulated := w.accumulated[w.name()]; accumulated != nil {
		variables.Set("accumulator", accumulated.DeepCopy())
	}
	variables.Set("saltenv", w.env())
	variables.Set("name", dest)
	variables.Set("source", source)
	given := low.GetDict("defaults").DeepCopy()
	given.Update(low.GetDict("context").DeepCopy())
	if variables.Update(given); w.engine == "py" {
		variables.Set("context", given)
	}
	return variables
}
