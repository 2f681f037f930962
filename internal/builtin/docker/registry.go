package docker

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

const (
	hub = "docker.io"
	// hubAddress is the key under which the daemon looks for Docker Hub's login.
	hubAddress = "https://index.docker.io/v1/"
)

// withTag completes a reference. Without a tag, Docker would pull every one.
func withTag(image, tag string) string {
	if strings.ContainsAny(image[strings.LastIndex(image, "/")+1:], ":@") {
		return image
	}
	return image + ":" + cmp.Or(tag, "latest")
}

// registryOf returns the registry's host, for an image or for a key under which a login is kept.
func registryOf(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://")
	host, _, hasPath := strings.Cut(name, "/")
	if !hasPath || host == "index.docker.io" || !strings.ContainsAny(host, ".:") && host != "localhost" {
		return hub
	}
	return host
}

type login struct {
	User     string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	Address  string `json:"serveraddress,omitempty"`
}

// logins are by registry.
type logins map[string]login

func (l logins) add(address, user, password string) {
	if registry := registryOf(address + "/"); user != "" {
		l[registry] = login{user, password, cmp.Or(map[string]string{hub: hubAddress}[registry], registry)}
	}
}

// declaredLogins are those under keys that end in docker-registries, in the pillar or the settings.
func (e engine) declaredLogins() (logins, error) {
	found := logins{}
	pillar, err := e.call.Pillar()
	for _, source := range []*value.Dict{pillar, e.call.Opts()} {
		for key := range source.All() {
			if !strings.HasSuffix(value.Str(key), "docker-registries") {
				continue
			}
			for address := range source.GetDict(key).All() {
				fields := source.GetDict(key).GetDict(address)
				found.add(value.Str(address), value.Str(cmp.Or(fields.Get("username"), any(""))),
					value.Str(fields.Get("password")))
			}
		}
	}
	return found, err
}

// logins adds those that docker login has saved.
func (e engine) logins() (logins, error) {
	found, err := e.declaredLogins()
	var saved struct {
		Auths map[string]struct{ Auth []byte }
	}
	path := filepath.Join(cmp.Or(shell.JobEnvironment(e.call).All()["DOCKER_CONFIG"], hostfs.ExpandUser("~/.docker")),
		"config.json")
	if content, readErr := os.ReadFile(path); readErr == nil && json.Unmarshal(content, &saved) != nil && len(found) == 0 {
		return nil, fmt.Errorf("%s is not a valid configuration of Docker", path)
	}
	for address, entry := range saved.Auths {
		if _, declared := found[registryOf(address+"/")]; !declared {
			user, password, _ := strings.Cut(string(entry.Auth), ":")
			found.add(address, user, password)
		}
	}
	return found, err
}

func encodeHeader(v any) string {
	encoded, _ := json.Marshal(v) // Logins hold only text.
	return base64.URLEncoding.EncodeToString(encoded)
}

// message is one of the daemon's reports of progress.
type message struct {
	ID, Status, Stream, Error string
	ErrorDetail               struct{ Message string }
	Aux                       json.RawMessage
}

// progress is a whole stream of them.
type progress struct {
	messages []message
	raw      *value.List
}

// follow runs a request whose answer is a stream of progress. A failure comes inside it, after a status of 200.
func (e engine) follow(path string, body io.Reader, header http.Header) (progress, error) {
	answer, err := e.send(http.MethodPost, path, body, header)
	p := progress{raw: value.NewList()}
	for decoder := json.NewDecoder(bytes.NewReader(answer)); err == nil && decoder.More(); {
		var next message
		start := decoder.InputOffset()
		if err = decoder.Decode(&next); err != nil {
			break
		}
		whole, _ := value.FromJSON(answer[start:decoder.InputOffset()]) // It has just been read as JSON.
		p.raw.Append(whole)
		p.messages = append(p.messages, next)
		if complaint := cmp.Or(next.ErrorDetail.Message, next.Error); complaint != "" {
			err = errors.New(complaint)
		}
	}
	return p, err
}

func (p progress) output() string {
	var text strings.Builder
	for _, each := range p.messages {
		text.WriteString(each.Stream)
	}
	return text.String()
}

// report sums up the progress under Salt's keys.
func (p progress) report(began time.Time, withRaw bool) *value.Dict {
	kinds := map[string]string{
		"Pull complete": "Pulled", "Already exists": "Already_Pulled", "Pushed": "Pushed",
		"Layer already exists": "Already_Pushed",
	}
	layers, report := value.NewDict(), value.NewDict()
	for _, each := range p.messages {
		if status, isFinal := strings.CutPrefix(each.Status, "Status: "); isFinal {
			report.Set("Status", status)
		} else if kind := kinds[each.Status]; kind != "" {
			note(layers, kind, each.ID)
		}
	}
	report.Update(nonEmpty(value.DictOf("Layers", layers)))
	if withRaw {
		report.Set("API_Response", p.raw)
	}
	return timed(report, began)
}

func (a timeoutArg) engine(call *module.Call) engine { return engine{call, a.Silence} }

// transfer moves an image from or to its registry, which alone gets a login.
func (e engine) transfer(path, image string, withRaw bool) (*value.Dict, error) {
	began := time.Now()
	known, err := e.logins()
	if err != nil {
		return nil, err
	}
	done, err := e.follow(path, nil, http.Header{"X-Registry-Auth": {encodeHeader(known[registryOf(image)])}})
	if err != nil {
		return nil, err
	}
	report := done.report(began, withRaw)
	report.Set("retcode", 0)
	return report, nil
}

func (e engine) pull(image string, withRaw bool) (*value.Dict, error) {
	report, err := e.transfer(withQuery("/images/create", "fromImage", withTag(image, "")), image, withRaw)
	if err != nil {
		return nil, fmt.Errorf("cannot pull %s: %w", image, err)
	}
	return report, nil
}

// push sends every tag of a repository that is named without one.
func (e engine) push(image string, withRaw bool) (*value.Dict, error) {
	repository, tag := splitTag(image)
	return e.transfer(withQuery(imagePath(repository)+"/push", "tag", tag), image, withRaw)
}

func splitTag(image string) (repository, tag string) {
	if cut := strings.LastIndex(image, ":"); cut > strings.LastIndex(image, "/") {
		return image[:cut], image[cut+1:]
	}
	return image, ""
}

// obtain describes an image, which it pulls if it is missing.
func (e engine) obtain(image string) (*value.Dict, error) {
	if found, err := e.image(image); found != nil || err != nil {
		return found, err
	}
	if _, err := e.pull(image, false); err != nil {
		return nil, err
	}
	return existing(e.image, image)
}
