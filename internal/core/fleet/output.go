package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	longestState = 300
	largestPiece = 32 << 10
)

// Output implements wire.Server. An agent cleans its own output, but is not trusted to.
func (l Link) Output(ctx context.Context, sent wire.Output) (wire.OutputTerms, error) {
	if sent.From < 0 || sent.From > wire.OutputLimit {
		return wire.OutputTerms{}, refusal(wire.CodeInvalid, "'from' is not a count of this task's pieces")
	}
	sent.State, sent.Pieces = stateName(sent.State), slices.Clone(sent.Pieces)
	for i, piece := range sent.Pieces {
		if !slices.Contains([]string{wire.SourceStdout, wire.SourceStderr, wire.SourceNote}, piece.Source) {
			piece.Source = wire.SourceStdout
		}
		piece.State, piece.Text = stateName(piece.State), output.Harmless(value.Shorten(piece.Text, largestPiece))
		sent.Pieces[i] = piece
	}
	terms, err := l.outputs.Do(ctx, store.TaskOutput{Agent: l.agent, Output: sent})
	if err != nil {
		return wire.OutputTerms{}, err
	} else if terms == nil {
		return wire.OutputTerms{}, refusal(wire.CodeNotFound, "this agent has no such task with live output")
	}
	return *terms, nil
}

func stateName(sent string) string {
	return strings.Join(strings.Fields(output.Harmless(value.Shorten(sent, longestState))), " ")
}

func writeOutputs(ctx context.Context, tx *store.Tx, outputs []store.TaskOutput) ([]*wire.OutputTerms, error) {
	return tx.AddOutput(ctx, outputs)
}

func sizeOfOutput(sent store.TaskOutput) (size int) {
	for _, piece := range sent.Pieces {
		size += piece.Size()
	}
	return size
}
