package notify

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/store"
)

func read(t *testing.T, dir, entry string) (*Settings, error) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, "master"), []byte("notify:\n  it: "+entry), 0o600))
	cfg, err := config.Load(config.Server, dir)
	require.NoError(t, err)
	return ReadSettings(cfg)
}

func destinationOf(t *testing.T, entry string, details ...any) *destination {
	s, err := read(t, t.TempDir(), fmt.Sprintf(entry, details...))
	require.NoError(t, err)
	return s.destinations[0]
}

func TestBadSettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	for entry, want := range map[string]string{
		"https://h/HUSH":                                         "must be a mapping",
		"{format: teams, url: 'https://h/HUSH'}":                 "format must be one of email, github",
		"{format: slack}":                                        "needs a url",
		"{url: 'ftp://h/HUSH'}":                                  "must begin with https:// or http://",
		"{url: 'https://h:x/HUSH'}":                              "must begin with",
		"{url: 'https://h', url_file: f}":                        "either as text or as a file",
		"{url_file: missing}":                                    "no such file",
		"{url: 'https://h', wen: [failure]}":                     "did you mean 'when'",
		"{url: 'https://h', when: [doubt]}":                      "not 'doubt'",
		"{url: 'https://h', secret: 'HUSH!'}":                    "whsec_",
		"{url: 'https://h', secret: 123}":                        "in quotes",
		"{url: 'https://h', to: a@b}":                            "only for the format email",
		"{url: 'https://h', give_up_after: -1}":                  "negative",
		"{format: pagerduty}":                                    "needs an integration key",
		"{format: pagerduty, secret: HUSH, severity: x}":         "severity must be",
		"{format: pagerduty, secret: HUSH, when: [success]}":     "not 'success'",
		"{format: email, url: 'smtp://h', from: a@b}":            "'to' must list",
		`{format: email, url: 'smtp://h', to: a@b, from: "a\n"}`: "'from' must be",
	} {
		_, err := read(t, t.TempDir(), entry)
		require.ErrorContains(t, err, want, entry)
		assert.Contains(t, err.Error(), "master:1: notify: it: ")
		assert.NotContains(t, err.Error(), "HUSH")
	}
}

type request struct {
	*http.Request
	json object
}

func serve(t *testing.T, answer http.HandlerFunc) (url string, got chan request) {
	got = make(chan request, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		each := request{Request: r}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&each.json))
		got <- each
		if answer != nil {
			answer(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, got
}

const hostile = "<!here> @channel <https://evil.example|x> 🐛\r\nBcc: eve@evil.example\r\n.\r\n=?utf-8?q?a=0Db?= "

func hostileMessage() *message {
	m := &message{
		Kind: kindFailure, Time: time.Now(), Summary: strings.Repeat(hostile, 20), Text: strings.Repeat(hostile, 100),
		Agents: []trace.AgentError{{Agent: "web1", Error: hostile}}, Link: "https://brine.example.com/ui/events/1",
		Commit: &commit{"acme/shop", strings.Repeat("a", 40)},
	}
	m.seal()
	return m
}

func TestFilesAreReadForEachTryAndEachKeySigns(t *testing.T) {
	url, got := serve(t, nil)
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	write("url", "\ufeff"+url+"/old\r\n")
	write("keys", "whsec_b2xk\r\n")
	s, err := read(t, dir, "{url_file: url, secret_file: keys}")
	require.NoError(t, err)
	write("url", url+"/new")
	write("keys", "whsec_b2xk\n\nwhsec_bmV3\n")
	require.Nil(t, s.destinations[0].try(t.Context(), hostileMessage()))
	sent := <-got
	assert.Equal(t, "/new", sent.URL.Path)
	assert.Regexp(t, `^v1,\S+ v1,\S+$`, sent.Header.Get("webhook-signature"))
}

func TestAnAnswerDecidesTheNextTry(t *testing.T) {
	const asked = 90 * time.Second
	for status, want := range map[int]time.Duration{302: asked, 400: asked, 410: 0, 429: asked} {
		url, got := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", "90")
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "Cannot POST "+r.URL.Path+"\x00", status)
		})
		fault := destinationOf(t, "{url: '%s/HUSH'}", url).try(t.Context(), hostileMessage())
		require.NotNil(t, fault)
		assert.Len(t, got, 1)
		assert.Regexp(t, fmt.Sprintf(`^%d .* Cannot POST \*{10}\x{fffd}$`, status), fault.Error())
		assert.Equal(t, want, pauseAfter(store.Message{TimeLeft: time.Hour}, fault))
		assert.Zero(t, pauseAfter(store.Message{TimeLeft: -1}, fault))
	}
}

