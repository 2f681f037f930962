package iptables

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestDescribe(t *testing.T) {
	tables, err := describe("# saved\r\n*filter\r\n:INPUT DROP [3:120]\r\n" +
		`-A INPUT ! -s 192.0.2.0/24 -p tcp -m tcp --dport 22 --tcp-flags SYN,ACK SYN -m comment --comment "-x y" -j LOG --log-uid` + "\r\nCOMMIT\r\n")
	require.NoError(t, err)
	const rule = "{'source': ['! 192.0.2.0/24'], 'protocol': ['tcp'], 'match': ['tcp', 'comment'], 'destination_port': ['22'], " +
		"'tcp-flags': ['SYN,ACK SYN'], 'comment': ['-x y'], 'jump': ['LOG'], 'log-uid': ['']}"
	assert.Equal(t, "{'filter': {'INPUT': {'policy': 'DROP', 'packet count': '3', 'byte count': '120', 'rules': ["+rule+
		"], 'rules_comment': {'-x y': "+rule+"}}}}",
		value.Repr(tables))

	_, err = describe("*filter\n-A nowhere -j DROP\n")
	assert.ErrorContains(t, err, "-A nowhere")
}

func TestOptionsOfATargetFollowTheJump(t *testing.T) {
	rule, err := buildRule(value.DictOf("rateest-name", "up", "jump", "RATEEST", "rateest-interval", "250ms",
		"source", "192.0.2.1"))
	require.NoError(t, err)
	assert.Equal(t, "--source 192.0.2.1 --jump RATEEST --rateest-name up --rateest-interval 250ms", display(rule))
}
