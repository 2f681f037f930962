package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const longestPeerWait = 24 * time.Hour

var errRepeatedCall = errors.New("the call has been made before")

// Publish implements wire.Server.
func (l Link) Publish(ctx context.Context, call wire.PeerCall) (wire.PeerReply, error) {
	if err := l.Require(wire.MachineMarks); err != nil {
		return wire.PeerReply{}, err
	}
	prepared, err := l.preparePeerCall(ctx, call)
	if err != nil {
		return wire.PeerReply{}, err
	}
	jid, err := l.startOnce(ctx, call, prepared)
	if err != nil {
		return wire.PeerReply{}, err
	}
	waiting, cancel := context.WithTimeout(ctx,
		time.Duration(min(call.Timeout, longestPeerWait.Seconds())*float64(time.Second)))
	defer cancel()
	if _, err := l.dispatcher.Wait(waiting, jid); err != nil && waiting.Err() == nil {
		return wire.PeerReply{}, err
	}
	tasks, err := l.store.Tasks(ctx, jid)
	reply := wire.PeerReply{JID: jid, Results: map[string]wire.Result{}, Missing: prepared.Missing}
	for _, task := range tasks {
		if task.Status == store.TaskReturned {
			reply.Results[task.Agent] = wire.Result{
				Return: value.Box{V: task.Return}, Retcode: task.Retcode, Success: task.Success,
				Outputter: task.Outputter, Truncated: task.Truncated,
			}
		} else {
			reply.Missing = append(reply.Missing, task.Agent)
		}
	}
	return reply, err
}

func (l Link) preparePeerCall(ctx context.Context, call wire.PeerCall) (*dispatch.Prepared, error) {
	targets, err := withoutPillarPatterns(call.Target.V, call.TargetType)
	if err != nil {
		return nil, err
	}
	caller := peer{agent: l.agent, rules: l.Settings.Peer, roster: l.roster}
	switch {
	case call.ID == "":
		return nil, refusal(wire.CodeInvalid, "the call has no id")
	case call.Kind == wire.KindRunner:
		caller.rules = l.Settings.PeerRun
	case call.Kind != wire.KindModule:
		return nil, refusal(wire.CodeRefused, "an agent may call only runners and execution functions")
	}
	prepared, err := l.dispatcher.Prepare(ctx, dispatch.Request{
		Kind: call.Kind, Function: call.Function, Args: value.Listify(call.Args), Kwargs: call.Kwargs,
		Target: targets.Target, TargetType: targets.Type, Caller: caller, ParentJID: call.CauseJID,
		Returners: wire.Returners{Ret: call.Returners},
	})
	_, invalid := errors.AsType[*dispatch.InvalidError](err)
	_, noMatch := errors.AsType[*dispatch.NoMatchError](err)
	switch {
	case errors.Is(err, dispatch.ErrForbidden):
		l.log.Warn("an agent's call was refused", "cause", err)
		return nil, refusal(wire.CodeRefused, err.Error())
	case invalid, noMatch:
		return nil, refusal(wire.CodeInvalid, err.Error())
	}
	return prepared, err
}

// startOnce returns the job that the first request with this id made.
func (l Link) startOnce(ctx context.Context, call wire.PeerCall, prepared *dispatch.Prepared) (jid string, err error) {
	err = l.store.Write(ctx, func(tx *store.Tx) error {
		tx.KeepFingerprints(call.Secrets)
		jobs, err := l.dispatcher.Insert(tx, prepared)
		if err != nil {
			return err
		}
		jid, err = tx.FirstAnswer(ctx, store.DeliveryKey{Scope: "agent call " + l.agent, Key: call.ID}, jobs[0].JID)
		if err == nil && jid != jobs[0].JID {
			return errRepeatedCall
		}
		return err
	})
	if errors.Is(err, errRepeatedCall) {
		err = nil
	}
	return jid, err
}
