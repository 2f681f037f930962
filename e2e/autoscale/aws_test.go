// Package autoscale_test takes instances from launch to termination. moto is EC2, Auto Scaling and STS, OpenSSH is the
// instances' sshd, and OpenSSL signs their identity documents.
package autoscale_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

const (
	account = "123456789012"
	region  = "us-east-1"
)

// cloud is moto, behind a front that adds the lifecycle actions which moto lacks, and outages.
type cloud struct {
	moto, subnet string

	mutex            sync.Mutex
	holds            []*hold
	down, zoneIsDown bool
	// denied is an action that the server has no permission for.
	denied string
	// extras holds elements for instances' descriptions, which moto would not give.
	extras map[string]string
}

// hold is a lifecycle action.
type hold struct {
	instance, hook, token, state string
	heartbeats                   int
	results                      []string
}

func spawn(t *testing.T, argv ...string) *harness.Process {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return harness.Spawn(t, cmd)
}

// startCloud also points every program that the test starts at it, and away from any real account.
func startCloud(t *testing.T) *cloud {
	program := harness.Repo(t, "bin/moto/bin/moto_server")
	if _, err := os.Stat(program); err != nil {
		program, err = exec.LookPath("moto_server")
		require.NoError(t, err, "run scripts/install test-tools")
	}
	port := strconv.Itoa(harness.FreePort(t))
	c := &cloud{moto: "http://127.0.0.1:" + port, extras: map[string]string{}}
	front := httptest.NewServer(c)
	t.Cleanup(front.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			require.NoError(t, os.Unsetenv(name))
		}
	}
	for name, setting := range map[string]string{
		"AWS_ENDPOINT_URL": front.URL, "AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"MOTO_EC2_LOAD_DEFAULT_AMIS": "false",
	} {
		t.Setenv(name, setting)
	}
	moto := spawn(t, program, "-H", "127.0.0.1", "-p", port)
	harness.Until(t, "moto answers", func() bool {
		require.False(t, moto.Ended(), moto.Stderr())
		_, _, err := c.forward("AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/sts/aws4_request",
			"Action=GetCallerIdentity")
		return err == nil
	})
	// Its instances' addresses are this machine's own.
	vpc := c.call(t, "ec2", "CreateVpc", "vpcId", "CidrBlock", "127.0.0.0/16")
	c.subnet = c.call(t, "ec2", "CreateSubnet", "subnetId", "VpcId", vpc, "CidrBlock", "127.0.7.0/24",
		"AvailabilityZone", region+"a")
	c.call(t, "ec2", "CreateLaunchTemplate", "", "LaunchTemplateName", "plain",
		"LaunchTemplateData.ImageId", "ami-12345678", "LaunchTemplateData.InstanceType", "t3.micro")
	return c
}

func (c *cloud) forward(authorization, form string) (int, string, error) {
	request, err := http.NewRequest(http.MethodPost, c.moto, strings.NewReader(form))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", authorization)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}

// call asks moto, and returns the text of the first element with that name.
func (c *cloud) call(t *testing.T, service, action, element string, parameters ...string) string {
	t.Helper()
	form := url.Values{
		"Action": {action}, "Version": {map[string]string{"ec2": "2016-11-15", "autoscaling": "2011-01-01"}[service]},
	}
	for pair := range slices.Chunk(parameters, 2) {
		form.Set(pair[0], pair[1])
	}
	status, body, err := c.forward("AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/"+service+"/aws4_request",
		form.Encode())
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, status, body)
	if element == "" {
		return ""
	}
	found := regexp.MustCompile("<" + element + ">([^<]+)").FindStringSubmatch(body)
	require.NotNil(t, found, body)
	return found[1]
}

// launch makes a group of one instance, and returns that.
func (c *cloud) launch(t *testing.T, group string, tags ...string) string {
	parameters := []string{"AutoScalingGroupName", group, "LaunchTemplate.LaunchTemplateName", "plain",
		"LaunchTemplate.Version", "1", "MinSize", "0", "MaxSize", "1", "DesiredCapacity", "1",
		"VPCZoneIdentifier", c.subnet}
	for i := 0; i < len(tags); i += 2 {
		member := fmt.Sprintf("Tags.member.%d.", i/2+1)
		parameters = append(parameters, member+"Key", tags[i], member+"Value", tags[i+1],
			member+"PropagateAtLaunch", "true")
	}
	c.call(t, "autoscaling", "CreateAutoScalingGroup", "", parameters...)
	return c.call(t, "autoscaling", "DescribeAutoScalingGroups", "InstanceId", "AutoScalingGroupNames.member.1", group)
}

