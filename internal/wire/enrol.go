package wire

// The paths by which a host gets its agent.
const (
	// PathEnrol takes an EC2 instance's Enrolment, and is answered by Enrolled. It needs the setting autoscale.
	PathEnrol = "/enrol"
	// PathBinary is read by GET, with `uname -m` as the parameter arch, and needs no JWT. PathChecksum gives its
	// SHA-256.
	PathBinary   = "/binary"
	PathChecksum = "/binary.sha256"
)

// Enrolling is the subject of the JWT of an agent that has no id yet.
const Enrolling = "enrolling"

// TrustedGrainsSetting is the key under which the answer to PathSettings holds the agent's trusted grains.
const TrustedGrainsSetting = "trusted_grains"

// JoinedGrain is the trusted grain that holds the grains of the token by which an agent joined.
const JoinedGrain = "joined"

// Enrolment asks to have a key accepted on the strength of an identity document. The request's JWT must be signed by
// it.
type Enrolment struct {
	PublicKey string `json:"public_key"`
	// Identity is the metadata service's instance-identity/rsa2048.
	Identity string `json:"identity"`
}

// Enrolled gives the id under which the key is accepted.
type Enrolled struct {
	ID string `json:"id"`
}
