package control

import "time"

// UpgradeOrder asks an agent to move to the server's build.
type UpgradeOrder struct {
	// JID is the job that asks, which the new build ends.
	JID string
	// Test only asks whether it would.
	Test bool
	// Wait bounds the wait for other jobs to end, and Timeout the new build's trial.
	Wait, Timeout time.Duration
}

// The statuses with which agent.upgrade succeeds.
const (
	Current  = "current"
	Outdated = "outdated"
	Upgraded = "upgraded"
)
