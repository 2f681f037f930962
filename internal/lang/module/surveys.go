package module

import (
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/wire"
)

// surveys are those of a job's state runs, of which one can start others.
type surveys struct {
	mutex sync.Mutex
	all   []wire.Survey
}

type surveysKey struct{}

// CollectsSurveys tells whether the job's result will carry surveys to a server.
func (c *Call) CollectsSurveys() bool {
	_, collects := c.memo.Load(surveysKey{})
	return collects
}

// AddSurvey has a survey go with the job's result.
func (c *Call) AddSurvey(survey wire.Survey) {
	if found, collects := c.memo.Load(surveysKey{}); collects {
		s := found.(*surveys)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.all = append(s.all, survey)
	}
}

// collectSurveys returns a function that lists those that have been added since.
func (c *Call) collectSurveys() func() []wire.Survey {
	s := &surveys{}
	if c.Host.Server != nil && c.Host.Opts.GetString("__role") != "master" {
		c.memo.Store(surveysKey{}, s)
	}
	return func() []wire.Survey {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		return slices.Clone(s.all)
	}
}
