package autoscale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/brine-sh/brine/internal/sys/awsapi"
)

// Finding is something about the set-up in AWS. Without a Remedy it is as it should be.
type Finding struct {
	Message, Remedy string
	// Fatal says that autoscaling does not work as it is set.
	Fatal bool
}

type diagnosis struct {
	ctx      context.Context
	rule     *rule
	findings []Finding
}

// Diagnose asks AWS whether each entry has its permissions, its groups and their hooks. It changes nothing there.
func (s *Settings) Diagnose(ctx context.Context) (findings []Finding) {
	for _, r := range s.rules {
		d := &diagnosis{ctx: ctx, rule: r}
		d.checkRule(s)
		if len(d.findings) == 0 {
			d.note(false, "", "%s in %s: the permissions and hooks are in place", strings.Join(r.Groups, ", "), r.Region)
		}
		findings = append(findings, d.findings...)
	}
	return findings
}

func (d *diagnosis) note(fatal bool, remedy, format string, details ...any) {
	finding := Finding{Message: fmt.Sprintf(format, details...), Remedy: remedy, Fatal: fatal}
	if !slices.Contains(d.findings, finding) {
		d.findings = append(d.findings, finding)
	}
}

// works notes why a call that needs some permission has failed, if it has.
func (d *diagnosis) works(err error, needed bool, permission, purpose string) bool {
	if awsapi.IsDenied(err) {
		d.note(needed, "allow it to "+cmp.Or(d.rule.Role, "the server's role")+", as examples/autoscale does",
			"the permission %s is missing in %s; it is %s", permission, d.rule.Region, purpose)
	} else if err != nil {
		d.note(true, "check the server's AWS credentials, and that it reaches STS, EC2 and Auto Scaling", "%v", err)
	}
	return err == nil
}

func (d *diagnosis) checkRule(s *Settings) {
	r := d.rule
	account, err := r.api.Account(d.ctx)
	if awsapi.IsDenied(err) {
		d.note(true, "allow sts:AssumeRole on it to the server's role, and check its trust policy and external_id",
			"the role %s cannot be assumed: %v", r.Role, err)
		return
	} else if !d.works(err, true, "", "") {
		return
	}
	const nobody = "i-00000000000000000"
	_, err = r.api.Instance(d.ctx, nobody)
	d.works(err, true, "ec2:DescribeInstances", "needed for every instance")
	_, err = r.api.State(d.ctx, nobody)
	d.works(err, r.namesHooks(), "autoscaling:DescribeAutoScalingInstances", "for hooks whose messages are lost")
	groups, err := r.api.Groups(d.ctx)
	if !d.works(err, false, "autoscaling:DescribeAutoScalingGroups", "for failed drains, and for checking hooks") {
		return
	}
	groups = slices.DeleteFunc(groups, func(group awsapi.Group) bool { return !r.covers(group.Name) })
	if len(groups) == 0 {
		d.note(false, "correct groups, region or role_arn", "the account %s has no group %s in %s", account,
			strings.Join(r.Groups, " or "), r.Region)
	}
	for _, group := range groups {
		if first, _ := s.ruleFor(d.ctx, account, r.Region, group.Name); first == r {
			d.checkGroup(group)
		}
	}
}

func (d *diagnosis) checkGroup(group awsapi.Group) {
	hooks, err := d.rule.api.Hooks(d.ctx, group.Name)
	if !d.works(err, false, "autoscaling:DescribeLifecycleHooks", "for fewer heartbeats, and for checking hooks") {
		return
	}
	launch, terminate := d.answered(group, hooks, false), d.answered(group, hooks, true)
	if len(launch) == 0 && d.rule.LaunchHook == "" && group.WarmPool != nil {
		d.note(false, "add a launch hook",
			"%s has a warm pool and no launch hook, so its instances go into service while they are configured", group.Name)
	}
	if len(terminate) == 0 && d.rule.TerminateHook == "" && d.rule.Drain != "" {
		d.note(false, "add a termination hook",
			"%s has no termination hook, so its instances are drained only after their end", group.Name)
	}
	for _, hook := range slices.Concat(launch, terminate) {
		d.checkHook(group, hook)
	}
}

// answered returns the group's hooks that the rule answers in one direction.
func (d *diagnosis) answered(group awsapi.Group, hooks []awsapi.Hook, leaving bool) (own []awsapi.Hook) {
	named := d.rule.hook(leaving)
	for _, hook := range hooks {
		if hook.Leaving() == leaving && cmp.Or(named, hook.Name) == hook.Name {
			own = append(own, hook)
		}
	}
	if named != "" && len(own) == 0 {
		kind := map[bool]string{false: "launch", true: "terminate"}[leaving]
		d.note(true, "add the hook, or correct "+kind+"_hook", "%s has no %s hook named %s", group.Name, kind, named)
	}
	return own
}

func (d *diagnosis) checkHook(group awsapi.Group, hook awsapi.Hook) {
	if every := d.rule.Heartbeat; every != nil && *every >= time.Duration(hook.Timeout)*time.Second {
		d.note(true, "remove the setting heartbeat", "the hook %s of %s times out after %d s, before its next heartbeat",
			hook.Name, group.Name, hook.Timeout)
	}
	if !hook.Leaving() && hook.DefaultResult == goOn {
		d.note(false, "make its default result ABANDON",
			"the hook %s of %s puts instances into service unconfigured while the server is away", hook.Name, group.Name)
	}
	// No action has this token, so AWS refuses these calls, for one reason or the other.
	none := awsapi.Action{Group: group.Name, Hook: hook.Name, Token: uuid.NewString()}
	purpose := "needed for the hooks of " + group.Name
	_, err := d.rule.api.Confirm(d.ctx, none)
	d.works(err, true, "autoscaling:RecordLifecycleActionHeartbeat", purpose)
	_, err = d.rule.api.Complete(d.ctx, none, goOn)
	d.works(err, true, "autoscaling:CompleteLifecycleAction", purpose)
}
