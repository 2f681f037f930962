package autoscale_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func tree() map[string]string {
	return map[string]string{
		"tools/systemctl":       systemctl,
		"steps/.keep":           "",
		"salt/top.sls":          "base:\n  'G@aws:tags:class:production':\n    - production\n",
		"pillar/top.sls":        "base:\n  'aws:tags:class:production':\n    - match: grain\n    - production\n",
		"pillar/production.sls": "zone: {{ grains['aws']['zone'] }}\n",
		// The run lasts until the test opens the gate.
		"salt/production.sls": `
{% set home = '$ROOT/' ~ grains['aws']['group'] %}
mark:
  cmd.run:
    - name: echo {{ pillar['zone'] }} >> {{ home }}/runs; until [ -s {{ home }}/gate ] || [ ! -d $ROOT ]; do sleep 0.1; done; grep -q open {{ home }}/gate
`,
		"salt/first.sls": `
apply:
  salt.state:
    - tgt: {{ pillar['autoscale']['id'] }}
    - highstate: True
`,
		"salt/drain.sls": `
{% set instance = pillar['autoscale'] %}
note:
  cmd.run:
    - name: echo {{ instance['id'] }} {{ instance['alive'] }} {{ instance['destination'] }} >> $ROOT/{{ instance['group'] }}/drains
why:
  cmd.run:
    - name: echo {{ instance['reason'] }} {{ instance['deadline'] }} >> $ROOT/{{ instance['group'] }}/reasons
`,
		"salt/initialize.sls": "once:\n  cmd.run:\n    - name: echo run >> $ROOT/seed/runs\ninitialize:\n  grains.present:\n    - value: True\n",
		"reactor/seed.sls": `
first:
  cmd.state.sls:
    - tgt: {{ "{0} and not G@initialize:True".format(data['id']) }}
    - expr_form: compound
    - arg: [initialize]
`,
		"reactor/step.sls": `
note:
  runner.salt.cmd:
    - args:
      - fun: cmd.run
      - cmd: echo {{ tag.split('/')[-1] }} >> $ROOT/steps/{{ data['instance'] }}
      - python_shell: True
`,
	}
}

func (w world) rule(group string, own object) object {
	home := "$ROOT/" + group
	install := object{
		"bin_dir": home + "/bin", "config_dir": home + "/etc", "settings": object{
			"root_dir": home, "grains": object{"aws": "mine"},
		},
	}
	rule := object{"groups": []string{group + "*"}, "region": region,
		"identity_certificate": w.key("aws.pem"), "heartbeat": 1,
		"reconcile_every": 3600, "install": install}
	if own["bootstrap"] == "ssh" {
		rule["ssh"] = object{"user": harness.LoginName(w.t), "key_file": w.key("login"), "port": w.sshPort, "sudo": false,
			"known_hosts": w.key("known_hosts")}
		install["start"] = fmt.Sprintf("%s/bin/brine agent -c %[1]s/etc >>%[1]s/etc/log 2>&1 & echo $! >%[1]s/etc/pid",
			home)
	}
	maps.Copy(rule, own)
	return rule
}

