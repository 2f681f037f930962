# Arguments of docker_container.running, and the request that Salt 3006 with docker-py 5 sends for them, less its
# empty fields.
- arguments: {blkio_weight: '100', blkio_weight_device: '/dev/sda:100,/dev/sdb:200'}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "BlkioWeight": 100, "BlkioWeightDevice": [{"Path": "/dev/sda", "Weight": 100}, {"Path": "/dev/sdb", "Weight": 200}]}}
- arguments: {device_read_bps: ['/dev/sda:1048576'], device_write_bps: '/dev/sda:2048', device_read_iops: '/dev/sda:1000', device_write_iops: ['/dev/sda:500', '/dev/sdb:5']}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "BlkioDeviceReadBps": [{"Path": "/dev/sda", "Rate": 1048576}], "BlkioDeviceWriteBps": [{"Path": "/dev/sda", "Rate": 2048}], "BlkioDeviceReadIOps": [{"Path": "/dev/sda", "Rate": 1000}], "BlkioDeviceWriteIOps": [{"Path": "/dev/sda", "Rate": 500}, {"Path": "/dev/sdb", "Rate": 5}]}}
- arguments: {cpuset_cpus: '0-1', cpuset_mems: 0, cpu_period: 50000, cpu_quota: 25000, cpu_shares: 512}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "CpuQuota": 25000, "CpuPeriod": 50000, "CpuShares": 512, "CpusetCpus": "0-1", "CpusetMems": "0"}}
- arguments: {cpu_rt_period: 1000, cpu_rt_runtime: 500, nano_cpus: 500000000, cgroup_parent: /batch}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "CgroupParent": "/batch", "CPURealtimePeriod": 1000, "CPURealtimeRuntime": 500, "NanoCpus": 500000000}}
- arguments: {dns: '10.0.0.1, 10.0.0.2', dns_search: [a.example.com], dns_option: 'ndots:9', domainname: example.com, hostname: www}
  request: {"Hostname": "www", "Domainname": "example.com", "AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"DnsSearch": ["a.example.com"], "NetworkMode": "default", "Dns": ["10.0.0.1", "10.0.0.2"], "DnsOptions": ["ndots:9"]}}
- arguments: {isolation: default, userns_mode: host, uts_mode: host, volume_driver: local, storage_opt: 'size=10G,a=b'}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "UsernsMode": "host", "UTSMode": "host", "Isolation": "default", "StorageOpt": {"size": "10G", "a": "b"}, "VolumeDriver": "local"}}
- arguments: {mac_address: '02:42:AC:11:00:09'}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default"}, "MacAddress": "02:42:AC:11:00:09"}
- arguments: {mem_limit: 512M, memswap_limit: 1G, mem_reservation: 64m, mem_swappiness: 0, oom_kill_disable: true, oom_score_adj: -500}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"Memory": 536870912, "MemorySwap": 1073741824, "MemoryReservation": 67108864, "MemorySwappiness": 0, "OomKillDisable": true, "OomScoreAdj": -500, "NetworkMode": "default"}}
- arguments: {memory: 1g, memory_swap: -1, shm_size: 128M, pids_limit: 2000}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"Memory": 1073741824, "MemorySwap": -1, "ShmSize": 134217728, "NetworkMode": "default", "PidsLimit": 2000}}
- arguments: {network_disabled: true, read_only: true, stop_timeout: 0, stop_signal: SIGRTMIN+3}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "NetworkDisabled": true, "HostConfig": {"ReadonlyRootfs": true, "NetworkMode": "default"}, "StopSignal": "SIGRTMIN+3", "StopTimeout": 0}
- arguments: {links: 'db:database'}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "Links": ["db:database"]}}
- arguments: {links: [{db: database}], networks: [back]}
- arguments: {binds: '/srv/a:/a:ro, /srv/b:/b', volumes: /c}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "Volumes": {"/a": {}, "/b": {}, "/c": {}}, "HostConfig": {"NetworkMode": "default", "Binds": ["/srv/a:/a:ro", "/srv/b:/b"]}}
- arguments: {binds: {/srv/a: {bind: /a, mode: ro}, /srv/b: {bind: /b}}, skip_translate: binds}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "Binds": ["/srv/a:/a:ro", "/srv/b:/b:rw"]}}
- arguments: {port_bindings: ['8080:80', '127.0.0.1:53:53/udp', '4505-4506:14505-14506', '10.0.0.1::81', 82], ports: '1111,2222/udp,3000-3001'}
  request: {"ExposedPorts": {"14505/tcp": {}, "14506/tcp": {}, "80/tcp": {}, "81/tcp": {}, "82/tcp": {}, "53/udp": {}, "1111/tcp": {}, "3000/tcp": {}, "3001/tcp": {}, "2222/udp": {}}, "AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "PortBindings": {"80/tcp": [{"HostIp": "", "HostPort": "8080"}], "53/udp": [{"HostIp": "127.0.0.1", "HostPort": "53"}], "14505/tcp": [{"HostIp": "", "HostPort": "4505"}], "14506/tcp": [{"HostIp": "", "HostPort": "4506"}], "81/tcp": [{"HostIp": "10.0.0.1", "HostPort": ""}], "82/tcp": [{"HostIp": "", "HostPort": ""}]}}}
- arguments: {port_bindings: {80: 8080, 53/udp: [53, 5353], 81: null}, ports: [80, 53/udp, 81]}
  request: {"ExposedPorts": {"80/tcp": {}, "81/tcp": {}, "53/udp": {}}, "AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "PortBindings": {"80/tcp": [{"HostIp": "", "HostPort": "8080"}], "53/udp": [{"HostIp": "", "HostPort": "53"}, {"HostIp": "", "HostPort": "5353"}], "81/tcp": [{"HostIp": "", "HostPort": ""}]}}}
- arguments: {publish_all: true, expose: 80}
  request: {"ExposedPorts": {"80/tcp": {}}, "AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"PublishAllPorts": true, "NetworkMode": "default"}}
- arguments: {env: 'A=1,B=two', label: 'plain,tier=web'}
  request: {"AttachStdout": true, "AttachStderr": true, "Env": ["A=1", "B=two"], "Image": "app:1", "HostConfig": {"NetworkMode": "default"}, "Labels": {"plain": "", "tier": "web"}}
- arguments: {environment: [{A: 1}, {B: true}], labels: [plain, {tier: 2}, a=b]}
  request: {"AttachStdout": true, "AttachStderr": true, "Env": ["A=1", "B=True"], "Image": "app:1", "HostConfig": {"NetworkMode": "default"}, "Labels": {"plain": "", "tier": "2", "a": "b"}}
- arguments: {environment: [A=1, 'PATH=/opt'], sysctls: 'net.core.somaxconn=1024,net.ipv4.ip_forward=1'}
  request: {"AttachStdout": true, "AttachStderr": true, "Env": ["A=1", "PATH=/opt"], "Image": "app:1", "HostConfig": {"NetworkMode": "default", "Sysctls": {"net.core.somaxconn": "1024", "net.ipv4.ip_forward": "1"}}}
- arguments: {extra_hosts: 'web2:10.9.8.8,web1:10.9.8.7'}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "ExtraHosts": ["web1:10.9.8.7", "web2:10.9.8.8"]}}
- arguments: {extra_hosts: [{web1: 10.9.8.7}, {web2: 'fe80::1'}]}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "ExtraHosts": ["web1:10.9.8.7", "web2:fe80::1"]}}
- arguments: {restart: 'on-failure:5', ulimit: 'nproc=60,nofile=1024:2048'}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "RestartPolicy": {"Name": "on-failure", "MaximumRetryCount": 5}, "Ulimits": [{"Name": "nproc", "Soft": 60, "Hard": 60}, {"Name": "nofile", "Soft": 1024, "Hard": 2048}]}}
- arguments: {restart_policy: {Name: always, MaximumRetryCount: 0}, ulimits: [{Name: nofile, Soft: 1, Hard: 2}], skip_translate: true}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "RestartPolicy": {"Name": "always", "MaximumRetryCount": 0}, "Ulimits": [{"Name": "nofile", "Soft": 1, "Hard": 2}]}}
- arguments: {devices: '/dev/net/tun,/dev/xvda1:/dev/xvda1:r', device_cgroup_rules: ['c 1:3 mr'], group_add: 'web,33', user: 0}
  request: {"User": "0", "AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "Devices": [{"PathOnHost": "/dev/net/tun", "PathInContainer": "/dev/net/tun", "CgroupPermissions": "rwm"}, {"PathOnHost": "/dev/xvda1", "PathInContainer": "/dev/xvda1", "CgroupPermissions": "r"}], "GroupAdd": ["web", "33"], "DeviceCgroupRules": ["c 1:3 mr"]}}
- arguments: {privileged: true, cap_add: 'SYS_ADMIN,MKNOD', cap_drop: [all], security_opt: 'apparmor:unconfined'}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"Privileged": true, "NetworkMode": "default", "CapAdd": ["SYS_ADMIN", "MKNOD"], "CapDrop": ["all"], "SecurityOpt": ["apparmor:unconfined"]}}
- arguments: {ipc_mode: 'container:db', pid_mode: host, network_mode: 'container:db'}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"PidMode": "host", "IpcMode": "container:db", "NetworkMode": "container:db"}}
- arguments: {network_mode: host}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "host"}}
- arguments: {network_mode: back}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "back"}}
- arguments: {log_driver: syslog, log_opt: 'syslog-address=tcp://192.168.0.42,tag=web'}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "LogConfig": {"Type": "syslog", "Config": {"syslog-address": "tcp://192.168.0.42", "tag": "web"}}}}
- arguments: {log_config: {type: json-file, config: {max-size: 1m}}}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "LogConfig": {"Type": "json-file", "Config": {"max-size": "1m"}}}}
- arguments: {tmpfs: {/run: 'rw,noexec,size=65536k'}, working_dir: /srv/app/, tty: true, interactive: true, detach: true}
  request: {"Tty": true, "OpenStdin": true, "Image": "app:1", "WorkingDir": "/srv/app/", "HostConfig": {"NetworkMode": "default", "Tmpfs": {"/run": "rw,noexec,size=65536k"}}}
