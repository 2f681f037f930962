package httpquery

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// textOf reads a body in the character set that its type names, if that is one that brine knows.
func textOf(contentType, body string) string {
	kind, parameters, _ := mime.ParseMediaType(contentType) // Without one, the body stands as it is.
	if name := parameters["charset"]; strings.HasPrefix(kind, "text/") && name != "" {
		if text, err := charset.Decode(name, body); err == nil {
			return text
		}
	}
	return body
}

func decode(data *value.Dict, format, contentType, body string) (err error) {
	if format == "auto" {
		format = "plain"
		if contentType == "" {
			format = "json"
		}
		for _, known := range []string{"yaml", "json", "xml"} {
			if strings.Contains(contentType, known) {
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
		parsed, err = value.FromJSON([]byte(strings.TrimPrefix(body, "\uFEFF")))
	case "yaml":
		parsed, err = yaml.Load("response", value.Text{S: body})
	case "xml":
		parsed, err = fromXML(body)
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
func fromXML(body string) (any, error) {
	decoder := xml.NewDecoder(strings.NewReader(body))
	decoder.CharsetReader = func(name string, input io.Reader) (io.Reader, error) {
		rest, err := io.ReadAll(input)
		if err != nil || utf8.Valid(rest) { // The response's own charset has been applied.
			return bytes.NewReader(rest), err
		}
		text, err := charset.Decode(name, string(rest))
		return strings.NewReader(text), err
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
