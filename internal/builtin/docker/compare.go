package docker

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
)

// daemonDecides are the fields that the daemon has defaults for, rewrites, or drops where the kernel lacks them.
const daemonDecides = `Healthcheck NetworkMode IpcMode PidMode CgroupnsMode ShmSize LogConfig Runtime Ulimits
	SecurityOpt Links
	Mounts DeviceRequests Isolation Memory MemorySwap MemoryReservation MemorySwappiness OomKillDisable PidsLimit
	CpuShares CpuPeriod CpuQuota CpusetCpus CpusetMems BlkioWeight BlkioWeightDevice
	BlkioDeviceReadBps BlkioDeviceWriteBps BlkioDeviceReadIOps BlkioDeviceWriteIOps`

// daemonsOwn stands for a default that only the daemon knows.
const daemonsOwn = "the daemon's default"

var sections = [...]string{"Config", "HostConfig"}

// comparison is a container beside its declaration, each as a mapping of the sections.
type comparison struct {
	spec
	wanted, actual *value.Dict
	// dropped lists the choices that the state has applied before, and no longer declares.
	dropped []string
}

// choices names the declared fields that are compared only while they are declared, as the daemon fills them in.
func (s spec) choices() []string {
	fields := nonEmpty(value.DictOf("MacAddress", s.MacAddress, "CgroupnsMode", s.CgroupnsMode))
	fields.Update(s.HostConfig)
	return keysOf(fields)
}

// against works out what a daemon with stock settings would make of this spec and image.
func (s spec) against(container, image *value.Dict, dropped []string) comparison {
	config, host := s.over(image.GetDict("Config")), s.host.Clone()
	stock := value.DictOf("ShmSize", 64<<20, "IpcMode", "private", "Runtime", "runc", "MemorySwap", 2*int(s.Memory),
		"LogConfig", value.DictOf("Type", "json-file", "Config", value.NewDict()))
	for key, content := range stock.All() {
		if !value.Truth(host.Get(key)) {
			host.Set(key, content)
		}
	}
	actual := value.DictOf("Config", container.GetDict("Config").Clone(), "HostConfig", container.GetDict("HostConfig"))
	if s.Hostname == "" && !hasChosenHostname(container) {
		config.Delete("Hostname")
	}
	if !value.Truth(host.Get("CgroupnsMode")) {
		host.Delete("CgroupnsMode")
	}
	if s.NetworkMode == "" && s.rewirable(container) {
		host.Delete("NetworkMode")
	}
	if mac := macOf(container); s.MacAddress != "" && (mac != "" || runState(container) != stopped) {
		config.Set("MacAddress", s.MacAddress)
		actual.GetDict("Config").Set("MacAddress", mac)
	}
	for _, field := range dropped {
		if field == "MacAddress" {
			config.Set(field, daemonsOwn)
			actual.GetDict("Config").Set(field, macOf(container))
		} else if !host.Has(field) {
			host.Set(field, daemonsOwn)
		}
	}
	// Salt lists the paths of binds as volumes too, and docker run does not.
	for _, section := range []*value.Dict{config, actual.GetDict("Config")} {
		volumes := section.GetDict("Volumes").Clone()
		for _, target := range bindTargets(s.Binds) {
			volumes.Delete(target)
		}
		section.Set("Volumes", volumes)
	}
	return comparison{s, value.DictOf("Config", config, "HostConfig", host), actual, dropped}
}

// hasChosenHostname tells whether a container was given a host name. The daemon's is a short id, or that of whatever
// the container shares a namespace with.
func hasChosenHostname(container *value.Dict) bool {
	name, mode := container.GetDict("Config").GetString("Hostname"), modeOf(container)
	isID := len(name) == shortID && strings.Trim(name, "0123456789abcdef") == ""
	shared := mode == "host" || strings.HasPrefix(mode, "container:") ||
		container.GetDict("HostConfig").GetString("UTSMode") != ""
	return !isID && !shared
}

func modeOf(container *value.Dict) string {
	return firstNetwork(container.GetDict("HostConfig").GetString("NetworkMode"))
}

// rewirable tells whether a container can move to the declared networks. Its mode then does not matter.
func (s spec) rewirable(container *value.Dict) bool {
	mode := modeOf(container)
	return s.Networks != nil && (mode == "bridge" || isUserNetwork(mode)) &&
		(isUserNetwork(s.mode()) || s.mode() == "bridge" || len(s.Networks) == 0)
}

// macOf is empty for a stopped container on a recent daemon.
func macOf(container *value.Dict) string {
	return cmp.Or(container.GetDict("Config").GetString("MacAddress"),
		joined(container).GetDict(modeOf(container)).GetString("MacAddress"))
}

// over merges the spec's Config with an image's, as the daemon does.
func (s spec) over(image *value.Dict) *value.Dict {
	merged := s.config.Clone()
	for _, key := range []string{"User", "WorkingDir", "StopSignal", "Healthcheck", "Cmd"} {
		if !value.Truth(merged.Get(key)) && (key != "Cmd" || !value.Truth(merged.Get("Entrypoint"))) {
			merged.Set(key, image.Get(key))
		}
	}
	if merged.Get("Entrypoint") == nil {
		merged.Set("Entrypoint", image.Get("Entrypoint"))
	}
	for _, key := range []string{"Labels", "ExposedPorts", "Volumes"} {
		both := image.GetDict(key).Clone()
		both.Update(merged.GetDict(key))
		merged.Set(key, both)
	}
	merged.Set("Env", value.NewList(slices.Concat(value.Listify(image.Get("Env")), value.Listify(merged.Get("Env")))...))
	return merged
}

