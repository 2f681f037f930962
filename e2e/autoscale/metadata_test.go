package autoscale_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
)

// metadata is one boot's metadata service, which insists on a token. It is busy at first, for more tries than the SDK
// makes by itself.
type metadata struct {
	url string
	// items are by their paths under /latest/.
	items sync.Map
	asked atomic.Int32
}

func (w world) startMetadata(document string) *metadata {
	m := &metadata{}
	m.items.Store("dynamic/instance-identity/rsa2048", document)
	m.items.Store("meta-data/instance-life-cycle", "on-demand")
	server := httptest.NewServer(m)
	w.t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *metadata) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	item, found := m.items.Load(strings.TrimPrefix(r.URL.Path, "/latest/"))
	switch {
	case m.asked.Add(1) <= 7:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.Method == http.MethodPut && r.URL.Path == "/latest/api/token":
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
		fmt.Fprint(w, "token")
	case r.Header.Get("X-Aws-Ec2-Metadata-Token") != "token":
		w.WriteHeader(http.StatusUnauthorized)
	case found:
		fmt.Fprint(w, item)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (m *metadata) environment() []string {
	return []string{"AWS_EC2_METADATA_DISABLED=false", "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + m.url}
}
