package webhooks

import (
	"bytes"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// eventData has the shape that salt-api gives a hook's event.
func eventData(r *http.Request, body []byte, nesting int) (*value.Dict, error) {
	if !utf8.Valid(body) {
		return nil, refuse(http.StatusBadRequest, "the body is not UTF-8")
	}
	post, err := parseBody(r.Header.Get("Content-Type"), body, nesting)
	if err != nil {
		return nil, err
	}
	return value.DictOf("body", string(body), "post", post, "headers", headersOf(r)), nil
}

func parseBody(contentType string, body []byte, nesting int) (post any, err error) {
	body = charset.Bytes(body)
	trimmed := bytes.TrimSpace(body)
	if len(trimmed) == 0 {
		return value.NewDict(), nil
	}
	looksLikeJSON := trimmed[0] == '{' || trimmed[0] == '['
	mediaType, _, _ := mime.ParseMediaType(contentType)
	switch {
	case strings.HasSuffix(mediaType, "json"):
		post, err = value.FromJSONWithin(body, nesting)
	case strings.HasSuffix(mediaType, "yaml"):
		post, err = yaml.Load("the body", value.Text{S: string(body)})
	case mediaType == "application/x-www-form-urlencoded" && !looksLikeJSON:
		post, err = parseForm(string(trimmed))
	case mediaType == "application/x-www-form-urlencoded":
		// It is what curl calls every body that it is not told about.
		post, err = value.FromJSONWithin(body, nesting)
	case mediaType == "" || mediaType == "text/plain":
		// SNS sends JSON as plain text. Anything else is text, as in Salt.
		if post, err = value.FromJSONWithin(body, nesting); err != nil && !looksLikeJSON {
			post, err = string(body), nil
		}
	default:
		return nil, refuse(http.StatusUnsupportedMediaType,
			"a hook takes JSON, YAML, a form or plain text, not %s", mediaType)
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	return post, nil
}

// parseForm keeps the order of the fields, and makes a list of one that is repeated.
func parseForm(body string) (*value.Dict, error) {
	form := value.NewDict()
	for pair := range strings.SplitSeq(body, "&") {
		if pair == "" {
			continue
		}
		escapedName, escapedText, _ := strings.Cut(pair, "=")
		name, err := url.QueryUnescape(escapedName)
		if err != nil {
			return nil, err
		}
		text, err := url.QueryUnescape(escapedText)
		if err != nil {
			return nil, err
		}
		if earlier, repeated := form.Lookup(name); repeated {
			form.Set(name, value.NewList(append(value.Listify(earlier), text)...))
		} else {
			form.Set(name, text)
		}
	}
	return form, nil
}

func headersOf(r *http.Request) *value.Dict {
	headers := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		headers.Set(name, strings.Join(r.Header[name], ", "))
	}
	headers.Delete(reactor.WithheldHeader)
	for _, name := range reactor.SecretHeaders {
		withhold(headers, name)
	}
	headers.Set("Host", r.Host)
	headers.Set("Remote-Addr", peerOf(r))
	return headers
}

// withhold takes a header out of an event, and leaves word of that for the reactor.
func withhold(headers *value.Dict, name string) {
	if _, sent := headers.Delete(name); sent {
		headers.Set(reactor.WithheldHeader, strings.TrimPrefix(headers.GetString(reactor.WithheldHeader)+", "+name, ", "))
	}
}
