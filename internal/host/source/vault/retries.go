package vault

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/retry"
)

const mostRetries = 10

// retries is the section client, with saltext-vault's defaults.
type retries struct {
	_ struct{} `under:"vault" prefix:"client:"`

	ConnectTimeout time.Duration `arg:"connect_timeout" default:"9.2" help:"Seconds to wait for a connection."`
	ReadTimeout    time.Duration `arg:"read_timeout" default:"30" help:"Seconds to wait for an answer."`
	Most           int           `arg:"max_retries" default:"5" help:"How often a request is tried again, at most 10."`
	Factor         time.Duration `arg:"backoff_factor" default:"0.1" help:"Seconds from which the pauses grow: 2, 3, 5 and 8 times this, and so on."`
	LongestPause   time.Duration `arg:"backoff_max" default:"10" help:"The longest pause, in seconds."`
	Jitter         time.Duration `arg:"backoff_jitter" default:"0.2" help:"The most seconds that are added to a pause at random."`
	Writes         bool          `arg:"retry_post" help:"Also try again a change to a secret that broke off, although it may have been made."`
	Statuses       []string      `arg:"retry_status" default:"[412, 500, 502, 503, 504]" help:"The statuses after which a request is tried again. 429 always is one."`
	HeedRetryAfter bool          `arg:"respect_retry_after" default:"true" help:"Wait as long as the header Retry-After asks."`
	LongestAfter   time.Duration `arg:"retry_after_max" default:"60" help:"The most seconds to wait for that header."`
}

func readRetries(section *value.Dict) (retries, error) {
	r, err := decl.Pick[retries](section)
	if err == nil && (r.ConnectTimeout <= 0 || r.ReadTimeout <= 0) {
		err = errors.New("connect_timeout and read_timeout must be above 0")
	}
	r.Most, r.Jitter = min(r.Most, mostRetries), max(r.Jitter, 0)
	return r, err
}

// do makes an attempt, and again while its fault may pass. The pauses grow as Fibonacci's numbers do.
func (r retries) do(ctx context.Context, repeatable bool, attempt func() error) error {
	pause, next := 2*r.Factor, 3*r.Factor
	for done := 0; ; done++ {
		err := attempt()
		if done >= r.Most || !r.mayPass(err, repeatable || r.Writes) {
			return err
		}
		wait := min(pause+rand.N(r.Jitter+1), r.LongestPause)
		if refused, ok := errors.AsType[*refusal](err); ok && r.HeedRetryAfter && refused.retryAfter > 0 {
			wait = min(refused.retryAfter, r.LongestAfter)
		}
		if !retry.Sleep(ctx, wait) {
			return err
		}
		pause, next = next, pause+next
	}
}

// mayPass tells whether another attempt could help, and would be safe. A request that is not repeatable is tried again
// only if Vault cannot have acted on it.
func (r retries) mayPass(err error, repeatable bool) bool {
	if refused, ok := errors.AsType[*refusal](err); ok {
		listed := slices.Contains(r.Statuses, strconv.Itoa(refused.status))
		return refused.status == http.StatusTooManyRequests ||
			listed && (repeatable || refused.status == http.StatusPreconditionFailed)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return true
	}
	_, broke := errors.AsType[*brokenError](err)
	return broke && repeatable
}
