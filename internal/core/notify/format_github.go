package notify

import (
	"context"
	"net/http"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// GitHub refuses a description of more than 140 characters, or with one that takes four bytes.
const (
	longestDescription = 137
	lastThreeByteRune  = 0xffff
)

// githubFormat sets the status of the commit whose push began a chain.
func githubFormat() format {
	return format{
		send: sendToGitHub, schemes: webSchemes, usualURL: "https://api.github.com", needsSecret: "a token",
		settings: []string{"context"}, needsCommit: true, keepsState: true,
		kinds: []string{kindFailure, kindSuccess}, usualKinds: []string{kindFailure, kindSuccess},
		implied: func(d *destination) []string {
			// A status that has been set to pending must come to an end.
			if d.wants(kindFailure) && d.wants(kindSuccess) {
				return []string{kindBegun}
			}
			return nil
		},
	}
}

func sendToGitHub(ctx context.Context, to endpoint, m *message) error {
	state := map[string]string{
		kindBegun: "pending", kindFailure: "failure", kindSuccess: "success", kindTest: "success",
	}
	description := strings.Map(func(char rune) rune {
		if char > lastThreeByteRune {
			return '?'
		}
		return char
	}, strings.TrimPrefix(m.Summary, m.Subject+" "))
	status := object{
		"state": state[m.Kind], "context": to.Context, "target_url": m.Link,
		"description": value.Shorten(disarm(description), longestDescription),
	}
	if m.Kind == kindTest {
		status["context"] = to.Context + "/test"
	}
	return postJSON(ctx, to.url.JoinPath("repos", m.Commit.Repository, "statuses", m.Commit.SHA), http.Header{
		"Authorization": {"Bearer " + to.keys[0]}, "Accept": {"application/vnd.github+json"},
		"X-Github-Api-Version": {"2022-11-28"},
	}, status, http.StatusUnprocessableEntity)
}
