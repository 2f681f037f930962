package grains

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// virtualisation reads the files that systemd-detect-virt reads, and answers in Salt's words.
func (m machine) virtualisation(hardware *value.Dict) (kind, subtype string) {
	kind, subtype = m.container()
	if kind != "" {
		return kind, subtype
	}
	vendor, product := hardware.GetString("manufacturer"), hardware.GetString("productname")
	if vendor == "Amazon EC2" && !strings.Contains(product, ".metal") {
		return "Nitro", "Amazon EC2"
	}
	if m.text("/sys/hypervisor/type") == "xen" {
		return "xen", m.xenDomain(product)
	}
	firmware := vendor + " " + product + " " + hardware.GetString("biosvendor")
	for _, known := range []struct{ mark, kind, subtype string }{
		{"VirtualBox", "VirtualBox", ""}, {"VMware", "VMware", ""}, {"Parallels", "Parallels", ""},
		{"Microsoft Corporation Virtual Machine", "VirtualPC", ""}, {"Google Compute Engine", "gce", ""},
		{"BHYVE", "bhyve", ""}, {"RHEV Hypervisor", "kvm", "rhev"}, {"oVirt", "kvm", "ovirt"},
		{"Nutanix AHV", "kvm", "Nutanix AHV"}, {"QEMU", "kvm", ""}, {"KVM", "kvm", ""}, {"OpenStack", "kvm", ""},
	} {
		if strings.Contains(firmware, known.mark) {
			return known.kind, known.subtype
		}
	}
	if strings.Contains(m.text("/sys/devices/system/clocksource/clocksource0/available_clocksource"), "kvm-clock") {
		return "kvm", ""
	}
	if slices.Contains(value.Strings(hardware.Get("cpu_flags")), "hypervisor") {
		return "virtual", ""
	}
	return "physical", ""
}

func (m machine) container() (kind, subtype string) {
	manager, groups := m.text("/run/systemd/container"), m.text("/proc/1/cgroup")
	switch {
	case manager == "systemd-nspawn":
		return manager, ""
	case strings.HasPrefix(manager, "lxc") || strings.Contains(groups, ":/lxc/") || m.has("/dev/lxd/sock"):
		return "container", "LXC"
	case manager == "podman" || m.has("/run/.containerenv"):
		return "container", "Podman"
	case strings.Contains(groups, ":/kubepods") || m.has("/run/secrets/kubernetes.io"):
		return "container", "kubernetes"
	case manager == "docker" || m.has("/.dockerenv") || strings.Contains(groups, ":/docker/"):
		return "container", "Docker"
	case m.has("/proc/vz/version"):
		return "openvzhn", ""
	case m.has("/proc/vz/veinfo"):
		return "openvzve", ""
	}
	return "", ""
}

func (m machine) xenDomain(product string) string {
	switch {
	case strings.Contains(m.text("/proc/xen/capabilities"), "control_d"):
		return "Xen Dom0"
	case product == "HVM domU":
		return "Xen HVM DomU"
	}
	return "Xen PV DomU"
}
