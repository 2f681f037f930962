package agents_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestAnAgentWorksBehindAProxyWithOrWithoutWebSockets(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("0123456789abcdef", 1<<16)
	agents := map[string]object{"upgrading": {}, "plain": {}}
	f := harness.New(t, harness.Spec{Agents: agents, Files: map[string]string{
		"salt/large.txt": large,
		"salt/copy.sls":  "{{ grains.scratch }}/copy:\n  file.managed: [source: salt://large.txt]\n",
	}})
	f.StartServer()
	for id, wantsPolls := range map[string]bool{"upgrading": false, "plain": true} {
		var seen sync.Map
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: fmt.Sprint("127.0.0.1:", f.AgentPort)})
		proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
		proxy.ErrorLog = log.New(io.Discard, "", 0)
		front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen.Store(r.URL.Path, true)
			if wantsPolls {
				r.Header.Del("Upgrade")
			}
			proxy.ServeHTTP(w, r)
		}))
		agents[id]["master_port"] = front.Listener.Addr().(*net.TCPAddr).Port
		f.Join(id)
		f.Local(id, "state.apply", "copy")
		assert.Equal(t, large, f.Read("scratch/"+id+"/copy"))
		assert.Equal(t, large, f.Local(id, "file.read", f.Path("scratch/"+id+"/copy"))[id])
		_, polled := seen.Load("/agent/v1/poll")
		assert.Equal(t, wantsPolls, polled, id)
		f.Agents[id].Stop()
		front.Close()
	}
}
