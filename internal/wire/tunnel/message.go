// Package tunnel carries small POST requests, any number at once, over one WebSocket.
//
// It is an agent's usual way to its server: an idle HTTP/2 connection costs the server three times the memory, and each
// request twice the writes. Routes, tokens and answers are those of plain HTTPS, which serves wherever a tunnel cannot.
//
// Each binary message is a line, header lines, an empty line and a body. The line is "NUMBER PATH" in a request,
// "NUMBER STATUS" in its answer, and "NUMBER" alone to cancel. Status 0 says to ask again outside the tunnel.
package tunnel

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"
	"strings"
)

const (
	// Larger requests and streamed answers would hold up the others, so they go outside.
	largestBody   = 64 << 10
	largestStream = 256 << 10
	largestHead   = 8 << 10

	statusAskOutside = 0
)

var errMalformed = errors.New("a message in the tunnel is malformed")

type message struct {
	number uint64
	// subject is a path, a status, or "" to cancel.
	subject string
	header  http.Header
	body    []byte
}

func (m message) encode() []byte {
	out := strconv.AppendUint(make([]byte, 0, 32+512*len(m.header)+len(m.body)), m.number, 10)
	if m.subject != "" {
		out = append(append(out, ' '), m.subject...)
	}
	for name, values := range m.header {
		for _, value := range values {
			out = append(append(append(append(out, '\n'), name...), ": "...), value...)
		}
	}
	return append(append(out, "\n\n"...), m.body...)
}

func decode(data []byte) (m message, err error) {
	head, body, whole := bytes.Cut(data, []byte("\n\n"))
	if !whole || len(head) > largestHead {
		return m, errMalformed
	}
	first, fields, _ := strings.Cut(string(head), "\n")
	number, subject, _ := strings.Cut(first, " ")
	m = message{subject: subject, header: http.Header{}, body: body}
	if m.number, err = strconv.ParseUint(number, 10, 64); err != nil {
		return m, errMalformed
	}
	for field := range strings.Lines(fields) {
		name, value, named := strings.Cut(strings.TrimSuffix(field, "\n"), ": ")
		if !named {
			return m, errMalformed
		}
		m.header.Add(name, value)
	}
	return m, nil
}

// fits tells whether a request can be written as a message.
func fits(request *http.Request) bool {
	size := len(request.URL.Path)
	for name, values := range request.Header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \n")
			if strings.Contains(value, "\n") {
				return false
			}
		}
	}
	return request.Method == http.MethodPost && request.GetBody != nil && request.ContentLength <= largestBody &&
		size < largestHead/2
}
