package autoscale

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path"
	"runtime"
	"strings"

	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/trust"
)

// architecture gives Go's name for what `uname -m` prints.
func architecture(machine string) string {
	return cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine], machine)
}

// Binary opens brine's executable for what `uname -m` prints.
func (s *Settings) Binary(machine string) (*os.File, error) {
	if listed, ok := s.binaries[architecture(machine)]; ok {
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

func (r *rule) binaryPath() string { return path.Join(r.Install.BinDir, "brine") }

// caFile is the agent's server_ca. With it the key is not pinned: a balancer that ends TLS shows its own.
func (r *rule) caFile() string {
	return trust.CAFile(r.Install.Settings.GetString("server_ca"), r.Install.ConfigDir)
}

// enrolCommand returns the line that runs `brine enrol` on a rule's instances.
func (s *Service) enrolCommand(r *rule) (string, error) {
	words := []string{r.binaryPath(), "enrol", "-c", r.Install.ConfigDir}
	if r.caFile() == "" {
		words = append(words, "--server-finger", wire.Fingerprint(s.serverKey()))
	}
	for _, server := range r.Servers {
		words = append(words, "--server", server)
	}
	if r.Install.Settings.Len() > 0 {
		settings, err := value.ToJSON(r.Install.Settings, value.JSONOptions{})
		if err != nil {
			return "", err
		}
		words = append(words, "--settings", string(settings))
	}
	if r.Install.Start != "" {
		words = append(words, "--start", r.Install.Start)
	}
	return quoteAll(words), nil
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = serialize.ShellQuote(word)
	}
	return strings.Join(quoted, " ")
}

const userData = `#!/bin/sh
# Installs brine's agent from the server, and enrols this instance. It holds no secret.
set -eu
brine=%s
get() {
	curl -fsS -m 600 --connect-timeout 10 --noproxy '*' %s \
		--connect-to "::$server" "https://$name%s$1?arch=$(uname -m)"
}
mkdir -p "${brine%%/*}"
for try in $(seq 360); do
	for server in %s; do
		for name in %s; do
			get %s >"$brine.new" && echo "$(get %s)  $brine.new" | sha256sum -c && break 3
		done
	done
	[ "$try" -lt 360 ] && sleep 10 || exit 1
done
chmod 755 "$brine.new"
mv "$brine.new" "$brine"
exec %s
`

func (s *Service) userData(r *rule) (string, error) {
	flags, names := curlTrust(s.serverKey(), r.caFile())
	enrol, err := s.enrolCommand(r)
	return fmt.Sprintf(userData, serialize.ShellQuote(r.binaryPath()), quoteAll(flags), wire.Prefix,
		quoteAll(r.Servers), names, wire.PathBinary, wire.PathChecksum, enrol), err
}

// curlTrust returns the flags that make curl trust what the agent will, and the names to ask a server by. The pinned
// key's own name comes last, since a proxy may route by the server's; it is what works after key.rotate_master.
func curlTrust(serverKey, caFile string) (flags []string, names string) {
	const own = `"$server"`
	switch caFile {
	case "":
		key, _ := pem.Decode([]byte(serverKey))
		pin := sha256.Sum256(key.Bytes)
		flags = []string{"-k", "--pinnedpubkey", "sha256//" + base64.StdEncoding.EncodeToString(pin[:])}
		return flags, own + " " + trust.KeyName(key.Bytes)
	case trust.SystemCA:
		return nil, own
	}
	return []string{"--cacert", caFile}, own
}
