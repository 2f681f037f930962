package docker_test

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
)

type fakeContainer struct {
	container.InspectResponse
	// links leads from an alias to a container's id.
	links map[string]string
	files map[string]string
	// written is the header of the last file to be copied in.
	written        *tar.Header
	mac            network.HardwareAddr
	stdout, stderr string
	signals        []string
}

func (c *fakeContainer) networks() map[string]*network.EndpointSettings {
	return c.NetworkSettings.Networks
}

func stockProgram(c *fakeContainer) (stdout, stderr string, code int, exits bool) {
	switch command := slices.Concat(c.Config.Entrypoint, c.Config.Cmd); command[0] {
	case "false":
		return "", "it failed\n", 3, true
	case "echo":
		return strings.Join(command[1:], " ") + "\n", "", 0, true
	}
	return "", "", 0, false
}

func (f *fake) container(name string) (found *fakeContainer) {
	for id, c := range f.Containers {
		if c.Name == "/"+name {
			return c
		} else if strings.HasPrefix(id, name) {
			found = c
		}
	}
	return found
}

func mergeConfig(own *container.Config, image container.Config) {
	own.User, own.WorkingDir, own.StopSignal = cmp.Or(own.User, image.User), cmp.Or(own.WorkingDir,
		image.WorkingDir), cmp.Or(own.StopSignal, image.StopSignal)
	own.ExposedPorts, own.Volumes, own.Labels = under(own.ExposedPorts, image.ExposedPorts), under(own.Volumes,
		image.Volumes), under(own.Labels, image.Labels)
	for _, pair := range image.Env {
		name, _, _ := strings.Cut(pair, "=")
		if !slices.ContainsFunc(own.Env, func(other string) bool { return strings.HasPrefix(other, name+"=") }) {
			own.Env = append(own.Env, pair)
		}
	}
	if len(own.Entrypoint) == 0 && len(own.Cmd) == 0 {
		own.Cmd = image.Cmd
	}
	if own.Entrypoint == nil {
		own.Entrypoint = image.Entrypoint
	}
	if own.Healthcheck == nil {
		own.Healthcheck = image.Healthcheck
	} else if image.Healthcheck != nil {
		own.Healthcheck.Interval = cmp.Or(own.Healthcheck.Interval, image.Healthcheck.Interval)
	}
}

func under[K comparable, V any](own, inherited map[K]V) map[K]V {
	both := map[K]V{}
	maps.Copy(both, inherited)
	maps.Copy(both, own)
	return both
}

// adapt applies the daemon's defaults, and drops what the kernel lacks.
func (f *fake) adapt(host *container.HostConfig) (warnings []string) {
	if host.NetworkMode == "" || host.NetworkMode == "default" {
		host.NetworkMode = map[bool]container.NetworkMode{true: "bridge", false: "default"}[f.api >= 45]
	}
	host.MemorySwap = cmp.Or(host.MemorySwap, 2*host.Memory)
	host.ShmSize, host.IpcMode, host.CgroupnsMode = cmp.Or(host.ShmSize, 64<<20), cmp.Or(host.IpcMode,
		"private"), cmp.Or(host.CgroupnsMode, "private")
	host.Runtime, host.RestartPolicy.Name = cmp.Or(host.Runtime, "runc"), cmp.Or(host.RestartPolicy.Name, "no")
	host.OomKillDisable, host.LogConfig.Type = cmp.Or(host.OomKillDisable,
		new(false)), cmp.Or(host.LogConfig.Type, f.logging.Type)
	host.LogConfig.Config = under(host.LogConfig.Config, nil)
	if host.LogConfig.Type == f.logging.Type {
		host.LogConfig.Config = under(host.LogConfig.Config, f.logging.Config)
	}
	if host.Privileged || host.IpcMode == "host" || host.PidMode == "host" {
		host.SecurityOpt = append(host.SecurityOpt, "label=disable")
	}
	if host.PidsLimit != nil && *host.PidsLimit <= 0 {
		host.PidsLimit = nil
	}
	if f.cgroup2 && host.MemorySwappiness != nil {
		warnings = append(warnings,
			"Your kernel does not support memory swappiness capabilities or the cgroup is not mounted. Memory swappiness discarded.")
	}
	if f.cgroup2 {
		host.MemorySwappiness, host.OomKillDisable = nil, nil
	}
	for _, mode := range []*string{(*string)(&host.NetworkMode), (*string)(&host.PidMode), (*string)(&host.IpcMode)} {
		if name, shared := strings.CutPrefix(*mode, "container:"); shared && f.container(name) != nil {
			*mode = "container:" + f.container(name).ID
		}
	}
	return warnings
}

