package autoscale_test

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

// newBalancer has its address, but serves only once the server behind it is known.
func (w world) newBalancer() *httptest.Server {
	balancer := httptest.NewUnstartedServer(nil)
	w.t.Cleanup(balancer.Close)
	return balancer
}

func (w world) balancedRule(balancer *httptest.Server) object {
	rule := w.rule("balanced", object{"configure": false, "server": balancer.Listener.Addr().String()})
	harness.Dig(rule, "install", "settings").(object)["server_ca"] = "balancer.pem"
	return rule
}

func (w world) throughBalancer(balancer *httptest.Server) {
	behind := &url.URL{Scheme: "https", Host: fmt.Sprint("127.0.0.1:", w.AgentPort)}
	proxy := httputil.NewSingleHostReverseProxy(behind)
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	balancer.Config.Handler = proxy
	balancer.StartTLS()
	w.Write("balanced/etc/balancer.pem",
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: balancer.Certificate().Raw})))

	instance := w.cloud.launch(w.t, "balanced")
	w.boot("balanced", instance)
	w.awaitPhase(instance, "configured")
	assert.Equal(w.t, object{instance: true}, w.Local(instance, "test.ping"))
}

func (w world) afterRotation() {
	w.userData("rotated")
	w.Wheel("key.rotate_master", nil)
	latest := w.Wheel("key.rotate_master", nil)
	instance := w.cloud.launch(w.t, "rotated")
	w.boot("rotated", instance)
	w.awaitPhase(instance, "configured")
	assert.Equal(w.t, object{instance: latest}, w.Local(instance, "key.finger_master"))
}
