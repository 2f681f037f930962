package httpbody_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/httpbody"
)

// begin sends a request's headers to a server that takes 1,000 bytes.
func begin(t *testing.T, framing string) net.Conn {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := httpbody.Read(w, r, 1000)
		assert.ErrorIs(t, err, httpbody.ErrTooLarge)
		httpbody.Refuse(w, r, http.StatusRequestEntityTooLarge, func() {
			w.Header().Set("Content-Length", "9")
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			_, _ = io.WriteString(w, "too large")
		})
	}))
	t.Cleanup(server.Close)
	connection, err := net.Dial("tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	_, err = fmt.Fprintf(connection, "POST / HTTP/1.1\r\nHost: brine\r\nConnection: close\r\n%s\r\n\r\n", framing)
	require.NoError(t, err)
	return connection
}

func requireRefusal(t *testing.T, connection net.Conn) {
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
	assert.Equal(t, "too large", string(body))
}

func TestAClientThatSendsAllBeforeItReadsGetsTheAnswer(t *testing.T) {
	body := strings.Repeat("x", 32<<20)
	for framing, sent := range map[string]string{
		fmt.Sprint("Content-Length: ", len(body)): body,
		"Transfer-Encoding: chunked":              fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(body), body),
	} {
		connection := begin(t, framing)
		_, err := io.WriteString(connection, sent)
		require.NoError(t, err, framing)
		requireRefusal(t, connection)
	}
}

func TestTheAnswerComesFirstAndTheDrainEnds(t *testing.T) {
	connection := begin(t, "Content-Length: 1000000000000")
	requireRefusal(t, connection)
	var err error
	for sent, block := 0, make([]byte, 1<<20); err == nil && sent < 1000; sent++ {
		_, err = connection.Write(block)
	}
	assert.Error(t, err, "the server took a gigabyte")
}
