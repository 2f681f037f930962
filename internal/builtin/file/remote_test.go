package file

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// speakFTP serves the payload as pub/app.bin, and a part of it as any file with cut in its name.
func speakFTP(control net.Conn, data net.Listener) {
	defer control.Close()
	say := func(reply string) { _, _ = io.WriteString(control, reply+"\r\n") }
	say("220 ready")
	for lines := bufio.NewScanner(control); lines.Scan(); {
		verb, _, _ := strings.Cut(lines.Text(), " ")
		reply := cmp.Or(map[string]string{
			"USER fred": "331 go on", "PASS p@ss": "230 in", "TYPE I": "200 binary",
		}[lines.Text()], "530 no")
		switch verb {
		case "EPSV":
			reply = fmt.Sprintf("229 passive (|||%d|)", data.Addr().(*net.TCPAddr).Port)
		case "RETR":
			connection, err := data.Accept()
			if err != nil {
				return
			}
			if strings.Contains(lines.Text(), "cut") || lines.Text() == "RETR pub/app.bin" {
				say("150 sending")
				_, _ = io.WriteString(connection, payload)
				reply = map[string]string{"RETR pub/app.bin": "226 done", "RETR cut": "426 aborted"}[lines.Text()]
			}
			_ = connection.Close()
		}
		if reply == "" {
			return
		}
		say(reply)
	}
}

func TestFTP(t *testing.T) {
	b, control, data := newBench(t), listen(t), listen(t)
	go func() {
		for connection, err := control.Accept(); err == nil; connection, err = control.Accept() {
			go speakFTP(connection, data)
		}
	}()
	path, site := b.put("f", "old"), "ftp://fred:p%40ss@"+control.Addr().String()
	b.refuses("426", "file.managed", "name", path, "source", site+"/cut", "skip_verify", true)
	b.refuses("did not confirm", "file.managed", "name", path, "source", site+"/cut-silently", "skip_verify", true)
	b.refuses("ftp://<redacted>@", "file.managed", "name", path, "source", site+"/none", "skip_verify", true)
	b.refuses("unable to verify", "file.managed", "name", path, "source", site+"/pub/app.bin")
	b.Converges("file.managed", "name", path, "source", site+"/pub/app.bin", "source_hash", payloadHash)
	assert.Equal(t, payload, b.read("f"))
}

func TestS3(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch signature := r.Header.Get("Authorization"); {
		case !strings.Contains(signature, "/eu-west-1/s3/aws4_request"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(http.StatusBadRequest)
		case !strings.Contains(signature, "Credential=OURS/"):
			w.WriteHeader(http.StatusForbidden)
		case r.RequestURI == "/builds/app%201%2B2.bin":
			_, _ = io.WriteString(w, payload)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	b := newBench(t)
	b.Host.Pillar = statetest.Pillar{Dict: value.DictOf("s3", value.DictOf(
		"keyid", "THEIRS", "key", "secret", "service_url", server.Listener.Addr().String(), "path_style", true,
		"https_enable", false))}
	arguments := []any{
		"name", b.put("f", "old"), "source", value.NewList("s3://builds/none", "s3://builds/app 1+2.bin"),
		"source_hash", payloadHash,
	}
	b.refuses("cannot fetch s3://builds/none: HTTP 403", "file.managed", arguments...)
	b.Host.Opts.Set("s3.keyid", "OURS")
	b.Converges("file.managed", arguments...)
	assert.Equal(t, payload, b.read("f"))
}
