package awsapi

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const largestMetadata = 12 << 10

// Metadata asks the metadata service of the instance that this program runs on. Each question is tried once.
type Metadata struct{ client *imds.Client }

// NewMetadata honours AWS_EC2_METADATA_SERVICE_ENDPOINT and AWS_EC2_METADATA_DISABLED.
func NewMetadata() Metadata {
	// Through a proxy, the answers would be about the proxy's instance.
	direct := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.Proxy = nil })
	return Metadata{imds.New(imds.Options{HTTPClient: direct, Retryer: aws.NopRetryer{}})}
}

// Identity returns the instance's signed identity document.
func (m Metadata) Identity(ctx context.Context) (string, error) {
	answer, err := m.client.GetDynamicData(ctx, &imds.GetDynamicDataInput{Path: "instance-identity/rsa2048"})
	if err != nil {
		return "", err
	}
	defer answer.Content.Close()
	signed, err := io.ReadAll(io.LimitReader(answer.Content, largestMetadata))
	return string(signed), err
}

// MetadataMayRecover tells whether a failure can pass: the service is slow, throttles, is not up yet, or gave no
// token. One that is turned off answers 403.
func MetadataMayRecover(err error) bool {
	return retry.NewStandard().IsErrorRetryable(err) || statusOf(err) == http.StatusTooManyRequests ||
		errors.Is(err, context.DeadlineExceeded)
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return refusal.HTTPStatusCode()
	}
	return 0
}
