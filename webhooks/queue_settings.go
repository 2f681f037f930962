package webhooks

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/brine-sh/brine/internal/sys/awsapi"
)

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
		address: awsapi.QueueAddress{Region: named.Region, Owner: named.AccountID, Name: named.Resource, Role: s.Role},
		label:   s.Queue, name: "/" + h.path, tag: tagOf(h.path), hook: h,
	}, nil
}
