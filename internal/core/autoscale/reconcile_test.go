package autoscale

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const theInstance = "i-0123456789abcdef0"

// bench is a service on a real database, for what takes minutes or needs EC2 to misbehave. No River job runs by
// itself: the test takes each step.
type bench struct {
	*testing.T
	*Service
	// group is the instance's. It is not listed at all if state is "", and EC2 fails if that is "error".
	state, group string
	launched     time.Time
}

func newBench(t *testing.T, settings string, more ...string) *bench {
	b := &bench{T: t, state: "running", group: "web", launched: time.Now()}
	ec2 := httptest.NewServer(b)
	t.Cleanup(ec2.Close)
	for name, setting := range map[string]string{
		"AWS_ENDPOINT_URL_EC2": ec2.URL, "AWS_ENDPOINT_URL_STS": ec2.URL, "AWS_ENDPOINT_URL": ec2.URL, "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, setting)
	}
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	key, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key"), pem.EncodeToMemory(key), 0o600))
	cfg := configOf(t, dir, "autoscale: [{groups: web, region: eu-west-1, bootstrap: ssh, ssh: {key_file: key}, "+
		settings+"}]\n"+
		strings.Join(more, "\n"))
	read, err := ReadSettings(t.Context(), cfg)
	require.NoError(t, err)
	db, err := store.Open(t.Context(), testdb.New(t), store.Options{}, log)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	known := roster.New(db, nil, nil, log)
	dispatcher := dispatch.New(dispatch.Parts{
		Store: db, Roster: known, BuiltInAgent: store.BuiltInAgent("server", "1"), Listener: b,
		BuiltIns: map[string]*module.Registry{wire.KindModule: module.NewRegistry(), wire.KindRunner: module.NewRegistry()},
	})
	agents, err := fleet.New(cfg, db, known, dispatcher, log)
	require.NoError(t, err)
	b.Service = New(Parts{Settings: read, Store: db, Roster: known, Dispatcher: dispatcher, Fleet: agents, Log: log})
	return b
}

func (b *bench) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.FormValue("Action") == "GetCallerIdentity":
		fmt.Fprint(
			w, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>1</Account></GetCallerIdentityResult></GetCallerIdentityResponse>")
	case b.state == "error":
		w.WriteHeader(http.StatusInternalServerError)
	case b.state == "":
		fmt.Fprint(w, "<DescribeInstancesResponse/>")
	default:
		fmt.Fprintf(w, `<DescribeInstancesResponse><reservationSet><item><instancesSet><item><instanceId>%s</instanceId>
			<instanceState><name>%s</name></instanceState><launchTime>%s</launchTime>
			<tagSet><item><key>aws:autoscaling:groupName</key><value>%s</value></item></tagSet>
			</item></instancesSet></item></reservationSet></DescribeInstancesResponse>`, theInstance, b.state,
			b.launched.Format(time.RFC3339), b.group)
	}
}

func (b *bench) instance() store.Instance {
	instance, err := b.store.Instance(b.Context(), theInstance)
	require.NoError(b, err)
	return instance
}

// round reconciles and tends, and returns the instance's phase.
func (b *bench) round() string {
	b.Reconcile(b.Context(), ReconcileArgs{b.rules[0].key()})
	_, err := b.Tend(b.Context(), TendArgs{theInstance, b.instance().Turn})
	require.NoError(b, err)
	return b.instance().Phase
}

// age lets an hour pass.
func (b *bench) age() {
	b.startedAt = b.startedAt.Add(-time.Hour)
	_, err := b.store.Pool().Exec(b.Context(), `UPDATE instances SET phase_since = phase_since - interval '1h',
		missing_since = missing_since - interval '1h', drain_since = drain_since - interval '1h'`)
	require.NoError(b, err)
}

func (b *bench) accept(key string) error {
	_, err := b.update(b.Context(), theInstance, func(c *change) error { return c.accept(key) })
	return err
}

func (b *bench) connect() {
	require.NoError(b, b.accept("key"))
	require.NoError(b, b.fleet.Link(b.instance().Agent, "key").Hello(b.Context(), wire.Hello{Session: "1"}))
}

func TestOnlyALongAbsenceMeansGone(t *testing.T) {
	b := newBench(t, "configure: false")
	b.round()
	b.connect()
	for _, b.state = range []string{"running", "", "running", "", "error", "error", "stopped", ""} {
		assert.Equal(t, store.InstanceConfigured, b.round(), b.state)
		b.age()
	}
	assert.Equal(t, store.InstanceTerminated, b.round())
	b.state = "running"
	assert.Equal(t, store.InstanceTerminated, b.round(), "nothing revives it")
	keys, err := b.fleet.Keys(t.Context())
	require.NoError(t, err)
	assert.Empty(t, keys)
}

