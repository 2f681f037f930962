package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTokensInAQueryAreHidden(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:pw@host/a":                       "https://<redacted>@host/a",
		"ssh://git@host/a":                           "ssh://git@host/a",
		"https://host/a?page=2&monkey=1":             "https://host/a?page=2&monkey=1",
		"'https://host/a?private_token=t0&ref=main'": "'https://host/a?private_token=<redacted>&ref=main'",
		"https://host/a?v=1&X-Amz-Signature=ab gone": "https://host/a?v=1&X-Amz-Signature=<redacted> gone",
	} {
		assert.Equal(t, want, HideLogins(text))
		assert.Equal(t, want, HideLogins(want))
	}
}
