package wire

import "github.com/golang-jwt/jwt/v5"

// Capability rises whenever an agent learns something without which some job would go wrong there. The server has such
// a job fail on an older agent, and keeps no other way of doing it.
const Capability = 3

// Feature is something that agents can do from one capability on.
type Feature struct {
	Since int
	// Name is what an error calls it.
	Name string
}

// The features that not every agent has.
var (
	SaltsOrder   = Feature{2, "taking these arguments by position in Salt's order"}
	Masking      = Feature{2, "masking secrets"}
	MachineMarks = Feature{2, "keeping another machine's text from running as code"}
	FalseWords   = Feature{2, "keeping a sender's 'no' from counting as true"}
	TopSources   = Feature{3, "applying the states of master_tops"}
	Returning    = Feature{3, "feeding returners"}
	Planning     = Feature{3, "making a plan"}
	SelfUpgrade  = Feature{3, "upgrading itself"}

	SeveralFunctions = Feature{3, "running several functions in one job"}
)

// Claims are those of an agent's JWT, which thus tells its capability with every request.
type Claims struct {
	jwt.RegisteredClaims
	Capability int `json:"capability,omitempty"`
}
