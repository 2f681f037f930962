package api

import (
	"cmp"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

const (
	typeJSON = "application/json"
	typeYAML = "application/x-yaml"
	typeForm = "application/x-www-form-urlencoded"
	typeHTML = "text/html"
)

// A client that takes less than a piece in write_timeout has stopped reading, and is dropped.
const pieceSize = 256 << 10

// preferred returns the offer that the Accept header names with the highest weight, or else the first.
func preferred(r *http.Request, offers ...string) string {
	best, highest := offers[0], 0.0
	for part := range strings.SplitSeq(r.Header.Get("Accept"), ",") {
		mediaType, parameters, _ := mime.ParseMediaType(part)
		weight, _ := strconv.ParseFloat(cmp.Or(parameters["q"], "1"), 64)
		if mediaType == "application/yaml" || mediaType == "text/yaml" {
			mediaType = typeYAML
		}
		for _, offer := range offers {
			if mediaType == offer && weight > highest {
				best, highest = offer, weight
			}
		}
	}
	return best
}

func toJSON(v any) ([]byte, error) {
	return value.ToJSON(v, value.JSONOptions{ASCII: true})
}

// reply writes a value as JSON or YAML. It returns an error only if it has written nothing.
func (a *API) reply(w http.ResponseWriter, r *http.Request, status int, body any) (err error) {
	var encoded []byte
	contentType := preferred(r, typeJSON, typeYAML)
	if contentType == typeYAML {
		var text string
		text, err = yaml.Dump(body, yaml.DumpOptions{Style: yaml.Block})
		encoded = []byte(text)
	} else {
		encoded, err = toJSON(body)
	}
	if err != nil {
		return failure(http.StatusNotAcceptable,
			"the reply cannot be written as %s: %v; /stream/jobs gives results one by one", contentType, err)
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	_ = a.begin(w, status, contentType).send(encoded) // There is nobody left to tell.
	return nil
}

// returning answers 200 with Salt's envelope.
func (a *API) returning(w http.ResponseWriter, r *http.Request, result any) error {
	return a.reply(w, r, http.StatusOK, value.DictOf("return", result))
}

// outlet is a reply whose headers have been sent.
type outlet struct {
	w       http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
	sentAt  time.Time
}

func (a *API) begin(w http.ResponseWriter, status int, contentType string) *outlet {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	return &outlet{w: w, control: http.NewResponseController(w), timeout: a.WriteTimeout, sentAt: time.Now()}
}

// beginStream also tells nginx not to hold the reply back.
func (a *API) beginStream(w http.ResponseWriter, contentType string) *outlet {
	w.Header().Set("X-Accel-Buffering", "no")
	return a.begin(w, http.StatusOK, contentType)
}

var errClientGone = errors.New("the client has gone, or has stopped reading")

// send writes and flushes.
func (o *outlet) send(data []byte) error {
	// Over HTTP/2 a deadline ends a stream even while it is idle.
	defer func() { _ = o.control.SetWriteDeadline(time.Time{}) }()
	for len(data) > 0 {
		_ = o.control.SetWriteDeadline(time.Now().Add(o.timeout))
		written, err := o.w.Write(data[:min(len(data), pieceSize)])
		if err != nil {
			return errClientGone
		}
		data = data[written:]
	}
	o.sentAt = time.Now()
	if o.control.Flush() != nil {
		return errClientGone
	}
	return nil
}

// Proxies drop a connection that is quiet for long.
const keepAliveEvery = 15 * time.Second

// keepAlive sends filler if nothing has been sent of late.
func (o *outlet) keepAlive(filler string) error {
	if time.Since(o.sentAt) < keepAliveEvery {
		return nil
	}
	return o.send([]byte(filler))
}

func unixSeconds(moment time.Time) any {
	if moment.IsZero() {
		return nil
	}
	return float64(moment.UnixMicro()) / 1e6
}

func timestamp(moment *time.Time) any {
	if moment == nil {
		return nil
	}
	return moment.UTC().Format(time.RFC3339Nano)
}
