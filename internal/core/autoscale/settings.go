package autoscale

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/core/join"
	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/sys/awsapi"
)

// The ways to enrol.
const (
	byUserData = "user-data"
	bySSH      = "ssh"
)

type serverSettings struct {
	_ struct{} `topic:"autoscale" by:"server"`

	Rules []ruleSettings `arg:"autoscale" help:"A list of entries for the Auto Scaling groups to look after. The first entry that lists a group applies."`
	_     struct{}       `arg:"ec2.autoscale" help:"The setting of the ec2-autoscale-reactor formula. Only 'brine check' reads it, to print the settings that replace it."`
}

// ruleSettings is one entry of the setting autoscale.
type ruleSettings struct {
	_ struct{} `under:"autoscale:ENTRY"`

	Groups     []string `arg:"groups,required" help:"The groups' names, or globs."`
	Region     string   `arg:"region,required" help:"Their region, such as us-east-1."`
	Role       string   `arg:"role_arn" help:"A role to assume, for another account."`
	ExternalID string   `arg:"external_id" help:"What that role's trust policy asks for."`
	Name       string   `arg:"name" default:"$instance-id" help:"The agent's id, fixed at launch. $key or ${any-key} is a tag. If a tag is missing, or the name is taken or holds more than letters, digits and '._-', the instance's id is used."`
	Bootstrap  string   `arg:"bootstrap" default:"user-data" help:"How an instance enrols: 'user-data' or 'ssh'."`
	Servers    []string `arg:"server" unset:"'interface', or the host's name" help:"The server's address as instances reach it, or a list."`

	Certificate string       `arg:"identity_certificate" unset:"aws/REGION.pem" help:"For user-data in a region that is newer than brine: a file with the RSA-2048 certificate from the EC2 User Guide's page of AWS public certificates. A relative path starts at the config folder."`
	SSH         sshSettings  `arg:"ssh" default:"{}" help:"How the server logs in, for 'bootstrap: ssh'."`
	Install     join.Install `arg:"install" default:"{}" help:"How brine is installed on an instance."`

	Configure   bool     `arg:"configure" default:"true" help:"Whether a new instance gets a first job. With False, it counts as configured once it connects."`
	SLS         []string `arg:"sls" unset:"the highstate" help:"The states of the first job."`
	Orchestrate string   `arg:"orchestrate" help:"An orchestration to run as the first job, in place of 'sls'."`
	Drain       string   `arg:"drain" help:"An orchestration to run for an instance that leaves."`
	SaltEnv     string   `arg:"saltenv" help:"The environment of the first job and of the drain."`

	DrainOnRebalance bool `arg:"drain_on_rebalance" default:"true" help:"Whether a Spot rebalance recommendation starts the drain."`

	LaunchHook     string         `arg:"launch_hook" unset:"any" help:"The lifecycle hook that brine answers at a launch. Name it if other programs have hooks on the group."`
	TerminateHook  string         `arg:"terminate_hook" unset:"any" help:"The same for a termination."`
	Timeout        time.Duration  `arg:"timeout" default:"900" help:"Seconds to enrol, to connect and to drain, each. The count starts again when the server does."`
	Heartbeat      *time.Duration `arg:"heartbeat" unset:"up to a third of the hook's timeout" help:"Seconds between a lifecycle hook's heartbeats. Unless set, it is up to 15 if the server may not read the hook."`
	ReconcileEvery time.Duration  `arg:"reconcile_every" default:"60" help:"Seconds between comparisons with EC2."`
}

// rule is an entry, checked and ready for use.
type rule struct {
	ruleSettings
	api   *awsapi.Client
	name  template
	login *login
	// hooks holds each group's knownHooks.
	hooks *sync.Map
}

// key names the rule in the database.
func (r *rule) key() string {
	return strings.Join(append([]string{r.Region, r.Role}, r.Groups...), " ")
}

func (r *rule) covers(group string) bool {
	return group != "" && slices.ContainsFunc(r.Groups, func(pattern string) bool { return glob.Match(pattern, group) })
}

// Settings are the server's settings for autoscaling.
type Settings struct {
	rules []*rule
	hosts join.Settings
	// certificates check identity documents, by region.
	certificates map[string][]*x509.Certificate
}

// InUse tells whether any group is listed.
func (s *Settings) InUse() bool { return len(s.rules) > 0 }

// ReadSettings reads the settings, the files that they name and AWS's own settings. It asks nothing of the network.
func ReadSettings(ctx context.Context, cfg *config.Config) (*Settings, error) {
	s, err := readRules(cfg)
	if err != nil {
		return nil, err
	}
	// Rules share a client where they can, and with it a limit on calls.
	clients := map[[3]string]*awsapi.Client{}
	for _, r := range s.rules {
		access := [3]string{r.Region, r.Role, r.ExternalID}
		if clients[access] == nil {
			clients[access], err = awsapi.New(ctx, r.Region, awsapi.Role{ARN: r.Role, ExternalID: r.ExternalID})
		}
		if err != nil {
			return nil, err
		}
		r.api = clients[access]
	}
	return s, nil
}