func TestAutoscaling(t *testing.T) {
	w := world{t: t, cloud: startCloud(t), keys: t.TempDir(), sshPort: harness.FreePort(t)}
	harness.Program(t, "brine")
	w.makeKeys()
	w.serveSNS()
	balancer, q := w.newBalancer(), startQueues(t, w.cloud, "fleet")
	const name = "$environment-$hostname-$instance-id"
	w.Fleet = harness.Start(t, harness.Spec{Files: tree(), Server: object{
		"webhooks": object{
			"ec2/autoscale": object{"verify": "sns", "topics": []string{topic}},
			"bridge":        object{"verify": "bearer", "secret": "key"},
			"queued":        object{"verify": "sqs", "queue": queueARN("fleet")},
		},
		"reactor": []object{
			{"brine/autoscale/*": "$ROOT/reactor/step.sls"}, {"salt/minion/seed-*/start": "$ROOT/reactor/seed.sls"},
		},
		"autoscale": []object{
			w.rule("web", object{"name": name, "drain": "drain"}),
			w.rule("db", object{
				"name": name, "drain": "drain", "bootstrap": "ssh", "role_arn": "arn:aws:iam::" + account + ":role/brine",
			}),
			w.rule("frail", object{"name": name}),
			w.rule("quiet", object{
				"orchestrate": "first", "drain": "drain", "launch_hook": "join", "terminate_hook": "leave",
			}),
			w.rule("seed", object{"name": "seed-${instance-id}", "configure": false}),
			w.rule("slow", object{"timeout": 1, "sls": "production"}),
			w.rule("old", nil),
			w.rule("spot", object{"drain": "drain"}),
			w.rule("pool", object{"drain": "drain"}),
			w.rule("rotated", object{"configure": false}),
			w.balancedRule(balancer),
		},
	}})
	for _, scenario := range []struct {
		name string
		play func(world)
	}{
		{"by user data", world.byUserData},
		{"by ssh", world.bySSH},
		{"a first job is interrupted and retried", world.interrupted},
		{"messages are lost, and a warm pool takes the instance", world.withoutMessages},
		{"a start event and a grain", world.withStartEvent},
		{"an instance does not enrol in time", world.late},
		{"agents are adopted", world.adopted},
		{"what is forged or foreign changes nothing", world.forged},
		{"from a queue, through a new root volume, to a Spot drain", func(w world) { w.wholeLife(q) }},
		{"a stop in the first job, and a rebalance", func(w world) { w.stoppedMidway(q) }},
		{"the doctor names what is missing", world.doctor},
		{"through a balancer that ends TLS", func(w world) { w.throughBalancer(balancer) }},
		{"a script outlives the server's key", world.afterRotation},
	} {
		t.Run(scenario.name, func(t *testing.T) { scenario.play(w.in(t)) })
	}
}

func (w world) launchProduction(group string) (instance, name string) {
	instance = w.cloud.launch(w.t, group, "environment", "live", "hostname", group, "class", "production")
	return instance, "live-" + group + "-" + instance
}

func (w world) byTag(target string) any {
	return w.Low(object{
		"client": "local", "tgt": target, "tgt_type": "compound", "fun": "grains.get", "arg": []string{"aws:instance_id"},
	})
}