- arguments: {command: 'run "a b"', entrypoint: [/init, 1]}
  request: {"AttachStdout": true, "AttachStderr": true, "Cmd": ["run", "a b"], "Image": "app:1", "Entrypoint": ["/init", "1"], "HostConfig": {"NetworkMode": "default"}}
- arguments: {image: 'full:1', entrypoint: '', command: serve}
  request: {"AttachStdout": true, "AttachStderr": true, "Cmd": ["serve"], "Image": "full:1", "Entrypoint": [], "HostConfig": {"NetworkMode": "default"}}
- arguments: {image: 'full:1', healthcheck: {test: 'curl -f localhost', retries: 3}, init: true, runtime: crun}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "full:1", "HostConfig": {"NetworkMode": "default", "Init": true, "Runtime": "crun"}, "Healthcheck": {"Test": ["CMD-SHELL", "curl -f localhost"], "Interval": null, "Timeout": null, "Retries": 3, "StartPeriod": null}}
- arguments: {mounts: [{Type: volume, Source: data, Target: /data, ReadOnly: false}], device_requests: [{count: -1, capabilities: [[gpu]]}]}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "Mounts": [{"Type": "volume", "Source": "data", "Target": "/data", "ReadOnly": false}], "DeviceRequests": [{"Driver": "", "Count": -1, "DeviceIDs": [], "Capabilities": [["gpu"]], "Options": {}}]}}
- arguments: {host_config: {CpuShares: 7, MaskedPaths: [/proc/kcore]}}
  request: {"AttachStdout": true, "AttachStderr": true, "Image": "app:1", "HostConfig": {"NetworkMode": "default", "CpuShares": 7, "MaskedPaths": ["/proc/kcore"]}}
- arguments: {env: A=1, environment: B=2, ignore_collisions: true}
  request: {"AttachStdout": true, "AttachStderr": true, "Env": ["B=2"], "Image": "app:1", "HostConfig": {"NetworkMode": "default"}}
- arguments: {networks: []}
- arguments: {networks: 'back,bridge'}
- arguments: {networks: [{back: [{aliases: 'www,site'}, {ipv4_address: 10.9.0.5}, {links: [[db, data]]}, {link_local_ips: [169.254.1.1]}]}]}
