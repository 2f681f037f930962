package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

const password = `tr0ub4dor "&" é/3+`

func setOf(texts ...string) *Set {
	set := NewSet()
	set.Add(texts...)
	return set
}

func load(t *testing.T, text string) *value.Dict {
	t.Helper()
	dict, ok := yaml.ParseArgValue(strings.ReplaceAll(text, "\n\t\t", " ")).(*value.Dict)
	require.True(t, ok, text)
	return dict
}

func base64Of(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestEveryFormIsMasked(t *testing.T) {
	set := setOf(password, "it's-a-secret")
	for _, form := range []string{
		password, base64Of(password), `tr0ub4dor \"&\" é/3+`, `tr0ub4dor \"&\" \u00e9/3+`, `tr0ub4dor \"\u0026\" \u00e9/3+`,
		`tr0ub4dor \"&\" \xE9/3+`, "tr0ub4dor &#34;&amp;&#34; é/3+",
		"tr0ub4dor+%22%26%22+%C3%A9%2F3%2B", "tr0ub4dor%20%22%26%22%20%C3%A9/3%2B", "it''s-a-secret", `it'"'"'s-a-secret`,
	} {
		assert.Equal(t, "a="+Mask+";", set.Text("a="+form+";"), form)
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		assert.Regexp(t, `^Basic \w{0,6}\*{10}[\w=]{0,4}$`, set.Text("Basic "+base64Of(user+password)))
	}
}

func TestAShortSecretIsMaskedOnlyAsAWhole(t *testing.T) {
	set := setOf("hunter2", "hunter22", "", "пароль")
	assert.Equal(t, Mask+"\n", set.Text("hunter2\n"))
	assert.Equal(t, "a hunter2 b", set.Text("a hunter2 b"))
	assert.Equal(t, "a пароль b", set.Text("a пароль b"))
	assert.Equal(t, "a "+Mask+" b", set.Text("a hunter22 b"))
	assert.Empty(t, set.Text(""))
}

func TestALongSecretIsMaskedWholeAndLineByLine(t *testing.T) {
	var key strings.Builder
	for i := range 40 {
		fmt.Fprintf(&key, "%s\n", base64Of(strings.Repeat(fmt.Sprint(i, "key"), 8)))
	}
	set, lines := setOf(key.String()), strings.Split(key.String(), "\n")
	assert.Equal(t, Mask+"\n", set.Text(key.String()))
	assert.Equal(t, "k: "+Mask, set.Text("k: "+base64Of(key.String())))
	assert.Equal(t, "  "+Mask+"\r\n  "+Mask, set.Text("  "+lines[3]+"\r\n  "+lines[4]))
	assert.Contains(t, set.Find(value.DictOf("key", key.String())), key.String())
}

func TestAHunkWithASecretHidesItsRemovedLines(t *testing.T) {
	set := setOf("new-password", "pin1")
	for diff, want := range map[string]string{
		"--- \n+++ \n@@ -1 +1 @@\n-a\n+b\n@@ -8,2 +8,2 @@\n port=80\n-pw=old\n+pw=new-password\n": "" +
			"--- \n+++ \n@@ -1 +1 @@\n-a\n+b\n@@ -8,2 +8,2 @@\n port=80\n-*\n+pw=*\n",
		"@@ -1 +1 @@\n-pin0\n+                pin1\n": "@@ -1 +1 @@\n-*\n+*\n",
		"- pw=old\n+ pw=new-password":                 "-*\n+ pw=*",
		"- a list\n- with new-password":               "- a list\n- with *",
	} {
		assert.Equal(t, strings.ReplaceAll(want, "*", Mask), set.Text(diff))
	}
}

func TestValuesAreCopiedAndKeysNumbered(t *testing.T) {
	set := setOf("first-secret", "second-secret", "name")
	const text = `{name: [first-secret, 5], x first-secret: 1, x second-secret: 2, pw: {old: gone, new: second-secret}}`
	given := load(t, text)
	want := `{name: ['*', 5], 'x *': 1, 'x *-2': 2, pw: {old: '*', new: '*'}}`
	assert.Equal(t, value.Repr(load(t, strings.ReplaceAll(want, "*", Mask))), value.Repr(set.Value(given)))
	assert.Equal(t, value.Repr(load(t, text)), value.Repr(given))

	endless := value.NewList()
	endless.Append(endless, endless)
	assert.NotNil(t, set.Value(endless))
	assert.Empty(t, set.Find(endless))
}

func TestOnlyStatesResultsAreReports(t *testing.T) {
	const text = `{plain: the-secret, web1: {'cmd_|-a_|-echo %[1]s_|-run': {comment: %[1]s, __run_num__: 0}}}`
	masked := setOf("the-secret").StateResults(load(t, fmt.Sprintf(text, "the-secret")))
	assert.Equal(t, strings.ReplaceAll(value.Repr(load(t, fmt.Sprintf(text, "MASK"))), "MASK", Mask), value.Repr(masked))
}

func TestPillarKeysThatAreSecret(t *testing.T) {
	pillar := load(
		t, `{db: {root_password: a, Passwd: b, apiKey: c, port: d, password_file: e}, tokens: f, max_token: 4096,
		pin_secret: 12345678, use_token: true, users: [{passphrase: [g]}], tls: {private_key: {owner: root, pem: long-enough}},
		licence: {code: h}, app: {dsn: i}, other: {dsn: j}}`)
	found := InPillar(pillar, load(t, `{secret_pillar: ['licen?e', 'app:dsn']}`))
	assert.ElementsMatch(t, []string{"a", "b", "c", "12345678", "g", "long-enough", "h", "i"}, found)
	assert.ElementsMatch(t, []string{"a", "b"},
		InArguments(nil, load(t, `{pillar: {db: {token: a}}, password: b, c: d}`), nil))
}

func TestFingerprintsMaskOnlyWhatTheDataHolds(t *testing.T) {
	prints := setOf("held-in-the-data", "pin1", "held-elsewhere").Fingerprints("x held-in-the-data", value.NewList("pin1"))
	assert.Equal(t, "dde20eeadef460d22506340f1047ac5e710fdc0c0f0000000000", fmt.Sprintf("%x", prints),
		"stored fingerprints must be found by later releases")
	other := NewSet()
	other.Learn(append(prints, "torn"...))
	assert.Equal(t, Mask+" held-elsewhere", other.Text("held-in-the-data held-elsewhere"))
	assert.Equal(t, Mask, other.Text("pin1"))
}

func TestAnExemptTextIsLeftWhole(t *testing.T) {
	set := setOf("example.com")
	set.Exempt("db.example.com")
	assert.Equal(t, "db.example.com", set.Text("db.example.com"))
	assert.Equal(t, "www."+Mask, set.Text("www.example.com"))
}

func TestOnlyACrowdedSetForgets(t *testing.T) {
	set := NewSet()
	set.add(1, []string{"an-old-secret"}, today()-daysKept-1)
	set.Add("a-new-secret")
	assert.Equal(t, Mask, set.Text("an-old-secret"))
	for i := range crowded {
		set.put(uint64(i), form{}, today())
	}
	assert.Equal(t, "an-old-secret "+Mask, set.Text("an-old-secret a-new-secret"))
}

func TestLogsAreMasked(t *testing.T) {
	var out bytes.Buffer
	log := setOf("the-secret").Logger(slog.New(slog.NewTextHandler(&out, nil)))
	log.With("a", "the-secret").Info("b the-secret", "error", errors.New("c the-secret"), "n", 7)
	assert.Contains(t, out.String(), strings.ReplaceAll(`msg="b *" a=* error="c *" n=7`, "*", Mask))
}

func BenchmarkText(b *testing.B) {
	for _, secrets := range []int{10, 10_000} {
		set := NewSet()
		for i := range secrets {
			set.Add(base64Of(fmt.Sprint(i, "-secret-", i)))
		}
		for _, lines := range []int{1_000, 100_000} {
			text := "@@ -1 +1 @@\n" +
				strings.Repeat("+listen 80; password "+base64Of("7-secret-7")+" # and other words\n", lines)
			b.Run(fmt.Sprint(secrets, " secrets, ", lines, " lines"), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					set.Text(text)
				}
			})
		}
	}
}

func TestAColourInsideASecretDoesNotSaveIt(t *testing.T) {
	set := setOf("new-password")
	assert.Equal(t, "pw="+Mask, set.Text("pw=new-\x1b[01;31m\x1b[Kpass\x1b[m\x1b[Kword"))
	assert.Equal(t, "\x1b[31m"+Mask+"\x1b[m", set.Text("\x1b[31mnew-password\x1b[m"))
}
