// Package auth says who a caller is, what they may start and what they may read, and records what they did.
//
// Every way in ends in an Identity: a password, a CI token or a single sign-on's ticket by Login or Verify, a token by
// Identify, the server's own socket by AdmitPeer. Jobs start through Service.Start, and history is read through a
// Reader.
package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"

	"github.com/brine-sh/brine/internal/core/auth/backend"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/store"
)

var (
	// ErrUnauthenticated means that the caller must log in. Its text never tells which part of a login was wrong.
	ErrUnauthenticated = errors.New("not logged in")
	// ErrThrottled means that too many logins have failed of late.
	ErrThrottled = errors.New("too many logins have failed; try again later")
	// ErrBackend means that a backend could not check a login. The log has the cause.
	ErrBackend = errors.New("the login could not be checked just now; the server's log says why")
)

// Each check may be a process or a slow hash, and anyone can ask for one.
const checksAtOnce = 8

// Service is one server's authority on access.
type Service struct {
	*policy
	HTTP         HTTPSettings
	store        *store.Store
	roster       *roster.Roster
	dispatcher   *dispatch.Dispatcher
	log          *slog.Logger
	signingKey   []byte
	oidc         backend.OIDC
	throttle     *throttle
	deviceStarts *throttle
	// checking bounds the checks under way. Single sign-on has its own, so that a provider that hangs keeps no one from
	// logging in by a password.
	checking, checkingSSO chan struct{}
}

// New compiles external_auth, and takes the key that signs tokens from the database, so that every server has the same.
func New(ctx context.Context, cfg *config.Config, db *store.Store, agents *roster.Roster,
	dispatcher *dispatch.Dispatcher,
	log *slog.Logger,
) (*Service, error) {
	compiled, warnings, err := compilePolicy(cfg)
	if err != nil {
		return nil, err
	}
	overHTTP, err := readHTTPSettings(cfg)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		log.Warn(warning)
	}
	key, err := db.Secret(ctx, "token signing key", func() ([]byte, error) {
		key := make([]byte, 32)
		_, err := rand.Read(key)
		return key, err
	})
	if err != nil {
		return nil, err
	}
	return &Service{
		policy: compiled, HTTP: overHTTP, store: db, roster: agents, dispatcher: dispatcher, log: log, signingKey: key,
		throttle:     newThrottle(compiled.FailureLimit, compiled.FailureWindow),
		deviceStarts: newThrottle(compiled.FailureLimit, compiled.FailureWindow),
		checking:     make(chan struct{}, checksAtOnce), checkingSSO: make(chan struct{}, checksAtOnce),
	}, nil
}

// Check compiles the settings of access without a database, and returns their warnings or their first fault.
func Check(cfg *config.Config) (warnings []string, err error) {
	_, warnings, err = compilePolicy(cfg)
	if err == nil {
		_, err = readHTTPSettings(cfg)
	}
	return warnings, err
}
