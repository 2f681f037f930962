package auth

import (
	"context"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// OutputFeed is the live output of some jobs, as one user may read it.
type OutputFeed struct {
	reader *Reader
	// agent narrows it, unless it is "".
	agent string
	// jobs lists the jobs as they are now, and tells whether there can be no others and all have ended.
	jobs func(context.Context) (jids []string, ended bool, err error)
}

// JobOutput returns the output of a job and of its steps' jobs. It fails as Job does.
func (r *Reader) JobOutput(ctx context.Context, jid, agent string) (*OutputFeed, error) {
	db := r.service.store
	admitted, err := r.realJob(ctx, jid)
	return &OutputFeed{r, agent, func(ctx context.Context) ([]string, bool, error) {
		job, err := db.Job(ctx, admitted.JID)
		if err != nil {
			return nil, false, err
		}
		jids, err := db.WithSteps(ctx, job.JID)
		return jids, job.Ended(), err
	}}, err
}

// TraceOutput returns the output of those jobs in a trace that the user may read. It fails as Trace does.
func (r *Reader) TraceOutput(ctx context.Context, id, agent string) (*OutputFeed, error) {
	return &OutputFeed{r, agent, func(ctx context.Context) (visible []string, _ bool, _ error) {
		jids, ended, err := trace.Jobs(ctx, r.service.store, id)
		for _, jid := range jids {
			if r.seesAll {
				return jids, ended, err
			}
			if sees, err := r.seesJID(ctx, jid); err != nil {
				return nil, false, err
			} else if sees {
				visible = append(visible, jid)
			}
		}
		return visible, ended, err
	}}, trace.Admit(ctx, r.service.store, r, id)
}

// After returns a page of the output that follows a cursor, or from 0 its beginning.
func (f *OutputFeed) After(ctx context.Context, cursor int64) (page stream.Output, err error) {
	db := f.reader.service.store
	// The end is read before the jobs, so that the cursor passes nothing of a job that is not yet listed.
	end, err := db.OutputEnd(ctx)
	if err != nil {
		return page, err
	}
	jids, ended, err := f.jobs(ctx)
	if err != nil {
		return page, err
	}
	page, awaited, err := db.Progress(ctx, jids, f.agent)
	if err == nil && ended {
		end, err = db.OutputEnd(ctx)
	}
	if err != nil {
		return page, err
	}
	if page.Pieces, page.Cursor, err = db.OutputBetween(ctx, jids, f.agent, cursor, end); err != nil {
		return page, err
	}
	page.More = page.Cursor < end
	page.Ended = ended && !awaited && !page.More
	return f.mask(ctx, page)
}

// Latest returns about the last bytes of output from each of a few tasks that have not returned.
func (f *OutputFeed) Latest(ctx context.Context, tasks, bytes int) (page stream.Output, err error) {
	db := f.reader.service.store
	jids, ended, err := f.jobs(ctx)
	if err != nil {
		return page, err
	}
	page, awaited, err := db.Progress(ctx, jids, f.agent)
	if err != nil {
		return page, err
	}
	if page.Pieces, err = db.OutputTails(ctx, jids, f.agent, tasks, bytes); err != nil {
		return page, err
	}
	page.Ended = ended && !awaited
	return f.mask(ctx, page)
}

// mask hides the secrets that the server knows of and the agent did not.
func (f *OutputFeed) mask(ctx context.Context, page stream.Output) (stream.Output, error) {
	if page.Slowest == nil {
		page.Slowest = []stream.Busy{}
	}
	secrets, err := f.reader.service.store.Secrets(ctx)
	if err != nil {
		return stream.Output{}, err
	}
	for i := range page.Pieces {
		piece := &page.Pieces[i]
		piece.Step, piece.State, piece.Text = secrets.Text(piece.Step), secrets.Text(piece.State), secrets.Text(piece.Text)
	}
	for i := range page.Slowest {
		busy := &page.Slowest[i]
		busy.Step, busy.State = secrets.Text(busy.Step), secrets.Text(busy.State)
	}
	return page, nil
}
