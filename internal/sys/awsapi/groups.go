package awsapi

import (
	"context"
	"net/url"
	"strconv"
)

// Group is what brine needs to know of an Auto Scaling group.
type Group struct {
	Name string `xml:"AutoScalingGroupName"`
	// OnAbandon is "retain" if the group keeps an instance whose termination hook is abandoned.
	OnAbandon string    `xml:"InstanceLifecyclePolicy>RetentionTriggers>TerminateHookAbandon"`
	WarmPool  *struct{} `xml:"WarmPoolConfiguration"`
}

// Groups returns the groups with these names, or all if none is named.
func (c *Client) Groups(ctx context.Context, names ...string) (all []Group, err error) {
	form := members("AutoScalingGroupNames", names)
	form.Set("IncludeInstances", "false")
	for {
		var page struct {
			Groups []Group `xml:"DescribeAutoScalingGroupsResult>AutoScalingGroups>member"`
			Next   string  `xml:"DescribeAutoScalingGroupsResult>NextToken"`
		}
		if err := c.call(ctx, autoScaling, asking, "DescribeAutoScalingGroups", form, &page); err != nil {
			return nil, err
		}
		if all = append(all, page.Groups...); page.Next == "" {
			return all, nil
		}
		form.Set("NextToken", page.Next)
	}
}

// Hook is a lifecycle hook.
type Hook struct {
	Name       string `xml:"LifecycleHookName"`
	Transition string `xml:"LifecycleTransition"`
	// Timeout is how many seconds an action lasts without a heartbeat. It then ends with DefaultResult.
	Timeout       int    `xml:"HeartbeatTimeout"`
	DefaultResult string `xml:"DefaultResult"`
}

// Leaving tells a termination hook from a launch hook.
func (h Hook) Leaving() bool { return h.Transition == "autoscaling:EC2_INSTANCE_TERMINATING" }

// Hooks returns a group's lifecycle hooks.
func (c *Client) Hooks(ctx context.Context, group string) ([]Hook, error) {
	var answer struct {
		Hooks []Hook `xml:"DescribeLifecycleHooksResult>LifecycleHooks>member"`
	}
	err := c.call(ctx, autoScaling, asking, "DescribeLifecycleHooks", url.Values{"AutoScalingGroupName": {group}}, &answer)
	return answer.Hooks, err
}

// members is a list as Auto Scaling's parameters.
func members(name string, items []string) url.Values {
	form := url.Values{}
	for i, item := range items {
		form.Set(name+".member."+strconv.Itoa(i+1), item)
	}
	return form
}