func (w world) byUserData() {
	t := w.t
	instance, name := w.launchProduction("web")
	joining := w.cloud.hold(instance, "join", "Pending:Wait")
	tried := w.notify("web", "", told("TEST_NOTIFICATION"))
	assert.Contains(t, w.CLI("brine", "trace", tried).Stdout, "taken by autoscaling\n\nsucceeded")
	w.notify("web", instance, joining.message())
	w.notify("web", instance, joining.message())
	assert.Equal(t, name, w.awaitPhase(instance, "launching")["id"])
	w.boot("web", instance, "-stream")
	w.AwaitFile("web/runs", region)
	w.CrashServer()
	w.cloud.awaitHeartbeats(t, joining, 3)
	w.Write("web/gate", "open")
	assert.Equal(t, []string{"CONTINUE"}, w.cloud.awaitResult(t, joining))
	w.notify("web", instance, told("EC2_INSTANCE_LAUNCH"))
	w.restartAgent("web")
	assert.Equal(t, object{name: instance}, w.byTag("G@aws:tags:class:production and G@aws:group:web"))

	w.cloud.call(t, "ec2", "CreateTags", "", "ResourceId.1", instance, "Tag.1.Key", "colour", "Tag.1.Value", "blue")
	w.Runner("autoscale.reconcile", nil)
	assert.Equal(t, object{name: instance}, w.byTag("G@aws:tags:colour:blue"))
	called := harness.Spawn(t,
		harness.Command(t, "salt-call", "-c", w.Path("web/etc"), "grains.get", "aws:tags:colour")).Wait()
	assert.Contains(t, called.Stdout, "blue", called.Stderr)

	replay := w.enrolElsewhere(w.document("aws", account, instance, "-nocerts"))
	assert.Contains(t, replay.Stderr, "has enrolled already, with another key")

	w.Local(name, "mine.send", "test.ping")
	require.Equal(t, object{name: true}, w.Runner("mine.get", object{"arg": []string{name, "test.ping"}}))
	leaving := w.cloud.hold(instance, "leave", "Terminating:Wait")
	w.notify("web", instance, leaving.message())
	assert.Equal(t, []string{"CONTINUE"}, w.cloud.awaitResult(t, leaving))
	assert.Contains(t, w.accepted(), name, "only EC2's word removes a key")
	w.killAgent("web")
	queued := harness.Dig(w.Low(object{"client": "local_async", "tgt": name, "fun": "test.ping", "ttl": 600}),
		"jid").(string)
	first := harness.Dig(w.listed(instance), "jids", 0).(string)
	w.cloud.terminate(t, instance)

	assert.Subset(t, w.steps(instance, "terminated"),
		strings.Fields("launched enrolled configuring configured released changed draining drained"))
	assert.NotContains(t, w.accepted(), name)
	assert.Empty(t, w.Runner("cache.mine", object{"tgt": "*"}))
	assert.Equal(t, object{name: "skipped"}, w.AwaitJob(queued)["Statuses"])
	assert.Equal(t, "succeeded", w.Job(first)["Status"], "the history stays")
	assert.Equal(t, region+"a\n", w.Read("web/runs"), "one highstate")
	assert.Equal(t, name+" True\n", w.Read("web/drains"), "one drain")

	late := w.notify("web", instance, told("EC2_INSTANCE_LAUNCH"))
	w.awaitLog("is terminated\" event=" + late)
	assert.Nil(t, w.listed(instance))
	assert.Contains(t, w.enrolElsewhere(w.document("aws", account, instance, "-nocerts")).Stderr,
		"the instance is terminated")
}

// enrolElsewhere presents a document from a machine with a key of its own, and expects a refusal.
func (w world) enrolElsewhere(document string) harness.Result {
	home := w.t.TempDir()
	result := w.onInstance(w.startMetadata(document), harness.Program(w.t, "brine"), "enrol", "-c", home,
		"--start", "true", "--settings", fmt.Sprintf(`{"root_dir": %q}`, home), "--server", fmt.Sprintf("127.0.0.1:%d", w.AgentPort),
		"--server-finger", harness.Dig(w.Wheel("key.finger_master", nil), "local", "master.pub").(string))
	assert.NotZero(w.t, result.Code, result.Stdout)
	return result
}

func (w world) bySSH() {
	t := w.t
	instance, name := w.launchProduction("db")
	w.Write("db/gate", "open")
	w.notify("db", instance, told("EC2_INSTANCE_LAUNCH"))
	harness.Until(t, "the server waits for SSH", func() bool {
		return strings.Contains(fmt.Sprint(w.listed(instance)), "connection refused")
	})
	assert.Contains(t, w.enrolElsewhere(w.document("aws", account, instance, "-nocerts")).Stderr,
		"no group that autoscale lists with bootstrap: user-data")
	w.CrashServer()
	w.startSSHD("db", instance)
	w.awaitPhase(instance, "configured")
	w.notify("db", instance, told("EC2_INSTANCE_LAUNCH"))
	assert.Equal(t, object{name: instance}, w.byTag("G@aws:tags:hostname:db"))

	early := w.notify("db", instance, told("EC2_INSTANCE_TERMINATE"))
	w.awaitLog("bear it out\" event=" + early)
	w.cloud.locked(func() { w.cloud.down = true })
	defer w.cloud.locked(func() { w.cloud.down = false })
	assert.Contains(t, w.Runner("autoscale.reconcile", nil), "RequestLimitExceeded")
	assert.Equal(t, object{name: true}, w.Local(name, "test.ping"), "neither a message alone nor an error means gone")
	w.cloud.terminate(t, instance)
	w.cloud.locked(func() { w.cloud.down = false })
	w.steps(instance, "terminated")
	assert.NotContains(t, w.accepted(), name)
	assert.Equal(t, region+"a\n", w.Read("db/runs"))
	assert.Equal(t, name+" False\n", w.Read("db/drains"))
}

