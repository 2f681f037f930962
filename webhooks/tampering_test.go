package webhooks

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSNSTakesSHA1OnceAndNothingAltered(t *testing.T) {
	f := newFakeSNS(t)
	stamp := time.Now().UTC().Format(time.RFC3339)
	digest := crypto.SHA1.New()
	fmt.Fprintf(
		digest, "Message\nup\nMessageId\n1\nSubject\nZürich\nTimestamp\n%s\nTopicArn\n%s\nType\nNotification\n",
		stamp, snsTopic)
	signed, err := rsa.SignPKCS1v15(rand.Reader, f.key, crypto.SHA1, digest.Sum(nil))
	require.NoError(t, err)
	body := func(message string, signature []byte) string {
		text, err := json.Marshal(map[string]any{
			"Type": "Notification", "MessageId": "1", "TopicArn": snsTopic, "Subject": "Zürich", "Message": message,
			"Timestamp": stamp, "SignatureVersion": "1", "Signature": signature,
			"SigningCertURL": snsAt + "/SimpleNotificationService-1.pem",
		})
		require.NoError(t, err)
		return string(text)
	}
	assert.Equal(t, 401, f.post("sns", body("down", signed)).Code)
	assert.Equal(t, 401, f.post("sns", body("up", []byte{})).Code)
	assert.Equal(t, f.event(f.post("sns", body("up", signed))).ID, f.event(f.post("sns", body("up", signed))).ID)
}

func TestAStandardWebhookMustBeRecent(t *testing.T) {
	l := listen(t, `webhooks: {standard: {verify: standard, secret: whsec_a2V5}}`)
	for age, status := range map[time.Duration]int{time.Minute: 200, 20 * time.Minute: 401} {
		stamp := strconv.FormatInt(time.Now().Add(-age).Unix(), 10)
		signed := base64.StdEncoding.EncodeToString(signature([]byte("key"), []byte("m."+stamp+".{}")))
		answer := l.post("standard", "{}", "Webhook-Id", "m", "Webhook-Timestamp", stamp, "Webhook-Signature", "v1,"+signed)
		assert.Equal(t, status, answer.Code, age)
	}
}
