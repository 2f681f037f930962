package agent

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/engine"
	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/trust"
)

type settings struct {
	_ struct{} `topic:"connection" by:"agent"`

	Master       any    `arg:"master,required" help:"The server's name or address, or a list of them. Each may end in ':port'. The agent stays with one until that fails."`
	MasterPort   int    `arg:"master_port" default:"4506" help:"The server's ret_port."`
	MasterType   string `arg:"master_type" help:"With 'disable', the agent runs its schedule and beacons without a server, and their events and results go nowhere. 'str', 'failover' and 'distributed' all do the same."`
	RandomMaster bool   `arg:"random_master" alias:"master_shuffle" help:"Try the servers in a random order, which spreads the agents over them."`
	ServerFinger string `arg:"server_finger" help:"The fingerprint of the server's key, as 'brine key -F' prints it. The agent trusts only that key and its successors. With neither this nor server_ca, it trusts the first server that answers."`
	MasterFinger string `arg:"master_finger" help:"Salt's name for server_finger. The fingerprint of a Salt master's key works too, once 'brine migrate' has imported that master."`
	ServerCA     string `arg:"server_ca" help:"A PEM file of authorities that vouch for the name in 'master', or 'system' for the machine's own. A relative path starts at the config folder. Use it behind a balancer that ends TLS. With server_finger too, both must hold."`

	FileClient     string   `arg:"file_client" topic:"files" help:"With 'local', states and pillar come from this machine. The agent still takes jobs, and salt-call uses no server."`
	MasterAnyway   bool     `arg:"use_master_when_local" topic:"files" help:"Let salt-call use the server although file_client is 'local'."`
	SaltEnv        string   `arg:"saltenv"`
	PillarEnv      string   `arg:"pillarenv"`
	MaxResultBytes int      `arg:"max_result_size" default:"16777216" topic:"jobs" help:"The size in bytes (16 MiB, and at least 1,024) past which a result's longest strings are cut. It also bounds an event; one from salt-call may have half."`
	BootID         fileText `arg:"boot_id_file" topic:"jobs" unset:"the kernel's boot id" help:"A file whose text changes with each boot, by which salt.reboot knows a new one. Set it where the kernel's id does not change, as in a container."`

	_ struct{} `topic:"jobs" by:"agent"`

	StartGrains   any     `arg:"start_event_grains" help:"The grains to put in the event salt/minion/ID/start."`
	StartupStates string  `arg:"startup_states" help:"What to apply once at each start, ahead of any job: 'highstate', 'sls' or 'top'."`
	SLSList       any     `arg:"sls_list" help:"The states for 'startup_states: sls'."`
	TopFile       string  `arg:"top_file" help:"The top file for 'startup_states: top'."`
	MineEnabled   bool    `arg:"mine_enabled" default:"true" topic:"mine" help:"Run mine_functions on a timer."`
	MineMinutes   float64 `arg:"mine_interval" default:"60" topic:"mine" help:"Minutes between updates of the mine."`
	MineRecorded  bool    `arg:"mine_return_job" topic:"mine" help:"Show those updates in the job history."`
	GrainsMinutes float64 `arg:"grains_refresh_every" topic:"grains" help:"Minutes between refreshes of the grains and the pillar, or 0 for none."`

	FreshGrains    bool `arg:"grains_refresh_pre_exec" topic:"grains" help:"Refresh the grains before each job."`
	MaxJobs        int  `arg:"process_count_max" unset:"no limit" help:"How many jobs run at once; the rest wait. State runs, which have their own queue, and the functions of 'saltutil' and 'agent' do not count."`
	OrderedReturns bool `arg:"multifunc_ordered" help:"Give the returns of a job of several functions as a list, and not by name."`
	AutosignGrains any  `arg:"autosign_grains" topic:"keys" help:"The grains to offer with the key, for autosign_grains_dir."`
	SpotNotices    bool `arg:"spot_notices" topic:"autoscale" help:"Ask EC2's metadata service for Spot notices, every 5 seconds. Enrolment on EC2 sets it. Without it the agent never asks that service."`
	LegacyStart    bool `arg:"enable_legacy_startup_events" default:"true" help:"Fire minion_start as well as salt/minion/ID/start."`
}

