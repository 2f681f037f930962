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
	Master       any    `arg:"master,required" help:"The server's name or address, or a list of them. Each may end in :port."`
	MasterPort   int    `arg:"master_port" default:"4506" help:"The server's ret_port."`
	MasterType   string `arg:"master_type" help:"With disable, the agent runs its schedule and beacons without a server."`
	RandomMaster bool   `arg:"random_master" alias:"master_shuffle" help:"Try the servers in a random order."`
	ServerFinger string `arg:"server_finger" help:"The fingerprint that the server's key must have."`
	MasterFinger string `arg:"master_finger" help:"Salt's name for server_finger."`
	ServerCA     string `arg:"server_ca" help:"A PEM file of authorities that vouch for the server, or system for the machine's own."`

	FileClient     string   `arg:"file_client" help:"With local, states and pillar come from this machine."`
	MasterAnyway   bool     `arg:"use_master_when_local" help:"Let salt-call use the server although file_client is local."`
	SaltEnv        string   `arg:"saltenv" help:"The environment of state runs."`
	PillarEnv      string   `arg:"pillarenv" help:"The environment of the pillar."`
	MaxResultBytes int      `arg:"max_result_size" default:"16777216" help:"The size in bytes at which a result is cut."`
	BootID         fileText `arg:"boot_id_file" help:"A file that changes with each boot, where the kernel's does not, as in a container."`

	StartGrains   any     `arg:"start_event_grains" help:"The grains to put in the start event."`
	StartupStates string  `arg:"startup_states" help:"What to apply when the agent starts: highstate, sls or top."`
	SLSList       any     `arg:"sls_list" help:"The states for startup_states: sls."`
	TopFile       string  `arg:"top_file" help:"The top file for startup_states: top."`
	MineEnabled   bool    `arg:"mine_enabled" default:"true" help:"Run mine_functions on a timer."`
	MineMinutes   float64 `arg:"mine_interval" default:"60" help:"Minutes between updates of the mine."`
	MineRecorded  bool    `arg:"mine_return_job" help:"Show those updates in the job history."`
	GrainsMinutes float64 `arg:"grains_refresh_every" help:"Minutes between refreshes of the grains; 0 for none."`

	FreshGrains    bool `arg:"grains_refresh_pre_exec" help:"Refresh the grains before each job."`
	MaxJobs        int  `arg:"process_count_max" help:"How many jobs may run at once, beside a state run."`
	OrderedReturns bool `arg:"multifunc_ordered" help:"Give the returns of a job of several functions as a list."`
	AutosignGrains any  `arg:"autosign_grains" help:"The grains to offer with the key, for autosign_grains_dir."`
	SpotNotices    bool `arg:"spot_notices" help:"Watch EC2's metadata for Spot notices; enrolment on EC2 sets it."`
	LegacyStart    bool `arg:"enable_legacy_startup_events" default:"true" help:"Fire minion_start too."`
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
