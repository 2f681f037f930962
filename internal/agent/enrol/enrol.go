// Package enrol is what a new host does once it has brine: it gets its name, writes its settings and starts the
// agent.
package enrol

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/jointoken"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/trust"
)

// retryLimit outlasts a server's outage, and the minutes for which EC2 may not list a new instance.
const retryLimit = time.Hour

const unitName = "brine-agent.service"

// Options say how a host joins.
type Options struct {
	// ConfigDir is made if it is missing.
	ConfigDir string
	// Servers are host:port, and Finger is the fingerprint of their key. It may be "" if Settings have server_ca.
	Servers []string
	Finger  string
	// Settings are the agent's other settings.
	Settings *value.Dict
	// ID is given by a server that has accepted the key already. Without it the host proves itself: by Token, or else
	// as an EC2 instance.
	ID    string
	Token jointoken.Token
	// Start is a shell command that starts the agent. Without it, systemd does.
	Start string
	Log   *slog.Logger
}

// PublicKey returns the agent's key, and makes one if there is none.
func (o Options) PublicKey() (string, error) {
	cfg, err := o.config()
	if err != nil {
		return "", err
	}
	return identity.In(cfg.DataDir()).PublicKey()
}

func (o Options) config() (*config.Config, error) {
	if err := os.MkdirAll(filepath.Join(o.ConfigDir, "minion.d"), 0o755); err != nil {
		return nil, err
	}
	return config.LoadWith(config.Agent, o.ConfigDir, o.Settings)
}

// Run enrols, starts the agent and returns its id. It may be run again.
func (o Options) Run(ctx context.Context) (id string, err error) {
	cfg, err := o.config()
	if err != nil {
		return "", err
	}
	// Found later, this would have spent the token.
	if _, err := exec.LookPath("systemctl"); err != nil && o.Start == "" {
		return "", errors.New("this machine has no systemd: give the command that starts the agent as start, under install")
	}
	given := value.DictOf("id", o.ID)
	if o.ID == "" {
		if given, err = o.prove(ctx, cfg); err != nil {
			return "", err
		}
	}
	id = given.GetString("id")
	settings := given.Clone()
	settings.Update(o.Settings)
	settings.Update(value.DictOf("id", id, "master", o.Servers))
	if o.Finger != "" {
		settings.Set("server_finger", o.Finger)
	}
	text, err := yaml.Dump(settings, yaml.DumpOptions{Style: yaml.Block})
	if err != nil {
		return "", err
	}
	path := filepath.Join(o.ConfigDir, "minion.d", "enrolment.conf")
	earlier, _ := os.ReadFile(path) // At first there is none.
	if err := atomicfile.Write(path, []byte(text), 0o600); err != nil {
		return "", err
	}
	if o.Start != "" {
		return id, run(ctx, "/bin/sh", "-c", o.Start)
	}
	// A host that joins by a token may run an agent with other settings. On a mere repeat, a restart would cut off the
	// first state run.
	return id, startUnit(ctx, cfg, o.Token.ID != "" && string(earlier) != text)
}

// prove has the server accept the key, and returns the agent's id among the settings that follow from that.
func (o Options) prove(ctx context.Context, cfg *config.Config) (*value.Dict, error) {
	if o.Token.ID != "" {
		return o.join(ctx, cfg)
	}
	client, err := remote.New(o.clientOptions(cfg))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return proveOnEC2(ctx, client)
}

func (o Options) clientOptions(cfg *config.Config) remote.Options {
	return remote.Options{
		ID: wire.Enrolling, Addresses: o.Servers, Identity: identity.In(cfg.DataDir()), RetryLimit: retryLimit, Log: o.Log,
		Finger: o.Finger, CAFile: trust.CAFile(o.Settings.GetString("server_ca"), o.ConfigDir),
	}
}

// The unit's KillMode leaves alone the daemons that states have started.
const unit = `[Unit]
Description=brine agent
Wants=network-online.target
After=network-online.target

[Service]
ExecStart=%q agent -c %q
Restart=always
RestartSec=2
KillMode=process

[Install]
WantedBy=multi-user.target
`

// The package installs this file too.
//
//go:embed needrestart.conf
var needrestartRule []byte

func startUnit(ctx context.Context, cfg *config.Config, restart bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	path := filepath.Join(cfg.Dir, unitName)
	if err := atomicfile.Write(path, fmt.Appendf(nil, unit, self, cfg.Dir), 0o644); err != nil {
		return err
	}
	// It is written even where needrestart is missing, since a state may install that.
	rules := cfg.Path("/etc/needrestart/conf.d")
	if err := os.MkdirAll(rules, 0o755); err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(rules, "brine-agent.conf"), needrestartRule, 0o644); err != nil {
		return err
	}
	if err := run(ctx, "systemctl", "enable", path); err != nil {
		return err
	}
	if restart {
		return run(ctx, "systemctl", "restart", unitName)
	}
	return run(ctx, "systemctl", "start", unitName)
}

// run gives a command a file to write to: a daemon that it leaves behind would hold a pipe, or an SSH session, open.
func run(ctx context.Context, argv ...string) error {
	printed, err := os.CreateTemp("", "brine-enrol-")
	if err != nil {
		return err
	}
	defer os.Remove(printed.Name())
	defer printed.Close()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Stdout, command.Stderr = printed, printed
	if err := command.Run(); err != nil {
		text, _ := os.ReadFile(printed.Name()) // The error stands without it.
		return fmt.Errorf("cannot start the agent: %s: %w: %.2000s", strings.Join(argv, " "), err, text)
	}
	return nil
}
