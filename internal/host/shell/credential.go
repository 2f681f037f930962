package shell

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"sync"
)

// Redacted stands for a secret, as it does in Salt.
const Redacted = "<redacted>"

// A web URL's user name is often a token. In other URLs only a login with a password is secret.
var loginInURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(https?://)[^/\s]+@|(://)[^/\s:@]*:[^/\s]*@`)
})

// Redact hides the login of every URL in text.
func Redact(text string) string {
	// Every comment of a state run comes here, and few hold a URL.
	if !strings.Contains(text, "@") || !strings.Contains(text, "://") {
		return text
	}
	return loginInURL().ReplaceAllString(text, "${1}${2}"+Redacted+"@")
}

// RedactEach returns the texts, each with its logins hidden.
func RedactEach(texts []string) []string {
	hidden := make([]string, len(texts))
	for i, text := range texts {
		hidden[i] = Redact(text)
	}
	return hidden
}

// RedactExit hides logins in a program's complaint, and returns the same error.
func RedactExit(err error) error {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		exit.Complaint = Redact(exit.Complaint)
	}
	return err
}

// LendCredential writes content to a temporary file that only the user of a command can read. The caller removes it.
func LendCredential(ctx context.Context, user string, content []byte) (string, error) {
	account := Account{UID: -1, GID: -1}
	if user = cmp.Or(user, DefaultUser(ctx)); user != "" {
		var err error
		if account, err = LookupUser(ctx, user); err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp("", "brine-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Chown(account.UID, account.GID), file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}
