package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// s3Settings are the settings s3.NAME, or else the keys of the pillar's s3.
type s3Settings struct {
	_ struct{} `topic:"downloads" by:"both" prefix:"s3."`

	KeyID     string `arg:"keyid" help:"The access key's id, for s3:// sources. Without it and 's3.key', brine looks where AWS's tools do, and at the instance's role last. Each of these settings can also be a key of the pillar's 's3'."`
	Key       string `arg:"key" help:"The secret access key."`
	Service   string `arg:"service_url" default:"s3.amazonaws.com" help:"The host of S3, or of a service like it."`
	Region    string `arg:"location" help:"The bucket's region. A wrong or missing one costs one more request."`
	PathStyle bool   `arg:"path_style" help:"Name the bucket in the path, and not in the host."`
	HTTPS     bool   `arg:"https_enable" default:"true" help:"Connect by HTTPS."`
	VerifySSL bool   `arg:"verify_ssl" default:"true" help:"Check the service's certificate."`
}

func readS3Settings(call *module.Call) (s3Settings, error) {
	pillar, err := call.Pillar()
	if err != nil {
		return s3Settings{}, err
	}
	given := pillar.GetDict("s3").Clone()
	for key, item := range call.Opts().All() {
		if name, ok := strings.CutPrefix(value.Str(key), "s3."); ok {
			given.Set(name, item)
		}
	}
	return decl.Pick[s3Settings](given)
}

func (s s3Settings) locate(bucket, key string) *url.URL {
	address := &url.URL{Scheme: "https", Host: bucket + "." + s.Service, Path: key}
	if !s.HTTPS {
		address.Scheme = "http"
	}
	// AWS's certificate does not cover a bucket whose name has dots.
	if s.PathStyle || s.HTTPS && strings.Contains(bucket, ".") {
		address.Host, address.Path = s.Service, "/"+bucket+key
	}
	address.RawPath = httpbinding.EscapePath(address.Path, false)
	return address
}

// identify falls back on AWS's usual places, of which the last is the instance's role.
func (s s3Settings) identify(call *module.Call) (credentials aws.Credentials, region string, err error) {
	if (s.KeyID == "") != (s.Key == "") {
		return credentials, "", errors.New("s3.keyid and s3.key must be set together")
	} else if s.Key != "" && s.Key != "use-instance-role-credentials" {
		return aws.Credentials{AccessKeyID: s.KeyID, SecretAccessKey: s.Key}, s.Region, nil
	}
	loaded, err := config.LoadDefaultConfig(call.Context)
	if err == nil {
		credentials, err = loaded.Credentials.Retrieve(call.Context)
	}
	if err != nil {
		return credentials, "", fmt.Errorf(
			"s3.keyid and s3.key are not set, and AWS's usual places have no credentials: %w", err)
	}
	return credentials, cmp.Or(s.Region, loaded.Region), nil
}

// askS3 sends a request for s3://BUCKET/KEY to where that lives, signed.
func askS3(call *module.Call, settings settings, request *http.Request, options Options) (*http.Response, error) {
	s3, err := readS3Settings(call)
	if err != nil {
		return nil, err
	}
	options.Insecure = options.Insecure || !s3.VerifySSL
	client, err := settings.client(options)
	if err != nil {
		return nil, err
	}
	// A signature is for one host, and a session's token for no other.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	credentials, region, err := s3.identify(call)
	if err != nil {
		return nil, err
	}
	send := func(region string) (*http.Response, error) {
		const emptyBody = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
		signed := request.Clone(call.Context)
		signed.URL = s3.locate(request.URL.Host, request.URL.Path)
		signed.Header.Set("X-Amz-Content-Sha256", emptyBody)
		signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
		if err := signer.SignHTTP(call.Context, credentials, signed, emptyBody, "s3", region, time.Now()); err != nil {
			return nil, err
		}
		response, err := client.Do(signed)
		return response, errors.Unwrap(err)
	}
	response, err := send(cmp.Or(region, "us-east-1"))
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusNotModified {
		return response, err
	}
	// S3's refusal of a request for the wrong region names the right one.
	actual := response.Header.Get("X-Amz-Bucket-Region")
	if actual == "" || strings.Trim(actual, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return response, nil
	}
	_ = response.Body.Close()
	if s3.Service == "s3.amazonaws.com" {
		s3.Service = "s3." + actual + ".amazonaws.com"
	}
	return send(actual)
}
