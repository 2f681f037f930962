package states

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/lang/module"
)

// deepestNesting ends a state run that starts itself.
const deepestNesting = 8

// runKey holds the *session of the state run that a context is part of.
type runKey struct{}

// withTurn does work once the session has the agent's turn. A run inside another shares that one's turn.
func (s *session) withTurn(work func(*session) (any, error)) (any, error) {
	queueing, err := s.options.turnOptions(s.Host.Opts)
	if err != nil {
		return nil, err
	}
	if s.depth() > deepestNesting {
		return nil, fmt.Errorf("state runs start one another deeper than the limit of %d", deepestNesting)
	}
	ctx := s.Context
	if s.outer != nil {
		s.options.Mock = s.options.Mock || s.outer.options.Mock
	} else {
		var release func()
		holder := turn.Holder{JID: s.Job.JID, Function: cmp.Or(s.Job.Function, "state.apply")}
		ctx, release, err = turn.Take(ctx, s.Host.DataDir, holder, queueing)
		if err != nil {
			s.survey(nil, err)
			return s.refusal(err)
		}
		defer release()
	}
	s.Call = s.WithContext(context.WithValue(ctx, runKey{}, s))
	answer, err := s.answer(work(s))
	s.survey(answer, err)
	return answer, err
}

func (s *session) depth() int {
	if s.outer == nil {
		return 0
	}
	return s.outer.depth() + 1
}

// refusal answers for a run that did not get the turn. Salt lists the runs in the way.
func (s *session) refusal(err error) (any, error) {
	if busy, ok := errors.AsType[*turn.BusyError](err); ok && !busy.Nested {
		s.SetRetcode(retcodeCompileError)
		return busy.Lines(), nil
	}
	return nil, err
}

// TurnOptions tells how a call of a function that applies states will queue, before it runs.
func TurnOptions(function *module.Function, args []any, kwargs, opts *value.Dict) (turn.Options, error) {
	named, _, err := function.Signature().Named(args, kwargs)
	if err != nil {
		return turn.Options{}, err
	}
	given, err := decl.Pick[options](named)
	if err != nil {
		return turn.Options{}, err
	}
	return given.turnOptions(opts)
}

// turnOptions reads queue and concurrent. A queue that is neither a boolean nor a number is most likely an argument in
// the wrong place, such as what to exclude.
func (o options) turnOptions(opts *value.Dict) (turn.Options, error) {
	queueing := turn.Options{Concurrent: o.Concurrent && o.Queue != true}
	word := strings.ToLower(value.Str(o.Queue))
	switch limit, err := strconv.Atoi(word); {
	case o.Queue == nil:
		queueing.RefuseAt, _ = opts.Get("state_queue").(int)
	case err == nil:
		queueing.RefuseAt = max(limit, 1)
	case word == "false" || word == "no":
		queueing.RefuseAt = 1
	case word != "true" && word != "yes":
		return queueing, fmt.Errorf("'queue' must be True, False or a number, not %s", value.Repr(o.Queue))
	}
	return queueing, nil
}
