package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/core/auth/backend"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

const (
	longestName     = 255
	longestPassword = 1024
	checkTimeout    = 30 * time.Second
)

// ErrBadCredentials is the answer to every login that is refused.
var ErrBadCredentials = fmt.Errorf("%w: could not authenticate using provided credentials", ErrUnauthenticated)

// Credentials are what a caller offers to log in.
type Credentials struct {
	Eauth    string `arg:"eauth" help:"The backend."`
	User     string `arg:"username" help:"The user; for oidc, optionally the login to match."`
	Password string `arg:"password" help:"The password."`
	// Token is a CI job's ID token. Clients that know only passwords can send it as one.
	Token string        `arg:"token" help:"For oidc: the ID token."`
	Life  time.Duration `arg:"token_expire" help:"Seconds that the session lasts, if token_expire_user_override allows."`
	// Ticket and Code end a single sign-on. They are no arguments of a chunk, whose runner may have the same names.
	Ticket, Code string
}

// admission is a backend's word for a user.
type admission struct {
	user   string
	groups []string
	life   time.Duration
	// detail is for the audit record.
	detail string
}

// Login checks credentials, and opens a session whose token it returns.
func (s *Service) Login(ctx context.Context, offered Credentials, address string) (*Identity, string, error) {
	identity, admitted, err := s.verify(ctx, offered, address)
	if err != nil {
		return nil, "", err
	}
	stored, token, err := s.issue(ctx, store.Token{
		Eauth: identity.Eauth, User: identity.User, Grants: identity.grants,
	}, admitted.life)
	if err != nil {
		return nil, "", err
	}
	identity, err = s.identityOf(stored, address)
	return identity, token, err
}

// Verify checks credentials for one request, and opens no session.
func (s *Service) Verify(ctx context.Context, offered Credentials, address string) (*Identity, error) {
	identity, _, err := s.verify(ctx, offered, address)
	return identity, err
}

func (s *Service) verify(ctx context.Context, offered Credentials, address string) (*Identity, admission, error) {
	attempt := attemptOf(offered, address)
	if s.throttle.blocks(attempt) {
		return nil, admission{}, ErrThrottled
	}
	identity, admitted, err := s.admit(ctx, offered, address)
	refused := errors.Is(err, backend.ErrRefused)
	// Asking again keeps guesses that were sent all at once from learning more than those sent in turn.
	if !s.throttle.record(attempt, refused || errors.Is(err, backend.ErrSlowDown)) {
		return nil, admission{}, ErrThrottled
	}
	if errors.Is(err, backend.ErrPending) {
		return nil, admission{}, err
	}
	if err == nil {
		s.record(ctx, identity, store.AuditEntry{Action: ActionLogin, Allowed: true, Detail: admitted.detail})
		return identity, admitted, nil
	}
	stranger := &Identity{Eauth: shorten(offered.Eauth), User: shorten(offered.User), Address: address}
	if offered.Eauth == EauthSSO {
		stranger.User = shorten(admitted.user)
	}
	if !refused {
		s.log.Error("a login could not be checked", "eauth", stranger.Eauth, "user", stranger.User, "cause", err)
		return nil, admission{}, ErrBackend
	}
	cause := strings.TrimPrefix(err.Error(), backend.ErrRefused.Error()+": ")
	if admitted.user != "" && admitted.detail != "" {
		cause += "; " + admitted.detail
	}
	s.record(ctx, stranger, store.AuditEntry{Action: ActionLogin, Detail: cause})
	return nil, admission{}, ErrBadCredentials
}

