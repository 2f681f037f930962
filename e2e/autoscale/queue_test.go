package autoscale_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// queues is moto's SQS. The server reaches it through a front that can refuse to delete.
type queues struct {
	*cloud
	refusesDeletes atomic.Bool
	refusedDeletes atomic.Int64
}

func startQueues(t *testing.T, c *cloud, names ...string) *queues {
	q := &queues{cloud: c}
	moto, err := url.Parse(c.moto)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(moto)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("X-Amz-Target"), "Delete") && q.refusesDeletes.Load() {
			q.refusedDeletes.Add(1)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	t.Setenv("AWS_ENDPOINT_URL_SQS", front.URL)
	for _, name := range names {
		// A message that is not deleted comes again after a second.
		q.ask(t, "AmazonSQS.CreateQueue", object{"QueueName": name, "Attributes": object{"VisibilityTimeout": "1"}})
	}
	return q
}

func queueARN(name string) string { return fmt.Sprintf("arn:aws:sqs:%s:%s:%s", region, account, name) }

// ask calls one of moto's JSON APIs.
func (q *queues) ask(t *testing.T, target string, input object) (answer any) {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, q.moto, strings.NewReader(jsonOf(t, input)))
	require.NoError(t, err)
	service := map[bool]string{true: "sqs", false: "events"}[strings.HasPrefix(target, "AmazonSQS")]
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/"+service+"/aws4_request")
	request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	request.Header.Set("X-Amz-Target", target)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, string(body))
	require.NoError(t, json.Unmarshal(body, &answer))
	return answer
}

func jsonOf(t *testing.T, data any) string {
	text, err := json.Marshal(data)
	require.NoError(t, err)
	return string(text)
}

func (q *queues) url(name string) string { return q.moto + "/" + account + "/" + name }

func (q *queues) send(t *testing.T, name string, bodies ...string) {
	for _, body := range bodies {
		q.ask(t, "AmazonSQS.SendMessage", object{"QueueUrl": q.url(name), "MessageBody": body})
	}
}

func (q *queues) awaitEmpty(t *testing.T, name string) {
	t.Helper()
	harness.Until(t, "the queue "+name+" is empty", func() bool {
		counts := harness.Dig(q.ask(t, "AmazonSQS.GetQueueAttributes",
			object{"QueueUrl": q.url(name), "AttributeNames": []string{"All"}}), "Attributes").(object)
		return counts["ApproximateNumberOfMessages"] == "0" && counts["ApproximateNumberOfMessagesNotVisible"] == "0"
	})
}

// eventsSoFar returns the data of all events with this tag.
func (w world) eventsSoFar(tag string) (all []any) {
	marker := w.Hook("marker", object{})
	for text := range w.Events("*") {
		var event object
		require.NoError(w.t, json.Unmarshal([]byte(text), &event))
		if event["tag"] == tag {
			all = append(all, event["data"])
		} else if event["id"] == marker {
			return all
		}
	}
	require.FailNow(w.t, "the stream of events ended")
	return nil
}

