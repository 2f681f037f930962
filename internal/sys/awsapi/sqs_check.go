package awsapi

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// Check tries each permission that reading a queue needs, and names the first that fails. It deletes nothing, and may
// hide one message for a second.
func (q *Queue) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := q.findURL(ctx); err != nil {
		return fmt.Errorf("sqs:GetQueueUrl: %w", err)
	}
	glance := sqs.ReceiveMessageInput{QueueUrl: q.url, VisibilityTimeout: 1, WaitTimeSeconds: 1}
	if _, err := q.client.ReceiveMessage(ctx, &glance); err != nil {
		return fmt.Errorf("sqs:ReceiveMessage: %w", err)
	}
	// A call that is allowed fails for this one entry alone.
	err := q.Delete(ctx, []Message{{receipt: new("none")}})
	if _, entryFailed := errors.AsType[*Error](err); err != nil && !entryFailed {
		return fmt.Errorf("sqs:DeleteMessage: %w", err)
	}
	return nil
}
