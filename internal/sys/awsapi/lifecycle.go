package awsapi

import (
	"context"
	"errors"
	"net/url"
	"slices"
)

// Action names a lifecycle hook's hold on an instance. Without a Token, it is whichever is active.
type Action struct{ Group, Hook, Instance, Token string }

// Confirm is an action's first heartbeat, which other work waits for.
func (c *Client) Confirm(ctx context.Context, action Action) (active bool, err error) {
	return c.act(ctx, asking, "RecordLifecycleActionHeartbeat", action, url.Values{})
}

// Heartbeat restarts an action's timer, and tells whether the action is still active. It gives way to any other call.
func (c *Client) Heartbeat(ctx context.Context, action Action) (active bool, err error) {
	return c.act(ctx, reminding, "RecordLifecycleActionHeartbeat", action, url.Values{})
}

// Complete ends an action with CONTINUE or ABANDON, and tells whether it was still active. It goes before other calls.
func (c *Client) Complete(ctx context.Context, action Action, result string) (active bool, err error) {
	return c.act(ctx, completing, "CompleteLifecycleAction", action, url.Values{"LifecycleActionResult": {result}})
}

func (c *Client) act(ctx context.Context, u urgency, name string, action Action, form url.Values) (bool, error) {
	form.Set("AutoScalingGroupName", action.Group)
	form.Set("LifecycleHookName", action.Hook)
	if action.Token != "" {
		form.Set("LifecycleActionToken", action.Token)
	} else {
		form.Set("InstanceId", action.Instance)
	}
	err := c.call(ctx, autoScaling, u, name, form, &struct{}{})
	// It is the answer for an action that is over, and for a hook or group that is not there. No repeat changes it.
	if codeOf(err) == "ValidationError" {
		return false, nil
	}
	return err == nil, err
}

// instancesAtOnce is the most that DescribeAutoScalingInstances takes.
const instancesAtOnce = 50

// States returns instances' lifecycle states, such as Pending:Wait. After a failure it has those that it could get.
func (c *Client) States(ctx context.Context, instances []string) (states map[string]string, failures error) {
	states = map[string]string{}
	for some := range slices.Chunk(instances, instancesAtOnce) {
		err := c.addStates(ctx, listing, some, states)
		if failures = errors.Join(failures, err); IsThrottling(err) {
			break
		}
	}
	return states, failures
}

// State returns "" for an instance that is in no group.
func (c *Client) State(ctx context.Context, instance string) (string, error) {
	states := map[string]string{}
	err := c.addStates(ctx, asking, []string{instance}, states)
	return states[instance], err
}

func (c *Client) addStates(ctx context.Context, u urgency, instances []string, states map[string]string) error {
	for form := members("InstanceIds", instances); ; {
		var page struct {
			Members []struct {
				ID    string `xml:"InstanceId"`
				State string `xml:"LifecycleState"`
			} `xml:"DescribeAutoScalingInstancesResult>AutoScalingInstances>member"`
			Next string `xml:"DescribeAutoScalingInstancesResult>NextToken"`
		}
		if err := c.call(ctx, autoScaling, u, "DescribeAutoScalingInstances", form, &page); err != nil {
			return err
		}
		for _, member := range page.Members {
			states[member.ID] = member.State
		}
		if page.Next == "" {
			return nil
		}
		form.Set("NextToken", page.Next)
	}
}
