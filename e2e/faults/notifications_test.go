package faults_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

// In each round, servers are killed with deliveries in hand, and with failures that have no message yet.
func TestNoMessageIsLostWithItsServer(t *testing.T) {
	var holding atomic.Bool
	receiver := harness.NewReceiver(t, func(r *http.Request, _ harness.Received) int {
		if holding.Load() {
			<-r.Context().Done()
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	c := startCluster(t, map[string]string{"reactor/broken.sls": "{{ data.nothing.at.all }}"}, Map{
		"reactor": []Map{{"salt/netapi/hook/*": []string{"$ROOT/reactor/broken.sls"}}},
		"notify":  Map{"oncall": Map{"url": receiver.URL}},
	})
	var tags []string
	fail := func(through *server) string {
		tag := fmt.Sprintf("hook/case%d", len(tags))
		harness.Until(t, "a hook is acknowledged", func() bool { return post(through.URL+"/"+tag, tag, "{}") != "" })
		tags = append(tags, tag+`"`)
		return tags[len(tags)-1]
	}
	for _, killed := range [][]*server{c.servers[:1], c.servers[:]} {
		holding.Store(true)
		receiver.Await(t, 1, "/", fail(killed[0]))
		for range 10 {
			fail(killed[0])
		}
		for _, each := range killed {
			each.process.Kill()
		}
		holding.Store(false)
		c.reviveAll()
		// A server that was spared may be the one with the delivery in hand.
		receiver.HangUp()
		c.database.until("all is delivered", `SELECT count(*) = $1 FROM messages WHERE status = 'delivered'`, len(tags))
	}
	assert.Len(t, rowsOf[struct{ ID string }](c, `SELECT id FROM messages`), len(tags))
	for _, tag := range tags {
		tries := receiver.Await(t, 1, "/", tag)
		assert.Equal(t, http.StatusOK, tries[len(tries)-1].Status, tag)
		for _, try := range tries {
			assert.Equal(t, tries[0].Header.Get("webhook-id"), try.Header.Get("webhook-id"), tag)
			assert.Equal(t, tries[0].Body, try.Body, tag)
		}
	}
}
