package output

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

func (r *hostReport) addFull(state stateResult, tone color, changes string) {
	field := func(label, text string) { r.add(spaces(4), tone, fmt.Sprintf("%8s: %s", label, text)) }
	r.add("", tone, "----------")
	field("ID", state.id)
	field("Function", state.module+"."+state.function)
	if state.name != state.id {
		field("Name", state.name)
	}
	field("Result", state.text("result"))
	field("Comment", state.comment())
	if r.isTimed(state) {
		field("Started", state.text("start_time"))
		field("Duration", state.text("duration")+" ms")
	}
	r.add("", tone, "     Changes:   "+changes)
	if state.Has("warnings") {
		r.warned++
		const width = 80
		lines := wrap(state.warnings(), width-detailIndent)
		r.add(spaces(3), lightRed, " Warnings: "+strings.Join(lines, "\n"+spaces(detailIndent)))
	}
}

func (r *hostReport) isTimed(state stateResult) bool {
	return r.StateProfile && state.Has("start_time")
}

func (s stateResult) warnings() string {
	return Harmless(strings.Join(value.Strings(s.Get("warnings")), "\n"))
}

func (s stateResult) comment() string {
	comment := strings.ReplaceAll(strings.TrimSpace(s.text("comment")), "\n", "\n"+spaces(detailIndent))
	if data := s.GetDict("data"); data != nil {
		for key, item := range data.All() {
			comment += "\n\t\t" + value.Str(key) + ": " + value.Str(item)
		}
	} else if s.Has("data") {
		comment = strings.Join(append([]string{comment}, value.Strings(s.Get("data"))...), " ")
	}
	return Harmless(comment)
}

func (s stateResult) verdict() string {
	switch {
	case s.isFailed():
		return "Failed"
	case s.isPending():
		return "Differs"
	case value.Truth(s.Get("changes")):
		return "Changed"
	}
	return "Clean"
}

func (r *hostReport) addTerse(state stateResult, tone color) {
	lead, line := "", ""
	if state.Has("warnings") {
		lead = r.paint(lightRed, "Warnings:\n"+state.warnings())
	}
	if r.StateTabular {
		if lead != "" {
			lead += "\n"
		}
		if r.isTimed(state) {
			line = fmt.Sprintf("%s [%7s ms] ", state.text("start_time"), state.text("duration"))
		}
		r.add(lead, tone, line+fmt.Sprintf("%10s.%-10s %-7s   Name: %s", state.module, state.function,
			state.verdict(), state.name))
		return
	}
	line = fmt.Sprintf(" Name: %s - Function: %s.%s - Result: %s", state.name, state.module, state.function,
		state.verdict())
	if r.isTimed(state) {
		line += fmt.Sprintf(" - Started: %s - Duration: %s ms", state.text("start_time"), state.text("duration"))
	}
	r.add(lead+" ", tone, line)
}

func (r *hostReport) addSummary(host string) {
	total := r.succeeded + r.failed + r.pending
	width := len("Succeeded: ")
	if total > 0 {
		width += len(strconv.Itoa(max(r.succeeded, r.failed, r.notRun, r.pending, r.warned)))
	}
	rule := strings.Repeat("-", width)
	row := func(c color, label string, count any) {
		r.add("", c, fmt.Sprintf("%s: %*v", label, max(0, width-len(label)-2), count))
	}
	failedTone := cyan
	if r.failed > 0 {
		failedTone = red
	}
	r.add("", cyan, "\nSummary for "+host+"\n"+rule)
	row(green, "Succeeded", r.succeeded+r.pending)
	r.lines[len(r.lines)-1] += r.changeCounts()
	row(failedTone, "Failed", r.failed)
	if r.notRun > 0 {
		row(magenta, "Not run", r.notRun)
	}
	if r.StatePercent && total > 0 {
		row(green, "Success %", percent(total-r.failed, total))
		row(failedTone, "Failure %", percent(r.failed, total))
	}
	if r.warned > 0 {
		row(lightRed, "Warnings", r.warned)
	}
	r.add("", cyan, fmt.Sprintf("%s\nTotal states run: %*d", rule, width-7, total))
	if r.StateProfile {
		elapsed, unit := r.serialTime+r.parallelTime, "ms"
		if elapsed > 999 {
			elapsed, unit = elapsed/1000, "s"
		}
		r.add("", cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, elapsed, unit))
	}
}

func (r *hostReport) changeCounts() string {
	var counts []string
	if r.pending > 0 {
		counts = append(counts, r.paint(lightYellow, fmt.Sprintf("unchanged=%d", r.pending)))
	}
	if r.changed > 0 {
		counts = append(counts, r.paint(green, fmt.Sprintf("changed=%d", r.changed)))
	}
	if len(counts) == 0 {
		return ""
	}
	return " (" + strings.Join(counts, ", ") + ")"
}

func percent(part, whole int) string {
	return value.FormatFloat(math.Round(float64(part)/float64(whole)*1e4) / 100)
}
