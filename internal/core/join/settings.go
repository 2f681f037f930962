// Package join is how a new host gets brine from the server and becomes an agent: the executables, the script that
// installs one, and the tokens that admit a host. Autoscaling uses the same script, with another proof.
package join

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/wire"
)

// Settings are the server's settings for new hosts.
type Settings struct {
	_ struct{} `topic:"keys" by:"server"`

	Binaries  map[string]string `arg:"agent_binaries" help:"Brine's executables for hosts with another processor, as in '{arm64: /opt/brine/brine-arm64}'. Replace them whenever you upgrade the server. Anyone who can reach ret_port can download them."`
	Interface string            `arg:"interface" default:"0.0.0.0"`
	Port      int               `arg:"ret_port" default:"4506"`
}

// ReadSettings reads the settings, and opens none of the files that they name.
func ReadSettings(cfg *config.Config) (Settings, error) {
	s, err := config.Read[Settings](cfg)
	binaries := map[string]string{}
	for machine, path := range s.Binaries {
		if !filepath.IsAbs(path) {
			path = filepath.Join(cfg.Dir, path)
		}
		binaries[architecture(machine)] = path
	}
	s.Binaries = binaries
	return s, err
}

// architecture gives Go's name for what `uname -m` prints.
func architecture(machine string) string {
	return cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine], machine)
}

// Binary opens brine's executable for a processor, by Go's name for it or by what `uname -m` prints.
func (s Settings) Binary(machine string) (*os.File, error) {
	if listed, ok := s.Binaries[architecture(machine)]; ok {
		return os.Open(listed)
	}
	if architecture(machine) != runtime.GOARCH {
		return nil, &wire.Failure{
			Code: wire.CodeNotFound, Message: fmt.Sprintf("the setting agent_binaries has no brine for %.40q", machine),
		}
	}
	// This is the program that runs, even after an upgrade has replaced its file.
	return os.Open("/proc/self/exe")
}

// Addresses gives each server its port. With none, it is the address that this one listens on, or else its name.
func (s Settings) Addresses(servers []string) (complete []string) {
	if ip := net.ParseIP(s.Interface); len(servers) == 0 && ip != nil && ip.IsUnspecified() {
		name, _ := os.Hostname() // Linux always has one.
		servers = []string{name}
	} else if len(servers) == 0 {
		servers = []string{s.Interface}
	}
	for _, server := range servers {
		if _, _, err := net.SplitHostPort(server); err != nil {
			server = net.JoinHostPort(strings.Trim(server, "[]"), strconv.Itoa(s.Port))
		}
		complete = append(complete, server)
	}
	return complete
}
