package awsapi

import (
	"context"
	"net/url"
	"time"
)

// GroupTag names an instance's Auto Scaling group. Only AWS can set a tag that starts with aws:.
const GroupTag = "aws:autoscaling:groupName"

// Instance is an instance as EC2 describes it.
type Instance struct {
	ID             string `xml:"instanceId"`
	State          string `xml:"instanceState>name"`
	Type           string `xml:"instanceType"`
	Image          string `xml:"imageId"`
	Architecture   string `xml:"architecture"`
	Zone           string `xml:"placement>availabilityZone"`
	VPC            string `xml:"vpcId"`
	Subnet         string `xml:"subnetId"`
	PrivateIP      string `xml:"privateIpAddress"`
	PrivateDNSName string `xml:"privateDnsName"`
	PublicIP       string `xml:"ipAddress"`
	// Lifecycle is "spot" and the like, or "" for an instance on demand.
	Lifecycle string `xml:"instanceLifecycle"`
	// LaunchTime is the latest start, also after a stop.
	LaunchTime time.Time `xml:"launchTime"`
	Tags       []Tag     `xml:"tagSet>item"`
}

// Tag is one of an instance's tags.
type Tag struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

// Tag returns a tag's value, or "".
func (i Instance) Tag(key string) string {
	for _, tag := range i.Tags {
		if tag.Key == key {
			return tag.Value
		}
	}
	return ""
}

// Ended tells whether the instance can never run again.
func (i Instance) Ended() bool {
	return i.State == "shutting-down" || i.State == "terminated"
}

// Instance returns nil if EC2 lists no such instance, as for some minutes after a launch and an hour after the end.
func (c *Client) Instance(ctx context.Context, id string) (*Instance, error) {
	found, err := c.describeInstances(ctx, "instance-id", id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// GroupMembers returns the instances of all Auto Scaling groups, or an error if any page of them fails.
func (c *Client) GroupMembers(ctx context.Context) ([]Instance, error) {
	return c.describeInstances(ctx, "tag-key", GroupTag)
}

func (c *Client) describeInstances(ctx context.Context, filter, wanted string) (all []Instance, err error) {
	form := url.Values{"Filter.1.Name": {filter}, "Filter.1.Value.1": {wanted}, "MaxResults": {"1000"}}
	for {
		var page struct {
			Instances []Instance `xml:"reservationSet>item>instancesSet>item"`
			Next      string     `xml:"nextToken"`
		}
		if err := c.call(ctx, service{"ec2", "EC2", "2016-11-15"}, "DescribeInstances", form, &page); err != nil {
			return nil, err
		}
		all = append(all, page.Instances...)
		if page.Next == "" {
			return all, nil
		}
		form.Set("NextToken", page.Next)
	}
}
