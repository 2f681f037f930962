package docker

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// runArgs describe a container that does one job.
type runArgs struct {
	Image      string `arg:"image,required" help:"Its image, which is pulled if it is missing."`
	Name       string `arg:"name" help:"The container's name."`
	Background bool   `arg:"bg,keyword" help:"Do not wait for it."`
	Replace    bool   `arg:"replace,keyword" help:"Remove a stopped container of that name first."`
	Force      bool   `arg:"force,keyword" help:"With replace, remove a running one too."`
	settings
	_ struct{} `unsupported:"watch_action,start,shutdown_timeout,follow"`
}

func planRun(step *state.Step, args struct {
	runArgs
	Failhard bool `arg:"failhard" default:"true" help:"Fail if its exit code is not 0."`
}) (state.Plan, error) {
	warn(step, args.idle())
	_, err := args.spec(step.Call)
	where := ""
	if args.Background {
		where = " in the background"
	}
	return state.Plan{Comment: "Container would be run" + where, Apply: func() (state.Outcome, error) {
		report, err := args.run(step.Call)
		if err != nil {
			return state.Outcome{Changes: report}, err
		}
		if args.Background {
			return state.Outcome{Comment: "Container was run" + where, Changes: report}, nil
		}
		outcome := state.Outcome{
			Comment: "Container ran and exited with a return code of " + value.Str(report.Get("ExitCode")), Changes: report,
		}
		if args.Failhard && report.Get("ExitCode") != 0 {
			return state.Outcome{Changes: report}, errors.New(outcome.Comment)
		}
		return outcome, nil
	}}, err
}

// run returns Salt's report of the container, as far as it got.
func (a runArgs) run(call *module.Call) (report *value.Dict, err error) {
	e, began := engineOf(call), time.Now()
	// The daemon would remove it before its exit code and output are read.
	removeAfter := a.AutoRemove && !a.Background
	a.AutoRemove = a.AutoRemove && a.Background
	wanted, err := a.spec(call)
	if err != nil {
		return nil, err
	}
	if _, err := a.engine(call).obtain(a.Image); err != nil {
		return nil, err
	}
	if report, err = a.makeRoom(e); err != nil {
		return nil, err
	}
	created, err := e.create(a.Name, a.Image, wanted)
	if err != nil {
		return report, err
	}
	report.Update(created)
	id := created.GetString("Id")
	if removeAfter {
		defer func() { err = errors.Join(err, e.discard(id)) }()
	}
	if err = e.post(containerPath(id)+"/start", nil); err == nil && !a.Background {
		err = e.await(id, report)
	}
	return timed(report, began), err
}

func timed(report *value.Dict, began time.Time) *value.Dict {
	report.Set("Time_Elapsed", time.Since(began).Seconds())
	return report
}

func (a runArgs) makeRoom(e engine) (*value.Dict, error) {
	if a.Name == "" {
		return value.NewDict(), nil
	}
	switch old, err := e.container(a.Name); {
	case old == nil:
		return value.NewDict(), err
	case runState(old) != stopped && (!a.Replace || !a.Force):
		return nil, fmt.Errorf("container '%s' exists and is running; set 'replace' and 'force' to True to remove it",
			a.Name)
	case !a.Replace:
		return nil, fmt.Errorf("container '%s' exists; set 'replace' to True to remove it", a.Name)
	default:
		return value.DictOf("Replaces", value.NewList(old.Get("Id"))), e.retire(old, new(0))
	}
}

// await adds ExitCode and Logs to the report. A job that is cancelled takes its container with it.
func (e engine) await(id string, report *value.Dict) error {
	code, err := e.wait(id)
	if e.call.Context.Err() != nil {
		return errors.Join(err, e.forCleanup().signal(id, "KILL"))
	} else if err != nil {
		return err
	}
	report.Set("ExitCode", code)
	output, err := e.logs(id, logArgs{Stdout: true, Stderr: true})
	report.Set("Logs", output)
	if err != nil { // Some logging drivers cannot be read.
		note(report, "Warnings", "Failed to get logs from container: "+err.Error())
	}
	return nil
}

func (e engine) wait(id string) (any, error) {
	answer, err := e.object(http.MethodPost, containerPath(id)+"/wait", nil)
	if complaint := answer.GetDict("Error").GetString("Message"); complaint != "" {
		err = errors.New(complaint)
	}
	return answer.Get("StatusCode"), err
}

type logArgs struct {
	Stdout     bool   `arg:"stdout,keyword" default:"true" help:"Include its output."`
	Stderr     bool   `arg:"stderr,keyword" default:"true" help:"Include its errors."`
	Timestamps bool   `arg:"timestamps,keyword" help:"Begin each line with its time."`
	Tail       string `arg:"tail,keyword" help:"Only this many of the last lines."`
	Since      int    `arg:"since,keyword" help:"Only lines after this Unix time."`
	Follow     bool   `arg:"follow,keyword" help:"Keep reading until it stops."`
}

func (e engine) logs(name string, a logArgs) (string, error) {
	container, err := existing(e.container, name)
	if err != nil {
		return "", err
	}
	stream, err := e.send(http.MethodGet, withQuery(containerPath(name)+"/logs", "stdout", a.Stdout, "stderr", a.Stderr,
		"timestamps", a.Timestamps, "tail", a.Tail, "since", a.Since, "follow", a.Follow), nil, nil)
	if container.GetDict("Config").Get("Tty") == true {
		return strings.ToValidUTF8(string(stream), "\uFFFD"), err
	}
	output, badFrames := unframe(stream)
	return strings.ToValidUTF8(output, "\uFFFD"), cmp.Or(err, badFrames)
}

// unframe reads output without a terminal, where each piece follows eight bytes: its stream, three zeros and its
// length.
func unframe(stream []byte) (string, error) {
	const header, daemonStream = 8, 3
	var output strings.Builder
	for len(stream) > 0 {
		if len(stream) < header || len(stream)-header < int(binary.BigEndian.Uint32(stream[4:])) {
			return output.String(), errors.New("the output is cut short")
		}
		end := header + int(binary.BigEndian.Uint32(stream[4:]))
		if stream[0] == daemonStream {
			return output.String(), errors.New(string(stream[header:end]))
		}
		output.Write(stream[header:end])
		stream = stream[end:]
	}
	return output.String(), nil
}
