package webhooks

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	// SNS waits 15 s for an answer, which may need two requests of ours.
	amazonTimeout       = 6 * time.Second
	largestAmazonAnswer = 64 << 10
	fetchBurst          = 10
)

// errDeclined is SNS's answer for a certificate that it does not have, or a subscription's token that has expired.
var errDeclined = errors.New("declined")

var certificatePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/SimpleNotificationService-[0-9A-Za-z]{1,128}\.pem$`)
})

// amazon makes the requests that an SNS hook needs. They honour HTTPS_PROXY and SSL_CERT_FILE.
type amazon struct {
	client *http.Client
	// certificates, by address, holds only what SNS itself has served, and so stays small.
	certificates sync.Map
	fetches      singleflight.Group
	// allowance keeps a flood of made-up addresses from becoming a flood of requests.
	allowance *rate.Limiter
}

func newAmazon() *amazon {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &amazon{
		client: &http.Client{Timeout: amazonTimeout, CheckRedirect: stay}, allowance: rate.NewLimiter(1, fetchBurst),
	}
}

func (a *amazon) certificate(ctx context.Context, host, address string) (*x509.Certificate, error) {
	if path, onHost := strings.CutPrefix(address, "https://"+host); !onHost || !certificatePath().MatchString(path) {
		return nil, unauthorised("the SigningCertURL %.200q is not a certificate at https://%s", address, host)
	}
	if known, cached := a.certificates.Load(address); cached {
		return known.(*x509.Certificate), nil
	}
	fetched, err, _ := a.fetches.Do(address, func() (any, error) {
		return a.fetchCertificate(context.WithoutCancel(ctx), address)
	})
	if err != nil {
		// SNS sends again only after a 5xx.
		return nil, postpone("the signing certificate could not be fetched", err)
	}
	return fetched.(*x509.Certificate), nil
}

func (a *amazon) fetchCertificate(ctx context.Context, address string) (*x509.Certificate, error) {
	if !a.allowance.Allow() {
		return nil, errors.New("too many unknown certificates were asked for")
	}
	text, err := a.get(ctx, address)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("the answer is not a PEM certificate")
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err == nil {
		a.certificates.Store(address, certificate)
	}
	return certificate, err
}

func (a *amazon) confirm(ctx context.Context, host, address string) error {
	if !strings.HasPrefix(address, "https://"+host+"/") {
		return unauthorised("the SubscribeURL is not at https://%s", host)
	}
	if _, err := a.get(ctx, address); err != nil {
		return postpone("the subscription could not be confirmed", err)
	}
	return nil
}

// get keeps the address, which may hold a token, out of its error.
func (a *amazon) get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the address is malformed")
	}
	response, err := a.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if status := response.StatusCode; status/100 == 4 && status != http.StatusTooManyRequests {
		return nil, fmt.Errorf("%s %w with %s", request.Host, errDeclined, response.Status)
	} else if status != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.Host, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, largestAmazonAnswer))
}