func (w world) interrupted() {
	t := w.t
	instance := w.cloud.launch(t, "frail", "class", "production", "environment", "live")
	joining := w.cloud.hold(instance, "join", "Pending:Wait")
	w.boot("frail", instance)
	w.awaitLog("it has no tag 'hostname'")
	w.AwaitFile("frail/runs", region)
	w.HTTP(http.MethodPost, "/hook/bridge", object{
		"id": "1", "source": "aws.autoscaling", "detail-type": "EC2 Instance-launch Lifecycle Action",
		"account": account, "region": region,
		"detail": object{
			"AutoScalingGroupName": "frail", "EC2InstanceId": instance, "LifecycleHookName": "join",
			"LifecycleActionToken": joining.token,
		},
	}, "Authorization", "Bearer key")
	w.cloud.awaitHeartbeats(t, joining, 1)
	w.restartAgent("frail")
	failed := w.awaitPhase(instance, "failed")
	assert.Equal(t, instance, failed["id"])
	assert.Contains(t, failed["problem"], "its first job was interrupted")
	assert.Equal(t, []string{"ABANDON"}, w.cloud.awaitResult(t, joining))
	w.Write("frail/gate", "open")
	w.Runner("autoscale.reconcile", nil)
	assert.Len(t, strings.Fields(w.Read("frail/runs")), 1, "it never runs again by itself")
	w.Runner("jobs.retry", object{"jid": harness.Dig(failed, "jids", 0)})
	assert.Len(t, w.awaitPhase(instance, "configured")["jids"], 2)
	assert.Len(t, strings.Fields(w.Read("frail/runs")), 2)
}

func (w world) withoutMessages() {
	t := w.t
	instance, _ := w.launchProduction("quiet")
	w.Write("quiet/gate", "open")
	joining := w.cloud.hold(instance, "join", "Pending:Wait")
	others := w.cloud.hold(instance, "deploy", "Pending:Wait")
	w.Runner("autoscale.reconcile", nil)
	w.cloud.awaitHeartbeats(t, joining, 1)
	w.notify("quiet", instance, others.message())
	w.boot("quiet", instance)
	assert.Equal(t, []string{"CONTINUE"}, w.cloud.awaitResult(t, joining))
	w.cloud.locked(func() {
		assert.Zero(t, others.heartbeats, "another program's hook is left alone")
		others.results = []string{"CONTINUE"}
	})

	pooled := w.cloud.hold(instance, "leave", "Warmed:Pending:Wait")
	message := pooled.message()
	message["Origin"], message["Destination"] = "AutoScalingGroup", "WarmPool"
	w.Runner("autoscale.reconcile", nil)
	w.cloud.awaitResult(t, pooled)
	back := w.cloud.hold(instance, "join", "Pending:Wait")
	w.notify("quiet", instance, back.message())
	assert.Equal(t, []string{"CONTINUE"}, w.cloud.awaitResult(t, back))
	w.notify("quiet", instance, message)
	w.awaitLog("is over, or never was\" instance=" + instance + " hook=leave")
	assert.Equal(t, object{instance: true}, w.Local(instance, "test.ping"))

	w.cloud.terminate(t, instance)
	w.Runner("autoscale.reconcile", nil)
	w.steps(instance, "terminated")
	assert.Len(t, strings.Fields(w.Read("quiet/runs")), 1)
	assert.Equal(t, instance+" True WarmPool\n"+instance+" False\n", w.Read("quiet/drains"))
}

