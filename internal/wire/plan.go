package wire

import (
	"context"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
)

const (
	// PlanFunction is the function of a plan's job. Its keywords name the proposal, which the server reads from there.
	PlanFunction = "state.plan"
	// PathPlan takes a PillarRequest for the plan in JobHeader, and is answered by PlanPillars.
	PathPlan = "/plan"
)

// A plan's upload has a folder of each of these names, with a numbered folder in it for each root.
const (
	ProposedStates = "states"
	ProposedPillar = "pillar"
)

// PlanPillars is an agent's pillar without and with a proposal. Each lists its secrets, under SecretsKey.
type PlanPillars struct {
	// Today is nil if either pillar could not be compiled. Proposed is nil if the proposal cannot affect it.
	Today    *value.Dict `json:"today,omitempty"`
	Proposed *value.Dict `json:"proposed,omitempty"`
	// Failure is the proposal's fault, and Unknown says what could not be worked out.
	Failure string   `json:"failure,omitempty"`
	Unknown []string `json:"unknown,omitempty"`
	// SaltEnv is the state environment that the proposal replaces, if any.
	SaltEnv string `json:"saltenv,omitempty"`
	// Missed says why the proposed pillar does not reach this agent.
	Missed string `json:"missed,omitempty"`
}

// PlanTrees is the state tree without and with a proposal.
type PlanTrees struct {
	Today, Proposed tree.Remote
	// Differ tells whether anything that has been asked of Today is otherwise in Proposed.
	Differ func(context.Context) bool
}

// Planner serves the proposal of the job that a context reads for. A Server may be one too.
type Planner interface {
	PlanPillars(ctx context.Context, request PillarRequest) (PlanPillars, error)
	PlanTrees() PlanTrees
}
