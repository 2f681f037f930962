package worker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

var errCut = errors.New("the connection was cut")

// server is a wire.Server in memory that keeps the protocol's rules, and can be told to fail.
type server struct {
	wire.Server

	mu      sync.Mutex
	down    bool
	cut     map[string]int // how many answers to lose, after the request has taken effect
	reject  func(wire.Report) error
	tasks   []wire.Task
	claimed map[int64]string
	expired map[int64]bool
	cancel  []int64
	results map[int64]wire.Result
	events  []wire.Event
	hellos  []wire.Hello
	arrived []string
}

func newServer() *server {
	return &server{
		cut: map[string]int{}, claimed: map[int64]string{}, expired: map[int64]bool{}, results: map[int64]wire.Result{},
	}
}

func (s *server) with(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *server) add(functions ...string) {
	s.with(func() {
		for _, function := range functions {
			id := int64(len(s.tasks) + 1)
			s.tasks = append(s.tasks, wire.Task{
				ID: id, JID: fmt.Sprint("jid", id), Kind: wire.KindModule, Function: function,
			})
		}
	})
}

func (s *server) serve(name string, do func() error) (err error) {
	s.with(func() {
		if s.down {
			err = errCut
		} else if err = do(); err == nil && s.cut[name] > 0 {
			s.cut[name]--
			err = errCut
		}
	})
	return err
}

func (s *server) Hello(_ context.Context, hello wire.Hello) error {
	return s.serve("hello", func() error {
		s.hellos = append(s.hellos, hello)
		for _, id := range hello.Holding {
			s.claimed[id] = hello.Session
		}
		return nil
	})
}

func (s *server) Poll(ctx context.Context, poll wire.Poll) (work wire.Work, err error) {
	for ctx.Err() == nil && err == nil && len(work.Tasks)+len(work.Cancel) == 0 {
		time.Sleep(time.Millisecond)
		err = s.serve("poll", func() error {
			for _, task := range s.tasks {
				if s.claimed[task.ID] == "" {
					work.Tasks = append(work.Tasks, task)
				} else if slices.Contains(s.cancel, task.ID) && slices.Contains(poll.Running, task.ID) {
					work.Cancel = append(work.Cancel, task.ID)
				}
			}
			return nil
		})
	}
	return work, errors.Join(err, ctx.Err())
}

func (s *server) Claim(_ context.Context, claim wire.Claim) (grant wire.Grant, err error) {
	err = s.serve("claim", func() error {
		for _, id := range claim.Tasks {
			if s.expired[id] {
				s.claimed[id] = "nobody"
			} else if s.claimed[id] == "" || s.claimed[id] == claim.Session {
				s.claimed[id] = claim.Session
				grant.Tasks = append(grant.Tasks, id)
			}
		}
		return nil
	})
	if err != nil {
		return wire.Grant{}, err
	}
	return grant, nil
}

func (s *server) Report(_ context.Context, report wire.Report) (wire.Receipt, error) {
	return wire.Receipt{}, s.serve("report", func() error {
		if s.reject != nil {
			if err := s.reject(report); err != nil {
				return err
			}
		}
		if report.Grains != nil {
			s.arrived = append(s.arrived, "grains "+value.Repr(report.Grains))
		}
		for _, event := range report.Events {
			if !slices.ContainsFunc(s.events, func(known wire.Event) bool { return known.ID == event.ID }) {
				s.events = append(s.events, event)
				s.arrived = append(s.arrived, fmt.Sprint(event.Tag, " ", value.Str(event.Data.V)))
			}
		}
		for _, result := range report.Results {
			if _, known := s.results[result.Task]; !known {
				s.results[result.Task] = result
				s.arrived = append(s.arrived, fmt.Sprint("result ", result.Task))
			}
		}
		return nil
	})
}
