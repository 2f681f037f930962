package webhooks

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASchemaIsCheckedAfterTheSender(t *testing.T) {
	l := listen(t, `webhooks: {deploy: {verify: bearer, secret: a-long-secret, schema: {required: [version]}}}`)
	assert.Equal(t, 401, l.post("deploy", `{}`).Code)
	assert.Equal(t, 422, l.post("deploy", `{}`, "Authorization", "Bearer a-long-secret").Code)
	assert.Equal(t, "'version' is required", l.refusedBy("/deploy").Latest[0].Reason)
	l.event(l.post("deploy", `{"version": 1}`, "Authorization", "Bearer a-long-secret"))
	assert.Empty(t, l.Actions(), "no form can give the secret")

	_, err := settingsOf(t, t.TempDir(), `webhooks: {deploy: {verify: token, schema: {requierd: [version]}}}`)
	assert.ErrorContains(t, err, "in the webhook 'deploy': schema: 'requierd' is not a keyword")
}
