package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/wire/stream"
)

const (
	piecesPerPage = 200
	slowestListed = 20
)

// WithSteps returns a job's jid, with those of its steps' jobs at any depth.
func (q Queries) WithSteps(ctx context.Context, jid string) ([]string, error) {
	return many(ctx, q.db, pgx.RowTo[string], `
		WITH RECURSIVE family (jid) AS (
			SELECT $1::text
			UNION SELECT j.jid FROM family f, LATERAL (
				SELECT jid FROM jobs WHERE parent_jid = f.jid AND step IS NOT NULL OFFSET 0) j)
		SELECT jid FROM family`, jid)
}

// ofTasks picks, as t, the tasks of the jobs $1 on the agent $2, or on any. A run's own task only waits for its steps.
const ofTasks = `t.jid = ANY ($1) AND $2 IN ('', split_part(t.agent, '/', 1)) AND NOT ` + belongsToRun

// Progress counts the tasks of some jobs, and lists the slowest. agent may narrow them. awaited tells whether any that
// has just ended has yet to send its last output.
func (q Queries) Progress(
	ctx context.Context, jids []string, agent string,
) (progress stream.Output, awaited bool, err error) {
	progress.Counts, err = one(ctx, q.db, func(row pgx.CollectableRow) (c stream.Counts, err error) {
		err = row.Scan(&c.Queued, &c.Running, &c.Succeeded, &c.Failed, &c.NotRun, &awaited)
		return c, err
	}, `
		SELECT count(*) FILTER (WHERE status IN ('held', 'queued')), count(*) FILTER (WHERE status = 'running'),
		       count(*) FILTER (WHERE status = 'returned' AND success),
		       count(*) FILTER (WHERE ended_at IS NOT NULL AND NOT (status = 'returned' AND success) AND NOT not_run),
		       count(*) FILTER (WHERE not_run),
		       count(*) FILTER (WHERE ended_at > now() - interval '2 seconds' AND (
		           status = 'cancelled' AND claimed_at IS NOT NULL AND result IS NULL
		           OR EXISTS (SELECT FROM progress WHERE task = t.id))) > 0
		FROM tasks t, LATERAL (SELECT claimed_at IS NULL AND status IN ('skipped', 'cancelled')) n (not_run)
		WHERE `+ofTasks, jids, CleanText(agent))
	if err != nil || progress.Counts.Running == 0 {
		return progress, awaited, err
	}
	progress.Slowest, err = many(ctx, q.db, func(row pgx.CollectableRow) (b stream.Busy, err error) {
		err = row.Scan(&b.JID, &b.Agent, &b.Step, &b.State, &b.Seconds)
		return b, err
	}, `
		SELECT t.jid, split_part(t.agent, '/', 1), coalesce(j.step, ''), coalesce(p.state, ''),
		       floor(extract(epoch FROM now() - t.claimed_at))::int
		FROM tasks t JOIN jobs j USING (jid) LEFT JOIN progress p ON p.task = t.id
		WHERE t.status = 'running' AND `+ofTasks+` ORDER BY t.claimed_at, t.id LIMIT $3`,
		jids, CleanText(agent), slowestListed)
	return progress, awaited, err
}

const pieceColumns = `o.place, t.jid, split_part(t.agent, '/', 1), coalesce(j.step, ''), o.state, o.source, o.text`

type placedPiece struct {
	place int64
	stream.Piece
}

func scanPiece(row pgx.CollectableRow) (p placedPiece, err error) {
	err = row.Scan(&p.place, &p.JID, &p.Agent, &p.Step, &p.State, &p.Source, &p.Text)
	return p, err
}

func piecesOf(placed []placedPiece) []stream.Piece {
	return column(placed, func(p placedPiece) stream.Piece { return p.Piece })
}

// OutputEnd returns the cursor after all that is stored. Whatever is stored later has a higher place.
func (q Queries) OutputEnd(ctx context.Context) (int64, error) {
	return one(ctx, q.db, pgx.RowTo[int64], `SELECT place FROM output_end`)
}

// OutputBetween returns a page of some jobs' output, and the cursor after it. That is end, unless there is more.
func (q Queries) OutputBetween(
	ctx context.Context, jids []string, agent string, cursor, end int64,
) (pieces []stream.Piece, next int64, err error) {
	placed, err := many(ctx, q.db, scanPiece, `
		SELECT `+pieceColumns+` FROM output o JOIN tasks t ON t.id = o.task JOIN jobs j ON j.jid = t.jid
		WHERE o.jid = ANY ($1) AND o.place > $3 AND o.place <= $4 AND `+ofTasks+` ORDER BY o.place LIMIT $5`,
		jids, CleanText(agent), cursor, end, piecesPerPage)
	if len(placed) == piecesPerPage {
		end = placed[piecesPerPage-1].place
	}
	return piecesOf(placed), end, err
}

// OutputTails returns about the last bytes of output from each of a few tasks that have not returned, task by task.
func (q Queries) OutputTails(
	ctx context.Context, jids []string, agent string, tasks, bytes int,
) ([]stream.Piece, error) {
	placed, err := many(ctx, q.db, scanPiece, `
		WITH chosen AS (
			SELECT t.id, t.jid, t.agent, t.claimed_at, last.through FROM tasks t,
			LATERAL (SELECT through FROM output WHERE task = t.id ORDER BY number DESC LIMIT 1) last
			WHERE t.status <> 'returned' AND `+ofTasks+` ORDER BY t.status <> 'running', t.claimed_at, t.id LIMIT $3)
		SELECT `+pieceColumns+` FROM chosen t JOIN jobs j USING (jid),
		LATERAL (SELECT * FROM output WHERE task = t.id ORDER BY number DESC LIMIT $5) o
		WHERE o.through > t.through - $4 ORDER BY t.claimed_at, t.id, o.number`,
		jids, CleanText(agent), tasks, bytes, piecesPerPage)
	return piecesOf(placed), err
}
