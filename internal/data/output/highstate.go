package output

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/statetag"
	"github.com/brine-sh/brine/internal/data/value"
)

// detailIndent is the column at which a state's comment and changes go on.
const detailIndent = 14

// highstate shows state runs by host. depth counts the orchestrations around them, from 1.
func (o Options) highstate(data any, depth int) (text string, ok bool) {
	o.Failed = false
	for _, wrapper := range []string{"return", "data"} {
		if dict, _ := data.(*value.Dict); dict.GetDict(wrapper) != nil && !isStateRun(dict.GetDict(wrapper)) {
			data = dict.Get(wrapper)
		}
	}
	hosts, ok := data.(*value.Dict)
	if !ok {
		return "", false
	}
	var blocks []string
	for host, results := range hosts.All() {
		if _, isCode := results.(int); host == "retcode" && isCode && hosts.Len() > 1 {
			continue
		}
		block, _ := o.hostBlock(value.Str(host), results, depth)
		blocks = append(blocks, block)
	}
	return strings.Join(blocks, "\n"), true
}

func isStateRun(results *value.Dict) bool {
	for key := range results.All() {
		if _, isTag := statetag.Parse(value.Str(key)); !isTag || !results.GetDict(key).Has("result") {
			return false
		}
	}
	return true
}

// hostReport gathers one host's lines and counts.
type hostReport struct {
	Options
	depth int
	color color
	lines []string

	succeeded, failed, notRun, pending, changed, warned int
	serialTime, parallelTime                            float64
}

func (o Options) hostBlock(host string, results any, depth int) (text string, changed bool) {
	r := hostReport{Options: o, depth: depth, color: green}
	host = Harmless(host)
	switch results := results.(type) {
	case *value.List:
		r.color = lightRed
		r.add(spaces(4), lightRed, "Data failed to compile:")
		for _, problem := range value.Strings(results) {
			r.add("", lightRed, "----------\n    "+Harmless(problem))
		}
	case *value.Dict:
		if !isStateRun(results) {
			// Salt would drop what it does not know, and report that no state failed.
			return o.nested(value.DictOf(host, results), 0), true
		}
		for _, state := range statesInOrder(results) {
			r.addState(state)
		}
		r.addSummary(host)
	default:
		r.color, r.changed = cyan, 1
		for _, line := range splitLines(value.Str(results)) {
			r.add("", green, spaces(4)+Harmless(line))
		}
	}
	return strings.Join(append([]string{o.paint(r.color, host+":")}, r.lines...), "\n"), r.changed > 0
}

func (r *hostReport) add(indent string, c color, text string) {
	r.lines = append(r.lines, indent+r.paint(c, text))
}

// stateResult is one state's result, with the parts of its key.
type stateResult struct {
	*value.Dict
	module, id, name, function string
}

func statesInOrder(results *value.Dict) []stateResult {
	var states []stateResult
	for key := range results.All() {
		tag, _ := statetag.Parse(Harmless(value.Str(key)))
		states = append(states, stateResult{results.GetDict(key), tag.Module, tag.ID, tag.Name, tag.Function})
	}
	slices.SortStableFunc(states, func(a, b stateResult) int {
		return cmp.Compare(a.number("__run_num__"), b.number("__run_num__"))
	})
	return states
}

func (s stateResult) text(key string) string { return Harmless(value.Str(s.Get(key))) }

func (s stateResult) number(key string) float64 {
	n, _ := strconv.ParseFloat(strings.TrimSuffix(s.text(key), " ms"), 64)
	return n
}

func (s stateResult) isPending() bool { return s.Get("result") == nil }
func (s stateResult) isFailed() bool  { return !s.isPending() && !value.Truth(s.Get("result")) }

func (r *hostReport) addState(state stateResult) {
	changes, changed := r.changesOf(state)
	tone := r.count(state, changed)
	clean := tone == green
	if clean && (r.StateDiff || !r.StateVerbose) {
		return
	}
	mode, byID := strings.CutSuffix(strings.ToLower(r.StateOutput), "_id")
	if byID {
		state.name = state.id
	}
	switch {
	case mode == "terse", mode == "mixed" && !state.isFailed(), mode == "changes" && clean,
		mode == "filter" && listsResult(r.StateTerse, state):
		r.addTerse(state, tone)
	case mode != "filter" || !listsResult(r.StateExclude, state):
		r.addFull(state, tone, changes)
	}
}

func listsResult(results []string, state stateResult) bool {
	return slices.Contains(strings.Split(strings.Join(results, ","), ","), state.text("result"))
}

// count adds a state to the totals, and returns its colour.
func (r *hostReport) count(state stateResult, changed bool) color {
	if state.Has("__parallel__") {
		r.parallelTime = max(r.parallelTime, state.number("duration"))
	} else {
		r.serialTime += state.number("duration")
	}
	tone := green
	if changed {
		r.changed++
		tone = cyan
	}
	switch {
	case statetag.NotRun(state.Dict):
		r.notRun++
		r.color, tone = red, magenta
	case state.isFailed():
		r.failed++
		r.color, tone = red, red
	case state.isPending():
		r.pending++
		r.color, tone = lightYellow, lightYellow
	default:
		r.succeeded++
	}
	return tone
}

func (r *hostReport) changesOf(state stateResult) (text string, changed bool) {
	changes := state.GetDict("changes")
	if !value.Truth(state.Get("changes")) {
		return "", false
	} else if changes == nil {
		return "Invalid Changes data: " + state.text("changes"), true
	}
	name := state.GetString("name")
	if changes.Has("return") && (name == "state.orch" || name == "state.orchestrate" || name == "state.sls") {
		if inner, ok := r.highstate(changes.Get("return"), r.depth+1); ok {
			indent := spaces(detailIndent * r.depth)
			return indent + strings.ReplaceAll("\n"+inner, "\n", "\n"+indent), true
		}
	}
	if changes.Get("out") != "highstate" || changes.GetDict("ret") == nil {
		return "\n" + strings.TrimRight(r.nested(changes, detailIndent), " \t\n"), true
	}
	for host, results := range changes.GetDict("ret").All() {
		block, hostChanged := r.hostBlock(value.Str(host), results, 1)
		text += strings.ReplaceAll("\n"+block, "\n", "\n"+spaces(detailIndent))
		changed = changed || hostChanged
	}
	return text, changed
}
