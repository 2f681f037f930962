// Package backend checks users' passwords: against a file, a shared secret, PAM or a directory. It also checks what an
// OpenID Connect provider says of a CI job or a person.
package backend

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
)

// ErrRefused means that the user is unknown or the password wrong. Any other error means that the backend could not
// tell.
var ErrRefused = errors.New("the user is unknown or the password is wrong")

// Backend is one way to check a password.
type Backend interface {
	// Check returns the user's groups if the password is theirs. Neither user nor password is empty.
	Check(ctx context.Context, user, password string) (groups []string, err error)
}

// SharedSecret admits any name with the one password. It is for use behind a proxy that has checked the user.
type SharedSecret string

// Check implements Backend.
func (s SharedSecret) Check(_ context.Context, _, password string) ([]string, error) {
	if !sameSecret(string(s), password) {
		return nil, ErrRefused
	}
	return nil, nil
}

// sameSecret compares hashes, so that its time does not depend even on the lengths.
func sameSecret(a, b string) bool {
	hashA, hashB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(hashA[:], hashB[:]) == 1
}
