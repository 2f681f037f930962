package grains

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/value"
)

func (m machine) hardware() *value.Dict {
	grains := m.processors()
	for _, part := range []*value.Dict{m.memory(), m.firmware(), m.disks()} {
		grains.Update(part)
	}
	kind, subtype := m.virtualisation(grains)
	grains.Set("virtual", kind)
	if subtype != "" {
		grains.Set("virtual_subtype", subtype)
	}
	return grains
}

func (m machine) processors() *value.Dict {
	count, model, flags := 0, "Unknown", ""
	for key, text := range pairs(m.text("/proc/cpuinfo"), ":") {
		switch key {
		case "processor":
			count++
		case "# processors":
			count, _ = strconv.Atoi(text)
		case "vendor_id", "model name", "cpu":
			model = text
		case "flags", "Features":
			flags = text
		}
	}
	return value.DictOf("num_cpus", count, "cpu_model", model, "cpu_flags", strings.Fields(flags))
}

func (m machine) memory() *value.Dict {
	mebibytes := map[string]int{}
	for key, text := range pairs(m.text("/proc/meminfo"), ":") {
		kibibytes, _ := strconv.Atoi(strings.TrimSuffix(text, " kB"))
		mebibytes[key] = kibibytes / 1024
	}
	return value.DictOf("mem_total", mebibytes["MemTotal"], "swap_total", mebibytes["SwapTotal"])
}

func (m machine) firmware() *value.Dict {
	grains := value.NewDict()
	for _, source := range [][2]string{
		{"biosversion", "bios_version"}, {"biosvendor", "bios_vendor"}, {"boardname", "board_name"},
		{"productname", "product_name"}, {"manufacturer", "sys_vendor"}, {"biosreleasedate", "bios_date"},
		{"uuid", "product_uuid"}, {"serialnumber", "product_serial"},
	} {
		if text, ok := m.read("/sys/class/dmi/id/" + source[1]); ok {
			grains.Set(source[0], text)
		}
	}
	if uuid := grains.GetString("uuid"); uuid != "" {
		grains.Set("uuid", strings.ToLower(uuid))
	}
	secureBoot := m.text(m.glob("/sys/firmware/efi/efivars/SecureBoot-*")...)
	grains.Set("efi", m.has("/sys/firmware/efi/efivars") || m.has("/sys/firmware/efi/vars"))
	grains.Set("efi-secure-boot", strings.HasSuffix(secureBoot, "\x01"))
	return grains
}

func (m machine) disks() *value.Dict {
	byRotation := map[string][]string{}
	for _, device := range m.glob("/sys/block/*") {
		if link, _ := os.Readlink(m.path(device)); !strings.HasPrefix(link, "../devices/virtual/") {
			rotates := m.text(device + "/queue/rotational")
			byRotation[rotates] = append(byRotation[rotates], filepath.Base(device))
		}
	}
	return value.DictOf("disks", byRotation["1"], "ssds", byRotation["0"])
}

// gpus asks lspci, which alone knows the names, and only when the kernel lists a display adapter.
func (m machine) gpus(ctx context.Context, enabled bool) *value.Dict {
	var adapters []string
	if lspci := m.program("lspci"); enabled && lspci != "" {
		for _, device := range m.glob("/sys/bus/pci/devices/*") {
			if strings.HasPrefix(m.text(device+"/class"), "0x03") {
				adapters = append(adapters, m.text(device+"/vendor")+m.text(device+"/device"))
			}
		}
	}
	gpus := value.NewList()
	if len(adapters) > 0 {
		gpus = parseGPUs(m.output(ctx, strings.Join(adapters, " "), m.program("lspci"), "-vmm"))
	}
	return value.DictOf("num_gpus", gpus.Len(), "gpus", gpus)
}

func parseGPUs(listing string) *value.List {
	gpus := value.NewList()
	for record := range strings.SplitSeq(listing, "\n\n") {
		fields := map[string]string{}
		for key, text := range pairs(record, ":") {
			fields[key] = text
		}
		if slices.Contains([]string{"VGA compatible controller", "3D controller", "Display controller"}, fields["Class"]) {
			gpus.Append(value.DictOf("vendor", gpuVendor(fields["Vendor"]), "model", fields["Device"]))
		}
	}
	return gpus
}

func gpuVendor(description string) string {
	words := strings.FieldsFunc(strings.ToLower(description), func(r rune) bool { return !unicode.IsLetter(r) })
	for _, vendor := range []string{"nvidia", "amd", "ati", "intel", "vmware", "matrox", "aspeed"} {
		if slices.Contains(words, vendor) {
			return vendor
		}
	}
	return "unknown"
}
