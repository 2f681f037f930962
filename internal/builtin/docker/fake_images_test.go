package docker_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/container"
)

type fakeImage struct {
	ID     string `json:"Id"`
	Config container.Config
}

func (f *fake) image(name string) *fakeImage {
	for id, image := range f.Images {
		if f.Tags[name] == id || f.Tags[name+":latest"] == id ||
			strings.HasPrefix(strings.TrimPrefix(id, "sha256:"), strings.TrimPrefix(name, "sha256:")) {
			return image
		}
	}
	return nil
}

// store gives equal content one id.
func (f *fake) store(content any, config container.Config, tag string) string {
	id := fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Append(nil, content)))
	f.Images[id] = (&fakeImage{id, config})
	if tag != "" {
		f.Tags[tag] = id
	}
	return id
}

func (f *fake) describeImage(image *fakeImage) object {
	tags := []string{}
	for tag, id := range f.Tags {
		if id == image.ID {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return object{"Id": image.ID, "Config": image.Config, "RepoTags": tags, "Created": 86400, "Size": 3 << 19}
}

func (f *fake) pull(r *http.Request) answer {
	name := strings.TrimSuffix(r.FormValue("fromImage")+":"+r.FormValue("tag"), ":")
	f.login = r.Header.Get("X-Registry-Auth")
	if strings.HasPrefix(name, "broken") {
		return stream(object{"errorDetail": object{"message": "no space left on device"}})
	}
	config := container.Config{Env: []string{"PATH=/bin"}, Cmd: []string{"serve"}}
	if strings.HasPrefix(name, "full") {
		config.Entrypoint, config.User, config.WorkingDir, config.Labels = []string{"enter"}, "www", "/srv",
			map[string]string{"maker": "x"}
		config.Volumes, config.Healthcheck = map[string]struct{}{"/data": {}}, &container.HealthConfig{
			Test: []string{"CMD", "probe"}, Interval: 1e9,
		}
	}
	f.store(name, config, name)
	return stream(object{"status": "Pull complete", "id": "a1"},
		object{"status": "Status: Downloaded newer image for " + name})
}

// load takes each file of the archive for an image, which is tagged with the file's name if that has a colon.
func (f *fake) load(r *http.Request) answer {
	files, err := untar(r.Body)
	if err != nil {
		return stream(object{"errorDetail": object{"message": err.Error()}})
	}
	var messages []object
	for name, content := range files {
		if strings.Contains(name, ":") {
			f.store(content, container.Config{}, name)
			messages = append(messages, object{"stream": "Loaded image: " + name + "\n"})
		} else {
			messages = append(messages, object{
				"stream": "Loaded image ID: " + f.store(content, container.Config{}, "") + "\n",
			})
		}
	}
	return stream(messages...)
}

func (f *fake) images(r *http.Request, name, action string) answer {
	image := f.image(name)
	switch {
	case name == "create" && r.URL.Query().Get("fromSrc") == "-":
		content, _ := io.ReadAll(r.Body)
		return stream(object{"status": f.store(content, container.Config{}, r.FormValue("repo")+":"+r.FormValue("tag"))})
	case name == "search":
		return answer{200, []object{{"name": "nginx", "is_official": true, "star_count": 9}, {"name": "me/nginx"}}}
	case name == "create":
		return f.pull(r)
	case name == "load":
		return f.load(r)
	case name == "prune":
		return answer{200, object{"SpaceReclaimed": 0}}
	case name == "json":
		listed := []object{}
		for _, each := range f.Images {
			described := f.describeImage(each)
			if r.FormValue("filters") != `{"dangling": ["true"]}` || len(described["RepoTags"].([]string)) == 0 {
				listed = append(listed, described)
			}
		}
		return answer{200, listed}
	case action == "POST push":
		f.login = r.Header.Get("X-Registry-Auth")
		return stream(object{"status": "Pushed", "id": "a1"})
	case image == nil:
		return answer{404, "No such image: " + name}
	case action == "GET get":
		return answer{200, tarOf(map[string]string{name: name})}
	case action == "GET history":
		return answer{
			200, []object{{"Id": image.ID, "CreatedBy": "/bin/sh -c #(nop) CMD serve", "Size": 5}, {"Id": "<missing>"}},
		}
	case action == "POST tag":
		f.Tags[r.FormValue("repo")+":"+r.FormValue("tag")] = image.ID
		return answer{201, nil}
	case action == "DELETE ":
		steps := []object{}
		if f.Tags[name] != "" {
			delete(f.Tags, name)
			steps = append(steps, object{"Untagged": name})
		}
		if len(f.describeImage(image)["RepoTags"].([]string)) == 0 {
			delete(f.Images, image.ID)
			steps = append(steps, object{"Deleted": image.ID})
		}
		return answer{200, steps}
	}
	return answer{200, f.describeImage(image)}
}

func (f *fake) build(r *http.Request) answer {
	var err error
	if f.context, err = untar(r.Body); err != nil {
		return answer{500, err.Error()}
	}
	f.login = r.Header.Get("X-Registry-Config")
	name := cmp.Or(r.FormValue("dockerfile"), "Dockerfile")
	switch dockerfile, found := f.context[name]; {
	case !found && r.FormValue("remote") == "":
		return answer{500, "Cannot locate specified Dockerfile: " + name}
	case strings.Contains(dockerfile, "RUN false"):
		return stream(object{"stream": "Step 2/2 : RUN false\n"},
			object{"stream": "cannot log in with " + r.FormValue("buildargs") + "\n"},
			object{
				"errorDetail": object{"code": 1, "message": "The command '/bin/sh -c false' returned a non-zero code: 1"},
			})
	}
	id := f.store([]any{f.context, r.FormValue("buildargs")}, container.Config{Cmd: []string{"serve"}}, r.FormValue("t"))
	return stream(object{"stream": "Step 1/1 : FROM app\n"}, object{"aux": object{"ID": id}},
		object{"stream": "Successfully built " + id[7:19] + "\n"})
}

func (f *fake) commit(r *http.Request) answer {
	var config container.Config
	c := f.container(r.FormValue("container"))
	if err := strictly(r, &config); err != nil || c == nil {
		return answer{400, fmt.Sprint("cannot commit: ", err)}
	}
	mergeConfig(&config, *c.Config)
	f.context = map[string]string{}
	for name, content := range c.files {
		f.context[strings.TrimPrefix(name, "/.brine/")] = content
	}
	return answer{201, object{"Id": f.store(c.ID, config, r.FormValue("repo")+":"+r.FormValue("tag"))}}
}
