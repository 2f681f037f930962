package notify

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Slack refuses a section of more than 3,000 characters.
const longestSection = 2900

// slackFormat posts to an incoming webhook.
func slackFormat() format {
	return format{
		send: sendToSlack, schemes: webSchemes, kinds: allKinds, usualKinds: usualKinds,
		checkKey: func(string) error { return errors.New("the format slack takes no secret; its url is one") },
	}
}

// sendToSlack puts all but brine's own link in plain_text, in which Slack parses nothing. The top-level text is for
// previews, and for the services that imitate Slack and do not draw blocks.
func sendToSlack(ctx context.Context, to endpoint, m *message) error {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	plain := func(text string) object {
		return object{"type": "section", "text": object{
			"type": "plain_text", "emoji": false, "text": value.Shorten(escape(disarm(text)), longestSection),
		}}
	}
	blocks := []object{plain(m.Summary)}
	if details := m.details(); strings.TrimSpace(details) != "" {
		blocks = append(blocks, plain(details))
	}
	blocks = append(blocks, object{"type": "context", "elements": []object{
		{"type": "mrkdwn", "verbatim": true, "text": "<" + escape(m.Link) + "|Open in brine>"},
	}})
	return postJSON(ctx, to.url, nil, object{
		"text": escape(disarm(m.Summary)), "mrkdwn": false, "blocks": blocks,
		"unfurl_links": false, "unfurl_media": false,
	}, http.StatusBadRequest)
}
