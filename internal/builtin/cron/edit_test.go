package cron

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func TestEventTextCannotCutACommandShort(t *testing.T) {
	set := func(text value.Text) error {
		var command value.Builder
		command.Add(`tidy $(date +\%F) /srv/`)
		command.AddText(text)
		command.Add("/cache")
		_, err := jobDetails{}.set(statetest.New(t, nil).Call(), []string{"@daily"}, command.Text(), "")(parse(""))
		return err
	}
	assert.ErrorContains(t, set(value.Marked("%", value.Raw)), "cron ends a command")
	assert.ErrorContains(t, set(value.Marked("'a %b'", value.Quoted)), "cron ends a command")
	assert.NoError(t, set(value.Marked(`a\%b`, value.Safe)))
	assert.NoError(t, set(value.Marked("app", value.Raw)))
}