// awaitTurn waits until a backend may be asked, and returns the context in which to do so.
func (s *Service) awaitTurn(ctx context.Context, eauth string) (_ context.Context, done func(), _ error) {
	checking := s.checking
	if eauth == EauthSSO {
		checking = s.checkingSSO
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	select {
	case checking <- struct{}{}:
		return ctx, func() { <-checking; cancel() }, nil
	case <-ctx.Done():
		cancel()
		return nil, nil, ctx.Err()
	}
}

func (s *Service) admit(ctx context.Context, offered Credentials, address string) (*Identity, admission, error) {
	ctx, done, err := s.awaitTurn(ctx, offered.Eauth)
	if err != nil {
		return nil, admission{}, err
	}
	defer done()
	check := s.checkPassword
	switch offered.Eauth {
	case EauthOIDC:
		check = s.checkIDToken
	case EauthSSO:
		check = s.checkTicket
	}
	admitted, err := check(ctx, offered)
	if err != nil {
		return nil, admitted, err
	}
	if offered.Eauth == EauthSSO && !s.mayLogInFrom(admitted.user, address) {
		return nil, admitted, refusal("api_acl does not list this address for the user")
	}
	computers, err := s.computersOf(ctx, offered.Eauth, admitted)
	if err != nil {
		return nil, admitted, err
	}
	grants := value.DictOf(grantGroups, value.From(admitted.groups), grantComputers, computers)
	identity, err := s.identityOf(store.Token{Eauth: offered.Eauth, User: admitted.user, Grants: grants}, address)
	if err != nil {
		return nil, admitted, refusal("external_auth has no entry for the user")
	}
	return identity, admitted, nil
}

// refusal is backend.ErrRefused with a more exact cause, for the audit record.
type refusal string

func (r refusal) Error() string { return string(r) }

func (refusal) Unwrap() error { return backend.ErrRefused }

func (s *Service) checkPassword(ctx context.Context, offered Credentials) (admission, error) {
	checker := s.backends[offered.Eauth]
	switch {
	case checker == nil:
		return admission{}, refusal("external_auth has no such backend")
	case !isUserName(offered.User):
		return admission{}, refusal("the name cannot be a user's")
	// A directory takes an empty password for an anonymous bind, which succeeds.
	case offered.Password == "" || len(offered.Password) > longestPassword:
		return admission{}, refusal("the password is empty or too long")
	}
	groups, err := checker.Check(ctx, offered.User, offered.Password)
	return admission{user: offered.User, groups: groups, life: s.lifeOf(offered)}, err
}

// isUserName also refuses spaces around a name. Directories ignore them, which would let one user go by many.
func isUserName(name string) bool {
	return name != "" && len(name) <= longestName && name == strings.TrimSpace(name) && utf8.ValidString(name) &&
		!strings.ContainsFunc(name, unicode.IsControl)
}

func (p *policy) lifeOf(offered Credentials) time.Duration {
	mayChoose := p.MayChooseLife == true
	if users, ok := p.MayChooseLife.(*value.Dict); ok {
		mayChoose = slices.Contains(value.Strings(users.Get(offered.Eauth)), offered.User)
	}
	if mayChoose && offered.Life >= time.Second {
		return offered.Life
	}
	return p.TokenLife
}

// checkIDToken admits a token by the first login that it matches.
func (s *Service) checkIDToken(ctx context.Context, offered Credentials) (admission, error) {
	token := offered.Token
	if token == "" {
		token = offered.Password
	}
	causes := []string{"no login matches the token"}
	for _, login := range s.logins {
		if offered.User != "" && offered.User != login.name {
			continue
		}
		subject, err := s.oidc.Check(ctx, login.OIDCLogin, token)
		if !errors.Is(err, backend.ErrRefused) {
			return admission{user: login.name, life: login.Expire, detail: subject}, err
		}
		causes = append(causes, login.name+strings.TrimPrefix(err.Error(), backend.ErrRefused.Error()))
	}
	return admission{}, refusal(strings.Join(causes, "; "))
}

// computersOf looks up the agents of the user's rules whose target is a part of the directory.
func (p *policy) computersOf(ctx context.Context, eauth string, admitted admission) (*value.Dict, error) {
	computers := value.NewDict()
	directory, ok := p.backends[eauth].(backend.LDAP)
	if !ok {
		return computers, nil
	}
	rules, _ := p.tables[eauth].For(admitted.user, admitted.groups)
	for _, rule := range rules {
		if rule.Directory != "" {
			ids, err := directory.Computers(ctx, rule.Directory)
			if err != nil {
				return nil, err
			}
			computers.Set(rule.Directory, value.From(ids))
		}
	}
	return computers, nil
}

func shorten(text string) string {
	return text[:min(len(text), longestName)]
}
