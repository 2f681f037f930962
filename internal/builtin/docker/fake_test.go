package docker_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/docker"
	"github.com/brine-sh/brine/internal/state/statetest"
	"github.com/brine-sh/brine/internal/unixsock"
	"github.com/brine-sh/brine/internal/value"
)

type object = map[string]any

// fake answers as the Engine API's reference says, for what the states use.
type fake struct {
	sync.Mutex
	Containers, Images, Networks map[string]object
	serial                       int
	login                        string
}

func setUp(t *testing.T) (*statetest.Bench, *fake) {
	t.Setenv("HOME", t.TempDir())
	f := &fake{Containers: map[string]object{}, Images: map[string]object{}, Networks: map[string]object{}}
	socket := filepath.Join(t.TempDir(), "d.sock")
	listener, err := unixsock.Listen(socket)
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: f}}
	server.Start()
	t.Cleanup(server.Close)
	b := statetest.New(t, docker.States(), docker.Functions())
	b.Host.Opts.Set("docker.url", "unix://"+socket)
	b.Observe = func() any {
		f.Lock()
		defer f.Unlock()
		seen, _ := json.Marshal(f)
		return string(seen)
	}
	b.Host.Pillar = statetest.Pillar{Dict: value.DictOf("docker-registries", value.DictOf("https://r.example.com", value.DictOf("username", "me", "password", "s3cret")))}
	return b, f
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.Lock()
	defer f.Unlock()
	body := object{}
	_ = json.NewDecoder(r.Body).Decode(&body)
	parts := append(strings.Split(r.URL.EscapedPath(), "/"), "")
	handle := map[string]func(*http.Request, string, string, object) (int, any){"containers": f.containers, "images": f.images, "networks": f.networks}[parts[1]]
	status, answer := handle(r, strings.ReplaceAll(parts[2], "%2F", "/"), r.Method+" "+parts[3], body)
	if text, ok := answer.(string); ok {
		answer = object{"message": text}
	}
	w.WriteHeader(status)
	if answer != nil {
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func (f *fake) id() string {
	f.serial++
	return fmt.Sprintf("db%062x", f.serial)
}

func (f *fake) images(r *http.Request, name, action string, _ object) (int, any) {
	switch image := r.URL.Query().Get("fromImage"); {
	case strings.HasPrefix(image, "broken"):
		return 200, object{"errorDetail": object{"message": "no space left on device"}}
	case name == "create":
		f.login = r.Header.Get("X-Registry-Auth")
		if f.Images[image] == nil {
			f.Images[image] = object{"Id": "sha256:" + f.id(), "Config": object{"Env": []any{"PATH=/bin"}, "Cmd": []any{"serve"}}}
		}
		return 200, object{"status": "Status: Downloaded newer image for " + image}
	case f.Images[name] == nil:
		return 404, "No such image: " + name
	case action == "DELETE ":
		delete(f.Images, name)
		return 200, []any{object{"Untagged": name}}
	}
	return 200, f.Images[name]
}

func (f *fake) container(name string) (found object) {
	for id, c := range f.Containers {
		if c["Name"] == "/"+name {
			return c
		} else if strings.HasPrefix(id, name) {
			found = c
		}
	}
	return found
}

func at(o object, keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(object)
	}
	return o
}

func (f *fake) create(name string, config object) (int, any) {
	host, image := object{"NetworkMode": "bridge", "ShmSize": 1 << 26, "LogConfig": object{"Type": "json-file"}}, f.Images[config["Image"].(string)]
	maps.Copy(host, at(config, "HostConfig"))
	if memory, ok := host["Memory"].(float64); ok && memory < 6<<20 {
		return 400, "Minimum memory limit allowed is 6MB"
	}
	env, _ := config["Env"].([]any)
	id, mode := f.id(), host["NetworkMode"].(string)
	config["Env"], config["Hostname"] = append(env, "PATH=/bin"), id[:12]
	if config["Cmd"] == nil {
		config["Cmd"] = at(image, "Config")["Cmd"]
	}
	endpoint := object{}
	maps.Copy(endpoint, at(config, "NetworkingConfig", "EndpointsConfig", mode))
	f.Containers[id] = object{"Id": id, "Name": "/" + name, "Image": image["Id"], "Config": config, "HostConfig": host,
		"State": object{"Running": false, "ExitCode": 3}, "NetworkSettings": object{"Networks": object{mode: endpoint}}}
	return 201, object{"Id": id}
}

func (f *fake) containers(r *http.Request, name, action string, body object) (int, any) {
	c := f.container(name)
	switch {
	case name == "create":
		return f.create(r.URL.Query().Get("name"), body)
	case c == nil:
		return 404, "No such container: " + name
	case action == "GET json":
		return 200, c
	case action == "POST start" || action == "POST stop":
		at(c, "State")["Running"] = action == "POST start" && fmt.Sprint(at(c, "Config")["Cmd"]) != "[false]"
	case action == "POST rename":
		c["Name"] = "/" + r.URL.Query().Get("name")
	case at(c, "State")["Running"] == true:
		return 409, "You cannot remove a running container"
	default:
		delete(f.Containers, c["Id"].(string))
	}
	return 204, nil
}

func (f *fake) networks(_ *http.Request, name, action string, body object) (int, any) {
	members := object{}
	for id, c := range f.Containers {
		if at(c, "NetworkSettings", "Networks")[name] != nil {
			members[id] = object{"Name": c["Name"].(string)[1:]}
		}
	}
	switch {
	case name == "create":
		body["Driver"] = cmp.Or(body["Driver"], any("bridge"))
		f.Networks[body["Name"].(string)] = body
		return 201, object{"Id": f.id()}
	case f.Networks[name] == nil && name != "bridge":
		return 404, "network " + name + " not found"
	case action == "POST connect":
		at(f.container(body["Container"].(string)), "NetworkSettings", "Networks")[name] = body["EndpointConfig"]
	case action == "POST disconnect":
		delete(at(f.container(body["Container"].(string)), "NetworkSettings", "Networks"), name)
	case action == "GET ":
		described := maps.Clone(f.Networks[name])
		described["Containers"] = members
		return 200, described
	case len(members) > 0:
		return 403, "network has active endpoints"
	default:
		delete(f.Networks, name)
	}
	return 200, nil
}
