package webhooks

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/sys/awsapi"
)

func TestAQueuedMessageWhoseCertificateDoesNotExistCannotLoop(t *testing.T) {
	f := newFakeSNS(t)
	q := queue{name: "/sns", hook: f.hooks["sns"]}
	sentAgo := func(age time.Duration) awsapi.Message {
		sent := time.Now().Add(-age)
		return awsapi.Message{ID: "1", Sent: sent, Body: fmt.Sprintf(`{"Type": "Notification", "MessageId": "1",
			"TopicArn": %q, "Message": "", "Timestamp": %q, "SignatureVersion": "2", "Signature": "AAAA",
			"SigningCertURL": "%s/SimpleNotificationService-0.pem"}`, snsTopic, sent.Format(time.RFC3339), snsAt)}
	}
	for _, f.status = range []int{0, 429, 500} {
		_, err := f.deliveryOf(t.Context(), q, sentAgo(2*time.Hour))
		require.Error(t, err, "an outage refuses nothing")
	}
	f.status = 404
	_, err := f.deliveryOf(t.Context(), q, sentAgo(time.Minute))
	require.Error(t, err)
	made, err := f.deliveryOf(t.Context(), q, sentAgo(2*time.Hour))
	require.NoError(t, err)
	assert.Equal(t, refusedTag, made.Event.Tag)
	assert.Contains(t, made.Event.Data.GetString("reason"), "certificate could not be fetched")
}

func TestTheEngineTakesNoMessagesForRepeatsByIdsThatAreNotText(t *testing.T) {
	accepted, err := saltsEngine{}.verify(&delivery{nesting: 10, body: func() ([]byte, error) {
		return []byte(`{"TopicArn": "orders", "MessageId": 7}`), nil
	}})
	require.NoError(t, err)
	assert.Empty(t, accepted.keys)
}
