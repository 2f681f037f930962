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
	"net/url"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/fetch"
	"github.com/brine-sh/brine/internal/hostfs"
	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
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
		return "docker.io"
	}
	return host
}

// login finds a registry's user and password: in the pillar's docker-registries, or where docker login keeps them.
func (e engine) login(registry string) (user, password string, err error) {
	pillar, err := e.call.Pillar()
	for key := range pillar.All() {
		if !strings.HasSuffix(value.Str(key), "docker-registries") {
			continue
		}
		for address := range pillar.GetDict(key).All() {
			if found := pillar.GetDict(key).GetDict(address); registryOf(value.Str(address)+"/") == registry {
				return value.Str(found.Get("username")), value.Str(found.Get("password")), nil
			}
		}
	}
	var saved struct {
		Auths map[string]struct{ Auth []byte }
	}
	if content, readErr := os.ReadFile(hostfs.ExpandUser("~/.docker/config.json")); readErr == nil && err == nil {
		err = json.Unmarshal(content, &saved)
	}
	for address, found := range saved.Auths {
		if registryOf(address+"/") == registry {
			user, password, _ = strings.Cut(string(found.Auth), ":")
		}
	}
	return user, password, err
}

// follow runs a request whose answer is a stream of progress. A failure comes inside it, after a status of 200.
func (e engine) follow(path string, body io.Reader, header http.Header) (status string, err error) {
	answer, err := e.send(http.MethodPost, path, body, header)
	for decoder := json.NewDecoder(bytes.NewReader(answer)); err == nil && decoder.More(); {
		var message struct {
			Status, Error string
			ErrorDetail   struct{ Message string }
		}
		err = decoder.Decode(&message)
		if complaint := cmp.Or(message.ErrorDetail.Message, message.Error); complaint != "" {
			err = errors.New(complaint)
		}
		status = cmp.Or(strings.TrimPrefix(message.Status, "Status: "), status)
	}
	return status, err
}

func (e engine) pull(image string) (*value.Dict, error) {
	header, registry := http.Header{}, registryOf(image)
	user, password, err := e.login(registry)
	if err != nil {
		return nil, err
	}
	if user != "" {
		encoded, _ := json.Marshal(map[string]string{"username": user, "password": password, "serveraddress": registry})
		header.Set("X-Registry-Auth", base64.URLEncoding.EncodeToString(encoded))
	}
	status, err := e.follow("/images/create?fromImage="+url.QueryEscape(withTag(image, "")), nil, header)
	if err != nil {
		return nil, fmt.Errorf("cannot pull %s: %w", image, err)
	}
	return value.DictOf("Status", status), nil
}

func (e engine) load(source, env string) error {
	path, err := fetch.Path(e.call, source, env)
	if err != nil {
		return err
	}
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	_, err = e.follow("/images/load", archive, http.Header{"Content-Type": {"application/x-tar"}})
	return err
}

type imageArgs struct {
	Name  string   `arg:"name,required" help:"The image."`
	Tag   string   `arg:"tag" help:"Its tag, unless name has one. The default is latest."`
	Load  string   `arg:"load" help:"An archive from docker save that holds this tag, to load instead of pulling."`
	Force bool     `arg:"force" help:"Pull or load it even if it is there."`
	_     struct{} `unknown:"warn" ignored:"client_timeout,insecure_registry,base,pillarenv,pillar" unsupported:"build,dockerfile,sls"`
}

func planImage(step *state.Step, args imageArgs) (state.Plan, error) {
	e, image := engine{step.Call}, withTag(args.Name, args.Tag)
	before, err := e.image(image)
	if err != nil || before != nil && !args.Force {
		return state.Plan{Comment: "Image " + image + " already present"}, err
	}
	return state.Plan{Comment: "Image " + image + " will be fetched", Apply: func() (_ state.Outcome, err error) {
		changes := value.NewDict()
		if args.Load != "" {
			err = e.load(args.Load, step.Env)
		} else {
			changes, err = e.pull(image)
		}
		if err != nil {
			return state.Outcome{}, err
		}
		after, err := e.image(image)
		if after == nil {
			return state.Outcome{}, cmp.Or(err, fmt.Errorf("image %s is still missing", image))
		}
		if after.Get("Id") == before.Get("Id") {
			return state.Outcome{Comment: "Image " + image + " was fetched, but there were no changes"}, nil
		}
		changes.Set("Id", after.Get("Id"))
		return state.Outcome{Comment: "Image " + image + " was fetched", Changes: changes}, nil
	}}, nil
}

func planImageAbsent(step *state.Step, args struct {
	Name   string   `arg:"name,required" help:"The image."`
	Images []string `arg:"images" help:"Several images, in place of name."`
	Force  bool     `arg:"force" help:"Remove it even if a stopped container uses it."`
}) (state.Plan, error) {
	if args.Images == nil {
		args.Images = []string{args.Name}
	}
	e := engine{step.Call}
	var present []string
	for _, name := range args.Images {
		if found, err := e.image(withTag(name, "")); err != nil {
			return state.Plan{}, err
		} else if found != nil {
			present = append(present, withTag(name, ""))
		}
	}
	if len(present) == 0 {
		return state.Plan{Comment: "All specified images are not present"}, nil
	}
	return state.Plan{Comment: "These images will be removed: " + strings.Join(present, ", "), Apply: func() (state.Outcome, error) {
		outcome := state.Outcome{Changes: value.NewDict()}
		for i, name := range present {
			if err := e.delete(fmt.Sprintf("%s?force=%t", imagePath(name), args.Force)); err != nil {
				return outcome, err
			}
			outcome.Changes.Set("Tags", value.From(present[:i+1]))
		}
		outcome.Comment = "These images were removed: " + strings.Join(present, ", ")
		return outcome, nil
	}}, nil
}
