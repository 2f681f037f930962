package docker

import (
	"errors"
	"maps"
	"slices"

	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/shell"
	"github.com/brine-sh/brine/internal/value"
)

// settings are what a container is created with.
type settings struct {
	Command      any      `arg:"command" alias:"cmd" help:"The command: text, or a list."`
	Entrypoint   any      `arg:"entrypoint" help:"The entry point: text, or a list."`
	Environment  pairs    `arg:"environment" alias:"env" help:"Environment variables."`
	Labels       pairs    `arg:"labels" alias:"label" help:"Labels."`
	User         string   `arg:"user" help:"The user inside the container."`
	WorkingDir   string   `arg:"working_dir" alias:"workdir" help:"The working directory."`
	Hostname     string   `arg:"hostname" help:"The host name."`
	StopSignal   string   `arg:"stop_signal" help:"The signal that stops it."`
	StopTimeout  int      `arg:"stop_timeout" help:"Seconds that it has to stop."`
	TTY          bool     `arg:"tty" help:"Give it a terminal."`
	StdinOpen    bool     `arg:"stdin_open" alias:"interactive" help:"Keep its input open."`
	Ports        words    `arg:"ports" alias:"expose" help:"Ports to expose."`
	PortBindings words    `arg:"port_bindings" alias:"publish" help:"Ports to publish, as [[ip:]host:]container."`
	PublishAll   bool     `arg:"publish_all_ports" alias:"publish_all" help:"Publish every exposed port."`
	Volumes      words    `arg:"volumes" alias:"volume" help:"Paths to make volumes of."`
	Binds        words    `arg:"binds" help:"Mounts, as source:path[:options]."`
	VolumesFrom  words    `arg:"volumes_from" help:"Containers whose volumes it shares."`
	Tmpfs        pairs    `arg:"tmpfs" help:"Paths for tmpfs mounts, with their options."`
	Devices      words    `arg:"devices" help:"Devices, as host[:container[:permissions]]."`
	Restart      string   `arg:"restart_policy" alias:"restart" help:"no, always, unless-stopped or on-failure[:count]."`
	AutoRemove   bool     `arg:"auto_remove" alias:"rm" help:"Remove it when it exits."`
	NetworkMode  string   `arg:"network_mode" help:"bridge, host, none, or a network."`
	DNS          words    `arg:"dns" help:"Name servers."`
	DNSSearch    words    `arg:"dns_search" help:"Search domains."`
	ExtraHosts   words    `arg:"extra_hosts" help:"Lines for its hosts file, as name:address."`
	Privileged   bool     `arg:"privileged" help:"Give it every privilege."`
	ReadOnly     bool     `arg:"read_only" help:"Make its root read-only."`
	CapAdd       words    `arg:"cap_add" help:"Capabilities to add."`
	CapDrop      words    `arg:"cap_drop" help:"Capabilities to drop."`
	SecurityOpt  words    `arg:"security_opt" alias:"security_opts" help:"Security options."`
	GroupAdd     words    `arg:"group_add" help:"Further groups."`
	PidMode      string   `arg:"pid_mode" help:"host, to share the host's processes."`
	IpcMode      string   `arg:"ipc_mode" alias:"ipc" help:"The IPC namespace."`
	Sysctls      pairs    `arg:"sysctls" alias:"sysctl" help:"Kernel parameters."`
	Ulimits      words    `arg:"ulimits" alias:"ulimit" help:"Limits, as name=soft:hard."`
	Memory       size     `arg:"mem_limit" alias:"memory" help:"Its memory limit."`
	MemorySwap   size     `arg:"memswap_limit" alias:"memory_swap" help:"Its limit of memory and swap together."`
	ShmSize      size     `arg:"shm_size" help:"The size of /dev/shm."`
	CPUShares    int      `arg:"cpu_shares" help:"Its relative share of the processors."`
	CPUSet       string   `arg:"cpuset_cpus" alias:"cpuset" help:"The processors that it may use."`
	LogDriver    string   `arg:"log_driver" help:"The logging driver."`
	LogOptions   pairs    `arg:"log_opt" help:"That driver's options."`
	_            struct{} `ignored:"detach,client_timeout,ignore_collisions,validate_ip_addrs" unsupported:"skip_translate,links,blkio_weight,blkio_weight_device,cpuset_mems,cpu_group,cpu_period,device_read_bps,device_read_iops,device_write_bps,device_write_iops,dns_opt,domainname,isolation,lxc_conf,mac_address,mem_swappiness,network_disabled,oom_kill_disable,oom_score_adj,pids_limit,storage_opt,userns_mode,volume_driver"`
}

