package backend_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth/backend"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

func settings[S any](t *testing.T, pairs ...any) S {
	t.Helper()
	picked, err := decl.Pick[S](value.DictOf(pairs...))
	require.NoError(t, err)
	return picked
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func TestFileFormats(t *testing.T) {
	htpasswd := []any{"^filetype", "htpasswd"}
	for content, options := range map[string][]any{
		"\ufeffann:secret\r\n":                     nil,
		"# users\n\nbob:other\nbroken\nann:secret": nil,
		"secret|x|ann\n":                           {"^field_separator", "|", "^username_field", 3, "^password_field", "1"},
		"ann:5ebe2294ecd0e0f08eab7690d2a6ee69\n":   {"^hashtype", "md5"},
		"ann:2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b\n": {
			"^hashtype", "sha256",
		},
		"ann:$apr1$m8n1DfjI$JVVeaj92xDZHfuRtV2Q.a/\n":                                                          htpasswd,
		"ann:$6$salt$egUxKNxDs8kPfh8iPMNcosMhb2eWah6d3R44JDm5Rj/j/XWR5E33QPd0YmHXoDHOIDR6kL5D3JcQcz0O8FHE00\n": htpasswd,
		"ann:$2y$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW\n":                                   htpasswd,
		"ann:{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ=\n":                                                              htpasswd,
		"ann:other:00\nann:ops:b310772a458c24fc1da418c034a04422\n": {
			"^filetype", "htdigest", "^realm", "ops",
		},
	} {
		file := settings[backend.File](t,
			append([]any{"^filename", write(t, t.TempDir(), "users", content)}, options...)...)
		require.NoError(t, file.Validate())
		_, err := file.Check(t.Context(), "ann", "secret")
		require.NoError(t, err, content)
		_, err = file.Check(t.Context(), "ann", "secre")
		require.ErrorIs(t, err, backend.ErrRefused, content)
		_, err = file.Check(t.Context(), "an", "secret")
		require.ErrorIs(t, err, backend.ErrRefused, content)
	}
}

func TestHashIsNeverItsOwnPassword(t *testing.T) {
	file := settings[backend.File](t, "^filename", write(t, t.TempDir(), "users", "ann:rqXexS6ZhobKA\n"),
		"^filetype", "htpasswd")
	_, err := file.Check(t.Context(), "ann", "rqXexS6ZhobKA")
	assert.ErrorContains(t, err, "htpasswd -B")
}

func TestFileOptionsAreChecked(t *testing.T) {
	assert.ErrorContains(t, settings[backend.File](t, "^filename", "x", "^hashtype", "rot13").Validate(), "^hashtype")
	assert.ErrorContains(t, settings[backend.File](t, "^filename", "x", "^filetype", "htdigest").Validate(), "^realm")
	assert.ErrorContains(t, settings[backend.File](t, "^filename", "x", "^password_field", 1).Validate(), "two different")
}

func TestSharedSecret(t *testing.T) {
	_, err := backend.SharedSecret("secret").Check(t.Context(), "anyone", "secret")
	require.NoError(t, err)
	_, err = backend.SharedSecret("secret").Check(t.Context(), "anyone", "secrets")
	assert.ErrorIs(t, err, backend.ErrRefused)
}