func TestQueues(t *testing.T) {
	w := world{t: t, cloud: startCloud(t), keys: t.TempDir()}
	q := startQueues(t, w.cloud, "open", "crash", "signed", "legacy")
	w.makeKeys()
	w.serveSNS()
	w.Fleet = harness.Start(t, harness.Spec{Server: object{
		"webhooks": object{
			"open":   object{"verify": "sqs", "queue": queueARN("open")},
			"crash":  object{"verify": "sqs", "queue": queueARN("crash")},
			"absent": object{"verify": "sqs", "queue": queueARN("absent")},
			"signed": object{"verify": "sns", "topics": []string{topic}, "queue": queueARN("signed")},
		},
		"engines":            []any{object{"sqs_events": object{"queue": "legacy", "profile": "mine"}}},
		"mine":               object{"keyid": "testing", "key": "testing", "region": region},
		"sqs.message_format": "json",
	}})
	latestReason := func(w world, hook string) (reason string) {
		harness.Until(w.t, hook+" has a refusal", func() bool {
			reason, _ = harness.Dig(w.Runner("hooks.status", nil), hook, "latest", 0, "reason").(string)
			return reason != ""
		})
		return reason
	}

	t.Run("every kind of message is one event", func(t *testing.T) {
		w := w.in(t)
		news := q.call(t, "sns", "CreateTopic", "TopicArn", "Name", "news")
		q.call(t, "sns", "Subscribe", "", "TopicArn", news, "Protocol", "sqs", "Endpoint", queueARN("open"))
		q.call(t, "sns", "Publish", "", "TopicArn", news, "Message", `{"from": "sns"}`)
		q.ask(t, "AWSEvents.PutRule", object{"Name": "all", "EventPattern": `{"source": ["shop"]}`})
		q.ask(t, "AWSEvents.PutTargets", object{"Rule": "all", "Targets": []any{object{"Id": "1", "Arn": queueARN("open")}}})
		q.ask(t, "AWSEvents.PutEvents",
			object{"Entries": []any{object{"Source": "shop", "DetailType": "Sale", "Detail": `{"from": "bridge"}`}}})
		q.send(t, "open", `{"from": "raw"}`, "two\r\nlines")
		q.awaitEmpty(t, "open")
		events := w.eventsSoFar("salt/netapi/hook/open")
		require.Len(t, events, 4)
		assert.Equal(t, "sns", harness.Dig(events, 0, "message", "from"))
		assert.Equal(t, news, harness.Dig(events, 0, "post", "TopicArn"))
		assert.NotContains(t, jsonOf(t, events[0]), "Unsubscribe")
		assert.Equal(t, "bridge", harness.Dig(events, 1, "post", "detail", "from"))
		assert.Equal(t, "raw", harness.Dig(events, 2, "message", "from"))
		assert.Equal(t, "two\r\nlines", harness.Dig(events, 3, "body"))

		// SNS and EventBridge may each put one message into the queue twice.
		q.send(t, "open", harness.Dig(events, 0, "body").(string), harness.Dig(events, 1, "body").(string))
		q.awaitEmpty(t, "open")
		assert.Len(t, w.eventsSoFar("salt/netapi/hook/open"), 4)
		assert.Equal(t, http.StatusForbidden, w.HTTP(http.MethodPost, "/hook/open", object{}).Status)
	})

	t.Run("a foreign or malformed message is recorded, and leaves the queue", func(t *testing.T) {
		w := w.in(t)
		good, foreign := w.envelope("web", "i-1", nil), w.envelope("web", "i-2", nil)
		foreign["TopicArn"], foreign["UnsubscribeURL"] = topic+"-of-others", "https://"+snsHost+"/?Action=Unsubscribe"
		q.send(t, "signed", jsonOf(t, foreign), jsonOf(t, good))
		q.awaitEmpty(t, "signed")
		q.send(t, "open", `{"cut": `)
		q.awaitEmpty(t, "open")
		refused := w.eventsSoFar("brine/queue/refused")
		require.Len(t, refused, 2)
		assert.Contains(t, harness.Dig(refused, 0, "reason"), "is not among the hook's topics")
		assert.Equal(t, foreign["Message"], harness.Dig(refused, 0, "message", "Message"))
		assert.NotContains(t, jsonOf(t, refused[0]), "Unsubscribe")
		assert.Equal(t, `{"cut": `, harness.Dig(refused, 1, "message"))
		assert.Equal(t, harness.Dig(refused, 1, "reason"), latestReason(w, "/open"))

		// The same message by HTTPS is a repeat.
		assert.Equal(t, http.StatusOK, w.HTTP(http.MethodPost, "/hook/signed", good).Status)
		assert.Len(t, w.eventsSoFar("salt/netapi/hook/signed"), 1)
	})

	t.Run("a queue that cannot be read is named", func(t *testing.T) {
		assert.Contains(t, latestReason(w.in(t), "/absent"), "does not exist")
	})

	t.Run("the engine's settings give its events", func(t *testing.T) {
		q.send(t, "legacy", `{"version": 2}`)
		q.awaitEmpty(t, "legacy")
		events := w.in(t).eventsSoFar("salt/engine/sqs")
		require.Len(t, events, 1)
		assert.Equal(t, object{"version": 2.0}, harness.Dig(events, 0, "message"))
	})

	t.Run("a crash between the commit and the delete makes no second event", func(t *testing.T) {
		w := w.in(t)
		q.refusesDeletes.Store(true)
		q.send(t, "crash", "once")
		harness.Until(t, "the server tries to delete", func() bool { return q.refusedDeletes.Load() > 0 })
		assert.Len(t, w.eventsSoFar("salt/netapi/hook/crash"), 1)
		w.Server.Kill()
		q.refusesDeletes.Store(false)
		w.StartServer()
		q.awaitEmpty(t, "crash")
		assert.Len(t, w.eventsSoFar("salt/netapi/hook/crash"), 1)
	})
}
