// Package awsapi makes brine's few calls to EC2, Auto Scaling and the metadata service.
//
// The SDK finds credentials, assumes roles and signs. Its generated EC2 and Auto Scaling clients are left out: they
// build tables as the program starts, which every salt-call and every idle agent would pay for.
package awsapi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
)

const (
	callTimeout   = 30 * time.Second
	largestAnswer = 64 << 20
	triesOfAPage  = 3
)

// Client calls one account in one region, and all who do so should share it. A call is tried once, or not at all
// while AWS throttles: its callers are jobs that come back. Only the pages of a listing are repeated.
type Client struct {
	config   aws.Config
	sts      *sts.Client
	signer   *v4.Signer
	limiters map[service]*limiter

	mutex   sync.Mutex
	account string
}

// Role is a role to assume, if it has an ARN. Its trust policy may ask for an ExternalID.
type Role struct{ ARN, ExternalID string }

// New reads AWS's usual settings, and asks nothing of the network.
func New(ctx context.Context, region string, role Role) (*Client, error) {
	loaded, err := config.LoadDefaultConfig(ctx, config.WithRegion(region))
	if err != nil {
		return nil, fmt.Errorf("reading AWS's settings: %w", err)
	}
	if loaded.HTTPClient == nil {
		loaded.HTTPClient = awshttp.NewBuildableClient()
	}
	if role.ARN != "" {
		loaded.Credentials = aws.NewCredentialsCache(
			stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), role.ARN, role.setOptions))
	}
	return &Client{
		config: loaded, signer: v4.NewSigner(), limiters: map[service]*limiter{ec2: {}, autoScaling: {}},
		sts: sts.NewFromConfig(loaded, func(options *sts.Options) { options.RetryMaxAttempts = 1 }),
	}, nil
}

func (r Role) setOptions(options *stscreds.AssumeRoleOptions) {
	options.RoleSessionName = "brine"
	if r.ExternalID != "" {
		options.ExternalID = &r.ExternalID
	}
}

// Account returns the id of the account that the client calls.
func (c *Client) Account(ctx context.Context) (string, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.account != "" {
		return c.account, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	action := "AssumeRole"
	_, err := c.config.Credentials.Retrieve(ctx)
	var caller *sts.GetCallerIdentityOutput
	if err == nil {
		action = "GetCallerIdentity"
		caller, err = c.sts.GetCallerIdentity(ctx, nil)
	}
	if refused, ok := errors.AsType[smithy.APIError](err); ok {
		return "", &Error{action, refused.ErrorCode(), refused.ErrorMessage()}
	} else if err != nil {
		return "", errors.New(err.Error()) // Plain text, as from call.
	}
	if c.account = aws.ToString(caller.Account); c.account == "" {
		return "", errors.New("GetCallerIdentity: the answer is not AWS's")
	}
	return c.account, nil
}

// service is one of AWS's Query APIs. id is its name in the SDK's settings.
type service struct{ name, id, version string }

var (
	ec2         = service{"ec2", "EC2", "2016-11-15"}
	autoScaling = service{"autoscaling", "Auto Scaling", "2011-01-01"}
)

// Error is AWS's refusal of a call.
type Error struct{ Action, Code, Message string }

func (e *Error) Error() string { return fmt.Sprintf("%s: %s: %s", e.Action, e.Code, e.Message) }

// codeOf returns "" unless AWS has refused the call.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}

func isRefusal(err error) bool { return codeOf(err) != "" }

// IsDenied tells whether a call lacked its permission.
func IsDenied(err error) bool {
	return codeOf(err) == "AccessDenied" || codeOf(err) == "UnauthorizedOperation"
}

// call returns an *Error if AWS refuses, and ErrPutOff if its turn does not come soon enough.
func (c *Client) call(ctx context.Context, api service, u urgency, action string, form url.Values, answer any) error {
	for try := 1; ; try++ {
		if err := c.limiters[api].wait(ctx, u); err != nil {
			return fmt.Errorf("%s: %w", action, err)
		}
		began := time.Now()
		err := c.callOnce(ctx, api, action, form, answer)
		c.limiters[api].note(began, err)
		if u != listing || !IsThrottling(err) || try == triesOfAPage {
			return err
		}
	}
}

func (c *Client) callOnce(ctx context.Context, api service, action string, form url.Values, answer any) error {
	form.Set("Action", action)
	form.Set("Version", api.version)
	status, body, err := c.post(ctx, api, form.Encode())
	if err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	if status != http.StatusOK {
		return refusalOf(action, status, body)
	}
	// A proxy's page must not read as a list with nothing in it.
	var root struct{ XMLName xml.Name }
	if xml.Unmarshal(body, &root) != nil || root.XMLName.Local != action+"Response" || xml.Unmarshal(body, answer) != nil {
		return fmt.Errorf("%s: the answer is not AWS's: %.100q", action, body)
	}
	return nil
}

func (c *Client) post(ctx context.Context, api service, form string) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	credentials, err := c.config.Credentials.Retrieve(ctx)
	if err != nil {
		return 0, nil, err
	}
	endpoint, err := c.endpoint(ctx, api)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(form))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	digest := sha256.Sum256([]byte(form))
	if err := c.signer.SignHTTP(ctx, credentials, request, hex.EncodeToString(digest[:]), api.name, c.config.Region,
		time.Now()); err != nil {
		return 0, nil, err
	}
	response, err := c.config.HTTPClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	return response.StatusCode, body, err
}

func refusalOf(action string, status int, body []byte) error {
	type detail struct{ Code, Message string }
	var refusal struct {
		FromEC2    detail `xml:"Errors>Error"`
		FromOthers detail `xml:"Error"`
	}
	_ = xml.Unmarshal(body, &refusal) // The status stands in for a body that says nothing.
	found := cmp.Or(refusal.FromEC2, refusal.FromOthers, detail{fmt.Sprint(status), http.StatusText(status)})
	return &Error{Action: action, Code: found.Code, Message: found.Message}
}