// CheckSettings is ReadSettings for a machine that need not be set up for AWS.
func CheckSettings(cfg *config.Config) error {
	_, err := readRules(cfg)
	return err
}

func readRules(cfg *config.Config) (*Settings, error) {
	given, err := config.Read[serverSettings](cfg)
	if err != nil {
		return nil, err
	}
	s := &Settings{certificates: map[string][]*x509.Certificate{}}
	if s.hosts, err = join.ReadSettings(cfg); err != nil {
		return nil, err
	}
	for i, entry := range given.Rules {
		entry.Servers = s.hosts.Addresses(entry.Servers)
		if err := s.addRule(entry, cfg.Dir); err != nil {
			return nil, fmt.Errorf("%s: in 'autoscale', item %d: %w", cfg.Where("autoscale"), i+1, err)
		}
	}
	return s, nil
}

func (s *Settings) addRule(entry ruleSettings, configDir string) (err error) {
	if err := entry.check(); err != nil {
		return err
	}
	r := &rule{ruleSettings: entry, hooks: &sync.Map{}}
	if slices.ContainsFunc(s.rules, func(earlier *rule) bool { return earlier.key() == r.key() }) {
		return errors.New("an earlier item lists the same groups")
	}
	if r.name, err = parseTemplate(entry.Name); err != nil {
		return err
	}
	if entry.Bootstrap == bySSH {
		r.login, err = newLogin(entry.SSH, configDir)
	} else {
		err = s.addCertificates(entry, configDir)
	}
	s.rules = append(s.rules, r)
	return err
}

func (s ruleSettings) check() error {
	switch {
	case len(s.Groups) == 0:
		return errors.New("groups names no group")
	case s.Region == "" || strings.Trim(s.Region, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return fmt.Errorf("'%s' is not a region, such as us-east-1", s.Region)
	case s.Bootstrap != byUserData && s.Bootstrap != bySSH:
		return fmt.Errorf("bootstrap must be user-data or ssh, not '%s'", s.Bootstrap)
	case len(s.SLS) > 0 && s.Orchestrate != "":
		return errors.New("give sls or orchestrate, not both")
	case !s.Configure && (len(s.SLS) > 0 || s.Orchestrate != ""):
		return errors.New("with configure: False, neither sls nor orchestrate would run")
	case s.ExternalID != "" && s.Role == "":
		return errors.New("external_id is only for role_arn")
	case min(s.Timeout, s.ReconcileEvery) < time.Second || s.Heartbeat != nil && *s.Heartbeat < time.Second:
		return errors.New("timeout, heartbeat and reconcile_every must each be at least 1")
	}
	return nil
}

// addCertificates takes the region's built-in certificate, and those of its file.
func (s *Settings) addCertificates(entry ruleSettings, configDir string) error {
	region := entry.Region
	builtIn, err := awsapi.PublicCertificate(region)
	if err != nil {
		return err
	} else if builtIn != nil {
		s.certificates[region] = append(s.certificates[region], builtIn)
	}
	path := under(configDir, cmp.Or(entry.Certificate, "aws/"+region+".pem"))
	text, err := charset.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && builtIn != nil && entry.Certificate == "":
		return nil
	case err != nil && builtIn != nil:
		return fmt.Errorf("identity_certificate, which %s does not need: %w", region, err)
	case err != nil:
		return fmt.Errorf("brine has no certificate for %s, so bootstrap: user-data needs identity_certificate, the "+
			"RSA-2048 one from the page \"AWS public certificates\" of the EC2 User Guide: %w", region, err)
	}
	// Text copied from a web page is often indented.
	var plain strings.Builder
	for line := range strings.Lines(text) {
		plain.WriteString(strings.TrimSpace(line) + "\n")
	}
	block, rest := pem.Decode([]byte(plain.String()))
	if block == nil {
		return fmt.Errorf("%s holds no PEM certificate", path)
	}
	for ; block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err == nil {
			err = awsapi.CheckIdentityCertificate(certificate)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		s.certificates[region] = append(s.certificates[region], certificate)
	}
	return nil
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// ruleFor returns the first rule for a group of an account and region, or nil.
func (s *Settings) ruleFor(ctx context.Context, account, region, group string) (*rule, error) {
	for _, r := range s.rules {
		if r.Region != region || !r.covers(group) {
			continue
		}
		if own, err := r.api.Account(ctx); err != nil {
			return nil, err
		} else if own == account {
			return r, nil
		}
	}
	return nil, nil
}
