package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/plan"
)

// planFiles is the real-sized tree, and a proposal that changes the template of all its 300 states. The pillar has
// only the file that the states read.
func planFiles() map[string]string {
	files := realSizedFiles()
	files["pillar/top.sls"] = "base: {'*': [team0]}\n"
	for name, text := range realSizedFiles() {
		if rest, isState := strings.CutPrefix(name, "salt/"); isState {
			files["proposed/"+rest] = text
		}
	}
	files["proposed/unit.j2"] += "{% if name.endswith('-0.conf') %}host {{ grains.id }}\n{% endif %}"
	return files
}

// planAll measures the command from its start to its report, on agents that have cached nothing and then again.
func (t *trial) planAll() {
	t.timed(fmt.Sprint(t.plans, " offer keys, are accepted, get pillar"), 1, t.joining("agent-", t.plans))
	for _, what := range []string{"the first plan for all", "a second, with today's files cached"} {
		t.timed(what, 1, func() error {
			printed, err := exec.CommandContext(t.ctx, t.binary, "plan", "-c", t.server.Path("etc"),
				"--tree", t.server.Path("proposed"), "--out", "json").Output()
			var report plan.Report
			if json.Unmarshal(printed, &report) != nil || len(report.Groups) != 1 ||
				len(report.Groups[0].Agents) != t.plans || len(report.Unknown)+len(report.Failed) > 0 {
				return fmt.Errorf("the plan is not one group of all agents (%v): %.2000s", err, printed)
			}
			return nil
		})
	}
	t.memory()
}
