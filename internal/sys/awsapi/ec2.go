package awsapi

import (
	"context"
	"net/url"
	"strings"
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
	RootDevice string    `xml:"rootDeviceName"`
	Volumes    []Volume  `xml:"blockDeviceMapping>item"`
}

// Volume is an EBS volume of an instance.
type Volume struct {
	Device   string    `xml:"deviceName"`
	ID       string    `xml:"ebs>volumeId"`
	Attached time.Time `xml:"ebs>attachTime"`
}

// RootVolume has no ID while none is attached, and for an instance that boots from its own store.
func (i Instance) RootVolume() Volume {
	for _, volume := range i.Volumes {
		if volume.Device == i.RootDevice {
			return volume
		}
	}
	return Volume{}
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
	// While any zone is disrupted, only a call that names its instances is sure to work. A filter does not name them.
	found, err := c.describeInstances(ctx, asking, url.Values{"InstanceId.1": {id}})
	if strings.HasPrefix(codeOf(err), "InvalidInstanceID.") {
		return nil, nil
	}
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// GroupMembers returns the instances of all Auto Scaling groups, or an error if any page of them fails.
func (c *Client) GroupMembers(ctx context.Context) ([]Instance, error) {
	return c.describeInstances(ctx, listing,
		url.Values{"Filter.1.Name": {"tag-key"}, "Filter.1.Value.1": {GroupTag}, "MaxResults": {"1000"}})
}

func (c *Client) describeInstances(ctx context.Context, u urgency, form url.Values) (all []Instance, err error) {
	for {
		var page struct {
			Instances []Instance `xml:"reservationSet>item>instancesSet>item"`
			Next      string     `xml:"nextToken"`
		}
		if err := c.call(ctx, ec2, u, "DescribeInstances", form, &page); err != nil {
			return nil, err
		}
		all = append(all, page.Instances...)
		if page.Next == "" {
			return all, nil
		}
		form.Set("NextToken", page.Next)
	}
}
