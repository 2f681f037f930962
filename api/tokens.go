package api

import (
	"net/http"
	"strconv"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

func describeToken(token store.Token) *value.Dict {
	return value.DictOf("name", token.User, "perms", auth.RulesOf(token), "created_by", token.CreatedBy,
		"created", timestamp(&token.CreatedAt), "expires", timestamp(token.ExpiresAt), "last_used", timestamp(token.UsedAt))
}

func (a *API) createToken(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	chunk, err := a.readChunk(w, r)
	if err != nil {
		return err
	}
	wanted, _, err := decl.Bind[auth.NewAPIToken](nil, chunk)
	if err != nil {
		return err
	}
	stored, token, err := a.auth.CreateAPIToken(r.Context(), who, wanted)
	if err != nil {
		return err
	}
	created := describeToken(stored)
	created.Set("token", token)
	return a.reply(w, r, http.StatusCreated, value.DictOf("return", created))
}

func (a *API) listTokens(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	tokens, err := a.auth.APITokens(r.Context(), who)
	if err != nil {
		return err
	}
	described := value.NewList()
	for _, token := range tokens {
		described.Append(describeToken(token))
	}
	return a.returning(w, r, described)
}

func (a *API) revokeToken(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	count, err := a.auth.Revoke(r.Context(), who, store.EauthAPIToken, pathValue(r, "name"))
	if err != nil {
		return err
	}
	if count == 0 {
		return failure(http.StatusNotFound, "there is no API token named %.80q", pathValue(r, "name"))
	}
	return a.returning(w, r, value.DictOf("revoked", count))
}

func (a *API) revokeSessions(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	count, err := a.auth.Revoke(r.Context(), who, pathValue(r, "eauth"), pathValue(r, "user"))
	if err != nil {
		return err
	}
	return a.returning(w, r, value.DictOf("revoked", count))
}

type auditQuery struct {
	Before int64  `arg:"before"`
	User   string `arg:"user"`
	Action string `arg:"action"`
	Limit  int    `arg:"limit" default:"100"`
}

func (a *API) listAudit(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	query, err := readQuery[auditQuery](r)
	if err != nil {
		return err
	}
	if err := checkLimit(query.Limit); err != nil {
		return err
	}
	entries, err := a.auth.Audit(r.Context(), who, store.AuditFilter(query))
	if err != nil {
		return err
	}
	described := value.NewList()
	for _, entry := range entries {
		described.Append(value.DictOf("time", timestamp(&entry.HappenedAt), "eauth", entry.Eauth, "user", entry.User,
			"address", entry.Address, "action", entry.Action, "allowed", entry.Allowed, "detail", entry.Detail,
			"jid", entry.JID))
	}
	page := value.DictOf("return", described)
	if len(entries) == query.Limit {
		linkToNext(page, r, strconv.FormatInt(entries[len(entries)-1].Seq, 10))
	}
	return a.reply(w, r, http.StatusOK, page)
}