func (w world) withStartEvent() {
	instance := w.cloud.launch(w.t, "seed")
	w.boot("seed", instance)
	assert.Empty(w.t, w.awaitPhase(instance, "configured")["jids"])
	harness.Until(w.t, "the grain is set", func() bool {
		return w.Local("seed-*", "grains.get", "initialize")["seed-"+instance] == true
	})
	assert.Equal(w.t, "run\n", w.Read("seed/runs"))
}

func (w world) late() {
	instance, _ := w.launchProduction("slow")
	joining := w.cloud.hold(instance, "join", "Pending:Wait")
	w.notify("slow", instance, joining.message())
	assert.Equal(w.t, []string{"ABANDON"}, w.cloud.awaitResult(w.t, joining))
	assert.Equal(w.t, "it did not enrol within 1s", w.listed(instance)["problem"])
	w.Write("slow/gate", "shut")
	w.boot("slow", instance)
	harness.Until(w.t, "its first job fails", func() bool {
		return strings.Contains(fmt.Sprint(harness.Dig(w.Runner("autoscale.reconcile", nil), instance, "problem")),
			"its first job failed")
	})
}

func (w world) adopted() {
	t := w.t
	named, _ := w.launchProduction("old-1")
	other, _ := w.launchProduction("old-2")
	m := w.startMetadata("")
	for _, setting := range m.environment() {
		name, text, _ := strings.Cut(setting, "=")
		t.Setenv(name, text)
	}
	w.Join(named, "pet")
	w.notify("old-1", named, told("EC2_INSTANCE_LAUNCH"))
	assert.Equal(t, named, w.awaitPhase(named, "adopted")["id"])
	w.Runner("autoscale.reconcile", nil)
	assert.Contains(t, w.Runner("autoscale.adopt", object{"instance": other, "agent": named}), "belongs to the instance")
	w.Runner("autoscale.adopt", object{"instance": other, "agent": "pet"})
	assert.Equal(t, object{named: named, "pet": other}, w.byTag("G@aws:group:old-*"))
	assert.Empty(t, slices.Concat(w.listed(named)["jids"].([]any), w.listed(other)["jids"].([]any)))

	require.NotEmpty(t, w.Local("pet", "key.rotate")["pet"])
	w.cloud.terminate(t, other)
	w.notify("old-2", other, told("EC2_INSTANCE_TERMINATE"))
	w.steps(other, "terminated")
	assert.NotContains(t, w.accepted(), "pet")
	assert.Zero(t, m.asked.Load(), "an agent that did not enrol on EC2 never asks the metadata service")
}

func (w world) forged() {
	t := w.t
	instance, name := w.launchProduction("web-2")
	stranger := w.cloud.launch(t, "unlisted")
	for cause, document := range map[string]string{
		"not signed by AWS's certificate":        w.document("forger", account, instance),
		`no group of the account "210987654321"`: w.document("aws", "210987654321", instance, "-nocerts"),
		"the instance is in no group":            w.document("aws", account, stranger, "-nocerts"),
		"the identity document is malformed":     "MIAGCSqG",
	} {
		assert.Contains(t, w.enrolElsewhere(document).Stderr, cause)
		w.awaitLog(strings.ReplaceAll(cause, `"`, `\"`))
	}
	foreign := told("EC2_INSTANCE_LAUNCH")
	foreign["AccountId"] = "210987654321"
	w.awaitLog("is ignored\" event=" + w.notify("web-2", instance, foreign))
	w.awaitLog("bear it out\" event=" + w.notify("web-2", stranger, told("EC2_INSTANCE_LAUNCH")))
	assert.Nil(t, w.listed(instance))
	assert.Nil(t, w.listed(stranger))

	w.notify("web-2", instance, told("EC2_INSTANCE_LAUNCH"))
	w.awaitPhase(instance, "launching")
	w.StartAgent(name)
	w.AwaitKey(name, "minions_pre")
	w.Runner("autoscale.reconcile", nil)
	assert.NotContains(t, w.accepted(), name, "no key is accepted for its name")
}
