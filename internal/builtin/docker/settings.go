package docker

import (
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

// settings are what a container is created with.
type settings struct {
	processSettings
	networkSettings
	storageSettings
	accessSettings
	limitSettings
	Labels     labels        `arg:"labels,keyword" alias:"label" help:"Labels."`
	Restart    restartPolicy `arg:"restart_policy,keyword" alias:"restart" help:"no, always, unless-stopped or on-failure[:count]."`
	AutoRemove bool          `arg:"auto_remove,keyword" alias:"rm" help:"Remove it when it exits."`
	LogDriver  string        `arg:"log_driver,keyword" help:"The logging driver."`
	LogOptions pairs         `arg:"log_opt,keyword" help:"That driver's options. Without log_driver they are for the daemon's own, where Salt switches logging off."`
	LogConfig  *logConfig    `arg:"log_config,keyword" help:"The driver and its options together, as type and config."`
	Runtime    string        `arg:"runtime,keyword" help:"The OCI runtime."`
	Isolation  string        `arg:"isolation,keyword" help:"The isolation technology. Linux has only default."`
	HostConfig *value.Dict   `arg:"host_config,keyword" help:"Further fields of the API's HostConfig, which are sent as they are."`
	CPUGroup   any           `arg:"cpu_group,keyword" help:"Docker has no such setting, so this gives only a warning."`
	LXC        any           `arg:"lxc_conf,keyword" help:"Docker has dropped this setting, so it gives only a warning."`
	timeoutArg
	spellingArgs
	_ struct{} `unknown:"warn" unsupported:"networking_config,platform"`
}

type timeoutArg struct {
	Silence time.Duration `arg:"client_timeout,keyword" help:"Seconds for which Docker may say nothing during a transfer. By default there is no limit."`
}

// spellingArgs need little: Salt's forms and docker-py's are both always read, and the daemon checks addresses.
type spellingArgs struct {
	IgnoreCollisions bool     `arg:"ignore_collisions,keyword" help:"Of an argument that is given under two names, take the main one."`
	_                struct{} `ignored:"skip_translate,validate_ip_addrs"`
}

type processSettings struct {
	Command     any         `arg:"command,keyword" alias:"cmd" help:"The command: text, or a list."`
	Entrypoint  any         `arg:"entrypoint,keyword" help:"The entry point: text, or a list. An empty one drops the image's."`
	Environment pairs       `arg:"environment,keyword" alias:"env" help:"Environment variables."`
	User        string      `arg:"user,keyword" help:"The user inside the container."`
	WorkingDir  string      `arg:"working_dir,keyword" alias:"workdir" help:"The working directory."`
	StopSignal  string      `arg:"stop_signal,keyword" help:"The signal that stops it."`
	StopTimeout *int        `arg:"stop_timeout,keyword" help:"Seconds that it has to stop."`
	TTY         bool        `arg:"tty,keyword" help:"Give it a terminal."`
	StdinOpen   bool        `arg:"stdin_open,keyword" alias:"interactive" help:"Keep its input open."`
	Detach      bool        `arg:"detach,keyword" help:"Expect no client to attach. Its input then stays open after one leaves."`
	Init        *bool       `arg:"init,keyword" help:"Run the command under Docker's small init."`
	Healthcheck healthcheck `arg:"healthcheck,keyword" help:"test and retries, with interval, timeout and start_period in nanoseconds."`
}

type networkSettings struct {
	Hostname        string     `arg:"hostname,keyword" help:"The host name."`
	Domainname      string     `arg:"domainname,keyword" help:"The domain name."`
	Ports           ports      `arg:"ports,keyword" alias:"expose" help:"Ports to expose."`
	PortBindings    ports      `arg:"port_bindings,keyword" alias:"publish" help:"Ports to publish, as [[ip:]host:]container."`
	PublishAll      bool       `arg:"publish_all_ports,keyword" alias:"publish_all" help:"Publish every exposed port."`
	NetworkMode     string     `arg:"network_mode,keyword" help:"bridge, host, none, container:name, or a network."`
	Networks        endpoints  `arg:"networks,keyword" help:"The networks to be on, and no others, each with any aliases, links, ipv4_address, ipv6_address, link_local_ips and driver_opt. The first is the network mode, and an empty list means none. A change here alone reconnects the container, unless it is to or from host or none."`
	NetworkDisabled bool       `arg:"network_disabled,keyword" help:"Give it no network."`
	MacAddress      string     `arg:"mac_address,keyword" help:"Its MAC address on its first network."`
	Links           colonPairs `arg:"links,keyword" help:"Containers to link to, as name:alias."`
	DNS             words      `arg:"dns,keyword" help:"Name servers."`
	DNSSearch       words      `arg:"dns_search,keyword" help:"Search domains."`
	DNSOptions      words      `arg:"dns_opt,keyword" alias:"dns_option" help:"Options for its resolv.conf."`
	ExtraHosts      colonPairs `arg:"extra_hosts,keyword" help:"Lines for its hosts file, as name:address."`
}

type storageSettings struct {
	Volumes      words    `arg:"volumes,keyword" alias:"volume" help:"Paths to make volumes of."`
	Binds        binds    `arg:"binds,keyword" help:"Mounts, as source:path[:options]."`
	Mounts       mappings `arg:"mounts,keyword" help:"Mounts, as the API writes them."`
	VolumesFrom  words    `arg:"volumes_from,keyword" help:"Containers whose volumes it shares."`
	VolumeDriver string   `arg:"volume_driver,keyword" help:"The driver of its new volumes."`
	Tmpfs        tmpfs    `arg:"tmpfs,keyword" help:"Paths for tmpfs mounts, with their options."`
	StorageOpt   pairs    `arg:"storage_opt,keyword" help:"Options for the storage driver."`
	ReadOnly     bool     `arg:"read_only,keyword" help:"Make its root read-only."`
	ShmSize      size     `arg:"shm_size,keyword" help:"The size of /dev/shm."`
}

type accessSettings struct {
	Privileged     bool           `arg:"privileged,keyword" help:"Give it every privilege."`
	CapAdd         words          `arg:"cap_add,keyword" help:"Capabilities to add."`
	CapDrop        words          `arg:"cap_drop,keyword" help:"Capabilities to drop."`
	SecurityOpt    words          `arg:"security_opt,keyword" alias:"security_opts" help:"Security options."`
	GroupAdd       words          `arg:"group_add,keyword" help:"Further groups."`
	Devices        devices        `arg:"devices,keyword" help:"Devices, as host[:container[:permissions]]."`
	DeviceRules    []string       `arg:"device_cgroup_rules,keyword" help:"Rules for access to devices."`
	DeviceRequests deviceRequests `arg:"device_requests,keyword" help:"Devices such as GPUs, each with any driver, count, device_ids, capabilities and options."`
	PidMode        string         `arg:"pid_mode,keyword" help:"host or container:name, to share processes."`
	IpcMode        string         `arg:"ipc_mode,keyword" alias:"ipc" help:"The IPC namespace."`
	UTSMode        string         `arg:"uts_mode,keyword" help:"host, to share the host's name."`
	UsernsMode     string         `arg:"userns_mode,keyword" alias:"user_ns_mode" help:"host, to do without the daemon's remapping of users."`
	CgroupnsMode   string         `arg:"cgroupns,keyword" help:"The cgroup namespace: private or host."`
	Sysctls        pairs          `arg:"sysctls,keyword" alias:"sysctl" help:"Kernel parameters."`
}

type limitSettings struct {
	Ulimits           ulimits       `arg:"ulimits,keyword" alias:"ulimit" help:"Limits, as name=soft[:hard]."`
	PidsLimit         int           `arg:"pids_limit,keyword" help:"How many processes it may have."`
	CgroupParent      string        `arg:"cgroup_parent,keyword" help:"The cgroup above its own."`
	Memory            size          `arg:"mem_limit,keyword" alias:"memory" help:"Its memory limit."`
	MemorySwap        size          `arg:"memswap_limit,keyword" alias:"memory_swap" help:"Its limit of memory and swap together."`
	MemoryReservation size          `arg:"mem_reservation,keyword" help:"Its soft memory limit."`
	Swappiness        *int          `arg:"mem_swappiness,keyword" help:"How readily it is swapped out, from 0 to 100."`
	OomKillDisable    bool          `arg:"oom_kill_disable,keyword" help:"Do not kill it for lack of memory."`
	OomScoreAdj       int           `arg:"oom_score_adj,keyword" help:"How readily it is killed for lack of memory, from -1000 to 1000."`
	CPUShares         int           `arg:"cpu_shares,keyword" help:"Its relative share of the processors."`
	CPUPeriod         int           `arg:"cpu_period,keyword" help:"The scheduler's period, in microseconds."`
	CPUQuota          int           `arg:"cpu_quota,keyword" help:"Microseconds that it may use in each period."`
	RealtimePeriod    int           `arg:"cpu_rt_period,keyword" help:"The real-time scheduler's period, in microseconds."`
	RealtimeRuntime   int           `arg:"cpu_rt_runtime,keyword" help:"Microseconds that it may use in each real-time period."`
	NanoCPUs          int           `arg:"nano_cpus,keyword" help:"How much it may use, in billionths of a processor."`
	CPUSet            string        `arg:"cpuset_cpus,keyword" alias:"cpuset" help:"The processors that it may use."`
	MemorySet         string        `arg:"cpuset_mems,keyword" help:"The memory nodes that it may use."`
	BlkioWeight       int           `arg:"blkio_weight,keyword" help:"Its relative share of the disks, from 10 to 1000."`
	DeviceWeights     deviceWeights `arg:"blkio_weight_device,keyword" help:"Its share of some disks, as path:weight."`
	ReadBytes         deviceRates   `arg:"device_read_bps,keyword" help:"Bytes that it may read each second, as path:rate."`
	WriteBytes        deviceRates   `arg:"device_write_bps,keyword" help:"Bytes that it may write each second, as path:rate."`
	Reads             deviceRates   `arg:"device_read_iops,keyword" help:"Reads that it may make each second, as path:rate."`
	Writes            deviceRates   `arg:"device_write_iops,keyword" help:"Writes that it may make each second, as path:rate."`
}
