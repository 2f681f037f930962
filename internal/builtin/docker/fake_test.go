package docker_test

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/volume"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/docker"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/unixsock"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

type object = map[string]any

// fake stands in for the daemon. It reads requests into Docker's own types, and refuses a field that they lack. Its
// defaults and rewriting follow the daemon's source.
type fake struct {
	sync.Mutex
	Containers map[string]*fakeContainer
	Images     map[string]*fakeImage
	Tags       map[string]string
	Networks   map[string]*network.Inspect
	Volumes    map[string]volume.Volume

	// api is the minor version of the API. cgroup2 has no swappiness, and cannot switch the OOM killer off.
	api     int
	cgroup2 bool
	logging container.LogConfig
	// program is what a container does when it starts, if it does not keep running.
	program func(*fakeContainer) (stdout, stderr string, code int, exits bool)

	serial, created int
	last            *http.Request
	login           string
	context         map[string]string
}

// answer is a status with a body: JSON, an error's text, or bytes as they are.
type answer struct {
	status int
	body   any
}

// chunks are sent one by one.
type chunks []object

func newFake(t testing.TB, socket string) *fake {
	f := &fake{Containers: map[string]*fakeContainer{}, Images: map[string]*fakeImage{}, Tags: map[string]string{},
		Networks: map[string]*network.Inspect{}, Volumes: map[string]volume.Volume{},
		api: 52, logging: container.LogConfig{Type: "json-file", Config: map[string]string{}}, program: stockProgram}
	for _, name := range []string{"bridge", "host", "none"} {
		f.Networks[name] = &network.Inspect{Network: network.Network{Name: name, ID: f.id()}}
	}
	listener, err := unixsock.Listen(socket)
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: f.routes()}}
	server.Start()
	t.Cleanup(server.Close)
	return f
}

func setUp(t *testing.T) (*statetest.Bench, *fake) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", "")
	socket := filepath.Join(t.TempDir(), "d.sock")
	f := newFake(t, socket)
	b := statetest.New(t, docker.States(), docker.Functions())
	b.Host.Opts.Set("docker.url", "unix://"+socket)
	b.Observe = func() any {
		f.Lock()
		defer f.Unlock()
		seen, _ := json.Marshal(f)
		return string(seen)
	}
	b.Host.Pillar = statetest.Pillar{
		Dict: value.DictOf("docker-registries", value.DictOf("https://r.example.com", value.DictOf("username", "me",
			"password", "s3cret"))),
	}
	return b, f
}

func (f *fake) routes() http.Handler {
	table := map[*regexp.Regexp]func(*http.Request, string, string) answer{
		regexp.MustCompile(`^/containers/([^/]+)/?(\w*)$`):                     f.containers,
		regexp.MustCompile(`^/images/(.+?)(?:/(json|tag|push|get|history))?$`): f.images,
		regexp.MustCompile(`^/networks/?([^/]*)/?(\w*)$`):                      f.networks,
		regexp.MustCompile(`^/volumes/?([^/]*)()$`):                            f.volumes,
		regexp.MustCompile(`^/(build|commit|version|info)()$`):                 f.daemon,
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.Lock()
		defer f.Unlock()
		given := answer{404, "page not found"}
		path, versioned := strings.CutPrefix(r.URL.Path, fmt.Sprint("/v1.", f.api))
		if path == "/_ping" {
			given = answer{200, http.Header{"Api-Version": {fmt.Sprint("1.", f.api)}}}
		}
		for pattern, handle := range table {
			if parts := pattern.FindStringSubmatch(path); versioned && parts != nil {
				given = handle(r, parts[1], r.Method+" "+parts[2])
			}
		}
		if r.Method != http.MethodGet {
			f.last = r
		}
		w.Header().Set("Content-Type", "application/json")
		if header, ok := given.body.(http.Header); ok {
			maps.Copy(w.Header(), header)
		}
		w.WriteHeader(given.status)
		switch body := given.body.(type) {
		case nil, http.Header:
		case []byte:
			_, _ = w.Write(body)
		case chunks:
			for _, each := range body {
				_ = json.NewEncoder(w).Encode(each)
				w.(http.Flusher).Flush()
			}
		case string:
			_ = json.NewEncoder(w).Encode(object{"message": body})
		default:
			_ = json.NewEncoder(w).Encode(body)
		}
	})
}

func (f *fake) daemon(r *http.Request, name, _ string) answer {
	switch name {
	case "build":
		return f.build(r)
	case "commit":
		return f.commit(r)
	}
	return answer{200, object{"Version": "29.1.3-ce", "ApiVersion": "1." + strconv.Itoa(f.api)}}
}

func (f *fake) id() string {
	f.serial++
	return fmt.Sprintf("db%010x%052x", f.serial, 0)
}

func strictly(r *http.Request, into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// flag reads a query's boolean as the daemon does.
func flag(r *http.Request, name string) bool {
	return !regexp.MustCompile(`(?i)^(|0|no|false|none)$`).MatchString(r.FormValue(name))
}

func stream(messages ...object) answer { return answer{200, chunks(messages)} }

func tarOf(files map[string]string) []byte {
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for name, text := range files {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o640, Uid: 33, Gid: 34, Size: int64(len(text))})
		_, _ = archive.Write([]byte(text))
	}
	_ = archive.Close()
	return content.Bytes()
}

// untar returns contents by name. A link's content is its target, after an arrow.
func untar(body io.Reader) (map[string]string, error) {
	files := map[string]string{}
	for archive := tar.NewReader(body); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		content, _ := io.ReadAll(archive)
		if header.Linkname != "" {
			files[header.Name] = "-> " + header.Linkname
		} else if header.Typeflag != tar.TypeDir {
			files[header.Name] = string(content)
		}
	}
}

func (f *fake) volumes(r *http.Request, name, action string) answer {
	found, exists := f.Volumes[name]
	switch {
	case name == "":
		listed := volume.ListResponse{}
		for _, each := range f.Volumes {
			listed.Volumes = append(listed.Volumes, each)
		}
		return answer{200, listed}
	case name == "create":
		var request volume.CreateRequest
		if err := strictly(r, &request); err != nil {
			return answer{400, err.Error()}
		}
		if request.Driver == "" {
			request.Driver = "local"
		}
		f.Volumes[request.Name] = volume.Volume{Name: request.Name, Driver: request.Driver, Options: request.DriverOpts}
		return answer{201, f.Volumes[request.Name]}
	case name == "prune":
		return answer{200, volume.PruneReport{}}
	case !exists:
		return answer{404, "get " + name + ": no such volume"}
	case action == "DELETE ":
		delete(f.Volumes, name)
		return answer{204, nil}
	}
	return answer{200, found}
}
