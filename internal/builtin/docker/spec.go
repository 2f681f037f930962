package docker

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// spec is settings in the API's terms. Every key is there, empty if it was not given.
type spec struct {
	settings
	config, host *value.Dict
}

func (s settings) spec(call *module.Call) (spec, error) {
	command, badCommand := argv(call, s.Command)
	entrypoint, badEntrypoint := argv(call, s.Entrypoint)
	config := value.DictOf("Cmd", command, "Entrypoint", entrypoint, "Env", s.Environment.lines(),
		"Labels", s.Labels, "User", s.User, "WorkingDir", s.WorkingDir, "Hostname", s.Hostname,
		"Domainname", s.Domainname, "StopSignal", s.StopSignal,
		"StopTimeout", optional(s.StopTimeout), "Tty", s.TTY, "OpenStdin", s.StdinOpen,
		"StdinOnce", s.StdinOpen && !s.Detach, "NetworkDisabled", s.NetworkDisabled, "Healthcheck", s.Healthcheck.fields,
		"Volumes", setOf(slices.Concat(s.Volumes, bindTargets(s.Binds))),
		"ExposedPorts", setOf(slices.Concat(keysOf(s.Ports.bindings), keysOf(s.PortBindings.bindings))))
	host := value.DictOf("RestartPolicy", s.Restart.fields, "AutoRemove", s.AutoRemove, "LogConfig", s.logging(),
		"Runtime", s.Runtime, "Isolation", s.Isolation, "Init", optional(s.Init))
	for _, part := range []*value.Dict{
		s.networkFields(), s.storageFields(), s.accessFields(), s.limitFields(), s.HostConfig,
	} {
		host.Update(part)
	}
	return spec{s, config, host}, errors.Join(badCommand, badEntrypoint, s.Healthcheck.guard(call))
}

// idle returns a warning for each setting that Salt documents and Docker lacks.
func (s settings) idle() (warnings []string) {
	for name := range nonEmpty(value.DictOf("cpu_group", s.CPUGroup, "lxc_conf", s.LXC)).All() {
		warnings = append(warnings, "Docker has no setting for '"+value.Str(name)+"', so it has no effect")
	}
	return warnings
}

func optional[T any](setting *T) any {
	if setting == nil {
		return nil
	}
	return *setting
}

// argv returns None for no command, which differs from an empty one.
func argv(call *module.Call, command any) (any, error) {
	if command == nil {
		return nil, nil
	}
	if line, ok := value.AsText(command); ok {
		split, err := shell.Split(line.S)
		return split, errors.Join(err, shell.Guard(call, line))
	}
	var texts []value.Text
	for _, word := range value.Listify(command) {
		texts = append(texts, value.StrText(word))
	}
	if len(texts) == 0 {
		return value.NewList(), nil
	}
	return value.Strings(command), shell.Enforce(call, shell.CheckArgv(texts))
}

func (h healthcheck) guard(call *module.Call) error {
	test := value.Listify(h.fields.Get("Test"))
	if len(test) < 2 {
		return nil
	}
	if value.Str(test[0]) == "CMD" {
		_, err := argv(call, value.Tuple(test[1:]))
		return err
	}
	return shell.Guard(call, value.StrText(test[1]))
}

func (s settings) logging() any {
	log := cmp.Or(s.LogConfig, &logConfig{s.LogDriver, s.LogOptions})
	if log.driver == "" && len(log.options) == 0 {
		return nil
	}
	return value.DictOf("Type", log.driver, "Config", log.options)
}

// mode is the network that the container is created on. Links work only on the default one, which it may then leave.
func (s networkSettings) mode() string {
	switch {
	case s.NetworkMode != "" || s.Networks == nil || len(s.Links) > 0:
		return s.NetworkMode
	case len(s.Networks) == 0:
		return "none"
	}
	return s.Networks[0].network
}

func isUserNetwork(mode string) bool {
	return !slices.Contains([]string{"", "default", "bridge", "host", "none"}, mode) &&
		!strings.HasPrefix(mode, "container:")
}

