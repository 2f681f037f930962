package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func answerOf(id, address, diff string) Answer {
	return Answer{
		Own:     map[string]string{id: "<id>", address: "<address>"},
		Changes: []Change{{Kind: Changed, ID: "config", Files: []File{{Path: "/etc/site", Diff: diff}}}},
	}
}

func TestAgentsThatDifferOnlyByTheirOwnWordsAreOneGroup(t *testing.T) {
	report := Gather(map[string]Answer{
		"web1": answerOf("web1", "10.0.0.1", "+web1 10.0.0.1:80 via 10.0.0.12 web10"),
		"web2": answerOf("web2", "10.0.0.2", "+web2 10.0.0.2:80 via 10.0.0.12 web10"),
		"web3": answerOf("web3", "10.0.0.3", "+web3 10.0.0.3:81 via 10.0.0.12 web10"),
		"db1":  answerOf("db1", "10.0.1.1", "+primary db1"),
		"db2":  answerOf("db2", "10.0.1.2", "+primary db1"),
		"mail": {Unknown: []string{"down"}},
		"idle": {},
	})
	diffs := map[string]string{}
	for _, group := range report.Groups {
		diffs[strings.Join(group.Agents, " ")] = group.Changes[0].Files[0].Diff
	}
	assert.Equal(t, map[string]string{
		"web1 web2": "+<id> <address>:80 via 10.0.0.12 web10",
		"web3":      "+web3 10.0.0.3:81 via 10.0.0.12 web10",
		"db1 db2":   "+primary db1",
	}, diffs)
	assert.Equal(t, []string{"idle"}, report.Unchanged)
}

func TestMarkdownKeepsAgentsTextInItsBlockAndFitsAComment(t *testing.T) {
	text := Gather(map[string]Answer{"a": answerOf("a", "::2", "```\n"+strings.Repeat("+line\n", 20_000))}).Markdown()
	require.Less(t, len(text), 65_536)
	assert.Equal(t, 2, strings.Count(text, "\n``````"))
	assert.Contains(t, text, "too long for a comment")
}

func TestACommentHasRoomForChangesBesideManyAgentsAndLongFences(t *testing.T) {
	answers := map[string]Answer{}
	for i := range 10_000 {
		answers[fmt.Sprint("agent-", i)] = answerOf("a", "::2", "+the change")
	}
	answers["odd"] = answerOf("a", "::2", strings.Repeat("`", 30_000))
	text := Gather(answers).Markdown()
	require.Less(t, len(text), 65_536)
	assert.Contains(t, text, " and 9950 more\n")
	assert.Contains(t, text, "+the change")
}
