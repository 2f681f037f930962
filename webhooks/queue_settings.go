package webhooks

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/engine"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/store"
)

// Queues returns the queues that the server reads.
func (s Settings) Queues() (addresses []awsapi.QueueAddress) {
	for _, q := range s.queues {
		addresses = append(addresses, q.address)
	}
	return addresses
}

// queueOf returns the queue that a listed hook reads, or nil.
func queueOf(h *hook, s hookSettings) (*queue, error) {
	switch {
	case s.Queue == "" && (s.Verify == "sqs" || s.Role != ""):
		return nil, errors.New("queue is missing, which is the ARN of the queue to read")
	case s.Queue == "":
		return nil, nil
	case s.Verify != "sqs" && s.Verify != "sns":
		return nil, errors.New("queue is only for verify: sqs and verify: sns")
	}
	named, err := arn.Parse(s.Queue)
	if err != nil || named.Service != "sqs" || named.Region == "" || strings.ContainsAny(s.Queue, "*?/ ") {
		return nil, fmt.Errorf("'%s' is not one queue's ARN, such as arn:aws:sqs:us-east-1:123456789012:fleet", s.Queue)
	}
	return &queue{
		address: awsapi.QueueAddress{
			Region: named.Region, Owner: named.AccountID, Name: named.Resource,
			Role: awsapi.Role{ARN: s.Role, ExternalID: s.ExternalID},
		},
		label: s.Queue, name: "/" + h.path, tag: tagOf(h.path), hook: h,
	}, nil
}

// engineQueues returns the queues of the sqs_events engines.
func engineQueues(cfg *config.Config, maxBody int) (queues []queue, err error) {
	engines, err := engine.Listed(cfg)
	for _, listed := range engines {
		if listed.Module != engine.SQS {
			continue
		}
		q, err := engineQueue(listed, cfg.Opts)
		if err != nil {
			return nil, fmt.Errorf("%s: in the engine %s: %w", cfg.Where("engines"), listed.Name, err)
		}
		q.hook = &hook{
			path: q.name, maxBody: maxBody, limit: "max_hook_body",
			sender: saltsEngine{parsesJSON: cfg.Opts.GetString("sqs.message_format") == "json"},
		}
		queues = append(queues, q)
	}
	return queues, err
}

func engineQueue(listed engine.Engine, opts *value.Dict) (q queue, err error) {
	given, _, err := decl.Bind[struct {
		_ struct{} `under:"engines:sqs_events"`

		Queue   string `arg:"queue,required" help:"The queue's name."`
		Profile any    `arg:"profile" help:"A mapping with keyid, key and region, or the name of a setting that holds one. It wins over sqs.keyid, sqs.key and sqs.region."`
		Tag     string `arg:"tag" default:"salt/engine/sqs" help:"The tag of its events."`
		Owner   any    `arg:"owner_acct_id" help:"The account that owns the queue, if it is another."`
	}](nil, listed.Config)
	if err != nil {
		return q, err
	}
	profile, isMapping := given.Profile.(*value.Dict)
	if !isMapping && given.Profile != nil {
		if profile = opts.GetDict(value.Str(given.Profile)); profile == nil {
			return q, fmt.Errorf("the profile %s is no mapping in the settings", value.Repr(given.Profile))
		}
	}
	setting := func(name string) string { return cmp.Or(profile.GetString(name), opts.GetString("sqs."+name)) }
	address := awsapi.QueueAddress{
		Region: cmp.Or(setting("region"), "us-east-1"), Name: given.Queue, KeyID: setting("keyid"), Key: setting("key"),
	}
	if given.Owner != nil {
		// YAML reads an account's twelve digits as a number, without their leading zeros.
		address.Owner = fmt.Sprintf("%012s", value.Str(given.Owner))
	}
	return queue{address: address, label: given.Queue, name: listed.Name, tag: given.Tag}, store.CheckTag(given.Tag)
}
