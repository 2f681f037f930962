package autoscale_test

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type object = harness.Map

const (
	snsHost = "sns.us-east-1.amazonaws.com"
	topic   = "arn:aws:sns:us-east-1:123456789012:fleet"
)

// world is a server, and the AWS around it. Each group has one instance, whose files are in the folder of its name.
type world struct {
	*harness.Fleet
	t     *testing.T
	cloud *cloud
	// keys holds the key pairs: sns, aws (for identity documents), forger, login and host.
	keys    string
	sshPort int
}

func (w world) in(t *testing.T) world {
	w.Fleet, w.t = w.For(t), t
	return w
}

func output(t *testing.T, input string, argv ...string) []byte {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin = strings.NewReader(input)
	printed, err := cmd.Output()
	require.NoError(t, err, argv)
	return printed
}

func (w world) key(name string) string { return filepath.Join(w.keys, name) }

func (w world) makeKeys() {
	for _, name := range []string{"sns", "aws", "forger"} {
		// The forger's certificate differs from AWS's in its key alone.
		output(w.t, "", "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-set_serial", "1",
			"-subj", "/O=Amazon", "-addext", "subjectAltName=DNS:"+snsHost, "-keyout", w.key(name), "-out",
			w.key(name+".pem"))
	}
	for _, name := range []string{"login", "host"} {
		output(w.t, "", "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", w.key(name))
	}
	// A stock sshd has host keys of several kinds, and known_hosts often just one of them.
	output(w.t, "", "ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", w.key("unknown"))
	known := fmt.Appendf(nil, "[127.*]:%d %s", w.sshPort, output(w.t, "", "ssh-keygen", "-y", "-f", w.key("host")))
	require.NoError(w.t, os.WriteFile(w.key("known_hosts"), known, 0o600))
}

// serveSNS is the proxy for all of the server's HTTPS. It answers with SNS's certificate itself, and dials nothing.
func (w world) serveSNS() {
	pair, err := tls.LoadX509KeyPair(w.key("sns.pem"), w.key("sns"))
	require.NoError(w.t, err)
	certificate, err := os.ReadFile(w.key("sns.pem"))
	require.NoError(w.t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		socket, _, err := http.NewResponseController(answer).Hijack()
		if err != nil {
			return
		}
		fmt.Fprint(socket, "HTTP/1.1 200 OK\r\n\r\n")
		tunnel := tls.Server(socket, &tls.Config{Certificates: []tls.Certificate{pair}})
		defer tunnel.Close()
		_, _ = tunnel.Read(make([]byte, 4096))
		fmt.Fprintf(tunnel, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(certificate), certificate)
	}))
	w.t.Cleanup(proxy.Close)
	for name, setting := range map[string]string{
		"HTTPS_PROXY": proxy.URL, "SSL_CERT_FILE": w.key("sns.pem"), "NO_PROXY": "", "no_proxy": "",
	} {
		w.t.Setenv(name, setting)
	}
}

// envelope is a message from Auto Scaling, as SNS signs it.
func (w world) envelope(group, instance string, fields object) object {
	w.t.Helper()
	message := object{
		"Service": "AWS Auto Scaling", "AccountId": account, "AutoScalingGroupName": group, "EC2InstanceId": instance,
	}
	maps.Copy(message, fields)
	text, err := json.Marshal(message)
	require.NoError(w.t, err)
	envelope := object{"Message": string(text), "MessageId": rand.Text(),
		"Timestamp": time.Now().UTC().Format(time.RFC3339),
		"TopicArn":  topic, "Type": "Notification"}
	var signed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(envelope)) {
		fmt.Fprintf(&signed, "%s\n%s\n", name, envelope[name])
	}
	maps.Copy(envelope, object{"SignatureVersion": "2",
		"SigningCertURL": "https://" + snsHost + "/SimpleNotificationService-01.pem",
		"Signature":      output(w.t, signed.String(), "openssl", "dgst", "-sha256", "-sign", w.key("sns"))})
	return envelope
}

// notify sends a message as SNS does, and returns its event.
func (w world) notify(group, instance string, fields object) string {
	w.t.Helper()
	reply, err := w.Try(http.MethodPost, "/hook/ec2/autoscale", w.envelope(group, instance, fields),
		"Content-Type", "text/plain; charset=UTF-8")
	require.NoError(w.t, err)
	require.Equal(w.t, http.StatusOK, reply.Status, reply.Text)
	return harness.Dig(reply.JSON, "event").(string)
}

func told(event string) object { return object{"Event": "autoscaling:" + event} }

func (h *hold) message() object {
	transition := "LAUNCHING"
	if h.hook == "leave" {
		transition = "TERMINATING"
	}
	return object{
		"LifecycleTransition": "autoscaling:EC2_INSTANCE_" + transition, "LifecycleHookName": h.hook,
		"LifecycleActionToken": h.token,
	}
}

