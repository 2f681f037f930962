package hostfs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/brine-sh/brine/internal/data/charset"
)

// MaxDiffSize is the largest file whose changes are spelled out.
const MaxDiffSize = 2 << 20

// LargeDiff stands for the diff of a file that is larger.
const LargeDiff = "Replace large file"

// Diff returns the unified diff of two contents as Salt shows it, or says that they are binary or large.
func Diff(old, updated string) string {
	switch oldText, updatedText := charset.IsText(old), charset.IsText(updated); {
	case old == updated:
		return ""
	case !oldText && !updatedText:
		return "Replace binary file"
	case !oldText:
		return "Replace binary file with text file"
	case !updatedText:
		return "Replace text file with binary file"
	case max(len(old), len(updated)) > MaxDiffSize:
		return LargeDiff
	}
	a, b := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(updated))
	var diff strings.Builder
	diff.WriteString("--- \n+++ \n")
	for _, hunk := range difflib.NewMatcher(a, b).GetGroupedOpCodes(3) {
		first, last := hunk[0], hunk[len(hunk)-1]
		fmt.Fprintf(&diff, "@@ -%s +%s @@\n", lineRange(first.I1, last.I2), lineRange(first.J1, last.J2))
		for _, step := range hunk {
			if step.Tag == 'e' {
				writeLines(&diff, " ", a[step.I1:step.I2])
				continue
			}
			writeLines(&diff, "-", a[step.I1:step.I2])
			writeLines(&diff, "+", b[step.J1:step.J2])
		}
	}
	return strings.ToValidUTF8(diff.String(), "\uFFFD")
}

// writeLines marks a last line that has no line break as diff(1) does. Salt would run it into the next.
func writeLines(diff *strings.Builder, sign string, lines []string) {
	for _, line := range lines {
		diff.WriteString(sign + line)
		if !strings.HasSuffix(line, "\n") {
			diff.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}
