package join

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"path"
	"strings"

	"github.com/brine-sh/brine/internal/data/jointoken"
	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/trust"
)

// Install says where an agent goes on its host, and how it is started.
type Install struct {
	_ struct{} `under:"autoscale:ENTRY" prefix:"install:"`

	BinDir    string      `arg:"bin_dir" default:"/usr/local/bin" help:"The folder for the executable."`
	ConfigDir string      `arg:"config_dir" default:"/etc/brine" help:"The agent's config folder."`
	Settings  *value.Dict `arg:"settings" help:"More settings for the agent, such as server_ca behind a balancer that ends TLS."`
	Start     string      `arg:"start" help:"A command that starts the agent, in place of a systemd unit."`
}

// BinaryPath is where brine goes.
func (i Install) BinaryPath() string { return path.Join(i.BinDir, "brine") }

// caFile is the agent's server_ca. With it the key is not pinned: a balancer that ends TLS shows its own.
func (i Install) caFile() string { return trust.CAFile(i.Settings.GetString("server_ca"), i.ConfigDir) }

// Installer writes the shell that makes a host an agent of some servers.
type Installer struct {
	Install
	// Servers are host:port, and ServerKey is their key as a PEM block.
	Servers   []string
	ServerKey string
}

// EnrolCommand returns the line that runs `brine enrol` for an EC2 instance.
func (i Installer) EnrolCommand() (string, error) {
	if i.caFile() != "" {
		return i.enrolCommand()
	}
	return i.enrolCommand("--server-finger", wire.Fingerprint(i.ServerKey))
}

func (i Installer) enrolCommand(flags ...string) (string, error) {
	words := append([]string{i.BinaryPath(), "enrol", "-c", i.ConfigDir}, flags...)
	for _, server := range i.Servers {
		words = append(words, "--server", server)
	}
	if i.Settings.Len() > 0 {
		settings, err := value.ToJSON(i.Settings, value.JSONOptions{})
		if err != nil {
			return "", err
		}
		words = append(words, "--settings", string(settings))
	}
	if i.Start != "" {
		words = append(words, "--start", i.Start)
	}
	return quoteAll(words), nil
}

// UserData returns a launch template's script. It keeps trying for an hour, since nobody will run it again.
func (i Installer) UserData() (string, error) {
	const heading = "#!/bin/sh\n# Installs brine's agent from the server, and enrols this instance. It holds no secret.\n"
	enrol, err := i.EnrolCommand()
	return heading + i.fill(script, 360, enrol) + "\n", err
}

// Line returns the same script as one line to paste, which tries once. The shell's own echo passes the token on, so
// neither a list of processes nor sudo's log shows it.
func (i Installer) Line(token jointoken.Token) (string, error) {
	enrol, err := i.enrolCommand("--join")
	shell := "sh"
	if i.Start == "" {
		shell = "$(test -w /etc || echo sudo) sh"
	}
	line := strings.NewReplacer("\t", "", "{\n", "{ ", "do\n", "do ", "\\\n", "", "\n", "; ").Replace(script)
	return fmt.Sprintf("echo %s | %s -c %s",
		serialize.ShellQuote(token.Text()), shell, serialize.ShellQuote(i.fill(line, 1, enrol))), err
}

const script = `set -eu
brine=%s tries=%d
get() {
	curl -fsS -m 600 --connect-timeout 10 --noproxy "*" %s \
		--connect-to "::$server" "https://$name%s$1?arch=$(uname -m)"
}
mkdir -p "${brine%%/*}"
while :; do
	for server in %s; do
		for name in %s; do
			get %s >"$brine.new" && echo "$(get %s)  $brine.new" | sha256sum -c && break 3
		done
	done
	tries=$((tries - 1))
	[ $tries -gt 0 ] && sleep 10 || exit 1
done
chmod 755 "$brine.new"
"$brine.new" version >/dev/null
mv "$brine.new" "$brine"
exec %s`

func (i Installer) fill(script string, tries int, enrol string) string {
	flags, names := curlTrust(i.ServerKey, i.caFile())
	return fmt.Sprintf(script, serialize.ShellQuote(i.BinaryPath()), tries, quoteAll(flags), wire.Prefix,
		quoteAll(i.Servers), names, wire.PathBinary, wire.PathChecksum, enrol)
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

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = serialize.ShellQuote(word)
	}
	return strings.Join(quoted, " ")
}
