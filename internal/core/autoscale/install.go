package autoscale

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/join"
	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// installTimeout keeps one try within what River allows a job.
const installTimeout = 4 * time.Minute

// InstallArgs asks for an instance's agent to be installed over SSH.
type InstallArgs struct {
	Instance string `json:"instance"`
}

// Kind implements river.JobArgs.
func (InstallArgs) Kind() string { return "autoscale_install" }

func needsInstall(instance store.Instance) bool {
	return isAwaited(instance) || isReplaced(instance) && !isOverdue(instance)
}

// Install makes one try. It returns how soon to make the next, or 0 once it has worked or the instance is given up on.
func (s *Service) Install(ctx context.Context, args InstallArgs) (again time.Duration, err error) {
	instance, err := s.store.Instance(ctx, args.Instance)
	if err != nil || !needsInstall(instance) || instance.Gone {
		return 0, err
	}
	if connected, err := s.hasConnected(ctx, instance); connected || err != nil {
		return 0, err
	}
	if isStopped(instance) {
		return 15 * time.Second, nil
	}
	problem := ""
	if err := s.install(ctx, instance); ctx.Err() != nil {
		return 0, ctx.Err()
	} else if err != nil {
		problem, again = "ssh: "+strings.TrimPrefix(err.Error(), "ssh: "), min(max(time.Since(instance.PhaseSince)/10,
			time.Second), 15*time.Second)
	}
	if problem == instance.Problem {
		return again, nil
	}
	_, err = s.update(ctx, instance.ID, func(c *change) error {
		if needsInstall(c.Instance) {
			c.Problem = problem
		}
		return nil
	})
	return again, err
}

func (s *Service) installer(r *rule) join.Installer {
	return join.Installer{Install: r.Install, Servers: r.Servers, ServerKey: s.serverKey()}
}

// install may be cut off anywhere and run again. The agent makes its own key, so the private half never travels.
func (s *Service) install(ctx context.Context, instance store.Instance) error {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	r, err := s.ruleFor(ctx, instance.Account, instance.Region, instance.Group)
	if err != nil || r == nil || r.login == nil {
		return err
	}
	remote, err := s.logIn(ctx, r, instance)
	if err != nil {
		return err
	}
	if err := s.upload(remote, r); err != nil {
		return fmt.Errorf("copying brine: %w", err)
	}
	enrol, err := s.installer(r.forInstance(instance)).EnrolCommand()
	if err != nil {
		return err
	}
	publicKey, err := remote.run(enrol+" --show-key", nil)
	if err != nil {
		return fmt.Errorf("making the agent's key: %w", err)
	}
	if publicKey, err = s.checkKey(ctx, instance.ID, publicKey); err != nil {
		return err
	}
	if instance, err = s.update(ctx, instance.ID, func(c *change) error { return c.accept(publicKey) }); err != nil {
		return err
	}
	_, err = remote.run(enrol+" --id "+serialize.ShellQuote(instance.Agent), nil)
	return err
}

// forInstance has the agent of a Spot instance watch for notices, as one does that enrols by itself.
func (r *rule) forInstance(instance store.Instance) *rule {
	own := *r
	if isSpot(instance) {
		own.Install.Settings = value.DictOf(wire.SpotNoticesSetting, true)
		own.Install.Settings.Update(r.Install.Settings)
	}
	return &own
}

func (s *Service) logIn(ctx context.Context, r *rule, instance store.Instance) (*connection, error) {
	host := instance.Grain.GetString(r.login.Address)
	if host == "" {
		return nil, errors.Join(fmt.Errorf("it has no %s", r.login.Address), s.lookAgain(ctx, r, instance.ID))
	}
	remote, err := r.login.open(ctx, host, instance.HostKey)
	if err != nil {
		return nil, err
	}
	// Once an instance has ended, its address may be another machine's.
	seen, err := r.api.Instance(ctx, instance.ID)
	if err != nil {
		return nil, err
	} else if seen == nil || seen.Ended() || grainOf(instance, *seen).GetString(r.login.Address) != host {
		return nil, fmt.Errorf("EC2 no longer lists it at %s", host)
	}
	_, err = s.update(ctx, instance.ID, func(c *change) error {
		c.HostKey = remote.hostKey
		return nil
	})
	return remote, err
}

func (s *Service) lookAgain(ctx context.Context, r *rule, id string) error {
	seen, err := r.api.Instance(ctx, id)
	if seen != nil {
		_, err = s.observe(ctx, sighting{Instance: *seen, rule: r}, nil)
	}
	return err
}

func (s *Service) upload(remote *connection, r *rule) error {
	printed, err := remote.run("uname -m", nil)
	if err != nil {
		return err
	}
	// A login script may have printed something first.
	binary, err := s.hosts.Binary(printed[strings.LastIndexByte(printed, '\n')+1:])
	if err != nil {
		return err
	}
	defer binary.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, binary)
	if err != nil {
		return err
	}
	prelude := fmt.Sprintf(`brine=%s; fits() { echo "%x  $1" | sha256sum -c; }; `,
		serialize.ShellQuote(r.Install.BinaryPath()), hash.Sum(nil))
	if _, err := remote.run(prelude+`fits "$brine"`, nil); err == nil {
		return nil
	}
	_, err = remote.run(
		prelude+`mkdir -p "${brine%/*}"; cat >"$brine.new"; fits "$brine.new"; chmod 755 "$brine.new"; `+
			`"$brine.new" version >/dev/null; mv "$brine.new" "$brine"`,
		io.NewSectionReader(binary, 0, size))
	return err
}
