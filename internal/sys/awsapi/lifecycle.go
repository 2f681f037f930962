package awsapi

import (
	"context"
	"errors"
	"net/url"
	"strings"
)

// Action names a lifecycle hook's hold on an instance. Without a Token, it is whichever is active.
type Action struct{ Group, Hook, Instance, Token string }

func autoScaling() service { return service{"autoscaling", "Auto Scaling", "2011-01-01"} }

// Heartbeat restarts an action's timer, and tells whether the action is still active.
func (c *Client) Heartbeat(ctx context.Context, action Action) (active bool, err error) {
	return c.act(ctx, "RecordLifecycleActionHeartbeat", action, url.Values{})
}

// Complete ends an action with CONTINUE or ABANDON, and tells whether it was still active.
func (c *Client) Complete(ctx context.Context, action Action, result string) (active bool, err error) {
	return c.act(ctx, "CompleteLifecycleAction", action, url.Values{"LifecycleActionResult": {result}})
}

func (c *Client) act(ctx context.Context, name string, action Action, form url.Values) (active bool, err error) {
	form.Set("AutoScalingGroupName", action.Group)
	form.Set("LifecycleHookName", action.Hook)
	if action.Token != "" {
		form.Set("LifecycleActionToken", action.Token)
	} else {
		form.Set("InstanceId", action.Instance)
	}
	err = c.call(ctx, autoScaling(), name, form, &struct{}{})
	// It is the answer for an action that is over, and for a hook or group that is not there. No repeat changes it.
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Code == "ValidationError" {
		return false, nil
	}
	return err == nil, err
}

// Held returns the instances that some lifecycle hook holds, each with true if it is leaving service.
func (c *Client) Held(ctx context.Context) (map[string]bool, error) {
	held := map[string]bool{}
	for form := (url.Values{}); ; {
		var page struct {
			Members []struct {
				ID    string `xml:"InstanceId"`
				State string `xml:"LifecycleState"`
			} `xml:"DescribeAutoScalingInstancesResult>AutoScalingInstances>member"`
			Next string `xml:"DescribeAutoScalingInstancesResult>NextToken"`
		}
		if err := c.call(ctx, autoScaling(), "DescribeAutoScalingInstances", form, &page); err != nil {
			return nil, err
		}
		for _, member := range page.Members {
			if strings.HasSuffix(member.State, ":Wait") {
				held[member.ID] = strings.Contains(member.State, "Terminating")
			}
		}
		if page.Next == "" {
			return held, nil
		}
		form.Set("NextToken", page.Next)
	}
}
