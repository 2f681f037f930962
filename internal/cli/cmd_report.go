package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// jobReport prints a job's results as they arrive, and judges the job.
type jobReport struct {
	*session
	flags   *cmdFlags
	request stream.Request

	job    stream.Job
	status string
	// held keeps the results that are printed together at the end.
	held      *value.Dict
	outputter string

	returned, worstCode         int
	failed, silent, notRun, cut []string
}

func newJobReport(s *session, flags *cmdFlags, request stream.Request) *jobReport {
	return &jobReport{session: s, flags: flags, request: request, held: value.NewDict()}
}

func (r *jobReport) add(update stream.Update) error {
	switch {
	case update.Job != nil:
		return r.begin(*update.Job)
	case update.End != nil:
		r.status = update.End.Status
	case update.Result != nil && update.Result.Status == "skipped":
		r.notRun = append(r.notRun, update.Result.Agent)
	case update.Result != nil && update.Result.Status != taskReturned:
		return r.addSilent(update.Result.Agent, whySilent(update.Result.Status))
	case update.Result != nil:
		return r.addReturn(update.Result)
	}
	return nil
}

func (r *jobReport) waits() bool {
	return r.job.JID != "" && !r.request.Async
}

func (r *jobReport) begin(job stream.Job) error {
	r.job = job
	switch {
	case r.request.Preview:
		return r.print(value.From(job.Agents), "", false)
	case job.JID == "":
		r.say("No minions matched the target. No command was sent, no jid was assigned.")
	case r.request.Async:
		// Scripts read this line from stdout, whatever the outputter.
		fmt.Println("Executed command with job ID: " + job.JID)
	case r.flags.verbose:
		heading := "Executing job with jid " + job.JID
		r.say("%s\n%s\n", heading, strings.Repeat("-", len(heading)))
	case r.flags.showJID || value.Truth(r.cfg.Opts.Get("show_jid")):
		r.say("jid: %s", job.JID)
	}
	for _, id := range job.Unknown {
		if !r.waits() {
			break
		} else if err := r.addSilent(id, "Unknown id"); err != nil {
			return err
		}
	}
	return nil
}

func whySilent(status string) string {
	switch status {
	case "expired":
		return "Not connected"
	case "lost":
		return "No response"
	case "interrupted":
		return "Interrupted: the agent stopped while the job ran"
	case "skipped":
		return "Not run: the job never started there"
	case "cancelled":
		return "Cancelled"
	}
	return status
}

func (r *jobReport) addSilent(agent, why string) error {
	r.silent = append(r.silent, agent)
	if r.flags.hideTimeout || !value.Truth(r.cfg.Opts.Get("show_timeout")) {
		return nil
	}
	return r.show(agent, "Minion did not return. ["+why+"]", "no_return", true)
}

func (r *jobReport) addReturn(result *stream.Result) error {
	r.returned++
	r.worstCode = max(r.worstCode, result.Retcode)
	failed := result.Retcode != 0 || !result.Success
	if failed {
		r.failed = append(r.failed, result.Agent)
	}
	if result.Truncated {
		r.cut = append(r.cut, result.Agent)
	}
	if result.Outputter != "" {
		r.outputter = result.Outputter
	}
	if docs, ok := result.Return.V.(*value.Dict); ok && r.wantsDocs() {
		r.held.Update(docs)
		return nil
	}
	return r.show(result.Agent, result.Return.V, result.Outputter, failed)
}

// wantsDocs is true for sys.doc, whose results are merged, since most agents say the same.
func (r *jobReport) wantsDocs() bool {
	return r.request.Function == "sys.doc" && r.format == "" && !r.flags.static
}

func (r *jobReport) show(agent string, result any, outputter string, failed bool) error {
	if r.flags.static {
		r.held.Set(agent, result)
		return nil
	}
	return r.print(value.DictOf(agent, result), outputter, failed)
}

// finish prints what was held back, and returns the command's verdict.
func (r *jobReport) finish() (err error) {
	if r.waits() && r.wantsDocs() {
		err = r.printDocs(r.held)
	} else if r.waits() && r.flags.static {
		err = r.print(r.held, r.outputter, false)
	}
	if err != nil {
		return err
	}
	if r.waits() && (r.flags.summary || value.Truth(r.cfg.Opts.Get("cli_summary"))) {
		r.printSummary()
	}
	return r.verdict()
}

func (r *jobReport) verdict() error {
	var problems []string
	name := func(what string, agents []string) {
		if len(agents) > 0 {
			problems = append(problems, "ERROR: "+what+": "+strings.Join(slices.Sorted(slices.Values(agents)), ", "))
		}
	}
	name("No accepted key has the id", r.job.Unknown)
	if len(r.job.Agents) == 0 {
		problems = append(problems,
			fmt.Sprintf("ERROR: No return received: the target %s matches no agent", value.Repr(r.request.Target.V)))
		return exit(exitNoReturn, strings.Join(problems, "\n"))
	}
	name("No return from", slices.DeleteFunc(slices.Clone(r.silent), func(id string) bool {
		return slices.Contains(r.job.Unknown, id)
	}))
	if len(r.notRun) > 0 {
		problems = append(problems, "Not run: "+strings.Join(slices.Sorted(slices.Values(r.notRun)), ", "))
	}
	name("The result was too large, and is cut short, from", r.cut)
	if len(r.failed)+len(r.silent) > 0 {
		problems = append(problems, "ERROR: Minions returned with non-zero exit code")
	} else if r.waits() && r.status != jobSucceeded {
		problems = append(problems, "ERROR: The job ended as "+r.status)
	}
	if len(problems) == 0 {
		return nil
	} else if r.request.Batch != "" {
		return exit(max(r.worstCode, exitFailed), strings.Join(problems, "\n"))
	}
	return exit(exitFailed, strings.Join(problems, "\n"))
}

func (r *jobReport) printSummary() {
	rule := strings.Repeat("-", 43)
	r.say("\n\n%s\nSummary\n%[1]s", rule)
	r.say("# of minions targeted: %d", r.returned+len(r.silent)+len(r.notRun))
	r.say("# of minions returned: %d", r.returned)
	r.say("# of minions that did not return: %d", len(r.silent))
	r.say("# of minions with errors: %d", len(r.failed))
	if len(r.notRun) > 0 {
		r.say("# of minions not run: %d", len(r.notRun))
	}
	if r.flags.verbose && len(r.silent) > 0 {
		r.say("Minions not connected: %s", strings.Join(r.silent, " "))
	}
	if r.flags.verbose && len(r.failed) > 0 {
		r.say("Minions with failures: %s", strings.Join(r.failed, " "))
	}
	r.say("%s", rule)
}