// differences returns what differs, by section, as old and new. It is in doubt if all of that is the daemon's to
// decide.
func (c comparison) differences() (found *value.Dict, inDoubt bool) {
	// A trial would create a named volume that is new, in a dry run too.
	found, inDoubt = value.NewDict(), slices.Equal(sourcesOf(c.wanted), sourcesOf(c.actual))
	for _, section := range sections {
		changes := compare(c.wanted.GetDict(section), c.actual.GetDict(section))
		for _, key := range keysOf(changes) {
			inDoubt = inDoubt && c.isDaemons(key)
		}
		found.Set(section, changes)
	}
	found = nonEmpty(found)
	return found, inDoubt && found.Len() > 0
}

// sourcesOf lists what a container mounts. The daemon reads a mount's keys in any case.
func sourcesOf(container *value.Dict) (sources []string) {
	host := container.GetDict("HostConfig")
	for _, bind := range value.Strings(host.Get("Binds")) {
		source, _, _ := strings.Cut(bind, ":")
		sources = append(sources, source)
	}
	for _, item := range value.Listify(host.Get("Mounts")) {
		mount, _ := item.(*value.Dict)
		for key, content := range mount.All() {
			if strings.EqualFold(value.Str(key), "Source") && value.Truth(content) {
				sources = append(sources, value.Str(content))
			}
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

func (c comparison) isDaemons(field string) bool {
	return slices.Contains(strings.Fields(daemonDecides), field) || c.HostConfig.Has(field) ||
		field != "MacAddress" && slices.Contains(c.dropped, field)
}

// replaceGuesses takes what the daemon made of the same spec.
func (c comparison) replaceGuesses(trial *value.Dict) {
	for _, section := range sections {
		for _, key := range keysOf(c.wanted.GetDict(section)) {
			if c.isDaemons(key) {
				c.wanted.GetDict(section).Set(key, trial.GetDict(section).Get(key))
			}
		}
	}
}

func compare(wanted, actual *value.Dict) *value.Dict {
	changes := value.NewDict()
	for key, content := range wanted.All() {
		name := value.Str(key)
		want, have := normal(name, content), normal(name, actual.Get(key))
		switch {
		case value.Equal(want, have) || !value.Truth(want) && !value.Truth(have) && !zeroCounts(name):
		case name == "Env":
			changes.Set(key, oldAndNew(unshared(have, want), unshared(want, have)))
		case name == "LogConfig" || name == "Healthcheck" || name == "Mounts":
			changes.Set(key, oldAndNew(secret.Redacted, secret.Redacted)) // They often hold tokens and passwords.
		default:
			changes.Set(key, oldAndNew(actual.Get(key), content))
		}
	}
	return changes
}

// normal evens out the ways in which clients and versions of Docker write one setting.
func normal(key string, content any) any {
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
	case "Entrypoint":
		if slices.Equal(value.Strings(content), []string{""}) {
			return nil
		}
	case "NetworkMode":
		return firstNetwork(value.Str(cmp.Or(content, any(""))))
	case "WorkingDir":
		return unordered(content, func(dir string) string { return path.Clean("/" + dir) })
	case "MacAddress":
		return unordered(content, func(mac string) string { return strings.ToLower(strings.ReplaceAll(mac, "-", ":")) })
	case "CapAdd", "CapDrop":
		return unordered(content, func(name string) string { return strings.TrimPrefix(strings.ToUpper(name), "CAP_") })
	case "Binds":
		return unordered(content, func(bind string) string { return strings.TrimSuffix(bind, ":rw") })
	case "ExtraHosts", "Aliases":
		return unordered(content, strings.TrimSpace)
	case "Links":
		return unordered(content, plainLink)
	case "DeviceRequests":
		requests := value.NewList()
		for _, item := range value.Listify(content) {
			request, _ := item.(*value.Dict)
			requests.Append(nonEmpty(request))
		}
		return requests
	case "Ulimits":
		byName := value.NewDict()
		for _, item := range value.Listify(content) {
			limit, _ := item.(*value.Dict)
			byName.Set(limit.GetString("Name"), limit)
		}
		return byName
	}
	return content
}

func unordered(content any, respelt func(string) string) any {
	var all []string
	for _, item := range value.Strings(cmp.Or(content, any(""))) {
		if item != "" {
			all = append(all, respelt(item))
		}
	}
	slices.Sort(all)
	return value.From(slices.Compact(all))
}

// plainLink turns db, and the daemon's /db:/web/db, into db:db.
func plainLink(link string) string {
	name, alias, _ := strings.Cut(link, ":")
	return strings.TrimPrefix(name, "/") + ":" + path.Base(cmp.Or(alias, name))
}

// unshared names the variables of env that other lacks or sets otherwise. Their values may be passwords.
func unshared(env, other any) (names []string) {
	for name, text := range env.(*value.Dict).All() {
		if other.(*value.Dict).Get(name) != text {
			names = append(names, value.Str(name)+"="+secret.Redacted)
		}
	}
	return names
}