func TestSlackParsesOnlyOurLink(t *testing.T) {
	url, got := serve(t, nil)
	require.Nil(t, destinationOf(t, "{format: slack, url: '%s'}", url).try(t.Context(), hostileMessage()))
	sent := (<-got).json
	texts := []any{sent["text"]}
	for _, block := range sent["blocks"].([]any)[:2] {
		text := block.(object)["text"].(object)
		assert.Equal(t, "plain_text", text["type"])
		texts = append(texts, text["text"])
	}
	for _, text := range texts {
		assert.NotRegexp(t, `[<>]|://|@\w`, text)
		assert.LessOrEqual(t, len(text.(string)), 3000)
	}
}

func TestGitHubGetsAStatusWithinItsLimits(t *testing.T) {
	url, got := serve(t, nil)
	d := destinationOf(t, "{format: github, url: '%s/api/v3', secret: t}", url)
	require.Nil(t, d.try(t.Context(), hostileMessage()))
	sent := <-got
	assert.Equal(t, "/api/v3/repos/acme/shop/statuses/"+strings.Repeat("a", 40), sent.URL.Path)
	assert.Equal(t, "Bearer t", sent.Header.Get("Authorization"))
	assert.Equal(t, "failure", sent.json["state"])
	assert.LessOrEqual(t, utf8.RuneCountInString(sent.json["description"].(string)), 140)
	assert.NotContains(t, sent.json["description"], "🐛")
	for _, repository := range []string{"acme/..", "../user", "acme/shop/issues", "acme/shop?x", "acme"} {
		assert.False(t, commit{repository, strings.Repeat("a", 40)}.isWellFormed(), repository)
	}
}

func TestATestOfPagerDutyResolvesItself(t *testing.T) {
	url, got := serve(t, nil)
	m := hostileMessage()
	m.Kind = kindTest
	require.Nil(t, destinationOf(t, "{format: pagerduty, url: '%s', secret: k}", url).try(t.Context(), m))
	assert.Equal(t, "trigger", (<-got).json["event_action"])
	assert.Equal(t, object{"event_action": "resolve", "dedup_key": m.ID, "routing_key": "k"}, (<-got).json)
}

// relay takes one mail, and refuses any recipient named nobody.
func relay(t *testing.T) (address string, commands chan string, data chan []byte) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	commands, data = make(chan string, 20), make(chan []byte, 1)
	go func() {
		defer close(commands)
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		peer := textproto.NewConn(conn)
		for reply := "220 ready"; peer.PrintfLine("%s", reply) == nil; {
			line, err := peer.ReadLine()
			if err != nil {
				return
			}
			commands <- line
			reply = map[string]string{"EHLO": "250-hi\r\n250 AUTH PLAIN", "AUTH": "235 in", "QUIT": "221 bye"}[line[:4]]
			if strings.Contains(line, "nobody") {
				reply = "550 unknown"
			} else if line == "DATA" && peer.PrintfLine("354 go on") == nil {
				text, _ := peer.ReadDotBytes()
				data <- text
			}
			if reply == "" {
				reply = "250 ok"
			}
		}
	}()
	return listener.Addr().String(), commands, data
}

func TestAMailHasOnlyOurHeaders(t *testing.T) {
	address, commands, data := relay(t)
	d := destinationOf(t, "{format: email, url: 'smtp://bot@%s', secret: pw, from: 'Brine <b@x.example>', "+
		"to: [a@x.example, nobody@x.example]}", address)
	m := hostileMessage()
	fault := d.try(t.Context(), m)
	require.NotNil(t, fault)
	assert.True(t, fault.final)
	assert.Contains(t, fault.Error(), "nobody@x.example: 550")
	var said []string
	for line := range commands {
		said = append(said, line)
	}
	assert.Equal(t, []string{
		"AUTH PLAIN " + base64.StdEncoding.EncodeToString([]byte("\x00bot\x00pw")), "MAIL FROM:<b@x.example>",
		"RCPT TO:<a@x.example>", "RCPT TO:<nobody@x.example>", "DATA", "QUIT",
	}, said[1:])
	letter, err := mail.ReadMessage(bufio.NewReader(strings.NewReader(string(<-data))))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"Auto-Submitted", "Content-Transfer-Encoding", "Content-Type", "Date", "From",
		"Message-Id", "Mime-Version", "Subject", "To",
	}, slices.Sorted(maps.Keys(letter.Header)))
	assert.Equal(t, "<"+m.ID+"@x.example>", letter.Header.Get("Message-Id"))
	subject, err := new(mime.WordDecoder).DecodeHeader(letter.Header.Get("Subject"))
	require.NoError(t, err)
	assert.NotRegexp(t, `[\r\n]|=\?`, subject)
	body, err := io.ReadAll(quotedprintable.NewReader(letter.Body))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(body), "://"))
	assert.True(t, strings.HasSuffix(string(body), m.Link+"\n"))
}
