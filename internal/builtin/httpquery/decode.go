package httpquery

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// content is a response's body.
type content struct {
	kind, raw string
	// encoding is the one that the response names for text, if any.
	encoding charset.Encoding
}

func contentOf(response *http.Response, raw string) (c content, err error) {
	c = content{kind: response.Header.Get("Content-Type"), raw: raw}
	kind, parameters, _ := mime.ParseMediaType(c.kind) // Without one, the body stands as it is.
	if name := parameters["charset"]; strings.HasPrefix(kind, "text/") && name != "" {
		c.encoding, err = charset.Lookup(name)
	}
	return c, err
}

func (c content) text() string { return c.encoding.Decode(c.raw) }

// decode parses the body into data. As in Salt, the format auto goes by the content type.
func (c content) decode(data *value.Dict, format string) (err error) {
	body := c.text()
	if format == "auto" {
		format = "plain"
		if c.kind == "" {
			format = "json"
		}
		for _, known := range []string{"yaml", "json", "xml"} {
			if strings.Contains(c.kind, known) {
				format = known
			}
		}
	}
	var parsed any
	switch format {
	case "plain":
		data.Set("text", body)
		return nil
	case "json":
		parsed, err = value.FromJSON([]byte(body))
	case "yaml":
		parsed, err = yaml.Load("response", value.Text{S: body})
	case "xml":
		parsed, err = c.fromXML()
	default:
		err = fmt.Errorf("decode_type must be json, xml, yaml or plain, not %s", format)
	}
	if err == nil {
		data.Set("dict", parsed)
	}
	return err
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// fromXML lists the root's children. As in Salt, attributes are left out.
func (c content) fromXML() (any, error) {
	decoder := xml.NewDecoder(strings.NewReader(c.text()))
	decoder.CharsetReader = func(declared string, input io.Reader) (io.Reader, error) {
		if !c.encoding.IsZero() { // The header overrules the document, and has been applied.
			return input, nil
		}
		encoding, unknown := charset.Lookup(declared)
		rest, err := io.ReadAll(input)
		return strings.NewReader(encoding.Decode(string(rest))), cmp.Or(unknown, err)
	}
	var root element
	err := decoder.Decode(&root)
	children := value.NewList()
	for _, child := range root.Children {
		children.Append(child.mapping())
	}
	return children, err
}

// mapping has Salt's shape: the first leaf of a name is bare text, and further ones are mappings of their own.
func (e element) mapping() *value.Dict {
	if len(e.Children) == 0 {
		return value.DictOf(e.XMLName.Local, value.OrNone(e.Text))
	}
	fields := value.NewDict()
	for _, child := range e.Children {
		name := child.XMLName.Local
		switch earlier, repeated := fields.Lookup(name); {
		case repeated:
			list, ok := earlier.(*value.List)
			if !ok {
				list = value.NewList(earlier)
			}
			list.Append(child.mapping())
			fields.Set(name, list)
		case len(child.Children) == 0:
			fields.Set(name, value.OrNone(child.Text))
		default:
			fields.Set(name, child.mapping())
		}
	}
	return fields
}
