package client

import (
	"context"
	"errors"
	"net/http"
)

// Credentials are a user's name and password, a CI job's OIDC token, or a single sign-on's ticket.
type Credentials struct {
	EAuth    string `json:"eauth"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	Token    string `json:"token,omitempty"`
	Ticket   string `json:"ticket,omitempty"`
}

// Session is what a login gives.
type Session struct {
	Token string `json:"token"`
	User  string `json:"user"`
	// Expire is in Unix seconds.
	Expire float64 `json:"expire"`
}

// Login opens a session, which the client then uses.
func (c *Client) Login(ctx context.Context, credentials Credentials) (Session, error) {
	var answer struct {
		Return []Session `json:"return"`
	}
	if err := c.Call(ctx, http.MethodPost, "/login", credentials, &answer); err != nil {
		return Session{}, err
	}
	if len(answer.Return) == 0 || answer.Return[0].Token == "" {
		return Session{}, errors.New("the answer to the login holds no token")
	}
	c.token = answer.Return[0].Token
	return answer.Return[0], nil
}

// Logout ends the client's session.
func (c *Client) Logout(ctx context.Context) error {
	return c.Call(ctx, http.MethodPost, "/logout", struct{}{}, new(any))
}
