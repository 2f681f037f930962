package roster

import (
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/store"
)

func TestTargetsMatchOneKeptGrainAsTheyWouldAllOfThem(t *testing.T) {
	// A key that is not text changes the form in which all are stored.
	for _, port := range []any{"8080", 8080} {
		testTargets(t, value.DictOf("id", "forged", "aws", "forged", "os", "Debian", "ipv4", []any{"10.0.0.5"},
			"app", value.DictOf("tier", "web:front"), port, "open", "long", strings.Repeat("x", shortestPacked)))
	}
}

func testTargets(t *testing.T, grains *value.Dict) {
	stored, err := value.Encode(grains)
	require.NoError(t, err)
	record := store.AgentRecord{
		Key: store.Key{Agent: "web1"}, Grains: stored, TrustedGrains: []byte(`{"aws": {"region": "eu"}}`),
	}
	agent := newAgent(record, &packer{}, slog.New(slog.DiscardHandler))
	unknown := newAgent(store.AgentRecord{Key: record.Key}, &packer{}, slog.New(slog.DiscardHandler))
	for expression, want := range map[string]bool{
		"G@os:Deb*": true, "G@os:RedHat": false, "not G@absent:x": true, "G@app:tier:web:front": true,
		"P@app:tier:w.b": true, "G@*:Debian": true, "G@8080:open": true, "G|@app|tier|web:front": true,
		"S@10.0.0.0/8": true, "S@fe80::/10": false, "G@id:web1": true, "G@id:forged": false, "G@aws:region:eu": true,
		"G@aws:forged": false,
	} {
		compiled, err := target.Compile(expression, target.Compound, target.Options{})
		require.NoError(t, err)
		for _, subject := range []target.Subject{{Grains: agent.Grains()}, {Grain: agent.grain}, {Grain: agent.grain}} {
			matched, err := compiled.Match(subject)
			require.NoError(t, err)
			assert.Equal(t, want, matched, expression)
			runtime.GC()
		}
		matched, _ := compiled.Match(target.Subject{Grain: unknown.grain})
		assert.False(t, matched, "%s, with unknown grains", expression)
	}
	runtime.GC()
	assert.Nil(t, agent.whole.Value(), "all the grains are kept parsed")
}
