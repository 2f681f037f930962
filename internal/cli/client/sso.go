package client

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// slowDownBy is the device flow's step for a provider that is asked too often.
const slowDownBy = 5 * time.Second

// LoginByDevice opens a session by single sign-on. It calls tell with the page and the code for the user, and waits
// until they have confirmed it there.
func (c *Client) LoginByDevice(ctx context.Context, tell func(url, code string)) (Session, error) {
	var started struct {
		URL, Code, Ticket string
		Interval          int
	}
	if err := c.Call(ctx, http.MethodPost, "/login/device", struct{}{}, &started); err != nil {
		return Session{}, err
	}
	tell(started.URL, started.Code)
	for interval := time.Duration(max(started.Interval, 1)) * time.Second; ; {
		if err := retry.Pause(ctx, interval); err != nil {
			return Session{}, err
		}
		var opened Session
		err := persist(ctx, time.Now().Add(resendFor), func() (err error) {
			opened, err = c.Login(ctx, Credentials{EAuth: "sso", Ticket: started.Ticket})
			return err
		})
		failure, _ := errors.AsType[*stream.Failure](err)
		if failure == nil || failure.Status != http.StatusConflict {
			return opened, err
		}
		if failure.Field == "interval" {
			interval += slowDownBy
		}
	}
}
