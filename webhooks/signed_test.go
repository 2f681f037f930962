package webhooks

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/store"
)

// listener is a handler on a real database, for which no token is valid.
type listener struct {
	*testing.T
	*Handler
}

func settingsOf(t *testing.T, dir, settings string) (Settings, error) {
	opts, err := yaml.Load("master", value.Text{S: settings})
	require.NoError(t, err)
	cfg, err := config.FromDict(config.Server, dir, opts.(*value.Dict))
	require.NoError(t, err)
	return ReadSettings(cfg, slog.New(slog.DiscardHandler))
}

func listen(t *testing.T, settings string) listener {
	t.Parallel()
	db, err := store.Open(t.Context(), testdb.New(t), store.Options{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(db.Close)
	read, err := settingsOf(t, t.TempDir(), settings)
	require.NoError(t, err)
	log := slog.New(slog.DiscardHandler)
	return listener{t, &Handler{
		Settings: read, Store: db, Auth: &auth.Service{}, Refusals: monitor.NewRefusals(read.Hooks(), db, log),
		Bodies: httpbody.NewIntake(t.TempDir()), Log: log,
	}}
}

func (l listener) post(path, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, "/hook/"+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer := httptest.NewRecorder()
	l.ServeHTTP(answer, request)
	return answer
}

func (l listener) event(answer *httptest.ResponseRecorder) store.Event {
	l.Helper()
	require.Equal(l, http.StatusOK, answer.Code, answer.Body.String())
	var said struct{ Event string }
	require.NoError(l, json.Unmarshal(answer.Body.Bytes(), &said))
	event, err := l.Store.Event(l.Context(), said.Event)
	require.NoError(l, err)
	return event
}

func (l listener) outcomeOf(event store.Event) string {
	uptakes, err := l.Store.Uptakes(l.Context(), event.ID)
	require.NoError(l, err)
	return uptakes[event.ID].Outcome
}

func (l listener) refusedBy(hook string) store.Refusals {
	statuses, err := l.Refusals.Statuses(l.Context())
	require.NoError(l, err)
	for _, status := range statuses {
		if status.Hook == hook {
			return status.Refusals
		}
	}
	return store.Refusals{}
}

func TestGitHubsPublishedSignature(t *testing.T) {
	l := listen(t, `webhooks: {github: {verify: github, secret: [next, "It's a Secret to Everybody"]}}`)
	const signed = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	first := l.event(l.post("github", "Hello, World!", "X-Hub-Signature-256", signed, "X-GitHub-Delivery", "1",
		"X-GitHub-Event", "ping"))
	assert.Equal(t, store.HookTaken, l.outcomeOf(first))
	replay := l.event(l.post("github/other", "Hello, World!", "X-Hub-Signature-256", signed, "X-GitHub-Delivery", "2"))
	assert.Equal(t, first.ID, replay.ID, "neither the id nor the path is signed")
	assert.Contains(t, l.refusedBy("/github").Latest[0].Reason, "came first as salt/netapi/hook/github;")
	assert.Equal(t, 401, l.post("github", "Hello, World?", "X-Hub-Signature-256", signed).Code)
	assert.Equal(t, 401, l.post("github", "Hello, World!", "X-Hub-Signature-256", "sha256=").Code)
	assert.Equal(t, 401, l.post("github", "Hello, World!").Code)
}

func TestGitHubsFormsAndLargeBodies(t *testing.T) {
	l := listen(t, `webhooks: {github: {verify: github, secret: s}, open: {verify: none}}`)
	send := func(body, contentType string) *httptest.ResponseRecorder {
		return l.post("github", body, "Content-Type", contentType, "X-Hub-Signature-256",
			"sha256="+hex.EncodeToString(signature([]byte("s"), []byte(body))))
	}
	form := l.event(send("payload="+url.QueryEscape(`{"ref": "a&b +c"}`), "application/x-www-form-urlencoded"))
	assert.Equal(t, "a&b +c", form.Data.GetDict("post").GetString("ref"))
	large := `{"x": "` + strings.Repeat("x", 3<<20) + `"}`
	assert.Equal(t, 200, send(large, "application/json").Code)
	assert.Equal(t, 413, l.post("open", large).Code)
	assert.Equal(t, 413, send(strings.Repeat("x", largestPush+1), "text/plain").Code)
}

func TestStandardWebhooksPublishedSignature(t *testing.T) {
	const secret, signed = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
	const id, stamp = "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330"
	assert.True(t, signsStandard(secret, id, stamp, []byte(`{"test": 2432232314}`), "v1a,AAAA "+signed))
	assert.False(t, signsStandard(secret, id, stamp, []byte(`{"test": 2432232315}`), signed))
}

func TestGitLabsTokenAndSigningToken(t *testing.T) {
	l := listen(t, `webhooks: {gitlab: {verify: gitlab, secret: [hush, whsec_a2V5]}}`)
	first := l.event(l.post("gitlab", "{}", "X-Gitlab-Token", "hush", "Idempotency-Key", "1"))
	assert.NotContains(t, value.Repr(first.Data), "hush")
	assert.Equal(t, first.ID, l.event(l.post("gitlab", "{}", "X-Gitlab-Token", "hush", "Idempotency-Key", "1")).ID)
	assert.Equal(t, 401, l.post("gitlab", "{}", "X-Gitlab-Token", "guess", "Idempotency-Key", "1").Code)
	signedAt := func(moment time.Time) *httptest.ResponseRecorder {
		stamp := strconv.FormatInt(moment.Unix(), 10)
		return l.post("gitlab", "{}", "Webhook-Id", "m", "Webhook-Timestamp", stamp,
			"Webhook-Signature", "v1,"+
				base64.StdEncoding.EncodeToString(signature([]byte("key"), []byte("m."+stamp+".{}"))))
	}
	assert.Equal(t, l.event(signedAt(time.Now())).ID, l.event(signedAt(time.Now().Add(-time.Minute))).ID)
	assert.Equal(t, 401, signedAt(time.Now().Add(time.Hour)).Code)
}

func TestGitLabItselfGetsNoVerdictThatCouldTurnItsHookOff(t *testing.T) {
	l := listen(t, `webhooks: {gitlab: {verify: gitlab, secret: hush}}`)
	answerTo := func(program string) string {
		return l.post("gitlab?wait=0.01", "{}", "X-Gitlab-Token", "hush", "User-Agent", program).Body.String()
	}
	assert.Contains(t, answerTo("curl/8.5.0"), `"verdict"`)
	assert.Regexp(t, `^{"success": true, "event": "[^"]+"}$`, answerTo("GitLab/18.2.0"))
}

func TestPasswords(t *testing.T) {
	l := listen(
		t, `webhooks: {a: {verify: bearer, secret: hush}, b: {verify: bearer, secret: hush, header: x-api-key}, c: {verify: basic, secret: "me:hush"}}`)
	const bridged = `{"id": "1", "source": "aws.ec2", "detail-type": "x"}`
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:hush"))
	for path, header := range map[string][]string{
		"a": {"Authorization", "Bearer hush"}, "b": {"X-Api-Key", "hush"}, "c": {"Authorization", basic},
	} {
		event := l.event(l.post(path, bridged, header...))
		assert.NotContains(t, value.Repr(event.Data), header[1])
		assert.Equal(t, event.ID, l.event(l.post(path, bridged, header...)).ID, "EventBridge's id")
		assert.Equal(t, 401, l.post(path, "{}").Code)
		assert.Equal(t, 401, l.post(path, "{}", header[0], header[1]+"x").Code)
	}
	assert.Contains(t, l.post("c", "{}").Header().Get("WWW-Authenticate"), "Basic")
}

func TestASecretFileIsReadForEachDelivery(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(file, []byte("\ufeffold\r\n\r\nnew\r\n"), 0o600))
	l := listen(t, fmt.Sprintf(`webhooks: {a: {verify: gitlab, secret_file: %q}}`, file))
	statuses := func() []int {
		return []int{l.post("a", "", "X-Gitlab-Token", "old").Code, l.post("a", "", "X-Gitlab-Token", "new").Code}
	}
	assert.Equal(t, []int{200, 200}, statuses())
	require.NoError(t, os.WriteFile(file, []byte("new"), 0o600))
	assert.Equal(t, []int{401, 200}, statuses())
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	assert.Equal(t, []int{503, 503}, statuses())
	assert.Contains(t, l.refusedBy("/a").Latest[0].Reason, "holds no secret")
}

func TestTheLongestListedPathDecides(t *testing.T) {
	l := listen(
		t, "rest_cherrypy: {webhook_disable_auth: true}\nwebhooks: {/a/: {verify: none}, a/b: {verify: gitlab, secret: s}}")
	for path, status := range map[string]int{
		"a": 200, "a/bc": 200, "a/b": 401, "a/b/c": 401, "a%2Fb": 401, "a/x/../b": 401, "ab": 401, "a/..": 401,
	} {
		assert.Equal(t, status, l.post(path, "").Code, path)
	}
}

func TestAFloodOfRefusalsIsCountedAndLittleKept(t *testing.T) {
	l := listen(t, `webhooks: {a: {verify: gitlab, secret: s}}`)
	for i := range 150 {
		l.post(fmt.Sprintf("a/%d", i), "")
		l.post(fmt.Sprintf("%d%%00%%ff", i), "")
		if i%60 == 0 {
			l.refusedBy("/a")
		}
	}
	for _, hook := range []string{"/a", store.UnlistedHooks} {
		assert.Equal(t, 150, l.refusedBy(hook).Count)
		assert.Len(t, l.refusedBy(hook).Latest, store.RefusalsKept)
	}
	assert.Equal(t, "/a/149", l.refusedBy("/a").Latest[0].Path)
	assert.Contains(t, l.refusedBy("/a").Latest[0].Reason, "X-Gitlab-Token is missing")
}

func TestUnfitHooksAreNamed(t *testing.T) {
	for hook, cause := range map[string]string{
		"{verify: githb}":                     "did you mean 'github'",
		"{verify: github}":                    "needs a secret",
		"{verify: github, secret: ''}":        "not empty",
		"{verify: github, secret: 1.10}":      "put it in quotes",
		"{verify: github, secret_file: gone}": "no such file",
		"{verify: github, secrte: x}":         "'secrte' is unknown",
		"{verify: none, secret: x}":           "would not check",
		"{verify: sns}":                       "needs topics",
		"{verify: sns, topics: fleet}":        "is not one topic's ARN",
		"{verify: sqs}":                       "queue is missing",
		"{verify: sqs, queue: fleet}":         "is not one queue's ARN",
		"{verify: none, queue: fleet}":        "queue is only for",
		"{verify: basic, secret: x}":          "user:password",
		"{verify: standard, secret: 'a b'}":   "base64",
		"":                                    "verify",
	} {
		_, err := settingsOf(t, t.TempDir(), "webhooks:\n  a: "+hook)
		if assert.Error(t, err, hook) {
			assert.Contains(t, strings.ToLower(err.Error()), strings.ToLower(cause))
		}
	}
}

// fakeSNS signs messages, and answers the hook's own requests in place of the network.
type fakeSNS struct {
	listener
	key     *rsa.PrivateKey
	pem     string
	status  int
	visited []string
}

const snsTopic, snsAt = "arn:aws:sns:us-east-1:123456789012:fleet", "https://sns.us-east-1.amazonaws.com"

func newFakeSNS(t *testing.T) *fakeSNS {
	l := listen(t, "webhooks: {sns: {verify: sns, topics: ['"+snsTopic+"']}}")
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	f := &fakeSNS{
		listener: l, key: key, status: 200,
		pem: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
	}
	l.hooks["sns"].sender.(sns).amazon.client.Transport = f
	return f
}

func (f *fakeSNS) RoundTrip(r *http.Request) (*http.Response, error) {
	f.visited = append(f.visited, r.URL.String())
	if f.status == 0 {
		return nil, errors.New("no route")
	}
	return &http.Response{
		StatusCode: f.status, Header: http.Header{"Location": {snsAt + "/moved"}},
		Body: io.NopCloser(strings.NewReader(f.pem)),
	}, nil
}

func (f *fakeSNS) send(fields map[string]any, headers ...string) *httptest.ResponseRecorder {
	message := map[string]any{"Type": "Notification", "MessageId": rand.Text(), "TopicArn": snsTopic,
		"Message":   `{"a": 1}`,
		"Timestamp": time.Now().UTC().Format(time.RFC3339), "SignatureVersion": "2",
		"SigningCertURL": snsAt + "/SimpleNotificationService-1.pem"}
	maps.Copy(message, fields)
	digest := crypto.SHA256.New()
	for _, name := range []string{
		"Message", "MessageId", "Subject", "SubscribeURL", "Timestamp", "Token", "TopicArn", "Type",
	} {
		if message[name] != nil {
			fmt.Fprintf(digest, "%s\n%s\n", name, message[name])
		}
	}
	signed, err := rsa.SignPKCS1v15(nil, f.key, crypto.SHA256, digest.Sum(nil))
	require.NoError(f, err)
	message["Signature"] = signed
	body, err := json.Marshal(message)
	require.NoError(f, err)
	return f.post("sns", string(body), headers...)
}

func TestSNSEventsHoldNothingThatEndsASubscription(t *testing.T) {
	f := newFakeSNS(t)
	event := f.event(f.send(map[string]any{"Subject": nil, "UnsubscribeURL": snsAt + "/?hush"},
		"X-Amz-Sns-Subscription-Arn", "hush"))
	assert.Equal(t, 1, event.Data.GetDict("message").Get("a"))
	assert.Equal(t, store.ReactionFailed, f.outcomeOf(event))
	assert.NotContains(t, value.Repr(event.Data), "hush")
	assert.Equal(t, "plain", f.event(f.send(map[string]any{"Subject": "", "Message": "plain"})).Data.Get("message"))
	for _, kind := range []string{"UnsubscribeConfirmation", "SubscriptionConfirmation"} {
		event = f.event(f.send(map[string]any{
			"Type": kind, "Token": "hush", "SubscribeURL": snsAt + "/?Token=hush&" + kind,
		}))
		assert.NotContains(t, value.Repr(event.Data), "hush")
		assert.Equal(t, store.HookTaken, f.outcomeOf(event))
	}
	assert.Equal(t, []string{
		snsAt + "/SimpleNotificationService-1.pem", snsAt + "/?Token=hush&SubscriptionConfirmation",
	}, f.visited)
	f.status = 0
	assert.Equal(t, 503, f.send(map[string]any{
		"Type": "SubscriptionConfirmation", "Token": "hush", "SubscribeURL": snsAt + "/?Token=hush",
	}).Code)
	assert.Equal(t, "the subscription could not be confirmed: no route", f.refusedBy("/sns").Latest[0].Reason)
}

func TestSNSIsRefusedBeforeAnyRequestIsMade(t *testing.T) {
	f := newFakeSNS(t)
	for _, fields := range []map[string]any{
		{"TopicArn": snsTopic + "2"}, {"SignatureVersion": "3"}, {"Type": "Other"}, {"MessageId": nil},
		{"Timestamp": time.Now().Add(-2 * snsOldest).Format(time.RFC3339)},
		{"SigningCertURL": snsAt + ".example/SimpleNotificationService-1.pem"},
		{"SigningCertURL": snsAt + "@example/SimpleNotificationService-1.pem"},
		{"SigningCertURL": snsAt + "/SimpleNotificationService-1.pem?x"},
		{"SigningCertURL": "https://sns.us-west-2.amazonaws.com/SimpleNotificationService-1.pem"},
	} {
		assert.Equal(t, 401, f.send(fields).Code, fields)
	}
	assert.Equal(t, 401, f.send(nil, "X-Amz-Sns-Rawdelivery", "true").Code)
	assert.Empty(t, f.visited)
}

func TestSNSIsAskedToRetryWhileItsCertificateCannotBeHad(t *testing.T) {
	f := newFakeSNS(t)
	for _, f.status = range []int{0, 404, 302} {
		assert.Equal(t, 503, f.send(nil).Code)
	}
	assert.Len(t, f.visited, 3, "no redirect is followed")
	f.status = 200
	assert.Equal(t, 200, f.send(nil).Code)
}

func TestGitHubsBodiesRecurOnlyWhereTheyTrulyCan(t *testing.T) {
	l := listen(t, `webhooks: {github: {verify: github, secret: s}}`)
	send := func(kind, id, body string) string {
		signed := "sha256=" + hex.EncodeToString(signature([]byte("s"), []byte(body)))
		return l.event(l.post("github", body, "X-Hub-Signature-256", signed, "X-GitHub-Event", kind,
			"X-GitHub-Delivery", id)).ID
	}
	const removal, push = `{"action": "removed", "member": {"login": "ana"}}`, `{"ref": "refs/heads/main", "after": "6113728"}`
	first, second := send("membership", "1", removal), send("membership", "2", removal)
	assert.NotEqual(t, first, second, "removed, added and removed again")
	assert.Equal(t, second, send("membership", "2", removal), "a redelivery")
	assert.Equal(t, first, send("membership", "", removal), "GitHub always gives an id")
	assert.Equal(t, first, send("team", "3", removal), "a replay as another kind")

	pushed := send("push", "4", push)
	assert.Equal(t, pushed, send("push", "5", push), "a replay")
	assert.Equal(t, pushed, send("membership", "6", push), "a replay as a kind that recurs")

	const rerun, completed = `{"action": "rerequested"}`, `{"action": "completed"}`
	assert.NotEqual(t, send("check_run", "7", rerun), send("check_run", "8", rerun))
	assert.Equal(t, send("check_run", "9", completed), send("check_run", "10", completed))
}

func TestSNSCertificatesComeFromTheTopicsOwnPartition(t *testing.T) {
	for topic, host := range map[string]string{
		"arn:aws-cn:sns:cn-north-1:123456789012:fleet":       "sns.cn-north-1.amazonaws.com.cn",
		"arn:aws-eusc:sns:eusc-de-east-1:123456789012:fleet": "sns.eusc-de-east-1.amazonaws.eu",
		"arn:aws-iso:sns:us-iso-east-1:123456789012:fleet":   "sns.us-iso-east-1.c2s.ic.gov",
	} {
		made, err := newSNS([]string{topic})
		require.NoError(t, err)
		assert.Equal(t, host, made.(sns).hosts[topic])
	}
}
