package auth

import (
	"context"
	"log/slog"
	"time"

	"github.com/brine-sh/brine/store"
)

// The actions in the audit record.
const (
	ActionLogin       = "login"
	ActionLogout      = "logout"
	ActionRun         = "run"
	ActionPost        = "post_hook"
	ActionCreateToken = "create_token"
	ActionRevoke      = "revoke"
)

const (
	longestDetail = 1000
	recordTimeout = 10 * time.Second
)

// record writes to the audit record and the log. What it records has happened already, so it cannot fail the request,
// and a caller who hangs up cannot keep it from being written.
func (s *Service) record(ctx context.Context, who *Identity, entry store.AuditEntry) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	entry.Eauth, entry.User, entry.Address = who.Eauth, who.User, who.Address
	entry.Detail = s.store.KnownSecrets().Text(entry.Detail)
	entry.Detail = entry.Detail[:min(len(entry.Detail), longestDetail)]
	level := slog.LevelDebug
	if !entry.Allowed {
		level = slog.LevelWarn
	}
	err := s.store.AddAuditEntry(ctx, entry)
	if err != nil {
		level = slog.LevelError
		s.log.Error("the next entry is missing from the audit record", "cause", err)
	}
	s.log.Log(ctx, level, "audit", "action", entry.Action, "allowed", entry.Allowed, "eauth", entry.Eauth,
		"user", entry.User, "address", entry.Address, "detail", entry.Detail, "jid", entry.JID)
}

// Audit lists the audit record, for administrators.
func (s *Service) Audit(ctx context.Context, by *Identity, filter store.AuditFilter) ([]store.AuditEntry, error) {
	if err := by.RequireAdministrator(); err != nil {
		return nil, err
	}
	return s.store.AuditEntries(ctx, filter)
}
