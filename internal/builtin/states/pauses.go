package states

import (
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/pause"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/lang/module"
)

// PauseFunctions returns the functions that steer a state run.
func PauseFunctions() []*module.Function { return pause.Functions(pausesOnDisk{}, "a state run") }

type pausesOnDisk struct{}

// Edit takes any job and state, since the job may not have come yet.
func (pausesOnDisk) Edit(call *module.Call, jid, _ string, change func(pause.Marks)) error {
	return pause.FolderIn(call.Host.DataDir).Edit(jid, change)
}

func (pausesOnDisk) List(call *module.Call) (map[string]pause.Marks, error) {
	holders, err := turn.Running(call.Context, call.Host.DataDir)
	if err != nil {
		return nil, err
	}
	// A concurrent run holds no turn.
	reply, err := control.Optional(control.Ask(call, control.Request{Op: control.ListJobs}))
	if err != nil {
		return nil, err
	}
	for _, job := range reply.Jobs {
		holders = append(holders, turn.Holder{JID: job.Task.JID})
	}
	all := map[string]pause.Marks{}
	for _, holder := range holders {
		if marks, err := pause.FolderIn(call.Host.DataDir).Read(holder.JID); err != nil {
			return nil, err
		} else if marks != nil {
			all[holder.JID] = marks
		}
	}
	return all, nil
}
