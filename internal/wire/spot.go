package wire

import "time"

// PathSpot takes a SpotNotice.
const PathSpot = "/spot"

// SpotNoticesSetting is the agent's setting without which it never asks EC2's metadata service. Enrolment sets it.
const SpotNoticesSetting = "spot_notices"

// SpotNotice says that EC2 wants the agent's instance back. It may be repeated.
type SpotNotice struct {
	// Deadline is that of an interruption. A rebalance recommendation has none.
	Deadline time.Time `json:"deadline,omitzero"`
}
