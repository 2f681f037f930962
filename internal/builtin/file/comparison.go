package file

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/hostfs"
)

// slightArgs say which changes of content are too slight for other states to react to.
type slightArgs struct {
	IgnoreOrder  bool     `arg:"ignore_ordering,keyword" help:"Requisites do not react if lines only change places."`
	IgnoreSpace  bool     `arg:"ignore_whitespace,keyword" help:"Nor to space around lines. It implies ignore_ordering."`
	CommentMarks []string `arg:"ignore_comment_characters,keyword" help:"Nor to what follows one of these on a line. It implies ignore_ordering."`
}

// comparison says how a change of content is reported.
type comparison struct {
	slightArgs
	NewFileDiff bool `arg:"new_file_diff,keyword" help:"Show a new file's content as a diff."`
}

func (a slightArgs) ignoresAny() bool {
	return a.IgnoreOrder || a.IgnoreSpace || len(a.CommentMarks) > 0
}

// isSlight tells whether two texts have the same lines, apart from what is ignored.
func (a slightArgs) isSlight(old, updated string) bool {
	return a.ignoresAny() && max(len(old), len(updated)) <= hostfs.MaxDiffSize &&
		slices.Equal(a.essence(old), a.essence(updated))
}

func (a slightArgs) essence(text string) (lines []string) {
	for line := range strings.Lines(text) {
		for _, mark := range a.CommentMarks {
			if mark != "" {
				line, _, _ = strings.Cut(line, mark)
			}
		}
		if a.IgnoreSpace {
			line = strings.TrimSpace(line)
		}
		if line != "" {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	slices.Sort(lines)
	return lines
}