// fileText is what a file that a setting names holds.
type fileText string

// UnmarshalValue implements decl.Unmarshaler.
func (f *fileText) UnmarshalValue(path any) error {
	text, err := charset.ReadFile(value.Str(path))
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	*f = fileText(strings.TrimSpace(text))
	return nil
}

const smallestResultLimit = 1024

func readSettings(cfg *config.Config) (settings, error) {
	s, err := config.Read[settings](cfg)
	if err != nil {
		return s, err
	}
	if err := wire.CheckID(cfg.ID); err != nil {
		return s, fmt.Errorf("%s: %w", cfg.Where("id"), err)
	}
	if s.MaxResultBytes < smallestResultLimit {
		return s, fmt.Errorf("%s: max_result_size must be at least %d", cfg.Where("max_result_size"), smallestResultLimit)
	}
	return s, nil
}

// CheckSettings returns each fault for which an agent would not start. It writes nothing, and asks no server.
func CheckSettings(cfg *config.Config, functions module.Resolver) []error {
	s, settingsErr := readSettings(cfg)
	if _, err := s.addresses(); settingsErr == nil && s.hasServer() && err != nil {
		settingsErr = fmt.Errorf("%s: %w", cfg.Where("master"), err)
	}
	_, hostErr := host.Local(cfg, functions, slog.New(slog.DiscardHandler))
	_, engineErr := engine.Read(cfg)
	return slices.DeleteFunc([]error{settingsErr, hostErr, engineErr}, func(err error) bool { return err == nil })
}

func (s settings) hasServer() bool  { return s.MasterType != "disable" }
func (s settings) localFiles() bool { return s.FileClient == "local" }

func (s settings) addresses() (addresses []string, err error) {
	for _, server := range value.Strings(s.Master) {
		name, port, err := net.SplitHostPort(server)
		if err != nil {
			name, port = strings.Trim(server, "[]"), strconv.Itoa(s.MasterPort)
		}
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || name == "" ||
			strings.ContainsAny(name, "/ ") {
			return nil, fmt.Errorf("master: %q with the port %s is not a server's address", server, port)
		}
		addresses = append(addresses, net.JoinHostPort(name, port))
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("master: %s names no server", value.Repr(s.Master))
	}
	if s.RandomMaster {
		rand.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
	}
	return addresses, nil
}

func (s settings) client(
	cfg *config.Config, grains module.GrainSource, retryLimit time.Duration, lasting bool, log *slog.Logger,
) (*remote.Client, error) {
	addresses, err := s.addresses()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.Where("master"), err)
	}
	// A key is tied to its id, so an id that came from the host's name must not follow a change of that name.
	if err := cfg.RememberID(); err != nil {
		log.Warn("cannot record the agent's id", "error", err)
	}
	options := remote.Options{
		ID: cfg.ID, Addresses: addresses, Identity: identity.In(cfg.DataDir()),
		Finger: cmp.Or(s.ServerFinger, s.MasterFinger), CAFile: trust.CAFile(s.ServerCA, cfg.Dir),
		SaltKeys: cfg.Opts.GetString("pki_dir"),
		CacheDir: cfg.CacheDir(), Grains: grains.Current, RetryLimit: retryLimit, Lasting: lasting, Log: log,
	}
	options.JoinToken = cfg.JoinToken
	options.AutosignGrains, options.NoLegacyStart = value.Strings(s.AutosignGrains), !s.LegacyStart
	if store, ok := grains.(interface{ SetTrusted(*value.Dict) }); ok {
		options.SetTrustedGrains = store.SetTrusted
	}
	return remote.New(options)
}
