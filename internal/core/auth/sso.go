package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/brine-sh/brine/internal/core/auth/backend"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// A single sign-on has two requests, which may reach different servers. The first gives the browser or the command a
// signed ticket, from which any server can work out the login's proofs. The second is a Login with that ticket.

const (
	// EauthSSO is the backend that admits people through an OpenID Connect provider.
	EauthSSO = "sso"
	// SSOPath is where a browser starts. The provider sends it back to SSOPath + "/callback".
	SSOPath = "/ui/login/sso"
	// TicketLife is how long a single sign-on may take.
	TicketLife     = 15 * time.Minute
	ticketAudience = "brine-sso"
)

// ErrNoSSO means that the settings have no single sign-on.
var ErrNoSSO = errors.New("this server has no single sign-on: its external_auth has no 'sso'")

type ticket struct {
	jwt.RegisteredClaims
	// DeviceCode is "" for a browser.
	DeviceCode string `json:"device_code,omitempty"`
}

func newSSO(cfg *config.Config, section *value.Dict) (*backend.SSO, error) {
	// Any other backend's section ignores what it does not know. Here a misspelt claim would change who is who.
	options := value.NewDict()
	for key, option := range section.All() {
		if strings.HasPrefix(value.Str(key), "^") {
			options.Set(key, option)
		}
	}
	settings, _, err := decl.Bind[backend.SSOSettings](nil, options)
	if settings, err = validated(settings, err); err != nil {
		return nil, err
	}
	// A request's Host header is the sender's word, so it cannot say where a login's code is to go.
	public, err := url.Parse(cfg.Opts.GetString("public_url"))
	if err != nil || public.Host == "" || !slices.Contains([]string{"http", "https"}, public.Scheme) {
		return nil, errors.New("the setting 'public_url' must be the server's address, such as https://brine.example.com")
	}
	public.Path = path.Join("/", public.Path, SSOPath, "callback")
	return &backend.SSO{SSOSettings: settings, Callback: public.String()}, nil
}

// SSOLink is SSOPath at the address to which the provider will send the browser back, or "" without single sign-on.
func (s *Service) SSOLink() string {
	if s.sso == nil || !s.HTTP.Sessions {
		return ""
	}
	return strings.TrimSuffix(s.sso.Callback, "/callback")
}

func newTicket() ticket {
	return ticket{RegisteredClaims: jwt.RegisteredClaims{
		ID: rand.Text(), Audience: jwt.ClaimStrings{ticketAudience},
		ExpiresAt: jwt.NewNumericDate(time.Now().Add(TicketLife)),
	}}
}

func (s *Service) proofsOf(t ticket) backend.Proofs {
	return backend.Proofs{
		State: s.mac("sso state " + t.ID), Nonce: s.mac("sso nonce " + t.ID), Verifier: s.mac("sso verifier " + t.ID),
	}
}

// BrowserLogin is a single sign-on that goes on at the provider's URL, and comes back with State.
type BrowserLogin struct{ URL, State, Ticket string }

// StartBrowserLogin starts the authorisation code flow.
func (s *Service) StartBrowserLogin(ctx context.Context) (started BrowserLogin, err error) {
	issued := newTicket()
	proofs := s.proofsOf(issued)
	err = s.askProvider(ctx, func(ctx context.Context) (err error) {
		started.URL, err = s.sso.BrowserURL(ctx, proofs)
		return err
	})
	if err != nil {
		return started, err
	}
	started.State = proofs.State
	started.Ticket, err = s.signClaims(issued)
	return started, err
}

// DeviceLogin is a single sign-on that the user confirms at URL. Meanwhile its command offers Ticket every Interval
// seconds.
type DeviceLogin struct {
	URL, UserCode, Ticket string
	Interval              int
}

// StartDeviceLogin starts the device flow.
func (s *Service) StartDeviceLogin(ctx context.Context, address string) (started DeviceLogin, err error) {
	issued := newTicket()
	// Anyone may ask, and each start is stored by the provider.
	if !s.deviceStarts.record(attemptOf(Credentials{User: issued.ID}, address), true) {
		return started, ErrThrottled
	}
	err = s.askProvider(ctx, func(ctx context.Context) error {
		answer, err := s.sso.StartDevice(ctx, s.proofsOf(issued))
		if err == nil {
			issued.DeviceCode = answer.DeviceCode
			started = DeviceLogin{
				URL: cmp.Or(answer.VerificationURIComplete, answer.VerificationURI), UserCode: answer.UserCode,
				Interval: cmp.Or(int(answer.Interval), 5),
			}
		}
		return err
	})
	if err != nil {
		return started, err
	}
	started.Ticket, err = s.signClaims(issued)
	return started, err
}

func (s *Service) askProvider(ctx context.Context, ask func(context.Context) error) error {
	if s.SSOLink() == "" {
		return ErrNoSSO
	}
	ctx, done, err := s.awaitTurn(ctx, EauthSSO)
	if err == nil {
		defer done()
		err = ask(ctx)
	}
	if err != nil && !errors.Is(err, backend.ErrNoDeviceFlow) {
		s.log.Error("a single sign-on could not start", "cause", err)
		return ErrBackend
	}
	return err
}

// checkTicket ends a single sign-on.
func (s *Service) checkTicket(ctx context.Context, offered Credentials) (admission, error) {
	var held ticket
	if s.sso == nil {
		return admission{}, refusal("external_auth has no such backend")
	}
	if err := s.parseClaims(offered.Ticket, ticketAudience, &held); err != nil {
		return admission{}, refusal("the login's ticket is not valid, or has expired")
	}
	var person backend.Person
	var err error
	if held.DeviceCode != "" {
		person, err = s.sso.CheckDevice(ctx, s.proofsOf(held), held.DeviceCode)
	} else {
		person, err = s.sso.CheckCode(ctx, s.proofsOf(held), offered.Code)
	}
	if err == nil && !isUserName(person.User) {
		err = refusal("the name cannot be a user's")
	}
	offered.User = person.User
	return admission{
		user: person.User, groups: person.Groups, life: s.lifeOf(offered),
		detail: fmt.Sprintf("subject %s, groups %q", person.Subject, person.Groups),
	}, err
}
