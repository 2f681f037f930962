package live

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/wire"
)

// printed writes each text as a command would, and has the log read after each.
func printed(secrets *secret.Set, limit int, texts ...string) string {
	log := New(secrets, limit)
	out := Writer(With(context.Background(), log), wire.SourceStdout)
	for _, text := range texts {
		_, _ = io.WriteString(out, text)
		log.read()
	}
	_ = out.Close()
	log.Close(false)
	// A long secret may be masked part by part.
	return regexp.MustCompile(`\*{10,}`).ReplaceAllString(log.Text(), secret.Mask)
}

func TestASecretIsMaskedWhereverTheOutputIsDivided(t *testing.T) {
	const phrase = "correct hörse battery"
	var long strings.Builder
	for i := range 100 {
		long.WriteString(base64.RawURLEncoding.EncodeToString([]byte{byte(i), 7, byte(3 * i), 9, byte(5 * i)}))
	}
	added := secret.NewSet()
	added.Add(phrase, long.String(), "hunter2", "first-line-of-key\nsecond-line-of-key")
	for given, want := range map[string]string{
		"it is " + phrase + ".":                       "it is **********.",
		"key " + long.String() + " end":               "key ********** end",
		"a\nhunter2\nb":                               "a\n**********\nb",
		"x first-line-of-key\r\nsecond-line-of-key y": "x **********\n********** y",
		"correct \x1b[1;31mhörse\x1b[0m battery!":     "**********!",
		"get https://me:pass@host/a?token=abc ok":     "get https://<redacted>@host/a?token=<redacted> ok",
		"@@ -1 +1 @@\n-old one\n+" + phrase + "\nend": "@@ -1 +1 @@\n-**********\n+**********\nend",
		"to pg://me:pass@host ok":                     "to pg://<redacted>@host ok",
	} {
		for at := range len(given) {
			require.Equal(t, want, printed(added, wire.OutputLimit, given[:at], given[at:]), "divided at %d", at)
		}
		require.Equal(t, want, printed(added, wire.OutputLimit, strings.Split(given, "")...))
	}

	learned := secret.NewSet()
	learned.Learn(added.Fingerprints(phrase))
	assert.Equal(t, "it is **********", printed(learned, wire.OutputLimit, "it is "+phrase[:9], phrase[9:]))
}

func TestControlCodesAreTakenOut(t *testing.T) {
	assert.Equal(t, "red ?bell ?\n1%\n99%\ndone", printed(nil, wire.OutputLimit,
		"\x1b]0;title\a\x1b[3", "1mred\x1b[0m \abell \xff\r", "\n1%\r2%\r3%\r99%\ndone"))
}

func TestPastTheLimitTheEndIsKeptAndNoSecretIsCut(t *testing.T) {
	const limit, password = 16 << 10, "a-long-pillar-password"
	secrets := secret.NewSet()
	secrets.Add(password)
	for shift := range len(password) + 1 {
		padding := strings.Repeat("=", shift)
		text := printed(secrets, limit, "start"+padding+"\n", strings.Repeat(password+"\n", 5000), padding+"end\n")
		assert.Less(t, len(text), limit)
		lines := strings.Split(text, "\n")
		assert.Equal(t, []string{"start" + padding, padding + "end"}, []string{lines[0], lines[len(lines)-1]})
		assert.Regexp(t, `\n\[The output has reached its limit.*\n\[\d+ bytes are left out.\]\n`, text)
		for _, line := range lines[1 : len(lines)-1] {
			require.True(t, line == secret.Mask || line[0] == '[', line)
		}
	}
}

func TestAQuickJobSendsNothingUnlessItIsCutShort(t *testing.T) {
	for cutShort, want := range map[bool]int{false: 0, true: 2} {
		log := New(nil, wire.OutputLimit)
		_, _ = io.WriteString(Writer(With(t.Context(), log), wire.SourceStdout), "hello\n")
		log.Close(cutShort)
		var sent []wire.Output
		log.Forward(t.Context(), time.Hour, func(_ context.Context, output wire.Output) (time.Duration, error) {
			if sent = append(sent, output); len(sent) == 1 {
				return 0, errors.New("the server is away")
			}
			return 0, nil
		})
		require.Len(t, sent, want)
		for _, output := range sent {
			assert.Equal(t, wire.Output{Pieces: []wire.Piece{{Source: "stdout", Text: "hello\n"}}, Last: true}, output)
		}
	}
}
