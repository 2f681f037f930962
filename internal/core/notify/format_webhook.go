package notify

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/sys/standardhook"
)

// webhookFormat follows Standard Webhooks, for which every status but 410 is worth another try.
func webhookFormat() format {
	return format{
		send: sendWebhook, schemes: webSchemes, kinds: allKinds, usualKinds: usualKinds,
		checkKey: standardhook.CheckSecret,
	}
}

func sendWebhook(ctx context.Context, to endpoint, m *message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	header := http.Header{"Webhook-Id": {m.ID}, "Webhook-Timestamp": {now}}
	var signatures []string
	for _, key := range to.keys {
		signature, err := standardhook.Sign(key, m.ID, now, body)
		if err != nil {
			return err
		}
		signatures = append(signatures, signature)
		header.Set("Webhook-Signature", strings.Join(signatures, " "))
	}
	return post(ctx, to.url, header, body)
}
