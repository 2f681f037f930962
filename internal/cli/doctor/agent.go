package doctor

import (
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/agent"
	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/wire"
)

func (e *examination) checkAgent() {
	if _, err := control.Send(e.ctx, e.cfg.DataDir(), control.Request{Op: control.ListJobs}); errors.Is(err,
		control.ErrNoAgent) {
		e.note(Fault, "agent", "it is not running", "start it: systemctl start brine-agent")
	} else if err != nil {
		e.note(Fault, "agent", err.Error(), "read its log, and restart it")
	} else {
		e.pass("agent", "running as %s", e.cfg.ID)
		e.checkExtensions()
	}
	probes, err := agent.Probe(e.ctx, e.cfg, e.log)
	if err != nil {
		e.badConfig(err)
	}
	for _, probe := range probes {
		e.judge(probe)
		if probe.Skew != nil {
			e.checkClock(*probe.Skew, "the server at "+probe.Address)
		}
	}
}

func (e *examination) judge(probe remote.Probe) {
	switch {
	case probe.Err == nil:
		e.pass("connection", "the server at %s is trusted, and accepts this agent's key", probe.Address)
	case wire.HasCode(probe.Err, wire.CodeKeyNotAccepted) && e.cfg.JoinToken.ID != "":
		e.note(Fault, "key", fmt.Sprintf("the server at %s has not accepted this agent's join token", probe.Address),
			"start the agent; if the token is refused, its log says why")
	case wire.HasCode(probe.Err, wire.CodeKeyNotAccepted):
		e.note(Fault, "key", fmt.Sprintf("the server at %s does not accept this agent's key", probe.Address),
			fmt.Sprintf("on the server, compare `brine key -f %s` with key.finger here, then run `brine key -a %[1]s`",
				e.cfg.ID))
	case remote.Away(probe.Err):
		e.note(Fault, "connection", probe.Err.Error(),
			"check master and master_port here, the firewall, and `brine doctor` on the server")
	default:
		e.note(Fault, "certificate", probe.Err.Error(),
			"compare with `brine key -F` on the server, and correct server_finger or server_ca")
	}
}
