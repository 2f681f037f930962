package restrict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/lang/module"
)

// moduleFiles and stateFiles give the module that one of Salt's files defines, where the two names differ.
var (
	moduleFiles = map[string]string{
		"cmdmod": "cmd", "debconfmod": "debconf", "dockermod": "docker", "groupadd": "group", "ini_manage": "ini",
		"linux_shadow": "shadow", "linux_sysctl": "sysctl", "localemod": "locale", "logmod": "log",
		"mod_random": "random", "sysmod": "sys", "useradd": "user", "virtualenv_mod": "virtualenv",
	}
	stateFiles = map[string]string{
		"debconfmod": "debconf", "ini_manage": "ini", "pip_state": "pip", "saltmod": "salt", "virtualenv_mod": "virtualenv",
	}
)

// moduleOfFile returns the module that an entry of disable_modules stands for on this host. Several files define pkg
// and service, and a list that drops those of other systems must leave this one's alone.
func moduleOfFile(call *module.Call, entry string) string {
	if !strings.HasSuffix(entry, "pkg") && !strings.HasSuffix(entry, "_service") {
		return cmp.Or(moduleFiles[entry], entry)
	}
	grains := call.Host.Grains.Current()
	family := grains.GetString("os_family")
	service := cmp.Or(map[string]string{"Debian": "debian_service", "RedHat": "rh_service"}[family], "linux_service")
	if grains.GetString("init") == "systemd" {
		service = "systemd_service"
	}
	switch entry {
	case map[string]string{"Debian": "aptpkg", "RedHat": "yumpkg", "Suse": "zypperpkg"}[family]:
		return "pkg"
	case service:
		return "service"
	}
	return entry
}

// moduleOfState returns the execution module behind a built-in state module, or "" if there is none.
func moduleOfState(owner string) string {
	switch owner {
	case "test", "module", "loop", "salt":
		return ""
	case "pkgrepo":
		return "pkg"
	case "host", "beacon":
		return owner + "s"
	case "alias":
		return "aliases"
	}
	// As in docker_image, postgres_user and ssh_auth.
	family, _, _ := strings.Cut(owner, "_")
	return family
}

// runsCommands tells whether Salt does a function's work through the module cmd. Most of these could start a shell.
func runsCommands(owner, function string) bool {
	switch owner {
	case "user", "group", "shadow":
		return !slices.Contains([]string{"info", "getent", "list_groups", "list_users", "primary_group"}, function)
	case "archive":
		return slices.Contains([]string{"tar", "gzip", "gunzip", "cmd_zip", "cmd_unzip", "rar", "unrar"}, function)
	case "alternatives", "cron", "debconf", "dig", "git", "iptables", "kmod", "locale", "mount", "pip", "pkg", "postgres",
		"service", "sysctl", "system", "timezone", "virtualenv":
		return true
	}
	return false
}
