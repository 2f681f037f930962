package shell_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// fill puts event text into a line: as it came for RAW, and through the filter of that name for QUOTE and SAFE.
func fill(line, event string) value.Text {
	for name, text := range map[string]value.Text{
		"RAW":   value.Marked(event, value.Raw),
		"QUOTE": value.Marked(serialize.ShellQuote(event), value.Quoted),
		"SAFE":  value.Marked(event, value.Safe),
	} {
		if before, after, found := strings.Cut(line, name); found {
			var filled value.Builder
			filled.Add(before)
			filled.AddText(text)
			filled.Add(after)
			return filled.Text()
		}
	}
	return value.Text{S: line}
}

func TestTextThatStaysTextPasses(t *testing.T) {
	for _, c := range [][2]string{
		{"deploy RAW", "v1.2-rc_3@a%b+c=d:e,f/g"}, {"deploy RAW", ""}, {"deploy --ref=RAW", "-x"},
		{`echo "RAW"`, "two words"}, {`echo 'got RAW'`, "-two words"}, {"A=RAW env", "-1"},
		{"echo QUOTE", "a; b $(c) `d` 'e'\n"}, {"echo QUOTE", "-n"}, {`echo "$(echo QUOTE)"`, "a;b"},
		{`echo "QUOTE"`, "plain"}, {"SAFE", "ls -l | wc"}, {"sh -c SAFE", "'ls; ls'"},
		{"sh -c 'echo RAW'", "plain"}, {`sh -c 'echo "RAW"'`, "two words"}, {`sh -c 'echo "$1"' sh QUOTE`, "a;b"},
		{"cat <<EOF\nRAW\nEOF", "-plain"}, {"sudo -u RAW id", "web"}, {"env A=QUOTE id", "a b"},
		{"sh deploy.sh QUOTE", "a;b"}, {"ssh RAW uptime", "web1"}, {"command -v RAW", "git"},
		{"echo $((RAW + 1))", "41"}, {"echo Event_0_ RAW", "a"}, {"test QUOTE = x && echo y > QUOT", "a b"},
	} {
		assert.NoError(t, shell.CheckLine(fill(c[0], c[1])), "%q", c)
	}
}

func TestTextThatWouldDoMoreIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"echo RAW", "a;b", "';'"}, {"echo RAW", "a b", "' '"}, {"echo RAW", "*", "'*'"}, {`echo "RAW"`, "$(id)", "'$'"},
		{`echo 'RAW'`, "a\nb", `'\n'`}, {`echo "$(echo RAW)"`, "a b", "' '"},
		{"RAW", "id", "program"}, {"true && RAW x", "id", "program"}, {"RAW id", "", "program"}, {"QUOTE", "id", "program"},
		{"/opt/RAW/run", "app", "program"}, {"echo $(RAW)", "id", "program"}, {"sudo -u web RAW", "id", "program"},
		{"env A=b timeout -s KILL 5 RAW", "id", "program"}, {"env RAW id", "A=b", "program"}, {"sh RAW", "x.sh", "program"},
		{"rm RAW", "-rf", "option"}, {`rm "RAW"`, "-rf", "option"}, {`rm ""RAW`, "-rf", "option"},
		{`echo "QUOTE"`, "$(id)", "character"}, {`echo 'QUOTE'`, "a b", "character"},
		{"echo `echo QUOTE`", "a`b", "character"},
		{`echo \QUOTE`, "a;b", "character"}, {"true # QUOTE", "a\nb", "character"},
		{"echo ${A:-QUOTE}", "a}b", "character"}, {
			"[[ QUOTE -eq 1 ]]", "a[$(id)]", "character",
		}, {"echo $RAW", "HOME", "variable"}, {"RAW=1 id", "PATH", "variable"},
		{"cat <<EOF\nQUOTE\nEOF", "$(id)", "character"}, {"cat <<'EOF'\nQUOTE\nEOF", "a\nEOF\nid", "character"},
		{"cat <<EOF\nRAW\nid\nEOF", "EOF", "here-document"}, {"cat <<-EOF\n\tERAW\nid\nEOF", "OF", "here-document"},
		{"sh -c 'echo RAW'", "a b", "' '"}, {"bash -lc 'RAW'", "id", "program"}, {"sh -c QUOTE", "id", "program"},
		{`sh -c "echo "QUOTE`, "a;b", "';'"}, {`docker exec c sh -ec "rm RAW"`, "-rf", "option"},
		{`su - web -c 'echo RAW'`, "a b", "' '"}, {"ssh -p 22 host echo QUOTE", "a;b", "';'"},
		{"eval echo QUOTE", "a;b", "';'"},
		{"sh <<EOF\nRAW\nEOF", "id", "program"}, {"bash <<< QUOTE", "id", "program"},
		{"echo QUOTE | sudo sh", "id", "program"}, {`sh -c "sh -c 'RAW'"`, "id", "program"},
		{"echo 'RAW", "a", "does not parse"},
	} {
		err := shell.CheckLine(fill(c[0], c[1]))
		if assert.ErrorContains(t, err, c[2], "%q", c) {
			assert.ErrorContains(t, err, "| quote")
			assert.ErrorContains(t, err, "| safe")
		}
	}
}

func TestArgumentListsNeedNoQuotes(t *testing.T) {
	argv := func(event string, words ...string) (texts []value.Text) {
		for _, word := range words {
			texts = append(texts, fill(word, event))
		}
		return texts
	}
	assert.NoError(t, shell.CheckArgv(argv("a; b", "echo", "RAW")))
	assert.ErrorContains(t, shell.CheckArgv(argv("id", "RAW")), "program")
	assert.ErrorContains(t, shell.CheckArgv(argv("-rf", "rm", "RAW")), "option")
	assert.ErrorContains(t, shell.CheckArgv(argv("a; b", "sh", "-c", "echo RAW")), "';'")
}

func TestWarnLetsItRun(t *testing.T) {
	var log strings.Builder
	host := &module.Host{Opts: value.DictOf("unsafe_event_text", "warn"), Log: slog.New(slog.NewTextHandler(&log, nil))}
	require.NoError(t, shell.Guard(module.NewCall(t.Context(), host, module.Job{}), fill("echo RAW", "a;b")))
	assert.Contains(t, log.String(), "unsafe event text")
}

func TestWhatPassesReachesTheProgramAsOneWord(t *testing.T) {
	lines := []string{
		"printf %s. RAW", `printf %s. "RAW"`, `printf %s. 'QUOTE'`, "printf %s. QUOTE", `sh -c 'printf %s. "RAW"'`,
	}
	rapid.Check(t, func(t *rapid.T) {
		event := rapid.StringOfN(rapid.RuneFrom([]rune("aaab1=, ;'\"$\\*\n-")), 1, 4, -1).Draw(t, "event")
		line := fill(rapid.SampledFrom(lines).Draw(t, "line"), event)
		if shell.CheckLine(line) == nil {
			result, err := shell.Run(context.Background(), shell.Command{Line: line.S})
			require.NoError(t, err)
			require.Equal(t, event+".", result.Stdout)
		}
	})
}
