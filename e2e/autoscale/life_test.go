package autoscale_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// bridged is an event as EventBridge puts it into a queue.
func (w world) bridged(source, kind string, detail object) string {
	return jsonOf(w.t, object{
		"version": "0", "id": rand.Text(), "source": source, "detail-type": kind, "account": account, "region": region,
		"time": time.Now().UTC().Format(time.RFC3339), "detail": detail,
	})
}

func (w world) replacing(h *hold, group, direction string) string {
	return w.bridged("aws.autoscaling", "EC2 Instance-"+direction+" Lifecycle Action", object{
		"AutoScalingGroupName": group, "EC2InstanceId": h.instance, "LifecycleHookName": h.hook,
		"LifecycleActionToken": h.token, "Origin": "AutoScalingGroup", "Destination": "AutoScalingGroup",
		"Action": "ReplaceRootVolume",
	})
}

func (w world) bootSpot(group, instance string) *metadata {
	m := w.startMetadata(w.document("aws", account, instance, "-nocerts"))
	m.items.Store("meta-data/instance-life-cycle", "spot")
	w.bootWith(group, m)
	return m
}

// wipe leaves of an instance's disk what its launch template puts there.
func (w world) wipe(group string) {
	w.killAgent(group)
	script := w.Read(group + "/user-data")
	require.NoError(w.t, os.RemoveAll(w.Path(group)))
	w.Write(group+"/user-data", script)
}

func (w world) wholeLife(q *queues) {
	t := w.t
	instance, _ := w.launchProduction("spot")
	w.cloud.describeAlso(instance, "<instanceLifecycle>spot</instanceLifecycle>")
	finger := func() any { return harness.Dig(w.Wheel("key.finger", object{"match": instance}), "minions", instance) }
	w.cloud.locked(func() { w.cloud.zoneIsDown = true })
	joining := w.cloud.hold(instance, "join", "Pending:Wait")
	q.send(t, "fleet", w.envelope("spot", instance, joining.message())["Message"].(string))
	w.cloud.awaitHeartbeats(t, joining, 1)
	w.Write("spot/gate", "open")
	w.bootSpot("spot", instance)
	assert.Equal(t, []string{"CONTINUE"}, w.cloud.awaitResult(t, joining))
	w.cloud.locked(func() { w.cloud.zoneIsDown = false })
	first := finger()

	leaving := w.cloud.hold(instance, "leave", "ReplacingRootVolume:Wait")
	q.send(t, "fleet", w.replacing(leaving, "spot", "terminate"))
	assert.Equal(t, []string{"CONTINUE"}, w.cloud.awaitResult(t, leaving))
	assert.Contains(t, w.Read("spot/reasons"), "root_volume")
	w.wipe("spot")
	w.cloud.replaceRootVolume(t, instance)
	back := w.cloud.hold(instance, "join", "Pending:Wait")
	q.send(t, "fleet", w.replacing(back, "spot", "launch"))
	w.cloud.awaitHeartbeats(t, back, 2)
	assert.Equal(t, "launching", w.listed(instance)["phase"])
	m := w.bootSpot("spot", instance)
	w.AwaitFile("spot/runs", region)
	w.cloud.awaitHeartbeats(t, back, 3)
	w.Write("spot/gate", "open")
	assert.Equal(t, []string{"CONTINUE"}, w.cloud.awaitResult(t, back))
	assert.NotEqual(t, first, finger())

	deadline := time.Now().Add(100 * time.Second).UTC().Format(time.RFC3339)
	m.items.Store("meta-data/spot/instance-action", fmt.Sprintf(`{"action": "terminate", "time": %q}`, deadline))
	w.AwaitFile("spot/reasons", "interruption")
	q.send(t, "fleet", w.bridged("aws.ec2", "EC2 Spot Instance Interruption Warning",
		object{"instance-id": instance, "instance-action": "terminate"}))
	ending := w.cloud.hold(instance, "leave", "Terminating:Wait")
	q.send(t, "fleet", jsonOf(t, w.envelope("spot", instance, ending.message())))
	assert.Equal(t, []string{"CONTINUE"}, w.cloud.awaitResult(t, ending))
	w.cloud.terminate(t, instance)
	assert.Subset(t, w.steps(instance, "terminated"), []string{"replaced", "spot"})
	assert.Equal(t, "interruption "+deadline+"\n", w.Read("spot/reasons"), "one drain")
	assert.Equal(t, region+"a\n", w.Read("spot/runs"), "one highstate on this disk")
	assert.NotContains(t, w.accepted(), instance)
}

// stoppedMidway is a warm pool with no launch hook. The instance comes back as a Spot one, to save a boot.
func (w world) stoppedMidway(q *queues) {
	t := w.t
	instance, _ := w.launchProduction("pool")
	w.boot("pool", instance)
	w.AwaitFile("pool/runs", region)
	w.restartAgent("pool")
	w.awaitPhase(instance, "failed")
	w.Write("pool/gate", "open")
	w.cloud.describeAlso(instance, "<instanceLifecycle>spot</instanceLifecycle><launchTime>"+
		time.Now().Add(time.Second).UTC().Format(time.RFC3339)+"</launchTime>")
	w.Runner("autoscale.reconcile", nil)
	w.awaitPhase(instance, "configured")
	assert.Len(t, strings.Fields(w.Read("pool/runs")), 2)

	q.send(t, "fleet", w.bridged("aws.ec2", "EC2 Instance Rebalance Recommendation", object{"instance-id": instance}))
	w.AwaitFile("pool/reasons", "rebalance")
}

func (w world) doctor() {
	t := w.t
	w.cloud.launch(t, "quiet-2")
	for _, group := range []string{"quiet", "quiet-2"} {
		w.cloud.call(t, "autoscaling", "PutLifecycleHook", "", "AutoScalingGroupName", group, "LifecycleHookName", "join",
			"LifecycleTransition", "autoscaling:EC2_INSTANCE_LAUNCHING", "HeartbeatTimeout", "600", "DefaultResult", "ABANDON")
	}
	w.cloud.locked(func() { w.cloud.denied = "CompleteLifecycleAction" })
	defer w.cloud.locked(func() { w.cloud.denied = "" })
	result := harness.Spawn(t, harness.Command(t, "brine", "doctor", "-c", w.Path("etc"), "aws")).Wait()
	t.Log(result.Stdout)
	assert.NotZero(t, result.Code)
	for _, finding := range []string{
		`ok +queue +fleet can be read`,
		`ok +autoscale +seed\* in us-east-1`,
		`fault +autoscale +quiet-2 has no terminate hook named leave`,
		`fault +autoscale +the permission autoscaling:CompleteLifecycleAction is missing`,
		`warning +autoscale +web has no termination hook`,
	} {
		assert.Regexp(t, finding, result.Stdout)
	}
	assert.NotContains(t, result.Stdout, "Heartbeat")
}