func TestAnInstanceThatLeavesItsGroupIsStillWatched(t *testing.T) {
	b := newBench(t, "")
	b.round()
	b.group = "unlisted"
	assert.Equal(t, store.InstanceLaunching, b.round())
	b.state = "terminated"
	assert.Equal(t, store.InstanceTerminated, b.round())
}

func TestWhatRanBeforeItsRuleIsLeftAlone(t *testing.T) {
	b := newBench(t, "")
	b.launched = b.launched.Add(-time.Hour)
	assert.Equal(t, store.InstanceUnmanaged, b.round())
	again, err := b.Install(t.Context(), InstallArgs{theInstance})
	require.NoError(t, err)
	assert.Zero(t, again)
	_, err = b.enrolAgain(&module.Call{Context: t.Context()}, instanceArgs{theInstance})
	require.NoError(t, err)
	assert.Equal(t, store.InstanceLaunching, b.round())
}

func TestAStoppedInstanceIsNotLateAndAStartRenewsItsTime(t *testing.T) {
	b := newBench(t, "")
	b.state = "stopped"
	b.round()
	b.age()
	assert.Equal(t, store.InstanceLaunching, b.round())
	b.state, b.launched = "running", b.launched.Add(time.Minute)
	assert.Equal(t, store.InstanceLaunching, b.round())
	b.age()
	assert.Equal(t, store.InstanceFailed, b.round())
}

func TestRacesGiveOneKeyAndOneFirstJob(t *testing.T) {
	b := newBench(t, "")
	b.round()
	var racers sync.WaitGroup
	refusals := make([]error, 12)
	for i := range refusals {
		racers.Go(func() { refusals[i] = b.accept(fmt.Sprint("key ", i)) })
	}
	racers.Wait()
	for i, refusal := range refusals {
		assert.Equal(t, b.instance().PublicKey == fmt.Sprint("key ", i), refusal == nil)
	}
	require.NoError(t, b.fleet.Link(theInstance, "").Hello(t.Context(), wire.Hello{Session: "1"}))
	for range 12 {
		racers.Go(func() { b.round() })
	}
	racers.Wait()
	jobs, err := b.store.Jobs(t.Context(), store.JobFilter{})
	require.NoError(t, err)
	require.Len(t, jobs, 1)
	assert.Equal(t, []string{jobs[0].JID}, b.instance().JIDs)
}

func TestADrainThatHangsKeepsNoKey(t *testing.T) {
	b := newBench(t, "drain: slow")
	b.round()
	b.connect()
	assert.Equal(t, store.InstanceConfiguring, b.round())
	b.state = "terminated"
	assert.Equal(t, store.InstanceConfiguring, b.round())
	b.age()
	b.round()
	assert.Equal(t, store.InstanceTerminated, b.round())
	open, err := b.store.Jobs(t.Context(), store.JobFilter{Open: true})
	require.NoError(t, err)
	assert.Empty(t, open)
}

func TestAnIDThatAnyoneCouldClaimIsNotAdopted(t *testing.T) {
	for setting, phase := range map[string]string{
		"auto_accept: False": store.InstanceAdopted, "auto_accept: True": store.InstanceUnmanaged,
	} {
		b := newBench(t, "", setting)
		b.launched = b.launched.Add(-time.Hour)
		_, err := b.fleet.ChangeKeys(t.Context(), fleet.KeyChange{
			Keys: []fleet.ListedKey{{Agent: "web-" + theInstance, PublicKey: "key"}}, To: wire.KeyAccepted,
		})
		require.NoError(t, err)
		assert.Equal(t, phase, b.round(), setting)
	}
}

func TestAnOldInstanceEnrolsOnlyOnceAnOperatorAsks(t *testing.T) {
	b := newBench(t, "")
	b.launched = b.launched.Add(-24 * time.Hour)
	b.round()
	enrol := func() error {
		seen := sighting{Instance: awsapi.Instance{LaunchTime: b.launched}}
		_, err := b.update(t.Context(), theInstance, func(c *change) error { return c.acceptIfExpected(seen, "key") })
		return err
	}
	require.ErrorContains(t, enrol(), "autoscale.enrol")
	_, err := b.enrolAgain(&module.Call{Context: t.Context()}, instanceArgs{theInstance})
	require.NoError(t, err)
	require.NoError(t, enrol())
}
