package yaml_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

func TestOutsideTextRepeatsNoKeyInYamlex(t *testing.T) {
	var text value.Builder
	text.Add("user: nobody\n")
	text.AddText(value.Marked("user", value.Raw))
	text.Add(": root\n")
	_, _, err := yaml.LoadExtended("file", text.Text())
	assert.ErrorContains(t, err, "file:2: found conflicting ID 'user'")
}

func TestPlainYAMLHasNoAggregateTag(t *testing.T) {
	_, err := yaml.Load("file", value.Text{S: "a: !aggregate [1]"})
	assert.ErrorContains(t, err, "!aggregate")
}
