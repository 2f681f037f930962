// Package notify tells people and other systems what has happened.
//
// Whatever ends a part of a chain stores a notice in its own commit. Review turns notices into messages, each of which
// commits with the River job that delivers it.
package notify

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/store"
)

// Parts are what the service is built on.
type Parts struct {
	Settings *Settings
	Store    *store.Store
	Roster   *roster.Roster
	// IsFromGitHub tells whether the hook of a tag takes only what GitHub has signed.
	IsFromGitHub func(tag string) bool
	Log          *slog.Logger
}

// Service makes and delivers messages.
type Service struct{ Parts }

// New returns the service.
func New(p Parts) *Service { return &Service{Parts: p} }

// OnEnded implements dispatch.EndListener. It leaves a step to its run, which ends no sooner.
func (s *Service) OnEnded(_ context.Context, tx *store.Tx, jobs []store.Job) error {
	if !s.Settings.InUse() {
		return nil
	}
	var notices []store.NewNotice
	for _, job := range jobs {
		if job.Step != "" || job.Depth == 0 && job.ParentJID == "" && !isWorthTelling(job) {
			continue
		}
		notice := store.NewNotice{
			Kind: store.NoticeFailed, About: job.JID, Chain: job.Chain, Name: cmp.Or(scheduleOf(job), job.Function),
		}
		if job.Status == store.JobSucceeded {
			notice.Kind = store.NoticeEnded
		}
		notices = append(notices, notice)
	}
	tx.Notice(notices...)
	return nil
}
