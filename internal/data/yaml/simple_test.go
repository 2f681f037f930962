package yaml

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	syntax "gopkg.in/yaml.v3"
)

// outline writes out all that the builder reads of a node.
func outline(node *syntax.Node) string {
	if node.Kind == syntax.ScalarNode && node.Value == "" && node.Style == 0 {
		return "null"
	} else if node.Kind == syntax.ScalarNode {
		return fmt.Sprintf("%d:%d%q", node.Line, node.Style, node.Value)
	}
	text := fmt.Sprintf("%d:%s(", node.Line, node.Tag)
	for _, child := range node.Content {
		text += outline(child) + " "
	}
	return text + ")"
}

// agreesIfSimple tells whether the text is simple, and then holds the two parsers to one result.
func agreesIfSimple(t *testing.T, text string) bool {
	var reader simpleReader
	defer reader.release()
	simple := reader.parse(text)
	if simple == nil {
		return false
	}
	full, second, err := parse(text)
	require.NoError(t, err, "%q", text)
	require.Nil(t, second, "%q", text)
	require.Equal(t, outline(full), outline(simple), "%q", text)
	return true
}

const usualSLS = `
# A comment.
/etc/app.conf:
  file.managed:
  - source: salt://app/conf.j2
  -   mode: '0644'
      note: "it's: #1"

  - context:
      empty:
      hosts:
        - - web1 and web2
          - 10.0.0.1:80
`

func TestSimpleTextIsParsedAsByTheLibrary(t *testing.T) {
	require.True(t, agreesIfSimple(t, usualSLS))
	parts := []string{
		"a", "b c", "1", ":", ": ", ": ", ":\n", ":\n  ", "\n", "\n", "\n ", "\n  ", "\n    ", "- ", "- ", "-", " ",
		"#", " #", "'", "'q'",
		`"`, `"d"`, `\`, "...", "---", "[", "]", "{", ",", "&", "*", "!", "|", ">", "?", "%", "~", "<<", "=", "k: v\n",
		"k:\n", "- i\n",
	}
	random, simple := rand.New(rand.NewPCG(1, 2)), 0
	for range 200_000 {
		var text strings.Builder
		for range 1 + random.IntN(9) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		if agreesIfSimple(t, text.String()) {
			simple++
		}
	}
	require.Greater(t, simple, 5000)
}

func FuzzSimpleText(f *testing.F) {
	f.Add(usualSLS)
	f.Add(strings.Repeat("k", longestSimpleKey) + strings.Repeat(" ", 1000) + ": v")
	f.Fuzz(func(t *testing.T, text string) { agreesIfSimple(t, text) })
}
