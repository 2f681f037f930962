package wire

const (
	// PathPart takes a Part.
	PathPart = "/part"
	// PartsHeader is "REQUEST COUNT". It stands for a body that has been sent in that many parts.
	PartsHeader = "Brine-Parts"
	// PartSize keeps a part, in base64, below the 1 MiB that nginx passes by default.
	PartSize = 512 << 10
)

// Part is a piece of a request's body, where a proxy refuses the whole.
type Part struct {
	// Request is a random name for the body, and Number counts from 0.
	Request string `json:"request"`
	Number  int    `json:"number"`
	Data    []byte `json:"data"`
}
