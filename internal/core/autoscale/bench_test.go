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
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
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
	state, group       string
	launched, attached time.Time
	volume, market     string
	// hook holds the instance in the state lifecycle, until it has one of the results.
	hook, lifecycle string
	results         []string
	// onAbandon is the group's retention policy, or "denied" if that may not be read.
	onAbandon string
}

func newBench(t *testing.T, settings string, more ...string) *bench {
	b := &bench{T: t, state: "running", group: "web", launched: time.Now(), volume: "vol-1"}
	b.attached = b.launched.Add(-48 * time.Hour)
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
	action := r.FormValue("Action")
	answer := func(format string, details ...any) {
		fmt.Fprintf(w, "<%sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, fmt.Sprintf(format, details...))
	}
	refuse := func(code string) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code></Error></ErrorResponse>", code)
	}
	switch {
	case action == "GetCallerIdentity":
		answer("<Account>1</Account>")
	case action == "DescribeAutoScalingInstances":
		answer(`<AutoScalingInstances><member><InstanceId>%s</InstanceId><LifecycleState>%s</LifecycleState></member>
			</AutoScalingInstances>`, theInstance, b.lifecycle)
	case action == "DescribeLifecycleHooks":
		answer(`<LifecycleHooks><member><LifecycleHookName>join</LifecycleHookName><HeartbeatTimeout>600</HeartbeatTimeout>
			</member></LifecycleHooks>`)
	case action == "DescribeAutoScalingGroups" && b.onAbandon == "denied":
		refuse("AccessDenied")
	case action == "DescribeAutoScalingGroups":
		answer(`<AutoScalingGroups><member><InstanceLifecyclePolicy><RetentionTriggers><TerminateHookAbandon>%s`+
			`</TerminateHookAbandon></RetentionTriggers></InstanceLifecyclePolicy></member></AutoScalingGroups>`, b.onAbandon)
	case action != "DescribeInstances" && r.FormValue("LifecycleHookName") != b.hook:
		refuse("ValidationError")
	case action == "RecordLifecycleActionHeartbeat":
		answer("")
	case action == "CompleteLifecycleAction":
		b.hook, b.lifecycle, b.results = "", "", append(b.results, r.FormValue("LifecycleActionResult"))
		answer("")
	case b.state == "error":
		w.WriteHeader(http.StatusInternalServerError)
	case b.state == "" && r.Form.Has("InstanceId.1"):
		refuse("InvalidInstanceID.NotFound")
	case b.state == "":
		fmt.Fprint(w, "<DescribeInstancesResponse/>")
	default:
		fmt.Fprintf(w, `<DescribeInstancesResponse><reservationSet><item><instancesSet><item><instanceId>%s</instanceId>
			<instanceState><name>%s</name></instanceState><launchTime>%s</launchTime>
			<tagSet><item><key>aws:autoscaling:groupName</key><value>%s</value></item></tagSet>
			<instanceLifecycle>%s</instanceLifecycle><rootDeviceName>/dev/xvda</rootDeviceName><blockDeviceMapping><item>
			<deviceName>/dev/xvda</deviceName><ebs><volumeId>%s</volumeId><attachTime>%s</attachTime></ebs>
			</item></blockDeviceMapping>
			</item></instancesSet></item></reservationSet></DescribeInstancesResponse>`, theInstance, b.state,
			timeText(b.launched), b.group, b.market, b.volume, timeText(b.attached))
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
	phase, _ := progressOf(b.instance())
	return phase
}

// age lets an hour pass.
func (b *bench) age() {
	b.startedAt = b.startedAt.Add(-time.Hour)
	_, err := b.store.Pool().Exec(b.Context(), `UPDATE instances SET phase_since = phase_since - interval '1h',
		missing_since = missing_since - interval '1h', drain_since = drain_since - interval '1h',
		disk = jsonb_set(disk, '{doubt,since}', to_jsonb(now() - interval '1h'))`)
	require.NoError(b, err)
}

func (b *bench) accept(key string) error {
	_, err := b.update(b.Context(), theInstance, func(c *change) error { return c.accept(key) })
	return err
}

func (b *bench) connect() { b.connectWith("key") }

func (b *bench) connectWith(key string) {
	require.NoError(b, b.accept(key))
	require.NoError(b, b.fleet.Link(b.instance().Agent, key).Hello(b.Context(), wire.Hello{Session: "1"}))
	b.presence(true)
}

func (b *bench) presence(online bool) {
	_, err := b.store.Pool().Exec(b.Context(), `UPDATE presence SET online = $1`, online)
	require.NoError(b, err)
}

func (b *bench) tell(told string, action store.LifecycleAction) {
	_, err := b.Notice(b.Context(), NoticeArgs{
		Told: told, Account: "1", Region: "eu-west-1", Group: b.group, Instance: theInstance, Action: action,
		Sent: time.Now(),
	}, 0)
	require.NoError(b, err)
}

// finish gives a job's one task its result.
func (b *bench) finish(jid string, success bool) {
	result := store.TaskResult{Result: wire.Result{Success: success}}
	require.NoError(b, b.store.Pool().QueryRow(b.Context(),
		`UPDATE tasks SET status = 'running', claimed_at = now() WHERE jid = $1 RETURNING id, agent`, jid,
	).Scan(&result.Task, &result.Agent))
	require.NoError(b, b.store.Write(b.Context(), func(tx *store.Tx) error {
		return b.dispatcher.StoreResults(b.Context(), tx, result)
	}))
}

func (b *bench) ping() (jid string) {
	prepared, err := b.dispatcher.Prepare(b.Context(), dispatch.Request{Function: "test.ping", Target: "*", Caller: user})
	require.NoError(b, err)
	require.NoError(b, b.store.Write(b.Context(), func(tx *store.Tx) error {
		jobs, err := b.dispatcher.Insert(tx, prepared)
		jid = jobs[0].JID
		return err
	}))
	return jid
}

func (b *bench) count(function string) (count int) {
	jobs, err := b.store.Jobs(b.Context(), store.JobFilter{})
	require.NoError(b, err)
	for _, job := range jobs {
		if job.Function == function {
			count++
		}
	}
	return count
}

func (b *bench) drainIsTold(key string) string {
	job, err := b.store.Job(b.Context(), b.instance().DrainJID)
	require.NoError(b, err)
	return value.Str(job.Kwargs.GetDict("pillar").GetDict("autoscale").Get(key))
}
