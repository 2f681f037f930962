package docker

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/credential"
	"github.com/brine-sh/brine/internal/value"
)

// daemonDefaults are the fields that the daemon fills in or adds to. They need only hold what was asked for.
const daemonDefaults = "Hostname NetworkMode IpcMode ShmSize MemorySwap LogConfig Ulimits SecurityOpt"

// differences compares a container with what this spec would make of an image.
func (s spec) differences(container, image *value.Dict) *value.Dict {
	return given(value.DictOf(
		"Config", compare(s.over(image.GetDict("Config")), container.GetDict("Config")),
		"HostConfig", compare(s.host, container.GetDict("HostConfig"))))
}

// over merges the spec's Config with an image's, as the daemon does.
func (s spec) over(image *value.Dict) *value.Dict {
	merged := s.config.Clone()
	for _, key := range []string{"User", "WorkingDir", "StopSignal", "Entrypoint", "Cmd"} {
		if !value.Truth(merged.Get(key)) && (key != "Cmd" || !value.Truth(s.config.Get("Entrypoint"))) {
			merged.Set(key, image.Get(key))
		}
	}
	for _, key := range []string{"Labels", "ExposedPorts", "Volumes"} {
		both := image.GetDict(key).Clone()
		both.Update(merged.GetDict(key))
		merged.Set(key, both)
	}
	merged.Set("Env", value.NewList(slices.Concat(value.Listify(image.Get("Env")), value.Listify(merged.Get("Env")))...))
	return merged
}

func compare(wanted, actual *value.Dict) *value.Dict {
	changes := value.NewDict()
	for key, content := range wanted.All() {
		name := value.Str(key)
		want, have := normal(name, content), normal(name, actual.Get(key))
		switch {
		case !value.Truth(want) && !value.Truth(have) || value.Equal(want, have):
		case slices.Contains(strings.Fields(daemonDefaults), name) && covers(have, want):
		case name == "Env":
			changes.Set(key, oldAndNew(unshared(have, want), unshared(want, have)))
		case name == "LogConfig":
			changes.Set(key, oldAndNew(credential.Hidden, credential.Hidden)) // Drivers take tokens.
		default:
			changes.Set(key, oldAndNew(actual.Get(key), content))
		}
	}
	return changes
}

// covers tells whether have holds all that want sets.
func covers(have, want any) bool {
	switch want := want.(type) {
	case *value.Dict:
		fields, _ := have.(*value.Dict)
		return !slices.ContainsFunc(want.Keys(), func(key any) bool { return !covers(fields.Get(key), want.Get(key)) })
	case *value.List:
		return !slices.ContainsFunc(want.Items, func(item any) bool {
			return !slices.ContainsFunc(value.Listify(have), func(other any) bool { return covers(other, item) })
		})
	}
	return !value.Truth(want) || value.Equal(have, want)
}

// normal evens out the ways in which clients and versions of Docker write one setting.
func normal(key string, content any) any {
	var items []string
	switch key {
	case "Env":
		env := value.NewDict()
		for _, pair := range value.Strings(content) {
			name, text, _ := strings.Cut(pair, "=")
			env.Set(name, text)
		}
		return env
	case "RestartPolicy":
		if policy, _ := content.(*value.Dict); policy.GetString("Name") == "" || policy.GetString("Name") == "no" {
			return nil
		}
		return content
	case "NetworkMode":
		if content == "default" {
			return "bridge"
		}
		return content
	case "CapAdd", "CapDrop":
		for _, name := range value.Strings(content) {
			items = append(items, strings.TrimPrefix(strings.ToUpper(name), "CAP_"))
		}
	case "Binds":
		for _, bind := range value.Strings(content) {
			items = append(items, strings.TrimSuffix(bind, ":rw"))
		}
	default:
		return content
	}
	slices.Sort(items)
	return value.From(items)
}

// unshared names the variables of env that other lacks or sets otherwise. Their values may be passwords.
func unshared(env, other any) (names []string) {
	for name, text := range env.(*value.Dict).All() {
		if other.(*value.Dict).Get(name) != text {
			names = append(names, value.Str(name)+"="+credential.Hidden)
		}
	}
	return names
}
