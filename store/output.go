package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/wire"
)

// TopicOutput is signalled when any task has sent live output.
const TopicOutput = "output"

const (
	// outputKept bounds the output of all jobs together. Past it the oldest goes.
	outputKept = 1 << 30
	// outputPerTask is for an agent that ignores its terms. It leaves room for masks, which can lengthen a text.
	outputPerTask = 2 * wire.OutputLimit
)

// TaskOutput is live output, and the agent that sent it.
type TaskOutput struct {
	Agent string
	wire.Output
}

// printer is a claimed task, with the number of its last piece and the size of all of them.
type printer struct {
	Task                               int64
	Agent, JID                         string
	Unfinished, Batch, Number, Through int
}

type outputRow struct {
	printer
	wire.Piece
	// end is the size of the rows that are being added, up to this one.
	end int64
}

// AddOutput stores live output, and returns each sender's terms from now on. They are nil where the task is not the
// sender's, or is to send none. It locks nothing that a result needs.
func (t *Tx) AddOutput(ctx context.Context, outputs []TaskOutput) ([]*wire.OutputTerms, error) {
	if slices.ContainsFunc(outputs, func(o TaskOutput) bool { return len(o.Pieces) > 0 }) {
		t.queue(`SELECT FROM output_end FOR UPDATE`)
	}
	printers, err := many(ctx, t.db, pgx.RowToAddrOfStructByPos[printer], `
		SELECT t.id, t.agent, t.jid, j.unfinished, j.batch, coalesce(o.number, 0), coalesce(o.through, 0)
		FROM tasks t JOIN jobs j USING (jid)
		LEFT JOIN LATERAL (SELECT number, through FROM output WHERE task = t.id ORDER BY number DESC LIMIT 1) o ON true
		WHERE t.id = ANY ($1) AND t.claimed_at IS NOT NULL AND NOT j.quiet`,
		column(outputs, func(o TaskOutput) int64 { return o.Task }))
	if err != nil {
		return nil, err
	}
	terms := make([]*wire.OutputTerms, len(outputs))
	var rows []outputRow
	var size int64
	for i, output := range outputs {
		at := slices.IndexFunc(printers, func(p *printer) bool { return p.Task == output.Task && p.Agent == output.Agent })
		if at < 0 {
			continue
		}
		from := printers[at]
		terms[i] = new(wire.TermsFor(from.Unfinished, from.Batch))
		for n, piece := range output.Pieces {
			if number := output.From + n + 1; number > from.Number && from.Through+piece.Size() <= outputPerTask {
				from.Number, from.Through, size = number, from.Through+piece.Size(), size+int64(piece.Size())
				rows = append(rows, outputRow{*from, piece, size})
			}
		}
		if output.Last {
			t.queue(`DELETE FROM progress WHERE task = $1`, from.Task)
		} else {
			t.queue(`INSERT INTO progress VALUES ($1, $2, $3) ON CONFLICT (task) DO UPDATE SET state = $3`,
				from.Task, from.JID, output.State)
		}
	}
	t.insertOutput(rows, size)
	t.Wake(TopicOutput)
	return terms, nil
}

func (t *Tx) insertOutput(rows []outputRow, size int64) {
	if len(rows) == 0 {
		return
	}
	t.queue(`
		WITH moved AS (UPDATE output_end SET place = place + $1 RETURNING place),
		evicted AS (DELETE FROM output WHERE place <= (SELECT place FROM moved) - $2)
		INSERT INTO output (place, jid, task, number, through, state, source, text)
		SELECT (SELECT place FROM moved) - $1 + ends, jid, task, number, through, state, source, text
		FROM unnest($3::bigint[], $4::text[], $5::bigint[], $6::int[], $7::int[], $8::text[], $9::text[], $10::text[])
		     o (ends, jid, task, number, through, state, source, text)`,
		size, outputKept,
		column(rows, func(r outputRow) int64 { return r.end }),
		column(rows, func(r outputRow) string { return r.JID }),
		column(rows, func(r outputRow) int64 { return r.Task }),
		column(rows, func(r outputRow) int { return r.Number }),
		column(rows, func(r outputRow) int { return r.Through }),
		column(rows, func(r outputRow) string { return r.State }),
		column(rows, func(r outputRow) string { return r.Source }),
		column(rows, func(r outputRow) string { return r.Text }))
}
