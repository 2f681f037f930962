package file

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func TestOnlySignedContentIsWritten(t *testing.T) {
	b, keys := newBench(t), statetest.NewSigners(t, "ana", "bo", "eve")
	ana, bo, known := keys.Fingerprint("ana"), keys.Fingerprint("bo"), keys.Keyring("ana", "bo")
	source := b.write(b.salt+"/app", payload)
	sums := b.write(b.salt+"/SUMS", payloadHash+"  app\n")
	other := b.write(b.salt+"/other", strings.Repeat("0", 64)+"  app\n")
	edited := func(path, old, updated string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return b.write(t.TempDir()+"/edited", strings.Replace(string(text), old, updated, 1))
	}
	byAna, clearSums, clearOther := keys.Detached(source, "ana"), keys.Clear(sums, "ana"), keys.Clear(other, "ana")
	byThree, byEve := keys.Detached(source, "ana", "eve", "bo"), keys.Detached(source, "eve")
	template := b.write(b.salt+"/template", "{{ 'payload' }}\n")
	commented := edited(clearOther, "SIGNATURE-----\n", "SIGNATURE-----\nComment: "+payloadHash+" hash in a header\n")
	for name, c := range map[string]struct {
		arguments []any
		refusal   string
	}{
		"detached":          {[]any{"signature", byAna}, ""},
		"any":               {[]any{"signature", byAna, "signed_by_any", []string{bo, strings.ToLower(ana)}}, ""},
		"all":               {[]any{"signature", byThree, "signed_by_all", []string{ana, bo}}, ""},
		"home":              {[]any{"signature", byAna, "keyring", nil, "gnupghome", keys.Home}, ""},
		"inline":            {[]any{"source", clearSums, "signature", true}, ""},
		"hashes":            {[]any{"source_hash", sums, "source_hash_sig", keys.Detached(sums, "bo")}, ""},
		"inline hashes":     {[]any{"source_hash", clearSums, "source_hash_sig", true}, ""},
		"rendered":          {[]any{"source", template, "template", "jinja", "signature", byAna}, ""},
		"other content":     {[]any{"source", other, "signature", byAna}, "BAD signature"},
		"other contents":    {[]any{"source", nil, "contents", "x", "signature", byAna}, "BAD signature"},
		"unknown key":       {[]any{"signature", byEve, "gnupghome", keys.Home}, "not among the known"},
		"not any":           {[]any{"signature", byAna, "signed_by_any", bo}, "signed_by_any"},
		"not all":           {[]any{"signature", byAna, "signed_by_all", []string{ana, bo}}, bo},
		"no signature":      {[]any{"signature", true}, "clear-signed"},
		"not detached":      {[]any{"signature", clearSums}, "could not be verified"},
		"text before":       {[]any{"source", edited(clearSums, "", "x\n"), "signature", true}, "clear-signed"},
		"other hashes":      {[]any{"source_hash", sums, "source_hash_sig", byAna}, "BAD signature"},
		"another's hash":    {[]any{"source_hash", clearOther, "source_hash_sig", true}, "does not match"},
		"hash in a header":  {[]any{"source_hash", commented, "source_hash_sig", true}, "does not match"},
		"no file of hashes": {[]any{"source_hash", payloadHash, "source_hash_sig", true}, "names a file of hashes"},
		"skipped":           {[]any{"source_hash", sums, "source_hash_sig", true, "skip_verify", true}, "unchecked"},
		"only signers":      {[]any{"signed_by_any", ana}, "check nothing"},
		"no such backend":   {[]any{"signature", byAna, "sig_backend", "absent"}, "absent.verify"},
	} {
		arguments := []any{"name", b.path(name), "source", "salt://app", "keyring", known}
		for _, each := range c.arguments {
			arguments = append(arguments, value.From(each))
		}
		if c.refusal == "" {
			b.Converges("file.managed", arguments...)
			continue
		}
		result := b.Apply("file.managed", arguments...)
		assert.Equal(t, state.Failed, result.Verdict, name)
		assert.Contains(t, result.Comment, c.refusal, name)
		assert.NoFileExists(t, b.path(name))
	}

	early := []any{"name", source, "source_hash", clearSums, "source_hash_sig", true, "keyring", b.path("later.gpg")}
	assert.Equal(t, state.Pending, b.DryRun("file.cached", early...).Verdict)
	assert.Equal(t, state.Failed, b.Apply("file.cached", early...).Verdict)
	assert.Contains(t, b.Apply("file.recurse", "name", b.out, "source", "salt://", "signature", true).Comment, "signature")
}

func TestAModuleCanCheckSignatures(t *testing.T) {
	b := newBench(t)
	b.Host.Functions = module.NewRegistry([]*module.Function{module.Declare(decl.Doc{Name: "own.verify"},
		func(_ *module.Call, args struct {
			Given *value.Dict `arg:"kwargs,extra"`
		}) (any, error) {
			text, err := os.ReadFile(args.Given.GetString("filename"))
			return value.DictOf("res", string(text) == args.Given.GetString("signature")+"\n", "message", "no"), err
		})})
	arguments := []any{"name", b.path("x"), "sig_backend", "own", "signature", "good", "contents"}
	assert.Contains(t, b.Apply("file.managed", append(arguments, "bad")...).Comment, "own.verify refused it: no")
	b.Converges("file.managed", append(arguments, "good")...)
}
