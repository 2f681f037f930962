package render

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja"
)

// Timeout is the setting render_timeout. One that is wrong fails the rendering itself.
func Timeout(opts *value.Dict) time.Duration {
	if seconds, _ := positiveSetting(opts, "render_timeout"); seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return jinja.DefaultTime
}

// WithTimeout returns a context that ends at render_timeout, so that it also stops the functions that a template calls.
func WithTimeout(ctx context.Context, opts *value.Dict) (context.Context, context.CancelFunc) {
	limit := Timeout(opts)
	return context.WithTimeoutCause(ctx, limit, tookTooLong(limit))
}

type tookTooLong time.Duration

func (t tookTooLong) Error() string {
	return fmt.Sprintf("rendering took longer than the limit of %s (render_timeout)", time.Duration(t))
}
