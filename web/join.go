package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// joinSection is the part of the Keys page that is about join tokens.
type joinSection struct {
	MayMake bool
	// Tokens are the newest of those that can still admit a host.
	Tokens []tokenRow
}

type tokenRow struct {
	store.JoinToken
	MayRevoke bool
}

func (v *visit) joinSection() (shown joinSection, err error) {
	shown.MayMake = v.may(wire.KindRunner, "join.token", nil) && v.reader.MayAdmit("*") == nil
	if !v.may(wire.KindRunner, "join.list", nil) {
		return shown, nil
	}
	tokens, err := v.Fleet.JoinTokens(v.ctx)
	for _, token := range tokens {
		if token.State == store.JoinOpen && len(shown.Tokens) < pageSize {
			mayRevoke := v.may(wire.KindRunner, "join.revoke", value.DictOf("token_id", token.ID))
			shown.Tokens = append(shown.Tokens, tokenRow{token, mayRevoke})
		}
	}
	return shown, err
}

// makeJoinToken answers with the token itself: a redirect would have to carry the secret in an address or a cookie.
func (v *visit) makeJoinToken() error {
	field := func(name string) string { return strings.TrimSpace(v.r.PostFormValue(name)) }
	words, err := shell.Split(field("grains"))
	stray, grains := yaml.ParseArgWords(words)
	if err != nil || len(stray) > 0 {
		return refusal(http.StatusBadRequest, "Write the grains as on a command line: role=web rack='a 1'.")
	}
	kwargs := value.DictOf("id", field("host"), "grains", grains, "uses", yaml.ParseArgValue(cmp.Or(field("uses"), "1")))
	if field("server") != "" {
		kwargs.Set("server", field("server"))
	}
	made, err := v.perform(wire.KindRunner, "join.token", kwargs)
	if err != nil {
		return err
	}
	expires, err := time.Parse(time.RFC3339, made.GetString("expires"))
	if err != nil {
		return err
	}
	shown := map[string]any{"expires": expires}
	for _, name := range []string{"id", "token", "command"} {
		shown[name] = made.GetString(name)
	}
	return v.show(page{Template: "join", Title: "Add a host", Section: "keys", Data: shown})
}

func (v *visit) revokeJoinToken() error {
	id := v.r.PathValue("id")
	if _, err := v.perform(wire.KindRunner, "join.revoke", value.DictOf("token_id", id)); err != nil {
		return err
	}
	return v.goTo(v.link("keys"), "The join token "+id+" is revoked.")
}