// spec is settings in the API's terms. Every key is there, empty if it was not given.
type spec struct{ config, host *value.Dict }

func argv(call *module.Call, command any) ([]string, error) {
	if line, ok := value.AsText(command); ok {
		split, err := shell.Split(line.S)
		return split, errors.Join(err, shell.Guard(call, line))
	}
	var texts []value.Text
	for _, word := range value.Listify(command) {
		texts = append(texts, value.StrText(word))
	}
	if len(texts) == 0 {
		return nil, nil
	}
	return value.Strings(command), shell.Enforce(call, shell.CheckArgv(texts))
}

func (s settings) spec(call *module.Call) (spec, error) {
	command, badCommand := argv(call, s.Command)
	entrypoint, badEntrypoint := argv(call, s.Entrypoint)
	bindings, badBindings := portBindings(s.PortBindings)
	exposed, badPorts := portBindings(slices.Concat(s.Ports, s.PortBindings))
	restart, badRestart := restartPolicy(s.Restart)
	limits, badLimits := ulimits(s.Ulimits)
	var env []string
	for _, name := range slices.Sorted(maps.Keys(s.Environment)) {
		env = append(env, name+"="+s.Environment[name])
	}
	var logging any
	if s.LogDriver != "" || s.LogOptions != nil {
		logging = value.DictOf("Type", s.LogDriver, "Config", map[string]string(s.LogOptions))
	}
	type list = []string
	type mapping = map[string]string
	return spec{
		config: value.DictOf("Cmd", command, "Entrypoint", entrypoint, "Env", env, "Labels", mapping(s.Labels), "User", s.User,
			"WorkingDir", s.WorkingDir, "Hostname", s.Hostname, "StopSignal", s.StopSignal, "StopTimeout", s.StopTimeout, "Tty", s.TTY,
			"OpenStdin", s.StdinOpen, "ExposedPorts", setOf(value.Strings(value.Tuple(exposed.Keys()))), "Volumes", setOf(s.Volumes)),
		host: value.DictOf("PortBindings", bindings, "PublishAllPorts", s.PublishAll, "Binds", list(s.Binds), "VolumesFrom", list(s.VolumesFrom),
			"Tmpfs", mapping(s.Tmpfs), "Devices", devices(s.Devices), "RestartPolicy", restart, "AutoRemove", s.AutoRemove,
			"NetworkMode", s.NetworkMode, "Dns", list(s.DNS), "DnsSearch", list(s.DNSSearch), "ExtraHosts", list(s.ExtraHosts),
			"Privileged", s.Privileged, "ReadonlyRootfs", s.ReadOnly, "CapAdd", list(s.CapAdd), "CapDrop", list(s.CapDrop),
			"SecurityOpt", list(s.SecurityOpt), "GroupAdd", list(s.GroupAdd), "PidMode", s.PidMode, "IpcMode", s.IpcMode,
			"Sysctls", mapping(s.Sysctls), "Ulimits", limits, "Memory", int(s.Memory), "MemorySwap", int(s.MemorySwap), "ShmSize", int(s.ShmSize),
			"CpuShares", s.CPUShares, "CpusetCpus", s.CPUSet, "LogConfig", logging),
	}, errors.Join(badCommand, badEntrypoint, badBindings, badPorts, badRestart, badLimits)
}

func given(fields *value.Dict) *value.Dict {
	kept := value.NewDict()
	for key, content := range fields.All() {
		if value.Truth(content) {
			kept.Set(key, content)
		}
	}
	return kept
}

// body is the request that creates the container.
func (s spec) body(image string) *value.Dict {
	body := given(s.config)
	body.Update(value.DictOf("Image", image, "HostConfig", given(s.host)))
	return body
}
