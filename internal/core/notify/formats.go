package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/brine-sh/brine/internal/sys/version"
)

// format is one kind of destination.
type format struct {
	send    func(context.Context, endpoint, *message) error
	schemes []string
	// usualURL, if set, is the service's public address.
	usualURL string
	// needsSecret says what the secret is, unless it may be left out.
	needsSecret string
	// kinds are those that `when` may name, and usualKinds its default.
	kinds, usualKinds []string
	// settings are those that only this format has.
	settings []string
	// needsCommit limits it to the chains that a push began.
	needsCommit bool
	// keepsState says that a message replaces what the one before it said, so that an old one must not come later.
	keepsState bool
	// These may be nil. implied gives the kinds to add to `when`.
	implied  func(*destination) []string
	check    func(*destination) error
	checkKey func(string) error
}

var (
	webSchemes = []string{"https", "http"}
	allKinds   = []string{kindFailure, kindRecovery, kindSuccess, kindApproval, kindAgentDown, kindDrift}
	usualKinds = []string{kindFailure, kindRecovery}
)

func formats() map[string]format {
	return map[string]format{
		"email": emailFormat(), "github": githubFormat(), "pagerduty": pagerDutyFormat(), "slack": slackFormat(),
		"webhook": webhookFormat(),
	}
}

type object = map[string]any

const longestAnswer = 4 << 10

// A redirect is a failure: following it would turn the POST into a GET, or take the message elsewhere.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func postJSON(ctx context.Context, to *url.URL, header http.Header, content any, final ...int) error {
	body, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return post(ctx, to, header, body, final...)
}

// post takes the statuses that, beside 410, mean that the same message would never be taken.
func post(ctx context.Context, to *url.URL, header http.Header, body []byte, final ...int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "brine/"+version.String())
	maps.Copy(request.Header, header)
	answer, err := client.Do(request)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return withAddress.Err
	} else if err != nil {
		return err
	}
	defer answer.Body.Close()
	// The status alone decides.
	said, _ := io.ReadAll(io.LimitReader(answer.Body, longestAnswer))
	if answer.StatusCode/100 == 2 {
		return nil
	}
	return &refusal{
		error:      fmt.Errorf("%s %s", answer.Status, said),
		final:      answer.StatusCode == http.StatusGone || slices.Contains(final, answer.StatusCode),
		retryAfter: retryAfter(answer.Header.Get("Retry-After")),
	}
}

func retryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32)
	return time.Duration(seconds) * time.Second
}
