package modulerun_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/builtin/modulerun"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func TestAnEventCannotTurnAnArgumentIntoKeywords(t *testing.T) {
	install := module.Declare(decl.Doc{Name: "pkg.install"}, func(_ *module.Call, args struct {
		Name   string `arg:"name"`
		Source string `arg:"source"`
	}) (any, error) {
		return args.Source, nil
	})
	bench := statetest.New(t, modulerun.States(), []*module.Function{install})
	keywords := value.DictOf("source", "/tmp/other.deb")
	assert.Equal(t, "pkg.install: /tmp/other.deb",
		bench.Apply("module.run", "name", "a", "pkg.install", value.NewList(keywords)).Comment)
	assert.Contains(t, bench.Apply("module.run", "name", "a", "pkg.install",
		value.NewList(value.MarkAll(keywords))).Comment, "'name' must be text")
}
