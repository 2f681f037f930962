package awsapi

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const largestMetadata = 12 << 10

// SpotWarning is how long before it takes a Spot instance back EC2 says so.
const SpotWarning = 2 * time.Minute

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
	return textOf(answer.Content)
}

// IsOnDemand tells whether the instance is sure to get no Spot notice.
func (m Metadata) IsOnDemand(ctx context.Context) (bool, error) {
	kind, err := m.get(ctx, "instance-life-cycle")
	return kind == "on-demand", err
}

// Interruption returns when EC2 will take the Spot instance back, or the zero time if it has not said.
func (m Metadata) Interruption(ctx context.Context) (time.Time, error) {
	text, err := m.get(ctx, "spot/instance-action")
	if text == "" {
		return time.Time{}, err
	}
	var notice struct{ Time time.Time }
	err = json.Unmarshal([]byte(text), &notice)
	return notice.Time, err
}

// RebalanceRecommended tells whether EC2 says that an interruption has become likely.
func (m Metadata) RebalanceRecommended(ctx context.Context) (bool, error) {
	text, err := m.get(ctx, "events/recommendations/rebalance")
	return text != "", err
}

// get returns "" for an item that is not there.
func (m Metadata) get(ctx context.Context, path string) (string, error) {
	answer, err := m.client.GetMetadata(ctx, &imds.GetMetadataInput{Path: path})
	if statusOf(err) == http.StatusNotFound {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return textOf(answer.Content)
}

func textOf(content io.ReadCloser) (string, error) {
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, largestMetadata))
	return string(text), err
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
