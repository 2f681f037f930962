package saltutil

import (
	"fmt"
	"slices"
	"syscall"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

const exampleJID = "{jid: '20260102150405123456'}"

func jobFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "saltutil.running", Summary: "List the agent's other jobs that are running, or waiting their turn. " +
				"Jobs are not processes: pid is the agent's, and child_pids are the job's commands. The jobs of " +
				"salt-call are not listed.",
		},
			func(call *module.Call, _ module.NoArgs) (any, error) { return isRunning(call, patternArgs{"*"}) }),
		module.Declare(decl.Doc{
			Name: "saltutil.is_running", Summary: "List the running jobs whose function matches a pattern.",
			Example: "{fun: 'state.*'}",
		}, isRunning),
		module.Declare(decl.Doc{
			Name: "saltutil.find_job", Summary: "Describe a running job, or return an empty mapping.", Example: exampleJID,
		}, findJob),
		module.Declare(decl.Doc{
			Name:    "saltutil.signal_job",
			Summary: "Send a signal to a job's commands. Signals 2, 9 and 15 also end the job.",
			Example: "{jid: '20260102150405123456', sig: 15}",
		}, signalJob),
		module.Declare(decl.Doc{
			Name: "saltutil.kill_job", Summary: "End a job at once, and kill its commands.", Example: exampleJID,
		},
			signalOne(syscall.SIGKILL)),
		module.Declare(decl.Doc{
			Name: "saltutil.term_job", Summary: "End a job, giving its commands SIGTERM first.", Example: exampleJID,
		},
			signalOne(syscall.SIGTERM)),
		module.Declare(decl.Doc{Name: "saltutil.kill_all_jobs", Summary: "End every other job at once."},
			signalAll(syscall.SIGKILL)),
		module.Declare(decl.Doc{
			Name: "saltutil.term_all_jobs", Summary: "End every other job, giving its commands SIGTERM first.",
		},
			signalAll(syscall.SIGTERM)),
	}
}

// otherJobs lists the agent's jobs but for the caller.
func otherJobs(call *module.Call) ([]control.Running, error) {
	reply, err := control.Optional(control.Ask(call, control.Request{Op: control.ListJobs}))
	return slices.DeleteFunc(reply.Jobs, func(job control.Running) bool { return job.Task.JID == call.Job.JID }), err
}

func describe(job control.Running) *value.Dict {
	task := job.Task
	data := value.DictOf("pid", job.PID, "fun", wire.SaltFunction(task.Function, task.Args),
		"arg", wire.Call{Args: task.Args, Kwargs: task.Kwargs}.SaltArguments(), "tgt", task.Target.V,
		"jid", task.JID, "ret", "", "tgt_type", task.TargetType, "user", task.User)
	if len(job.Groups) > 0 {
		data.Set("child_pids", value.From(job.Groups))
	}
	if job.Own != nil && job.Own.Schedule != "" {
		data.Set("schedule", job.Own.Schedule)
	}
	return data
}

type patternArgs struct {
	Pattern string `arg:"fun,required" help:"A function's name, or a glob."`
}

func isRunning(call *module.Call, args patternArgs) (any, error) {
	jobs, err := otherJobs(call)
	found := value.NewList()
	for _, job := range jobs {
		names := value.Strings(wire.SaltFunction(job.Task.Function, job.Task.Args))
		if slices.ContainsFunc(names, func(name string) bool { return glob.Match(args.Pattern, name) }) {
			found.Append(describe(job))
		}
	}
	return found, err
}

type jobArgs struct {
	JID any `arg:"jid,required" help:"The job's id."`
}

// find takes a jid that a command line has read as a number too.
func (a jobArgs) find(call *module.Call) (*control.Running, error) {
	jobs, err := otherJobs(call)
	for _, job := range jobs {
		if job.Task.JID == value.Str(a.JID) {
			return &job, nil
		}
	}
	return nil, err
}

func findJob(call *module.Call, args jobArgs) (any, error) {
	job, err := args.find(call)
	if job == nil {
		return value.NewDict(), err
	}
	return describe(*job), nil
}

type signalArgs struct {
	jobArgs
	Signal int `arg:"sig,required" help:"The signal's number."`
}

func signalJob(call *module.Call, args signalArgs) (any, error) {
	const lastSignal = 64
	if args.Signal < 0 || args.Signal > lastSignal {
		return nil, fmt.Errorf("there is no signal %d", args.Signal)
	}
	job, err := args.find(call)
	if job == nil {
		return "", err
	}
	return signal(call, *job, syscall.Signal(args.Signal))
}

func signal(call *module.Call, job control.Running, number syscall.Signal) (string, error) {
	reply, err := control.Ask(call, control.Request{Op: control.SignalJob, Name: job.Task.JID, Signal: number})
	if !reply.Found {
		return "", err
	}
	return fmt.Sprintf("Signal %d sent to job %s at pid %d", int(number), job.Task.JID, job.PID), nil
}

func signalOne(number syscall.Signal) func(*module.Call, jobArgs) (any, error) {
	return func(call *module.Call, args jobArgs) (any, error) {
		return signalJob(call, signalArgs{args, int(number)})
	}
}

func signalAll(number syscall.Signal) func(*module.Call, module.NoArgs) (any, error) {
	return func(call *module.Call, _ module.NoArgs) (any, error) {
		jobs, err := otherJobs(call)
		if err != nil {
			return nil, err
		}
		// Last first, so that no waiting state run gets its turn by the end of the one ahead.
		messages := make([]string, len(jobs))
		for i, job := range slices.Backward(jobs) {
			if messages[i], err = signal(call, job, number); err != nil {
				return nil, err
			}
		}
		return messages, nil
	}
}
