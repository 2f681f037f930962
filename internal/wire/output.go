package wire

import "time"

// PathOutput takes an Output, and answers with OutputTerms.
const PathOutput = "/output"

const (
	// OutputLimit is the most that a task may print live, by the sizes of its pieces.
	OutputLimit = 1 << 20
	// OutputEvery is the shortest pause between a task's Outputs, and before its first.
	OutputEvery = 250 * time.Millisecond
)

// OutputTerms say how a task is to send its live output. A task that comes with none sends none.
type OutputTerms struct {
	// Every is the pause, in seconds, before each Output.
	Every float64 `json:"every"`
	Limit int     `json:"limit"`
}

// TermsFor shares one job's allowance among its unfinished tasks, of which batch run at once unless it is 0.
func TermsFor(unfinished, batch int) OutputTerms {
	const (
		perJob, leastPerTask       = 64 << 20, 16 << 10
		pausePerTask, longestPause = 5 * time.Millisecond, 20 * time.Second
	)
	atOnce := unfinished
	if batch > 0 {
		atOnce = min(batch, unfinished)
	}
	return OutputTerms{
		Every: min(max(time.Duration(atOnce)*pausePerTask, OutputEvery), longestPause).Seconds(),
		Limit: min(max(perJob/max(unfinished, 1), leastPerTask), OutputLimit),
	}
}

// Pause is Every as a duration.
func (t OutputTerms) Pause() time.Duration {
	return max(time.Duration(t.Every*float64(time.Second)), OutputEvery)
}

// Output (PathOutput) is a running task's progress. It travels apart from the result, which never waits for it.
type Output struct {
	Task int64 `json:"task"`
	// State is the state under way, if any.
	State string `json:"state,omitempty"`
	// From counts the task's pieces before these, so that a repeated request adds nothing.
	From   int     `json:"from"`
	Pieces []Piece `json:"pieces,omitempty"`
	// Last says that nothing follows.
	Last bool `json:"last,omitempty"`
}

// The sources of a Piece. A note is brine's own word on the output.
const (
	SourceStdout = "stdout"
	SourceStderr = "stderr"
	SourceNote   = "note"
)

// Piece is some masked text that a command has printed. It need not end with its line.
type Piece struct {
	// State is the state that ran the command, if any.
	State  string `json:"state,omitempty"`
	Source string `json:"source"`
	Text   string `json:"text"`
}

// Size is roughly what it takes to store the piece.
func (p Piece) Size() int {
	const row = 150
	return row + len(p.State) + len(p.Text)
}
