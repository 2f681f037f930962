// Package httpquery is Salt's http module: requests from templates, jobs and states.
package httpquery

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
)

type requestArgs struct {
	Method     string            `arg:"method,keyword" default:"GET" help:"The HTTP method."`
	Params     *value.Dict       `arg:"params,keyword" help:"Parameters to add to the URL."`
	Data       any               `arg:"data,keyword" help:"The body: text, or a mapping to send as a form."`
	HeaderDict map[string]string `arg:"header_dict,keyword" help:"Headers, as a mapping."`
	HeaderList []string          `arg:"header_list,keyword" help:"Headers, as lines of the form Name: value."`
	Username   string            `arg:"username,keyword" help:"The user for basic authentication."`
	Password   string            `arg:"password,keyword" help:"That user's password."`
	Auth       []string          `arg:"auth,keyword" help:"The user and the password, as a list."`
	Agent      string            `arg:"agent,keyword" default:"brine" help:"The User-Agent header."`
	VerifySSL  *bool             `arg:"verify_ssl,keyword" help:"Check the server's certificate. The default is the setting of that name, or else true."`
	CABundle   string            `arg:"ca_bundle,keyword" help:"A file of certificates to trust."`
	Cert       []string          `arg:"cert,keyword" help:"A client certificate with its key: one file, or a list of two."`
	Timeout    time.Duration     `arg:"timeout,keyword" help:"Seconds that one request may take. The default is http_request_timeout."`
	Decode     bool              `arg:"decode,keyword" help:"Parse the body, and return it as dict."`
	DecodeType string            `arg:"decode_type,keyword" default:"auto" help:"json, xml, yaml or plain. auto goes by the content type."`
	Headers    bool              `arg:"headers,keyword" help:"Return the response's headers."`
	TextOut    string            `arg:"text_out,keyword" help:"A file to write the body to."`
	RaiseError bool              `arg:"raise_error,keyword" default:"true" help:"Count a status of 300 or more as an error."`
	HeadersOut string            `arg:"headers_out,keyword" help:"A file to write the response's headers to."`
	DecodeOut  string            `arg:"decode_out,keyword" help:"With decode, a file to write the body to."`
	DecodeBody bool              `arg:"decode_body,keyword" default:"true" help:"False returns the body as bytes."`
	Handle     bool              `arg:"handle,keyword" help:"Return the response's code, reason, headers and body as handle too."`
	Stream     bool              `arg:"stream,keyword" help:"The same as handle."`
	Multipart  bool              `arg:"formdata,keyword" help:"Send the body as a file in a multipart form."`
	FieldName  string            `arg:"formdata_fieldname,keyword" help:"That file's field in the form."`
	FileName   string            `arg:"formdata_filename,keyword" help:"That file's name."`
	Opts       *value.Dict       `arg:"opts,keyword" help:"Settings for this request, such as proxy_host, over the agent's own."`
	TestURL    string            `arg:"test_url,keyword" help:"The URL to ask instead in a test."`
	fileArgs
	cookieArgs
	_ struct{} `unknown:"warn" ignored:"backend,node,port,hide_fields" unsupported:"streaming_callback,header_callback"`
}

func form(fields *value.Dict) string {
	var pairs []string
	for key, content := range fields.All() {
		for _, item := range value.Strings(content) {
			pairs = append(pairs, url.QueryEscape(value.Str(key))+"="+url.QueryEscape(item))
		}
	}
	return strings.Join(pairs, "&")
}

// body returns the content and its type.
func (a requestArgs) body(call *module.Call) (content, kind string, err error) {
	data := a.Data
	if a.DataFile != "" && a.DataRender {
		data, err = a.read(call, a.DataFile, true, a.DataRenderer)
	} else if a.DataFile != "" {
		data, err = os.ReadFile(a.DataFile)
	}
	if err != nil {
		return "", "", err
	}
	switch data := data.(type) {
	case nil:
	case *value.Dict:
		content = form(data)
	case []byte:
		content = string(data)
	default:
		content = value.Str(data)
	}
	if a.Multipart {
		return a.multipart(content)
	}
	return content, "application/x-www-form-urlencoded", nil
}

func (a requestArgs) multipart(content string) (whole, kind string, err error) {
	if a.FieldName == "" {
		return "", "", errors.New("formdata_fieldname is required when formdata=True")
	}
	var body strings.Builder
	var part io.Writer
	parts := multipart.NewWriter(&body)
	if a.FileName == "" {
		part, err = parts.CreateFormField(a.FieldName)
	} else {
		part, err = parts.CreateFormFile(a.FieldName, a.FileName)
	}
	if err == nil {
		_, err = io.WriteString(part, content)
	}
	err = cmp.Or(err, parts.Close())
	return body.String(), parts.FormDataContentType(), err
}

func (a requestArgs) request(call *module.Call, address string) (*http.Request, error) {
	body, kind, err := a.body(call)
	if err != nil {
		return nil, err
	}
	// The parser's own error would quote the URL, login and all.
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the URL is not a valid http or https one")
	}
	parsed.RawQuery = strings.Trim(parsed.RawQuery+"&"+form(a.Params), "&")
	request, err := http.NewRequestWithContext(call.Context, strings.ToUpper(a.Method), parsed.String(),
		strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != "" {
		request.Header.Set("Content-Type", kind)
	}
	return request, a.addHeaders(call, request)
}

func (a requestArgs) addHeaders(call *module.Call, request *http.Request) error {
	request.Header.Set("User-Agent", a.Agent)
	if len(a.Auth) == 2 {
		request.SetBasicAuth(a.Auth[0], a.Auth[1])
	} else if a.Username != "" {
		request.SetBasicAuth(a.Username, a.Password)
	}
	for name, content := range a.HeaderDict {
		request.Header.Set(name, content)
	}
	for i, line := range a.HeaderList {
		name, content, ok := strings.Cut(line, ":")
		if !ok {
			return fmt.Errorf("item %d of header_list has no colon", i+1)
		}
		request.Header.Set(name, strings.TrimSpace(content))
	}
	fromFile, err := a.headers(call)
	for name, content := range fromFile.All() {
		request.Header.Set(value.Str(name), value.Str(content))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return err
}

// settings are the agent's defaults for a request.
type settings struct {
	_ struct{} `topic:"downloads" by:"both"`

	VerifySSL bool     `arg:"verify_ssl" default:"true" help:"Check servers' certificates in http.query and the http states."`
	Cert      []string `arg:"cert" help:"A client certificate with its key, for those: one file, or a list of two."`
}

func (a requestArgs) client(call *module.Call) (*http.Client, error) {
	defaults, err := decl.Pick[settings](call.Opts())
	if err != nil {
		return nil, err
	}
	client, err := fetch.NewClient(call, !*cmp.Or(a.VerifySSL, &defaults.VerifySSL), a.CABundle)
	if err != nil {
		return nil, err
	}
	client.Timeout = cmp.Or(a.Timeout, client.Timeout, time.Hour)
	transport := client.Transport.(*http.Transport)
	transport.DisableCompression = false
	if a.Cert == nil {
		a.Cert = defaults.Cert
	}
	if len(a.Cert) > 0 {
		certificate, err := tls.LoadX509KeyPair(a.Cert[0], a.Cert[len(a.Cert)-1])
		if err != nil {
			return nil, fmt.Errorf("cert: %w", err)
		}
		transport.TLSClientConfig.Certificates = []tls.Certificate{certificate}
	}
	return client, nil
}
