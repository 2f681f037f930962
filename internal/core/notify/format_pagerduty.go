package notify

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
)

// pagerDutyFormat sends to the Events API v2. An incident is one alert, whose dedup_key is the incident's id.
func pagerDutyFormat() format {
	return format{
		send: sendToPagerDuty, schemes: webSchemes, usualURL: "https://events.pagerduty.com/v2/enqueue",
		needsSecret: "an integration key", settings: []string{"severity"}, keepsState: true,
		kinds: []string{kindFailure, kindRecovery, kindAgentDown, kindDrift}, usualKinds: []string{kindFailure},
		implied: func(*destination) []string { return []string{kindRecovery} },
		check: func(d *destination) error {
			if !slices.Contains([]string{"critical", "error", "warning", "info"}, d.Severity) {
				return errors.New("severity must be critical, error, warning or info")
			}
			return nil
		},
	}
}

func sendToPagerDuty(ctx context.Context, to endpoint, m *message) error {
	keys := m.Incidents
	if len(keys) == 0 {
		keys = []string{m.ID}
	}
	var events []object
	if m.Kind != kindRecovery {
		events = append(events, object{
			"event_action": "trigger", "dedup_key": keys[0], "client": "brine", "client_url": m.Link,
			"links": []object{{"href": m.Link, "text": "Open in brine"}},
			"payload": object{
				"summary": disarm(m.Summary), "source": disarm(cmp.Or(listOf(idsOf(m.Agents)), "brine")),
				"severity": to.Severity, "timestamp": m.Time.Format("2006-01-02T15:04:05.000Z"), "class": m.Kind,
				"custom_details": object{"details": disarm(m.details()), "count": max(m.Count, 1)},
			},
		})
	}
	if m.Kind == kindRecovery || m.Kind == kindTest {
		for _, key := range keys {
			events = append(events, object{"event_action": "resolve", "dedup_key": key})
		}
	}
	for _, event := range events {
		event["routing_key"] = to.keys[0]
		if err := postJSON(ctx, to.url, nil, event, http.StatusBadRequest); err != nil {
			return err
		}
	}
	return nil
}