func (c *cloud) terminate(t *testing.T, instance string) {
	c.call(t, "autoscaling", "TerminateInstanceInAutoScalingGroup", "", "InstanceId", instance,
		"ShouldDecrementDesiredCapacity", "true")
}

// describeAlso has elements follow an instance's launchTime, which one of them may override.
func (c *cloud) describeAlso(instance, elements string) {
	c.locked(func() { c.extras[instance] = elements })
}

func (c *cloud) withExtras(body string) string {
	c.locked(func() {
		for instance, elements := range c.extras {
			own := regexp.MustCompile(`(?s)<instanceId>` + instance + `</instanceId>.*?</launchTime>`)
			body = own.ReplaceAllString(body, "${0}"+elements)
		}
	})
	return body
}

func (c *cloud) replaceRootVolume(t *testing.T, instance string) {
	old := c.call(t, "ec2", "DescribeInstances", "volumeId", "InstanceId.1", instance)
	c.call(t, "ec2", "DetachVolume", "", "VolumeId", old, "InstanceId", instance, "Device", "/dev/sda1")
	volume := c.call(t, "ec2", "CreateVolume", "volumeId", "Size", "8", "AvailabilityZone", region+"a")
	c.call(t, "ec2", "AttachVolume", "", "VolumeId", volume, "InstanceId", instance, "Device", "/dev/sda1")
}

func (c *cloud) locked(work func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	work()
}

func (c *cloud) hold(instance, hook, state string) *hold {
	h := &hold{instance: instance, hook: hook, state: state}
	c.locked(func() {
		h.token = fmt.Sprintf("00000000-0000-0000-0000-%012d", len(c.holds))
		c.holds = append(c.holds, h)
	})
	return h
}

func (c *cloud) awaitHeartbeats(t *testing.T, h *hold, count int) {
	t.Helper()
	harness.Until(t, "the hook has its heartbeats", func() (enough bool) {
		c.locked(func() {
			require.Empty(t, h.results)
			enough = h.heartbeats >= count
		})
		return enough
	})
}

func (c *cloud) awaitResult(t *testing.T, h *hold) (results []string) {
	t.Helper()
	harness.Until(t, "the hook is completed", func() bool {
		c.locked(func() { results = h.results })
		return len(results) > 0
	})
	return results
}

var anyAddress = regexp.MustCompile(`<privateIpAddress>([^<]+)`)

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, _ := io.ReadAll(r.Body)
	form, _ := url.ParseQuery(string(raw))
	status, body := c.answerItself(form)
	if status == 0 {
		status, body, _ = c.forward(r.Header.Get("Authorization"), string(raw))
	}
	// The server logs in to what it is told here.
	for _, address := range anyAddress.FindAllStringSubmatch(body, -1) {
		if !strings.HasPrefix(address[1], "127.") {
			status, body = 0, "an instance has an address beyond loopback"
			break
		}
	}
	w.WriteHeader(cmp.Or(status, http.StatusBadGateway))
	_, _ = io.WriteString(w, c.withExtras(body))
}

func (c *cloud) answerItself(form url.Values) (status int, body string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch action := form.Get("Action"); {
	case c.down:
		return 503,
			"<Response><Errors><Error><Code>RequestLimitExceeded</Code><Message>Slow down.</Message></Error></Errors></Response>"
	case action == c.denied:
		return 403, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"
	case action == "DescribeInstances" && c.zoneIsDown && !form.Has("InstanceId.1"):
		return 500, "<Response><Errors><Error><Code>InternalError</Code></Error></Errors></Response>"
	case action == "DescribeAutoScalingInstances":
		for _, h := range c.holds {
			if len(h.results) == 0 && strings.Contains(form.Encode(), "="+h.instance) {
				body += fmt.Sprintf("<member><InstanceId>%s</InstanceId><LifecycleState>%s</LifecycleState></member>",
					h.instance, h.state)
			}
		}
		return 200, fmt.Sprintf(
			"<%sResponse><%[1]sResult><AutoScalingInstances>%s</AutoScalingInstances></%[1]sResult></%[1]sResponse>",
			action, body)
	case action == "RecordLifecycleActionHeartbeat" || action == "CompleteLifecycleAction":
		for _, h := range c.holds {
			if len(h.results) > 0 || h.hook != form.Get("LifecycleHookName") ||
				h.token != form.Get("LifecycleActionToken") && h.instance != form.Get("InstanceId") {
				continue
			}
			if h.results = form["LifecycleActionResult"]; h.results == nil {
				h.heartbeats++
			}
			return 200, "<" + action + "Response/>"
		}
		return 400,
			"<ErrorResponse><Error><Code>ValidationError</Code><Message>No active Lifecycle Action found</Message></Error></ErrorResponse>"
	}
	return 0, ""
}
