package shell

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/brine-sh/brine/internal/data/secret"
)

// RedactExit hides logins in a program's complaint, and returns the same error.
func RedactExit(err error) error {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		exit.Complaint = secret.HideLogins(exit.Complaint)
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
