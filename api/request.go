package api

import (
	"bytes"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

const (
	mostChunks = 1000
	// Anyone may send a login, so it gets less room than other bodies.
	largestLogin = 64 << 10
)

// readBody reads at most limit bytes, in bounded time.
func readBody(w http.ResponseWriter, r *http.Request, limit int) ([]byte, error) {
	body, err := httpbody.Read(w, r, limit)
	if errors.Is(err, httpbody.ErrTooLarge) {
		return nil, failure(http.StatusRequestEntityTooLarge,
			"the body is larger than %d bytes (see max_request_body_size)", limit)
	} else if err != nil {
		return nil, badField("body", "the body could not be read: %v", err)
	}
	return charset.Bytes(body), nil
}

// readChunks reads Salt's lowstate: a list of mappings, or one on its own.
func (a *API) readChunks(w http.ResponseWriter, r *http.Request, limit int) ([]*value.Dict, error) {
	body, err := readBody(w, r, min(limit, a.LargestBody))
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, badField("body", "the body is empty")
	}
	document, err := a.parse(r.Header.Get("Content-Type"), body)
	if err != nil {
		return nil, err
	}
	items, isList := value.AsSlice(document)
	if !isList {
		items = []any{document}
	} else if len(items) > mostChunks {
		return nil, failure(http.StatusRequestEntityTooLarge, "the body has more than %d chunks", mostChunks)
	}
	chunks := make([]*value.Dict, len(items))
	for i, item := range items {
		chunks[i], _ = item.(*value.Dict)
		if chunks[i] == nil {
			return nil, badField("body", "the body must be a mapping or a list of mappings; it holds a %s",
				value.TypeName(item))
		}
	}
	return chunks, nil
}

// readChunk reads a small body that is one mapping, perhaps in a list.
func (a *API) readChunk(w http.ResponseWriter, r *http.Request) (*value.Dict, error) {
	chunks, err := a.readChunks(w, r, largestLogin)
	if err != nil {
		return nil, err
	}
	if len(chunks) != 1 {
		return nil, badField("body", "the body must hold one mapping, not %d", len(chunks))
	}
	return chunks[0], nil
}

func (a *API) parse(contentType string, body []byte) (document any, err error) {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	// curl calls every body a form unless it is told otherwise.
	if first := bytes.TrimSpace(body)[0]; mediaType == typeForm && (first == '{' || first == '[') {
		mediaType = typeJSON
	}
	switch mediaType {
	case typeJSON, "text/plain", "":
		document, err = value.FromJSONWithin(body, a.Nesting)
	case typeYAML, "application/yaml", "text/yaml":
		document, err = yaml.Load("body", value.Text{S: string(body)})
	case typeForm:
		document, err = parseForm(string(body))
	default:
		return nil, failure(http.StatusUnsupportedMediaType, "the body must be JSON, YAML or a form, not %.100s", mediaType)
	}
	if err != nil {
		return nil, badField("body", "the body cannot be read: %v", err)
	}
	return document, a.checkShape(document)
}

// checkShape bounds a document's depth, and its size once YAML's aliases are followed.
func (a *API) checkShape(document any) error {
	room := a.LargestBody
	var check func(v any, depth int) error
	check = func(v any, depth int) error {
		text, _ := value.AsString(v)
		room -= max(len(text), 1)
		if room < 0 {
			return failure(http.StatusRequestEntityTooLarge, "the body's aliases make it larger than max_request_body_size")
		}
		if depth > a.Nesting {
			return badField("body", "the body is nested more than %d deep (see max_request_nesting)", a.Nesting)
		}
		children, _ := value.AsSlice(v)
		if dict, ok := v.(*value.Dict); ok {
			children = append(dict.Keys(), dict.Values()...)
		}
		for _, child := range children {
			if err := check(child, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return check(document, 0)
}

// parseForm reads arg and kwarg as a command line would, and leaves other fields as text. A repeated field is a list.
// It splits by hand because url.ParseQuery refuses a semicolon, which `curl -d arg='a; b'` sends as it is.
func parseForm(body string) (*value.Dict, error) {
	fields := value.NewDict()
	for pair := range strings.SplitSeq(strings.TrimRight(body, "\r\n"), "&") {
		name, text, _ := strings.Cut(pair, "=")
		name, text = unescapeForm(name), unescapeForm(text)
		if text == "" {
			continue
		}
		var item any = text
		if name == "arg" || name == "kwarg" {
			item = yaml.ParseArgValue(text)
		}
		if !fields.Has(name) {
			fields.Set(name, value.NewList())
		}
		fields.Get(name).(*value.List).Append(item)
		if fields.Len() > mostChunks {
			return nil, errors.New("the form has too many fields")
		}
	}
	form := value.NewDict()
	for name, items := range fields.All() {
		if list := items.(*value.List); list.Len() == 1 && name != "arg" {
			items = list.Items[0]
		}
		form.Set(name, items)
	}
	return form, nil
}

// unescapeForm keeps a % that starts no escape, as Python does, so that `batch=10%` works.
func unescapeForm(text string) string {
	parts := strings.Split(strings.ReplaceAll(text, "+", " "), "%")
	for i := 1; i < len(parts); i++ {
		head := min(len(parts[i]), 2)
		char, err := url.PathUnescape("%" + parts[i][:head])
		if err != nil {
			char = "%" + parts[i][:head]
		}
		parts[i] = char + parts[i][head:]
	}
	return strings.Join(parts, "")
}

// readQuery fills a struct with decl's tags from a URL's query.
func readQuery[Q any](r *http.Request) (Q, error) {
	given := value.NewDict()
	for name, texts := range r.URL.Query() {
		if texts[0] != "" {
			given.Set(name, texts[0])
		}
	}
	return decl.Pick[Q](given)
}

func pathValue(r *http.Request, name string) string {
	text, _ := url.PathUnescape(chi.URLParam(r, name)) // net/http has refused any path that cannot be unescaped.
	return text
}