func (s networkSettings) networkFields() *value.Dict {
	links := s.Links
	if isUserNetwork(s.mode()) {
		links = nil
	}
	return value.DictOf("PortBindings", s.PortBindings.bindings, "PublishAllPorts", s.PublishAll,
		"NetworkMode", s.mode(), "Links", links, "Dns", s.DNS, "DnsSearch", s.DNSSearch, "DnsOptions", s.DNSOptions,
		"ExtraHosts", s.ExtraHosts)
}

// wiring returns the networks to be on. On a user's network, links belong to the endpoint.
func (s networkSettings) wiring() wiring {
	wanted := wiring{endpoints: slices.Clone(s.Networks), exclusive: s.Networks != nil}
	if !isUserNetwork(s.NetworkMode) || len(s.Links) == 0 {
		return wanted
	}
	first := endpoint{s.NetworkMode, wanted.on(s.NetworkMode).Clone()}
	first.config.Set("Links", value.From(slices.Concat(value.Strings(first.config.Get("Links")), s.Links)))
	wanted.endpoints = append(slices.DeleteFunc(wanted.endpoints, func(each endpoint) bool {
		return each.network == first.network
	}), first)
	return wanted
}

func (s storageSettings) storageFields() *value.Dict {
	return value.DictOf("Binds", s.Binds, "Mounts", s.Mounts, "VolumesFrom", s.VolumesFrom, "VolumeDriver", s.VolumeDriver,
		"Tmpfs", s.Tmpfs, "StorageOpt", s.StorageOpt, "ReadonlyRootfs", s.ReadOnly, "ShmSize", s.ShmSize)
}

func (s accessSettings) accessFields() *value.Dict {
	return value.DictOf("Privileged", s.Privileged, "CapAdd", s.CapAdd, "CapDrop", s.CapDrop, "SecurityOpt", s.SecurityOpt,
		"GroupAdd", s.GroupAdd, "Devices", s.Devices, "DeviceCgroupRules", s.DeviceRules,
		"DeviceRequests", s.DeviceRequests,
		"PidMode", s.PidMode, "IpcMode", s.IpcMode, "UTSMode", s.UTSMode, "UsernsMode", s.UsernsMode,
		"CgroupnsMode", s.CgroupnsMode, "Sysctls", s.Sysctls)
}

func (s limitSettings) limitFields() *value.Dict {
	return value.DictOf("Ulimits", s.Ulimits, "PidsLimit", s.PidsLimit, "CgroupParent", s.CgroupParent,
		"Memory", s.Memory, "MemorySwap", s.MemorySwap, "MemoryReservation", s.MemoryReservation,
		"MemorySwappiness", optional(s.Swappiness), "OomKillDisable", s.OomKillDisable, "OomScoreAdj", s.OomScoreAdj,
		"CpuShares", s.CPUShares, "CpuPeriod", s.CPUPeriod, "CpuQuota", s.CPUQuota, "NanoCpus", s.NanoCPUs,
		"CpuRealtimePeriod", s.RealtimePeriod, "CpuRealtimeRuntime", s.RealtimeRuntime, "CpusetCpus", s.CPUSet,
		"CpusetMems", s.MemorySet, "BlkioWeight", s.BlkioWeight, "BlkioWeightDevice", s.DeviceWeights,
		"BlkioDeviceReadBps", s.ReadBytes, "BlkioDeviceWriteBps", s.WriteBytes, "BlkioDeviceReadIOps", s.Reads,
		"BlkioDeviceWriteIOps", s.Writes)
}

// zeroCounts tells whether a field's zero differs from its absence.
func zeroCounts(field string) bool {
	return field == "StopTimeout" || field == "MemorySwappiness" || field == "Init"
}

func sent(fields *value.Dict) *value.Dict {
	kept := value.NewDict()
	for key, content := range fields.All() {
		if value.Truth(content) || content != nil && (zeroCounts(value.Str(key)) || key == "Entrypoint") {
			kept.Set(key, content)
		}
	}
	return kept
}

// body is the request that creates the container.
func (s spec) body(image string) *value.Dict {
	body, host := sent(s.config), sent(s.host)
	host.Update(s.HostConfig)
	body.Update(nonEmpty(value.DictOf("AttachStdout", !s.Detach, "AttachStderr", !s.Detach,
		"AttachStdin", body.Get("StdinOnce"))))
	body.Update(value.DictOf("Image", image, "HostConfig", host))
	return body
}
