package autoscale

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/serialize"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const (
	dialTimeout  = 3 * time.Second
	loginTimeout = 30 * time.Second
	// An instance is not trusted to print little.
	largestOutput = 16 << 10
)

type sshSettings struct {
	_ struct{} `under:"autoscale:ENTRY" prefix:"ssh:"`

	User       string `arg:"user" default:"ec2-user" help:"The account to log in as."`
	KeyFile    string `arg:"key_file" help:"A file with a private key that has no passphrase."`
	Port       int    `arg:"port" default:"22" help:"The port of the instance's SSH server."`
	Address    string `arg:"address" default:"private_ip" help:"The address to connect to: private_ip, or public_ip, which needs known_hosts."`
	Sudo       *bool  `arg:"sudo" unset:"True, unless the user is root" help:"Whether commands go through 'sudo -n'."`
	KnownHosts string `arg:"known_hosts" help:"A file in OpenSSH's format that must vouch for the instance; @cert-authority lines work. Without it, the host key of the first login is trusted and kept."`
}

// login is how the server gets into a rule's instances.
type login struct {
	sshSettings
	key ssh.Signer
}

func newLogin(settings sshSettings, configDir string) (*login, error) {
	if settings.KeyFile == "" {
		return nil, errors.New("bootstrap: ssh needs key_file, under ssh")
	}
	if settings.Address != "private_ip" && settings.Address != "public_ip" {
		return nil, fmt.Errorf("address must be private_ip or public_ip, not '%s'", settings.Address)
	}
	if settings.Address == "public_ip" && settings.KnownHosts == "" {
		return nil, errors.New("address: public_ip needs known_hosts, since whoever answered there would be enrolled; " +
			"or use the private address, or bootstrap: user-data")
	}
	text, err := os.ReadFile(under(configDir, settings.KeyFile))
	if err != nil {
		return nil, err
	}
	l := &login{sshSettings: settings}
	if l.key, err = ssh.ParsePrivateKey(text); err != nil {
		return nil, fmt.Errorf("%s: %w", settings.KeyFile, err)
	}
	if l.Sudo == nil {
		l.Sudo = new(l.User != "root")
	}
	if l.KnownHosts != "" {
		l.KnownHosts = under(configDir, l.KnownHosts)
		_, err = knownhosts.New(l.KnownHosts)
	}
	return l, err
}

// connection is a login to one instance.
type connection struct {
	client  *ssh.Client
	sudo    bool
	hostKey string
}

// open logs in. The connection ends with ctx. kept is the host key of an earlier login, if there was one.
func (l *login) open(ctx context.Context, host, kept string) (*connection, error) {
	c := &connection{sudo: *l.Sudo}
	settings := &ssh.ClientConfig{User: l.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(l.key)}}
	settings.HostKeyCallback = func(name string, remote net.Addr, key ssh.PublicKey) error {
		c.hostKey = ssh.FingerprintSHA256(key)
		return l.checkHostKey(name, remote, key, kept)
	}
	address := net.JoinHostPort(host, strconv.Itoa(l.Port))
	socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	if settings.HostKeyAlgorithms, err = l.knownAlgorithms(address, socket.RemoteAddr()); err != nil {
		return nil, err
	}
	tooSlow := time.AfterFunc(loginTimeout, func() { _ = socket.Close() })
	defer tooSlow.Stop()
	secured, channels, requests, err := ssh.NewClientConn(socket, address, settings)
	if err != nil {
		return nil, err
	}
	c.client = ssh.NewClient(secured, channels, requests)
	return c, nil
}

// knownAlgorithms returns the kinds of host key that known_hosts can vouch for at an address, or nil for any. A host
// has several keys, and shows only the first kind that it is asked for.
func (l *login) knownAlgorithms(address string, remote net.Addr) (algorithms []string, _ error) {
	if l.KnownHosts == "" {
		return nil, nil
	}
	file, err := os.ReadFile(l.KnownHosts)
	if err != nil {
		return nil, err
	}
	// The refusal of a key that no host has lists the lines for the address.
	mismatch, listed := errors.AsType[*knownhosts.KeyError](l.checkHostKey(address, remote, l.key.PublicKey(), ""))
	if !listed {
		return nil, nil
	}
	lines := strings.Split(string(file), "\n")
	for _, known := range mismatch.Want {
		switch {
		case known.Line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[known.Line-1]), "@cert-authority"):
			algorithms = append([]string{
				ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01, ssh.CertAlgoECDSA521v01,
				ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01,
			}, algorithms...)
		case known.Key.Type() == ssh.KeyAlgoRSA:
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA)
		default:
			algorithms = append(algorithms, known.Key.Type())
		}
	}
	return algorithms, nil
}

func (l *login) checkHostKey(name string, remote net.Addr, key ssh.PublicKey, kept string) error {
	if l.KnownHosts != "" {
		// It is read each time, since something else may be adding new instances to it.
		check, err := knownhosts.New(l.KnownHosts)
		if err != nil {
			return err
		}
		return check(name, remote, key)
	}
	if found := ssh.FingerprintSHA256(key); kept != "" && found != kept {
		return fmt.Errorf("the host key is %s, and was %s at the first login", found, kept)
	}
	return nil
}

// run runs a script as root, and returns what it printed.
func (c *connection) run(script string, input io.Reader) (string, error) {
	session, err := c.client.NewSession()
	if err != nil {
		return "", err
	}
	defer session.Close()
	var printed, complained boundedBuffer
	session.Stdin, session.Stdout, session.Stderr = input, &printed, &complained
	command := "sh -ec " + serialize.ShellQuote(script)
	if c.sudo {
		command = "sudo -n " + command
	}
	if err := session.Run(command); err != nil {
		return "", fmt.Errorf("%w: %.500s", err, strings.TrimSpace(complained.kept.String()+printed.kept.String()))
	}
	return strings.TrimSpace(printed.kept.String()), nil
}

type boundedBuffer struct{ kept bytes.Buffer }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	b.kept.Write(data[:min(len(data), largestOutput-b.kept.Len())])
	return len(data), nil
}
