package event_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/event"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/statetest"
	"github.com/brine-sh/brine/internal/wire"
)

type sink []string

func (s *sink) Send(_ context.Context, sent wire.Event) error {
	*s = append(*s, sent.Tag+" "+value.Repr(sent.Data.V))
	return nil
}

func newBench(t *testing.T) (*statetest.Bench, *sink) {
	b, sent := statetest.New(t, event.States(), event.Functions()), new(sink)
	b.Host.ID, b.Host.Events = "web1", sent
	b.Observe = func() any { return len(*sent) }
	return b, sent
}

func TestSendGathersItsData(t *testing.T) {
	b, sent := newBench(t)
	t.Setenv("WANTED", "yes")
	b.Host.Grains = statetest.Grains{Dict: value.DictOf("os", "Debian")}
	b.Host.Pillar = statetest.Pillar{Dict: value.DictOf("site", "a", "password", "secret")}
	_, err := b.Call().Invoke("event.send", []any{"tag", value.DictOf("port", 443)},
		value.DictOf("with_env", []string{"WANTED"}, "with_grains", true, "with_pillar", "site", "port", 80, "host", "h"))
	require.NoError(t, err)
	assert.Equal(t, &sink{
		"tag {'environ': {'WANTED': 'yes'}, 'grains': {'os': 'Debian'}, 'pillar': {'site': 'a'}, 'port': 443, 'host': 'h'}",
	}, sent)
}

func TestReservedTagsFailAtOnce(t *testing.T) {
	b, _ := newBench(t)
	for tag, allowed := range map[string]bool{
		"salt/auth": false, "salt/job/1/ret/web1": false, "salt/minion/web10/start": false,
		"salt/job/1/prog/db1/0": false, "": false, "salt/minion/web1/ready": true, "salt/job/1/prog/web1/0": true,
	} {
		_, err := b.Call().Invoke("event.send", []any{tag}, nil)
		assert.Equal(t, allowed, err == nil, tag)
	}
}

func TestStates(t *testing.T) {
	b, sent := newBench(t)
	b.DryRun("event.send", "name", "tag")
	b.Apply("event.wait", "name", "tag")
	assert.Empty(t, *sent)
	result := b.Apply("event.fire_master", "name", "tag", "data", value.DictOf("a", 1))
	assert.Equal(t, "{'tag': 'tag', 'data': {'a': 1}}", value.Repr(result.Changes))
	assert.Equal(t, &sink{"tag {'a': 1}"}, sent)
}
