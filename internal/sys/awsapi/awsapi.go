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
)

// Client calls one account in one region. Each call is tried once: its callers are jobs that back off.
type Client struct {
	config aws.Config
	signer *v4.Signer

	mutex   sync.Mutex
	account string
}

// New reads AWS's usual settings, and asks nothing of the network. With a role, calls are made under it.
func New(ctx context.Context, region, role string) (*Client, error) {
	loaded, err := config.LoadDefaultConfig(ctx, config.WithRegion(region))
	if err != nil {
		return nil, fmt.Errorf("reading AWS's settings: %w", err)
	}
	if loaded.HTTPClient == nil {
		loaded.HTTPClient = awshttp.NewBuildableClient()
	}
	if role != "" {
		named := func(options *stscreds.AssumeRoleOptions) { options.RoleSessionName = "brine" }
		loaded.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), role, named))
	}
	return &Client{config: loaded, signer: v4.NewSigner()}, nil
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
	once := func(options *sts.Options) { options.RetryMaxAttempts = 1 }
	caller, err := sts.NewFromConfig(c.config, once).GetCallerIdentity(ctx, nil)
	if refused, ok := errors.AsType[smithy.APIError](err); ok {
		return "", &Error{"GetCallerIdentity", refused.ErrorCode(), refused.ErrorMessage()}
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

// Error is AWS's refusal of a call.
type Error struct{ Action, Code, Message string }

func (e *Error) Error() string { return fmt.Sprintf("%s: %s: %s", e.Action, e.Code, e.Message) }

// call returns an *Error if AWS refuses.
func (c *Client) call(ctx context.Context, api service, action string, form url.Values, answer any) error {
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
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint(ctx, api), strings.NewReader(form))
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

// endpoint honours AWS_ENDPOINT_URL, its forms for one service, and the same settings in AWS's config file.
func (c *Client) endpoint(ctx context.Context, api service) string {
	address := "https://" + api.name + "." + c.config.Region + ".amazonaws.com"
	if strings.HasPrefix(c.config.Region, "cn-") {
		address += ".cn"
	}
	address = cmp.Or(aws.ToString(c.config.BaseEndpoint), address)
	for _, source := range c.config.ConfigSources {
		if settings, ok := source.(endpointSettings); ok {
			if own, found, _ := settings.GetServiceBaseEndpoint(ctx, api.id); found {
				address = own
				break
			}
		}
	}
	return strings.TrimSuffix(address, "/") + "/"
}

type endpointSettings interface {
	GetServiceBaseEndpoint(ctx context.Context, serviceID string) (string, bool, error)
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
