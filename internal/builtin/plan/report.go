package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// The kinds of Change.
const (
	Added     = "added"
	Removed   = "removed"
	Changed   = "changed"
	Reordered = "reordered"
	// Follows is a state that a changed one would set off.
	Follows = "follows"
)

// Change is what would become of one state.
type Change struct {
	Kind      string     `json:"kind"`
	ID        string     `json:"id"`
	Function  string     `json:"function,omitempty"`
	Name      string     `json:"name,omitempty"`
	SLS       string     `json:"sls,omitempty"`
	Cause     string     `json:"cause,omitempty"`
	Arguments []Argument `json:"arguments,omitempty"`
	Files     []File     `json:"files,omitempty"`
}

// Argument is one that differs. A side that lacks it is empty.
type Argument struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// File is content that differs.
type File struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

// Answer is one agent's part of a plan.
type Answer struct {
	Changes  []Change `json:"changes,omitempty"`
	Unknown  []string `json:"unknown,omitempty"`
	Failures []string `json:"failures,omitempty"`
	// Missed says which trees of the proposal do not reach the agent. That is news only if it holds for all agents.
	Missed []string `json:"missed,omitempty"`
	// Own gives, for the agent's id, names and addresses, what stands for each in a group. It is never empty.
	Own map[string]string `json:"own"`
}

// mapText returns a copy, without Own, in which each text has been through a function.
func (a Answer) mapText(through func(string) string) (mapped Answer) {
	mapped.Missed = a.Missed
	for _, text := range a.Unknown {
		mapped.Unknown = append(mapped.Unknown, through(text))
	}
	for _, text := range a.Failures {
		mapped.Failures = append(mapped.Failures, through(text))
	}
	for _, c := range a.Changes {
		change := Change{
			Kind: c.Kind, ID: through(c.ID), Function: c.Function, Name: through(c.Name), SLS: through(c.SLS),
			Cause: through(c.Cause),
		}
		for _, each := range c.Arguments {
			change.Arguments = append(change.Arguments, Argument{through(each.Name), through(each.Old), through(each.New)})
		}
		for _, each := range c.Files {
			change.Files = append(change.Files, File{through(each.Path), through(each.Diff)})
		}
		mapped.Changes = append(mapped.Changes, change)
	}
	return mapped
}

// Group is some agents and what they have in common: changes, or else reasons.
type Group struct {
	Agents  []string `json:"agents"`
	Changes []Change `json:"changes,omitempty"`
	Reasons []string `json:"reasons,omitempty"`
}

// Report is a whole plan. An agent of which only a part is known is in Unknown, and may be in Groups too.
type Report struct {
	Groups    []Group  `json:"groups"`
	Unchanged []string `json:"unchanged"`
	Unknown   []Group  `json:"unknown"`
	Failed    []Group  `json:"failed"`
}

// Gather groups the answers of agents, by their ids.
func Gather(answers map[string]Answer) Report {
	answers = doubtingWhatAllMissed(answers)
	report := Report{
		Groups:    group(answers, func(a Answer) Group { return Group{Changes: a.Changes} }),
		Unknown:   group(answers, func(a Answer) Group { return Group{Reasons: a.Unknown} }),
		Failed:    group(answers, func(a Answer) Group { return Group{Reasons: a.Failures} }),
		Unchanged: []string{},
	}
	for _, agent := range slices.Sorted(maps.Keys(answers)) {
		if a := answers[agent]; len(a.Changes)+len(a.Unknown)+len(a.Failures) == 0 {
			report.Unchanged = append(report.Unchanged, agent)
		}
	}
	return report
}

// doubtingWhatAllMissed keeps a plan for the wrong environment from reading as no change.
func doubtingWhatAllMissed(answers map[string]Answer) map[string]Answer {
	counts, answered := map[string]int{}, 0
	for _, answer := range answers {
		if len(answer.Missed) > 0 || len(answer.Unknown)+len(answer.Failures) == 0 {
			answered++
		}
		for _, reason := range answer.Missed {
			counts[reason]++
		}
	}
	doubted := map[string]Answer{}
	for agent, answer := range answers {
		for _, reason := range answer.Missed {
			if counts[reason] == answered {
				answer.Unknown = append(slices.Clip(answer.Unknown), reason)
			}
		}
		doubted[agent] = answer
	}
	return doubted
}

// group joins agents whose parts are the same. Those that are left alone then join where only their own words differ.
// In that order, a change that names one agent to all of them is still one group.
func group(answers map[string]Answer, part func(Answer) Group) []Group {
	same, alike := map[string]Group{}, map[string]Group{}
	join := func(groups map[string]Group, agent string, found Group) {
		key, _ := json.Marshal(found) // Text always encodes.
		found.Agents = append(groups[string(key)].Agents, agent)
		groups[string(key)] = found
	}
	for agent, answer := range answers {
		if found := part(answer); len(found.Changes)+len(found.Reasons) > 0 {
			join(same, agent, found)
		}
	}
	groups := []Group{}
	for _, found := range same {
		if agent := found.Agents[0]; len(found.Agents) == 1 {
			join(alike, agent, part(answers[agent].mapText(answers[agent].generalise)))
		} else {
			groups = append(groups, found)
		}
	}
	for _, found := range alike {
		if agents := found.Agents; len(agents) == 1 {
			found = part(answers[agents[0]])
			found.Agents = agents
		}
		groups = append(groups, found)
	}
	for _, found := range groups {
		slices.Sort(found.Agents)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(len(b.Agents)-len(a.Agents), strings.Compare(a.Agents[0], b.Agents[0]))
	})
	return groups
}

// generalise replaces the agent's own words, the longest first, where no letter or digit touches them.
func (a Answer) generalise(text string) string {
	isInWord := func(at int) bool {
		return at >= 0 && at < len(text) && (unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
	}
	var general strings.Builder
	for at := 0; at < len(text); {
		longest := ""
		if !isInWord(at - 1) {
			for word := range a.Own {
				if len(word) > len(longest) && strings.HasPrefix(text[at:], word) && !isInWord(at+len(word)) {
					longest = word
				}
			}
		}
		general.WriteString(cmp.Or(a.Own[longest], text[at:at+1]))
		at += max(len(longest), 1)
	}
	return general.String()
}
