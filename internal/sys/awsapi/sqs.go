package awsapi

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// These are the most that SQS allows.
const (
	messagesAtOnce     = 10
	longestPollSeconds = 20
)

// QueueAddress says which SQS queue to read, and as whom. Only Region and Name are needed.
type QueueAddress struct {
	Region, Owner, Name string
	Role                Role
	KeyID, Key          string
}

// Queue reads one SQS queue, for one goroutine.
type Queue struct {
	address QueueAddress
	client  *sqs.Client
	url     *string
}

// Message stays in its queue until it is deleted, and may come again even then.
type Message struct {
	ID, Body string
	Sent     time.Time
	receipt  *string
}

// OpenQueue asks nothing of the network.
func OpenQueue(ctx context.Context, address QueueAddress) (*Queue, error) {
	account, err := New(ctx, address.Region, address.Role)
	if err != nil {
		return nil, err
	}
	return &Queue{address: address, client: sqs.NewFromConfig(account.config, func(options *sqs.Options) {
		if address.KeyID != "" {
			options.Credentials = credentials.NewStaticCredentialsProvider(address.KeyID, address.Key, "")
		}
	})}, nil
}

func (q *Queue) findURL(ctx context.Context) error {
	if q.url != nil {
		return nil
	}
	named := sqs.GetQueueUrlInput{QueueName: &q.address.Name}
	if q.address.Owner != "" {
		named.QueueOwnerAWSAccountId = &q.address.Owner
	}
	found, err := q.client.GetQueueUrl(ctx, &named)
	if err == nil {
		q.url = found.QueueUrl
	}
	return err
}

// Receive waits for messages, and returns none if a poll's time passes first.
func (q *Queue) Receive(ctx context.Context) (messages []Message, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestPollSeconds*time.Second+callTimeout)
	defer cancel()
	if err := q.findURL(ctx); err != nil {
		return nil, err
	}
	const sentAt = types.MessageSystemAttributeNameSentTimestamp
	received, err := q.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: q.url, MaxNumberOfMessages: messagesAtOnce, WaitTimeSeconds: longestPollSeconds,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{sentAt},
	})
	if err != nil {
		return nil, err
	}
	for _, each := range received.Messages {
		sent, err := strconv.ParseInt(each.Attributes[string(sentAt)], 10, 64)
		if err != nil {
			return nil, fmt.Errorf("a message's %s: %w", sentAt, err)
		}
		messages = append(messages, Message{
			ID: aws.ToString(each.MessageId), Body: aws.ToString(each.Body), Sent: time.UnixMilli(sent),
			receipt: each.ReceiptHandle,
		})
	}
	return messages, nil
}

// Delete takes some or all of what one Receive returned.
func (q *Queue) Delete(ctx context.Context, messages []Message) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	batch := sqs.DeleteMessageBatchInput{QueueUrl: q.url}
	for i, each := range messages {
		batch.Entries = append(batch.Entries,
			types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: each.receipt})
	}
	deleted, err := q.client.DeleteMessageBatch(ctx, &batch)
	if err == nil && len(deleted.Failed) > 0 {
		first := deleted.Failed[0]
		return &Error{Action: "DeleteMessageBatch", Code: aws.ToString(first.Code), Message: aws.ToString(first.Message)}
	}
	return err
}
