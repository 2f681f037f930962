package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

func TestLiveOutputCannotCommandATerminalOrACILog(t *testing.T) {
	var log strings.Builder
	view := newLiveView(&log)
	for _, each := range [][2]string{
		{"a", "::error::x\x1b[2J\n#"}, {"a", "#vs"}, {"a", "o[task]"}, {"::b", "##teamcity[x]\r::stop\n"},
	} {
		view.show(stream.Output{Pieces: []stream.Piece{
			{Origin: stream.Origin{Agent: each[0]}, Piece: wire.Piece{Text: each[1]}},
		}})
	}
	assert.Equal(t, "a | ::error::x?[2J\na | ##vso [task]\n: :b | ##teamcity [x]?::stop\n", log.String())
}

func TestManyAgentsAreCountedAndTheSlowestNamed(t *testing.T) {
	var log strings.Builder
	newLiveView(&log).show(stream.Output{
		Counts: stream.Counts{Running: 40, Succeeded: 7, Failed: 1, NotRun: 2},
		Pieces: []stream.Piece{{Piece: wire.Piece{Text: "noise\n"}}},
		Slowest: []stream.Busy{
			{Origin: stream.Origin{Agent: "a"}, State: "build (cmd.run)", Seconds: 9},
			{Origin: stream.Origin{Agent: "b"}, Seconds: 4},
		},
	})
	assert.Equal(t, "40 running, 7 succeeded, 1 failed, 0 queued, 2 not run; slowest: a 9 s in build (cmd.run), b 4 s\n",
		log.String())
}
