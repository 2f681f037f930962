package docker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// endpointMacSince is the version of the API from which a MAC address belongs to an endpoint.
const endpointMacSince = 44

func spareName(name string) string { return name + "_" + strings.ToLower(rand.Text()[:8]) }

// firstNetwork returns the name under which a container's mode is listed among its networks.
func firstNetwork(mode string) string {
	if mode == "" || mode == "default" {
		return "bridge"
	}
	return mode
}

// createAlone creates a container on its first network only, which is all that older daemons take. It returns the
// daemon's Id and Warnings.
func (e engine) createAlone(name, image string, s spec) (*value.Dict, error) {
	body, network := s.body(image), firstNetwork(s.mode())
	first := s.wiring().on(network).Clone()
	if s.MacAddress != "" {
		recent, err := e.hasAPI(endpointMacSince)
		if err != nil {
			return nil, err
		}
		if recent {
			first.Set("MacAddress", s.MacAddress)
		} else {
			body.Set("MacAddress", s.MacAddress)
		}
	}
	if first.Len() > 0 {
		body.GetDict("HostConfig").Set("NetworkMode", network)
		body.Set("NetworkingConfig", value.DictOf("EndpointsConfig", value.DictOf(network, first)))
	}
	return e.object(http.MethodPost, withQuery("/containers/create", "name", name), body)
}

// create is createAlone on all the spec's networks. The answer has Name too. A failure leaves nothing behind.
func (e engine) create(name, image string, s spec) (*value.Dict, error) {
	created, err := e.createAlone(name, image, s)
	if err != nil {
		return nil, err
	}
	container, err := existing(e.container, created.GetString("Id"))
	if err == nil {
		err = e.rewire(container, s.wiring())
	}
	if err != nil {
		return nil, errors.Join(err, e.discard(created.GetString("Id")))
	}
	created.Set("Name", nameOf(container))
	return created, nil
}

func nameOf(container *value.Dict) string {
	return strings.TrimPrefix(container.GetString("Name"), "/")
}

// discard removes a container of brine's own with its unnamed volumes, even once the job is cancelled.
func (e engine) discard(id string) error {
	return e.forCleanup().delete(withQuery(containerPath(id), "v", true, "force", true))
}

// trial returns what the daemon makes of a spec, from a container that is never started.
func (e engine) trial(name, image string, s spec) (container *value.Dict, warnings []string, err error) {
	created, err := e.createAlone(spareName(name), image, s)
	if err != nil {
		return nil, nil, err
	}
	container, err = existing(e.container, created.GetString("Id"))
	return container, value.Strings(created.Get("Warnings")), cmp.Or(err, e.discard(created.GetString("Id")))
}
