package webhooks

// gitlab sends the secret itself, or signs as Standard Webhooks does if the hook has a signing token. It names a
// delivery by Idempotency-Key.
type gitlab struct{ secrets secrets }

func (g gitlab) verify(d *delivery) (verified, error) {
	token := d.Header.Get("X-Gitlab-Token")
	err := unauthorised("X-Gitlab-Token is missing; give the webhook a secret token in GitLab")
	if token != "" {
		err = g.secrets.require(equalTo(token), "X-Gitlab-Token is none of the hook's secrets")
	}
	switch {
	case err == nil:
		return d.plain()
	case d.Header.Get(standardSignature) != "":
		return standard(g).verify(d)
	}
	return verified{}, err
}
