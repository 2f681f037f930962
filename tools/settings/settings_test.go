package main

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePageIsCompleteAndCurrent(t *testing.T) {
	page, err := generate("../..")
	require.NoError(t, err)
	written, err := os.ReadFile(filepath.Join("../..", pagePath))
	require.NoError(t, err)
	assert.True(t, page == string(written), "%s is out of date: run go generate ./internal/builtin", pagePath)
}

func TestWhatThePageWouldMissIsAFault(t *testing.T) {
	declaring := func(tags string) string {
		return "type s struct {\n_ struct{} `topic:\"api\" by:\"server\"`\nA int `" + tags + "`\n}"
	}
	for text, fault := range map[string]string{
		declaring(`arg:"novel"`): "'novel' needs a help",
		"type s struct { A int `arg:\"novel\" help:\"A.\"` }\nvar _, _ = config.Read[s](cfg)": "'novel' needs a help",
		"var _, _ = decl.Pick[struct { A int `arg:\"novel\"` }](call.Opts())":                 "'novel' needs a help",

		`var _ = call.Opts().Get("novel")`:                             "'novel' is read, but not declared",
		"const key = \"novel\"\nvar _ = cfg.Opts.GetString(key)":       "'novel' is read, but not declared",
		`var key, _ = "novel_dirs", cfg.Opts.Get(key)`:                 "'novel_dirs' is read, but not declared",
		`var _ = cfg.Opts.GetDict("rest_cherrypy").GetString("novel")`: "'rest_cherrypy:novel' is read",
		`var _, _ = call.Invoke("config.option", []any{"novel"}, nil)`: "'novel' is read, but not declared",
		`var _ = os.Getenv("NOVEL")`:                                   "the variable NOVEL is read",

		declaring(`arg:"ret_port" default:"1" help:"A."`): "has the default 1 here, and [4506] elsewhere",
		declaring(`arg:"zmq_backlog" help:"A."`):          "'zmq_backlog' is called meaningless",
		declaring(`arg:"novel" help:"A."`):                "'file_roots' is called honoured, but nothing declares it",

		"type s struct { _ struct{} `arg:\"novel\" under:\"vault\" help:\"A.\"` }": "nothing reads 'vault:novel'",
	} {
		code, err := readSource(fstest.MapFS{"part/part.go": {Data: []byte("package part\n" + text)}})
		require.NoError(t, err)
		assert.ErrorContains(t, check(code, ""), fault, text)
	}
}
