// Package wire holds the messages that agents and servers exchange, and nothing else.
//
// Each is JSON, sent by POST to Prefix plus the path beside it, with a JWT that the agent signs with its own key.
package wire

import (
	"context"
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
)

// Prefix starts every path of the protocol.
const Prefix = "/agent/v1"

// The paths under Prefix.
const (
	PathKey      = "/key"
	PathRotate   = "/key/rotate"
	PathHello    = "/hello"
	PathPoll     = "/poll"
	PathClaim    = "/claim"
	PathReport   = "/report"
	PathPillar   = "/pillar"
	PathTops     = "/tops"
	PathEnvs     = "/files/envs"
	PathFind     = "/files/find"
	PathFindAll  = "/files/find-all"
	PathList     = "/files/list"
	PathDownload = "/files/download"
	PathMineGet  = "/mine/get"
	PathMineSet  = "/mine/set"
	PathPublish  = "/publish"
)

// PathTunnel opens, by GET, a WebSocket that carries the other requests. Package tunnel has its format.
const PathTunnel = "/tunnel"

// PollWait is the longest that a server holds a poll: less than proxies' usual idle limit of 60 s.
const PollWait = 50 * time.Second

// HeaderTableSize has both ends of an HTTP/2 connection remember no headers. A table would fill up with dates, lengths
// and jids, and cost the server more than 10 kB for each agent.
const HeaderTableSize = 1

// Server is what one accepted agent can ask of a server. An agent reaches it over HTTPS; the agent that is built
// into a server calls it directly. Every method may be repeated safely.
type Server interface {
	Hello(ctx context.Context, hello Hello) error
	Poll(ctx context.Context, poll Poll) (Work, error)
	Claim(ctx context.Context, claim Claim) (Grant, error)
	Report(ctx context.Context, report Report) (Receipt, error)
	Output(ctx context.Context, output Output) (OutputTerms, error)
	Pillar(ctx context.Context, request PillarRequest) (*value.Dict, error)
	MineGet(ctx context.Context, query MineQuery) (*value.Dict, error)
	MineSet(ctx context.Context, update MineUpdate) error
	Publish(ctx context.Context, call PeerCall) (PeerReply, error)
}

