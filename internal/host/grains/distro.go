package grains

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/data/value"
)

type uname struct {
	kernel, node, release, version, arch string
}

func kernelUname() uname {
	var u unix.Utsname
	_ = unix.Uname(&u) // It fails only for a bad pointer.
	text := unix.ByteSliceToString
	return uname{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Version[:]), text(u.Machine[:])}
}

// distro is an operating system as Salt names it.
type distro struct {
	os, family, fullName, release, codename string
	lsb                                     map[string]string
}

func (m machine) system() *value.Dict {
	u, d := m.uname(), m.distro()
	grains := value.DictOf(
		"kernel", u.kernel, "nodename", u.node, "kernelrelease", u.release, "kernelversion", u.version, "cpuarch", u.arch,
		"os", d.os, "os_family", d.family, "osfullname", d.fullName, "oscodename", d.codename, "osrelease", d.release,
		"osarch", m.packageArch(d.family, u.arch), "ps", "ps -efHww",
		"transactional", m.program("transactional-update") != "",
	)
	for _, key := range slices.Sorted(maps.Keys(d.lsb)) {
		grains.Set("lsb_distrib_"+key, d.lsb[key])
	}
	if d.release != "" {
		d.addReleaseParts(grains)
	}
	return grains
}

func (m machine) distro() distro {
	release := assignments(m.text("/etc/os-release", "/usr/lib/os-release"))
	d := distro{lsb: map[string]string{}}
	for key, text := range assignments(m.text("/etc/lsb-release")) {
		if name, ok := strings.CutPrefix(key, "DISTRIB_"); ok {
			d.lsb[strings.ToLower(name)] = text
		}
	}
	d.fullName = cmp.Or(release["NAME"], d.lsb["id"], "Linux")
	d.os = shortName(d.fullName)
	switch release["ID"] {
	case "almalinux", "astra", "debian", "linuxmint", "mendel", "pop", "rocky", "ubuntu":
		d.release, d.codename = release["VERSION_ID"], cmp.Or(release["VERSION_CODENAME"],
			inParentheses(release["VERSION"]))
		for key, text := range map[string]string{"id": d.fullName, "release": d.release, "codename": d.codename} {
			d.lsb[key] = cmp.Or(d.lsb[key], text)
		}
	default:
		m.nameAsOlderSalt(&d, release)
	}
	d.family = familyOf(d.os, strings.Fields(release["ID"]+" "+release["ID_LIKE"]))
	return d
}

// nameAsOlderSalt keeps the oddities that Salt keeps for other systems, such as a codename that is the whole pretty
// name: formulas' maps are keyed by them.
func (m machine) nameAsOlderSalt(d *distro, release map[string]string) {
	if d.lsb["id"] == "" {
		codename, given := release["VERSION_CODENAME"]
		if !given {
			codename = release["PRETTY_NAME"]
		}
		d.lsb["id"], d.lsb["release"], d.lsb["codename"] = d.fullName, release["VERSION_ID"], codename
	}
	if cpe := release["CPE_NAME"]; strings.Contains(cpe, ":suse:") || strings.Contains(cpe, ":opensuse:") {
		d.os = "SUSE"
		if d.fullName == "openSUSE Leap" {
			d.fullName = "Leap"
		}
	}
	d.release, d.codename = cmp.Or(d.lsb["release"], release["VERSION_ID"]), d.lsb["codename"]
	if strings.HasPrefix(d.codename, "CentOS Linux") {
		delete(d.lsb, "release")
		_, rest, _ := strings.Cut(m.text("/etc/centos-release"), "release ")
		exact, _, _ := strings.Cut(rest, " ")
		d.release = cmp.Or(exact, d.release)
	}
	if d.codename == "" || strings.Contains(d.codename, "Red Hat") {
		d.codename = inParentheses(release["VERSION"])
		if _, given := release["VERSION_CODENAME"]; given {
			d.codename = release["VERSION_CODENAME"]
		}
	}
}

func (d distro) addReleaseParts(grains *value.Dict) {
	var parts value.Tuple
	for part := range strings.SplitSeq(d.release, ".") {
		if number, err := strconv.Atoi(part); err == nil {
			parts = append(parts, number)
		} else {
			parts = append(parts, part)
		}
	}
	grains.Set("osrelease_info", parts)
	if major, ok := parts[0].(int); ok {
		grains.Set("osmajorrelease", major)
	}
	switch d.os {
	case "Debian", "Raspbian":
		grains.Set("osfinger", d.os+"-"+value.Str(parts[0]))
	case "Ubuntu", "Pop":
		grains.Set("osfinger", d.fullName+"-"+d.release)
	default:
		grains.Set("osfinger", d.fullName+"-"+value.Str(parts[0]))
	}
}

func shortName(fullName string) string {
	name := strings.TrimSpace(regexp.MustCompile(`(?i)\W(gnu/)?linux`).ReplaceAllString(fullName, ""))
	squeezed := strings.ToLower(strings.ReplaceAll(name, " ", ""))
	return cmp.Or(map[string]string{
		"redhatente": "RedHat", "amazonami": "Amazon", "oracleserv": "OEL", "enterprise": "OEL", "sles": "SUSE",
		"cloudserve": "CloudLinux", "scientific": "ScientificLinux", "alibabaclo": "Alinux", "fedoraremi": "Fedora",
		"linuxmint": "Mint", "pop!_os": "Pop", "archarm": "Arch ARM", "gentoobase": "Gentoo", "slesexpand": "RES",
	}[squeezed[:min(len(squeezed), 10)]], name)
}

func familyOf(os string, ids []string) string {
	for _, id := range ids {
		switch id {
		case "debian", "ubuntu":
			return "Debian"
		case "rhel", "fedora", "centos", "amzn", "ol", "photon":
			return "RedHat"
		case "suse", "opensuse", "sles":
			return "Suse"
		case "arch":
			return "Arch"
		}
	}
	return os
}

// packageArch is the architecture as the package manager spells it.
func (m machine) packageArch(family, arch string) string {
	if family != "Debian" {
		return arch
	}
	native, _, _ := strings.Cut(m.text("/var/lib/dpkg/arch"), "\n")
	spellings := map[string]string{
		"x86_64": "amd64", "aarch64": "arm64", "armv7l": "armhf", "armv6l": "armhf", "i686": "i386", "ppc64le": "ppc64el",
	}
	return cmp.Or(native, spellings[arch], arch)
}

// assignments reads a file of shell variables.
func assignments(text string) map[string]string {
	unescape := strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, "\\`", "`", `\'`, `'`)
	assigned := map[string]string{}
	for key, text := range pairs(text, "=") {
		if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
			text = text[1:last]
		}
		assigned[key] = strings.TrimSpace(unescape.Replace(text))
	}
	return assigned
}

func inParentheses(text string) string {
	_, rest, _ := strings.Cut(text, "(")
	inside, _, _ := strings.Cut(rest, ")")
	return inside
}
