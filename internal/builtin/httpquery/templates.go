package httpquery

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

type fileArgs struct {
	DataFile       string      `arg:"data_file,keyword" help:"A file that holds the body."`
	DataRender     bool        `arg:"data_render,keyword" help:"Render data_file as a template."`
	DataRenderer   string      `arg:"data_renderer,keyword" help:"Its renderers. jinja gives text; the default, jinja|yaml, gives a form."`
	HeaderFile     string      `arg:"header_file,keyword" help:"A file of headers, one on each line. They add to header_dict and header_list."`
	HeaderRender   bool        `arg:"header_render,keyword" help:"Render header_file as a template."`
	HeaderRenderer string      `arg:"header_renderer,keyword" help:"Its renderers."`
	Variables      *value.Dict `arg:"template_dict,keyword" help:"Variables for those templates."`
}

// read returns a file's text, or the text or data that rendering it gives.
func (a fileArgs) read(call *module.Call, path string, rendered bool, renderer string) (any, error) {
	source, err := render.ReadFile(path)
	if err != nil || !rendered {
		return source.Text.S, err
	}
	// Without a path, no newline is added to its end.
	source.Path, source.Renderer = "", renderer
	document, err := render.Data(call, source, a.Variables)
	text, ok := value.AsText(document.Value)
	if ok && strings.HasPrefix(text.S, "#!") && !strings.HasPrefix(text.S, "#!/") &&
		strings.HasPrefix(source.Text.S, "#!") {
		line, _, _ := strings.Cut(text.S, "\n")
		return text.Slice(min(len(line)+1, len(text.S)), len(text.S)).Value(), err
	}
	return document.Value, err
}

// headers returns those of header_file.
func (a fileArgs) headers(call *module.Call) (*value.Dict, error) {
	if a.HeaderFile == "" {
		return nil, nil
	}
	content, err := a.read(call, a.HeaderFile, a.HeaderRender, a.HeaderRenderer)
	if mapping, ok := content.(*value.Dict); ok || err != nil {
		return mapping, err
	}
	text, ok := value.AsText(content)
	if !ok {
		return nil, fmt.Errorf("header_file must give text or a mapping, not a value of type %s", value.TypeName(content))
	}
	for _, span := range text.Spans {
		if span.Mark != value.Safe && strings.ContainsAny(text.S[span.Start:span.End], "\r\n") {
			return nil, errors.New("text from an event would begin a new line in header_file")
		}
	}
	found := value.NewDict()
	for line := range strings.Lines(text.S) {
		if name, content, ok := strings.Cut(line, ":"); ok && !strings.HasPrefix(line, "#") {
			found.Set(strings.TrimSpace(name), strings.TrimSpace(content))
		}
	}
	return found, nil
}