// Failure is the body of every answer but a 200. With a 5xx status the request should be repeated; with a 4xx,
// repeating it changes nothing.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"error"`
	// Now is the server's clock in Unix seconds, with which an agent whose own clock is off can still sign.
	Now int64 `json:"now,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// The codes of a Failure.
const (
	CodeKeyNotAccepted = "key_not_accepted" // 401: offer the key again
	CodeBadToken       = "bad_token"        // 401: sign again, by Now
	CodeRefused        = "refused"          // 403
	CodeNotFound       = "not_found"        // 404
	CodeInvalid        = "invalid"          // 400, 413 or 422: a bad request, or a pillar that does not compile
	CodeUnavailable    = "unavailable"      // 503
)

// HasCode tells whether err is a Failure with that code.
func HasCode(err error, code string) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && failure.Code == code
}

// The states of a key.
const (
	KeyPending  = "pending"
	KeyAccepted = "accepted"
	KeyRejected = "rejected"
	KeyDenied   = "denied"
)

// Audience is the aud of an agent's JWT. Its alg is EdDSA, its sub the agent's id, and its exp at most TokenLife away.
const Audience = "brine-agent"

// TokenLife is the longest life of an agent's JWT.
const TokenLife = 10 * time.Minute

// KeyOffer (PathKey) presents an agent's key. The request's JWT must be signed by it. On PathRotate it
// replaces the accepted key, which signs the JWT.
type KeyOffer struct {
	ID string `json:"id"`
	// PublicKey is an Ed25519 key as a PEM "PUBLIC KEY" block.
	PublicKey string `json:"public_key"`
	// Wait asks the server to hold its answer for up to this many seconds while the key is pending.
	Wait float64 `json:"wait,omitempty"`
	// SaltProof signs the id and the key with the Salt key of the minion on the same host.
	SaltProof []byte `json:"salt_proof,omitempty"`
	// AutosignGrains has the grains that the agent's autosign_grains names, as text.
	AutosignGrains map[string]string `json:"autosign_grains,omitempty"`
	// JoinToken has the key accepted at once, or else the offer refused.
	JoinToken string `json:"join_token,omitempty"`
}

// KeyStatus answers a KeyOffer.
type KeyStatus struct {
	State string `json:"state"`
}

// Hello (PathHello) opens a session, which is one life of an agent's process. The server stores the grains, ends as
// interrupted what earlier sessions claimed and Holding lacks, and fires the start event, once per session.
type Hello struct {
	Session    string      `json:"session"`
	Capability int         `json:"capability"`
	Version    string      `json:"version"`
	BootID     string      `json:"boot_id"`
	Grains     *value.Dict `json:"grains"`
	// StartGrains names the grains to put in the start event.
	StartGrains []string `json:"start_grains,omitempty"`
	// NoLegacyStart leaves out the start event's second tag, minion_start.
	NoLegacyStart bool `json:"no_legacy_start,omitempty"`
	// Holding lists the tasks that are running, or whose results wait on disk.
	Holding []int64 `json:"holding"`
	// Replaces lists the agent's latest few earlier sessions, whose requests may still be on their way.
	Replaces []string `json:"replaces,omitempty"`
}

// Poll (PathPoll) waits for work. An agent claims what it got before it polls again.
type Poll struct {
	Session string `json:"session"`
	// Running lists the claimed tasks that have not ended and that the agent has not been told to cancel.
	Running []int64 `json:"running"`
}

// Work answers a Poll. It is empty after a quiet PollWait.
type Work struct {
	// Tasks are to be started in this order.
	Tasks  []Task  `json:"tasks,omitempty"`
	Cancel []int64 `json:"cancel,omitempty"`
	// TrustedGrains come with any Tasks. They are the grains that the server sets, and replace the agent's own.
	TrustedGrains *value.Dict `json:"trusted_grains,omitempty"`
}

// The kinds of task. Only a server's built-in agent gets any but KindModule.
const (
	KindModule = "module"
	KindRunner = "runner"
	KindWheel  = "wheel"
)

// Task is one agent's part of a job. Its arguments are final: nothing in them is parsed again.
type Task struct {
	ID         int64       `json:"id"`
	JID        string      `json:"jid"`
	Kind       string      `json:"kind"`
	Function   string      `json:"fun"`
	Args       *value.List `json:"args"`
	Kwargs     *value.Dict `json:"kwargs"`
	User       string      `json:"user"`
	Target     value.Box   `json:"tgt"`
	TargetType string      `json:"tgt_type"`
	// RunJID is the orchestration of which this job is a step, if any.
	RunJID string `json:"run_jid,omitempty"`
	// StartEvent asks for the event salt/job/JID/start/ID.
	StartEvent bool `json:"start_event,omitempty"`
	// StateSettings may come with a state function, and spares asking PathSettings.
	StateSettings *value.Dict `json:"state_settings,omitempty"`
	// Secrets lists those in a state function's keywords, such as what an orchestration has read from Vault.
	Secrets []string `json:"secrets,omitempty"`
	// Live asks for live output.
	Live *OutputTerms `json:"live,omitempty"`
	// Returners get the result, with the job's Metadata.
	Returners
	Metadata value.Box `json:"metadata,omitzero"`
}

// Claim (PathClaim) asks leave to run tasks that the agent has journalled.
type Claim struct {
	Session string  `json:"session"`
	Tasks   []int64 `json:"tasks"`
}

// Grant answers a Claim with the tasks that this session may run. The others must never start.
type Grant struct {
	Tasks []int64 `json:"tasks"`
}

// Report (PathReport) delivers what an agent has kept on disk. It is stored whole or not at all: the grains first,
// then the events in order, then the results.
type Report struct {
	Grains  *value.Dict `json:"grains,omitempty"`
	Events  []Event     `json:"events,omitempty"`
	Results []Result    `json:"results,omitempty"`
}

// Receipt answers a Report, all of which the agent may now forget.
type Receipt struct {
	// Refused gives the reason for each event that the server will never take, by its id.
	Refused map[string]string `json:"refused,omitempty"`
}

// Result is the outcome of a task.
type Result struct {
	Task    int64     `json:"task"`
	Return  value.Box `json:"return"`
	Retcode int       `json:"retcode"`
	// Retcodes has, for a job of several functions, one for each item of Return. Retcode is then the highest.
	Retcodes []int `json:"retcodes,omitempty"`
	// Success is false if the function failed or the retcode is not zero.
	Success bool `json:"success"`
	// Outputter is the function's preferred way to be shown, such as "highstate".
	Outputter string `json:"out,omitempty"`
	// Interrupted says that the agent stopped while the task ran.
	Interrupted bool `json:"interrupted,omitempty"`
	// Truncated says that Return was cut to fit the limit on a result.
	Truncated bool `json:"truncated,omitempty"`
	// Secrets are those that Return and the job's arguments hold, for the server to mask where it shows them.
	Secrets secret.Fingerprints `json:"secrets,omitempty"`
	// Surveys has one for each state run in the job, in the order in which they ended.
	Surveys []Survey `json:"surveys,omitempty"`
}

// The kinds of event, which decide the shape that reactors see.
const (
	// EventSent is from event.send and its kin: Data arrives under "data", beside "id", "cmd" and "tag".
	EventSent = "sent"
	// EventBeacon is from a beacon that watches for changes: Data arrives as it is, with "id".
	EventBeacon = "beacon"
	// EventPeriodic is from a beacon that reports on a timer. It has a beacon's shape, and goes stale.
	EventPeriodic = "periodic"
)

// Event is an event from an agent.
type Event struct {
	// ID is unique among this agent's events, so that a repeated report adds nothing.
	ID   string    `json:"id"`
	Kind string    `json:"kind"`
	Tag  string    `json:"tag"`
	Data value.Box `json:"data"`
	// Preload holds keys to put beside a sent event's own, which it cannot replace.
	Preload *value.Dict `json:"preload,omitempty"`
	// CauseJID is the job that led to it, if any.
	CauseJID string `json:"cause_jid,omitempty"`
	// Age is how many seconds ago it happened, which unlike a time does not depend on two clocks agreeing.
	Age float64 `json:"age,omitempty"`
	// Secrets are those that the event holds.
	Secrets secret.Fingerprints `json:"secrets,omitempty"`
	// Surveys are those of an EventOwnJob's result.
	Surveys []Survey `json:"surveys,omitempty"`
}

// PillarRequest (PathPillar) asks for the agent's own pillar. The answer is the pillar.
type PillarRequest struct {
	// Grains, if set, are newer than those that the server holds, and replace them.
	Grains    *value.Dict `json:"grains,omitempty"`
	SaltEnv   string      `json:"saltenv,omitempty"`
	PillarEnv string      `json:"pillarenv,omitempty"`
	// Override is a call's own pillar. Pillar files can read it, and it is merged over the result.
	Override *value.Dict `json:"override,omitempty"`
	// ListSecrets asks for the pillar's secret values too, under SecretsKey.
	ListSecrets bool `json:"list_secrets,omitempty"`
}

// SecretsKey is the key under which a pillar lists its secrets, for the agent to take out.
const SecretsKey = "__brine_secrets__"

// FileRequest names a file (PathFind, answered by FoundFile; PathDownload, answered by the bytes) or a prefix
// (PathList, answered by a tree.Listing). PathEnvs takes an empty one, and is answered by a list of names.
type FileRequest struct {
	Env  string `json:"env"`
	Path string `json:"path"`
	// Proposed asks for the tree as it would be under the plan in JobHeader.
	Proposed bool `json:"proposed,omitempty"`
}

// MostFiles is how many paths a FilesRequest may have.
const MostFiles = 1000

// FilesRequest (PathFindAll) is answered by a FoundFile for each path.
type FilesRequest struct {
	Env      string   `json:"env"`
	Paths    []string `json:"paths"`
	Proposed bool     `json:"proposed,omitempty"`
}

// FoundFile answers PathFind. File is nil if there is no such file.
type FoundFile struct {
	File *tree.File `json:"file"`
}

// MineQuery (PathMineGet) is answered by {agent: {function: value}}.
type MineQuery struct {
	Target     value.Box `json:"tgt"`
	TargetType string    `json:"tgt_type"`
	Functions  []string  `json:"functions"`
}

// MineUpdate (PathMineSet) changes the agent's own mine data: Clear first, then Delete, then Set.
type MineUpdate struct {
	Clear  bool        `json:"clear,omitempty"`
	Delete []string    `json:"delete,omitempty"`
	Set    []MineEntry `json:"set,omitempty"`
	// Secrets are those that Set holds.
	Secrets secret.Fingerprints `json:"secrets,omitempty"`
}

// MineEntry is one function's value, and which agents may read it if not all may.
type MineEntry struct {
	Function        string    `json:"fun"`
	Value           value.Box `json:"value"`
	AllowTarget     value.Box `json:"allow_tgt"`
	AllowTargetType string    `json:"allow_tgt_type,omitempty"`
}

// PeerCall (PathPublish) asks the server to run a runner, or a function on other agents.
type PeerCall struct {
	// ID is unique among this agent's calls, so that a repeated request joins the first one's job.
	ID         string      `json:"id"`
	Kind       string      `json:"kind"`
	Function   string      `json:"fun"`
	Args       *value.List `json:"args"`
	Kwargs     *value.Dict `json:"kwargs"`
	Target     value.Box   `json:"tgt"`
	TargetType string      `json:"tgt_type,omitempty"`
	Returners  []string    `json:"ret,omitempty"`
	// Timeout, in seconds, ends the wait and not the job.
	Timeout  float64 `json:"timeout"`
	CauseJID string  `json:"cause_jid,omitempty"`
	// Secrets are those that the arguments hold.
	Secrets secret.Fingerprints `json:"secrets,omitempty"`
}

// PeerReply answers a PeerCall with the results that came in time.
type PeerReply struct {
	JID string `json:"jid"`
	// Results are by agent; a runner's is the only one.
	Results map[string]Result `json:"results"`
	// Missing names the agents that have not answered.
	Missing []string `json:"missing,omitempty"`
}
