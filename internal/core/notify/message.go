package notify

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
)

// The kinds of message. The setting `when` names the first six.
const (
	kindFailure   = "failure"
	kindRecovery  = "recovery"
	kindSuccess   = "success"
	kindApproval  = "approval"
	kindAgentDown = "agent_down"
	kindDrift     = "drift"
	kindBegun     = "begun"
	kindNote      = "note"
	kindTest      = "test"
)

// These keep a message under the 20 kB that Standard Webhooks advises.
const (
	longestSummary = 300
	longestLine    = 500
	longestFailure = 1200
	longestText    = 2500
	mostLines      = 10
	agentsNamed    = 3
)

// message is the body of a webhook, from which every other format is made. Receivers read it, so fields are only added.
type message struct {
	ID string `json:"id"`
	// Type and Time are what Standard Webhooks asks for.
	Type    string    `json:"type"`
	Time    time.Time `json:"timestamp"`
	Kind    string    `json:"kind"`
	Summary string    `json:"summary"`
	// Subject is what fails and recovers, and Tag that of the event which began the chain.
	Subject  string   `json:"subject,omitempty"`
	Tag      string   `json:"tag,omitempty"`
	Text     string   `json:"text,omitempty"`
	Failures []string `json:"failures,omitempty"`
	// Agents has the first of AgentCount.
	Agents     []trace.AgentError `json:"agents,omitempty"`
	AgentCount int                `json:"agent_count,omitempty"`
	// Count is how often it has happened in its incident.
	Count int `json:"count,omitempty"`
	// Incidents has the id of the incident that a failure belongs to, or those that a recovery ends.
	Incidents []string `json:"incidents,omitempty"`
	Commit    *commit  `json:"commit,omitempty"`
	Link      string   `json:"link"`
}

// details is all that a person needs beside the summary, as plain text.
func (m *message) details() string {
	var lines []string
	if m.Text != "" {
		lines = append(lines, m.Text)
	}
	lines = append(lines, m.Failures...)
	for _, each := range m.Agents {
		lines = append(lines, strings.TrimSuffix(each.Agent+": "+each.Error, ": "))
	}
	if more := m.AgentCount - len(m.Agents); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more agents", more))
	}
	return strings.Join(lines, "\n")
}

func (m *message) setAgents(agents []trace.AgentError) {
	m.Agents, m.AgentCount = agents[:min(len(agents), mostLines)], len(agents)
}

// oneLine cuts a text, which must be masked already, to a line with no control character.
func oneLine(text string, limit int) string {
	return output.Harmless(strings.Join(strings.Fields(value.Shorten(text, limit)), " "))
}

// listOf names the first few agents.
func listOf(agents []string) string {
	if more := len(agents) - agentsNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(agents[:agentsNamed], ", "), more)
	}
	return strings.Join(agents, ", ")
}

func idsOf(agents []trace.AgentError) (ids []string) {
	for _, each := range agents {
		ids = append(ids, each.Agent)
	}
	return ids
}

// disarm breaks what a chat or mail program would make a link or a mention of. The space has no width.
func disarm(text string) string {
	return strings.NewReplacer("://", "[:]//", "www.", "www[.]", "](", "] (", "@", "@\u200b").Replace(text)
}

func digestOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