func (f *fake) create(r *http.Request) answer {
	var request struct {
		container.CreateRequest
		MacAddress network.HardwareAddr
	}
	if err := strictly(r, &request); err != nil {
		return answer{400, err.Error()}
	}
	config, host, id := request.Config, cmp.Or(request.HostConfig, &container.HostConfig{}), f.id()
	name, image := cmp.Or(r.FormValue("name"), "brave_"+id[:12]), f.image(config.Image)
	switch taken := f.container(name); {
	case image == nil:
		return answer{404, "No such image: " + config.Image}
	case taken != nil && taken.Name == "/"+name:
		return answer{409, "Conflict. The container name is already in use"}
	case host.Memory != 0 && host.Memory < 6<<20:
		return answer{400, "Minimum memory limit allowed is 6MB"}
	case f.api >= 52 && request.MacAddress != nil:
		return answer{400, "container-wide MAC address no longer supported"}
	}
	warnings := f.adapt(host)
	if config.WorkingDir != "" {
		config.WorkingDir = path.Clean(config.WorkingDir)
	}
	mergeConfig(config, image.Config)
	if slices.Equal(config.Entrypoint, []string{""}) {
		config.Entrypoint = nil
	}
	config.Hostname = cmp.Or(config.Hostname, id[:12])
	c := &fakeContainer{links: map[string]string{}, files: map[string]string{}, mac: request.MacAddress,
		InspectResponse: container.InspectResponse{
			ID: id, Name: "/" + name, Image: image.ID, Config: config, HostConfig: host,
			State: &container.State{Status: "created"}, NetworkSettings: &container.NetworkSettings{
				Networks: map[string]*network.EndpointSettings{},
			},
		}}
	refusal := f.place(c, cmp.Or(request.NetworkingConfig, &network.NetworkingConfig{}).EndpointsConfig)
	if refusal != "" {
		return answer{400, refusal}
	}
	f.Containers[id] = c
	f.created++
	return answer{201, container.CreateResponse{ID: id, Warnings: append([]string{}, warnings...)}}
}

// place puts a new container on its first network, and registers its links.
func (f *fake) place(c *fakeContainer, endpoints map[string]*network.EndpointSettings) (refusal string) {
	mode := c.HostConfig.NetworkMode
	if f.api < 44 && len(endpoints) > 1 {
		return "Container cannot be created with multiple network endpoints"
	}
	if first := strings.Replace(string(mode), "default", "bridge", 1); !mode.IsContainer() {
		c.networks()[first] = cmp.Or(endpoints[first], &network.EndpointSettings{})
		if f.api >= 44 && c.mac == nil {
			c.mac = c.networks()[first].MacAddress
		}
		c.networks()[first].MacAddress = nil
	}
	for _, link := range c.HostConfig.Links {
		name, alias, _ := strings.Cut(link, ":")
		if mode.IsUserDefined() {
			break
		} else if f.container(name) == nil {
			return "could not get container for " + name
		}
		c.links[cmp.Or(alias, name)] = f.container(name).ID
	}
	return ""
}

func (f *fake) describe(c *fakeContainer) answer {
	encoded, _ := json.Marshal(c.InspectResponse)
	var shown container.InspectResponse
	_ = json.Unmarshal(encoded, &shown)
	shown.HostConfig.Links = nil
	for alias, id := range c.links {
		if child := f.Containers[id]; child != nil {
			shown.HostConfig.Links = append(shown.HostConfig.Links, child.Name+":"+c.Name+"/"+alias)
		}
	}
	for name, endpoint := range shown.NetworkSettings.Networks {
		if f.api < 45 && container.NetworkMode(name).IsUserDefined() {
			endpoint.Aliases = append(endpoint.Aliases, slices.Compact([]string{c.ID[:12], c.Config.Hostname})...)
		}
		if c.State.Running {
			endpoint.MacAddress = map[bool]network.HardwareAddr{true: {2, 66, 0, 0, 0, 1}, false: c.mac}[c.mac == nil]
		}
	}
	var whole object
	encoded, _ = json.Marshal(shown)
	_ = json.Unmarshal(encoded, &whole)
	if f.api < 52 && c.mac != nil {
		whole["Config"].(object)["MacAddress"] = c.mac
	}
	return answer{200, whole}
}

