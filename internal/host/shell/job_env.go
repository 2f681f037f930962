package shell

import (
	"context"
	"os"
	"sync"

	"github.com/brine-sh/brine/internal/lang/module"
)

// Environment is the environment variables as one job sees them. Jobs share a process, so what one sets is kept
// apart from the process's own, and reaches only that job's commands.
type Environment struct {
	mutex sync.Mutex
	// changed has nil for a variable that is unset.
	changed map[string]*string
}

type environmentKey struct{}

// JobEnvironment returns the environment of a call's job.
func JobEnvironment(call *module.Call) *Environment {
	return module.Memo(call, environmentKey{}, func() *Environment { return &Environment{changed: map[string]*string{}} })
}

// JobContext returns the call's context, under which commands get the job's environment. A state's context is one.
func JobContext(call *module.Call) context.Context {
	derived := ambientOf(call.Context)
	derived.env = JobEnvironment(call)
	return context.WithValue(call.Context, ambientKey{}, derived)
}

// Set changes a variable, or with nil unsets it.
func (e *Environment) Set(name string, content *string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.changed[name] = content
}

// All returns a new map of the variables. A nil Environment is the process's own.
func (e *Environment) All() map[string]string {
	env := parseEnv(os.Environ())
	if e == nil {
		return env
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for name, content := range e.changed {
		if content == nil {
			delete(env, name)
		} else {
			env[name] = *content
		}
	}
	return env
}