// document is an rsa2048 identity document. With -stream, OpenSSL writes BER with indefinite lengths.
func (w world) document(signer, owner, instance string, flags ...string) string {
	content := fmt.Sprintf("{\n  \"accountId\" : %q,\n  \"instanceId\" : %q,\n  \"region\" : %q\n}", owner,
		instance, region)
	return base64.StdEncoding.EncodeToString(output(w.t, content,
		append([]string{"openssl", "smime", "-sign", "-binary", "-nodetach",
			"-md", "sha256", "-outform", "DER", "-signer", w.key(signer + ".pem"), "-inkey", w.key(signer)}, flags...)...))
}

// onInstance runs a command with a metadata service.
func (w world) onInstance(m *metadata, argv ...string) harness.Result {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = slices.Concat(os.Environ(), m.environment(), []string{"PATH=" + w.Path("tools") + ":" + os.Getenv("PATH")})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return harness.Spawn(w.t, cmd).Wait()
}

// systemctl stands in for systemd's, which would change this machine's services. It runs the unit's own ExecStart.
const systemctl = `#!/bin/sh
case $1 in
enable) ln -sf "$2" $ROOT/tools/unit ;;
start)
	unit=$(readlink $ROOT/tools/unit)
	eval "$(sed -n 's/^ExecStart=/exec /p' "$unit")" >>"${unit%/*}/log" 2>&1 &
	echo $! >"${unit%/*}/pid" ;;
esac
`

// userData prints a group's script, unless its launch template has one already.
func (w world) userData(group string) {
	if w.Read(group+"/user-data") == "" {
		script := harness.Spawn(w.t, harness.Command(w.t, "brine", "bootstrap-script", "-c", w.Path("etc"), group)).Wait()
		require.Zero(w.t, script.Code, script.Stderr)
		w.Write(group+"/user-data", script.Stdout)
	}
}

// boot runs a group's user data.
func (w world) boot(group, instance string, flags ...string) {
	w.t.Helper()
	w.bootWith(group, w.startMetadata(w.document("aws", account, instance, append(flags, "-nocerts")...)))
}

func (w world) bootWith(group string, m *metadata) {
	w.t.Helper()
	w.userData(group)
	w.t.Cleanup(func() { w.killAgent(group) })
	result := w.onInstance(m, w.Path(group+"/user-data"))
	require.Zero(w.t, result.Code, result.Stdout+result.Stderr)
}

func (w world) killAgent(group string) {
	if pid, _ := strconv.Atoi(strings.TrimSpace(w.Read(group + "/etc/pid"))); pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		harness.Until(w.t, "the agent ends", func() bool { return !harness.IsAlive(pid) })
		w.Write(group+"/etc/pid", "")
	}
	if w.t.Failed() {
		w.t.Log(w.Read(group + "/etc/log"))
	}
}

func (w world) restartAgent(group string) {
	w.killAgent(group)
	output(w.t, "", w.Path("tools/systemctl"), "enable", w.Path(group+"/etc/brine-agent.service"))
	output(w.t, "", w.Path("tools/systemctl"), "start")
}

// startSSHD listens at an instance's address, and lets in the scratch key alone.
func (w world) startSSHD(group, instance string) {
	address := w.cloud.call(w.t, "ec2", "DescribeInstances", "privateIpAddress", "InstanceId.1", instance)
	w.t.Cleanup(func() { w.killAgent(group) })
	harness.StartSSHD(w.t, fmt.Sprint(address, ":", w.sshPort), w.key("host"), w.key("login.pub"), w.key("unknown"))
}

func (w world) listed(instance string) object {
	summary, _ := harness.Dig(w.Runner("autoscale.list", nil), instance).(object)
	return summary
}

func (w world) awaitPhase(instance, phase string) (summary object) {
	w.t.Helper()
	defer func() {
		if summary["phase"] != phase {
			w.t.Log(summary)
		}
	}()
	harness.Until(w.t, instance+" is "+phase, func() bool {
		summary = w.listed(instance)
		return summary["phase"] == phase
	})
	return summary
}

// steps returns the steps of which a reactor has heard, up to and with the one awaited. Those of different tags react
// in any order.
func (w world) steps(instance, awaited string) []string {
	w.t.Helper()
	w.AwaitFile("steps/"+instance, awaited)
	return strings.Fields(w.Read("steps/" + instance))
}

func (w world) awaitLog(text string) {
	w.t.Helper()
	harness.Until(w.t, "the server logs: "+text, func() bool { return strings.Contains(w.Server.Stderr(), text) })
}

func (w world) accepted() any { return harness.Dig(w.Wheel("key.list_all", nil), "minions") }