func (f *fake) listContainers(r *http.Request) answer {
	listed := []container.Summary{}
	for id, c := range f.Containers {
		if c.State.Running || flag(r, "all") {
			listed = append(listed, container.Summary{
				ID: id, Names: []string{c.Name}, Created: 86400,
				Status: map[bool]string{true: "Up 1 second"}[c.State.Running],
			})
		}
	}
	return answer{200, listed}
}

func (f *fake) containers(r *http.Request, name, action string) answer {
	c := f.container(name)
	switch {
	case name == "create":
		return f.create(r)
	case name == "json":
		return f.listContainers(r)
	case name == "prune":
		return answer{200, container.PruneReport{}}
	case c == nil:
		return answer{404, "No such container: " + name}
	case action == "GET json":
		return f.describe(c)
	case action == "GET logs":
		return answer{200, append(c.frame(1, c.stdout, flag(r, "stdout")), c.frame(2, c.stderr, flag(r, "stderr"))...)}
	case action == "GET top":
		return answer{
			200, container.TopResponse{Titles: []string{"PID", "CMD"}, Processes: [][]string{{"7", c.Config.Cmd[0]}}},
		}
	case action == "POST wait":
		return answer{200, container.WaitResponse{StatusCode: int64(c.State.ExitCode)}}
	case strings.HasSuffix(action, " archive"):
		return c.archive(r)
	case action == "GET export":
		return answer{200, tarOf(c.files)}
	case action == "GET changes":
		changes := []container.FilesystemChange{}
		for name := range c.files {
			changes = append(changes, container.FilesystemChange{Kind: container.ChangeAdd, Path: name})
		}
		return answer{200, changes}
	case action == "POST rename":
		c.Name = "/" + r.FormValue("name")
	case action == "DELETE " && c.State.Running && !flag(r, "force"):
		return answer{409, "cannot remove container: container is running"}
	case action == "DELETE ":
		delete(f.Containers, c.ID)
	default:
		return f.changeState(c, action, r.FormValue("signal"))
	}
	return answer{204, nil}
}

// archive keeps files by their absolute paths. A directory exists if it holds one, or is a mount.
func (c *fakeContainer) archive(r *http.Request) answer {
	name := path.Clean(r.FormValue("path"))
	content, isFile := c.files[name]
	isDir := name == "/" || slices.ContainsFunc(c.HostConfig.Mounts, func(m mount.Mount) bool {
		return m.Target == name
	}) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(c.files)), func(other string) bool {
			return strings.HasPrefix(other, name+"/")
		})
	switch {
	case !isFile && !isDir:
		return answer{404, "Could not find the file " + name + " in container"}
	case r.Method == http.MethodHead:
		stat, _ := json.Marshal(container.PathStat{
			Name: path.Base(name), Mode: map[bool]fs.FileMode{true: fs.ModeDir}[isDir] | 0o640,
		})
		return answer{200, http.Header{"X-Docker-Container-Path-Stat": {base64.StdEncoding.EncodeToString(stat)}}}
	case r.Method == http.MethodGet:
		return answer{200, tarOf(map[string]string{path.Base(name): content})}
	}
	body, _ := io.ReadAll(r.Body)
	c.written, _ = tar.NewReader(bytes.NewReader(body)).Next()
	files, _ := untar(bytes.NewReader(body))
	for relative, content := range files {
		c.files[path.Join(name, relative)] = content
	}
	return answer{200, nil}
}

func (f *fake) changeState(c *fakeContainer, action, signal string) answer {
	exits := true
	switch action {
	case "POST start", "POST restart":
		c.stdout, c.stderr, c.State.ExitCode, exits = f.program(c)
	case "POST pause", "POST unpause":
		c.State.Paused, exits = action == "POST pause", false
	case "POST kill":
		c.signals, exits = append(c.signals, signal), signal == ""
	case "POST stop":
	default:
		return answer{404, "page not found"}
	}
	c.State.Running, c.State.Status = !exits, map[bool]container.ContainerState{true: "exited", false: "running"}[exits]
	if exits && c.HostConfig.AutoRemove {
		delete(f.Containers, c.ID)
	}
	return answer{204, nil}
}

func (c *fakeContainer) frame(stream byte, text string, wanted bool) []byte {
	if text == "" || !wanted {
		return nil
	} else if c.Config.Tty {
		return []byte(text)
	}
	return append(binary.BigEndian.AppendUint32([]byte{stream, 0, 0, 0}, uint32(len(text))), text...)
}
