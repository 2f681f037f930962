// Package httpquery is Salt's http module: requests from templates, jobs and states.
package httpquery

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/fetch"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/value"
)

type requestArgs struct {
	Method     string            `arg:"method,keyword" default:"GET" help:"The HTTP method."`
	Params     *value.Dict       `arg:"params,keyword" help:"Parameters to add to the URL."`
	Data       any               `arg:"data,keyword" help:"The body: text, or a mapping to send as a form."`
	DataFile   string            `arg:"data_file,keyword" help:"A file that holds the body."`
	HeaderDict map[string]string `arg:"header_dict,keyword" help:"Headers, as a mapping."`
	HeaderList []string          `arg:"header_list,keyword" help:"Headers, as lines of the form Name: value."`
	Username   string            `arg:"username,keyword" help:"The user for basic authentication."`
	Password   string            `arg:"password,keyword" help:"That user's password."`
	Auth       []string          `arg:"auth,keyword" help:"The user and the password, as a list."`
	Agent      string            `arg:"agent,keyword" default:"brine" help:"The User-Agent header."`
	VerifySSL  bool              `arg:"verify_ssl,keyword" default:"true" help:"Check the server's certificate."`
	CABundle   string            `arg:"ca_bundle,keyword" help:"A file of certificates to trust."`
	Cert       []string          `arg:"cert,keyword" help:"A client certificate with its key: one file, or a list of two."`
	Timeout    time.Duration     `arg:"timeout,keyword" help:"Seconds that one request may take. The default is http_request_timeout."`
	Decode     bool              `arg:"decode,keyword" help:"Parse the body, and return it as dict."`
	DecodeType string            `arg:"decode_type,keyword" default:"auto" help:"json, yaml or plain. auto goes by the content type."`
	Headers    bool              `arg:"headers,keyword" help:"Return the response's headers."`
	TextOut    string            `arg:"text_out,keyword" help:"A file to write the body to."`
	RaiseError bool              `arg:"raise_error,keyword" default:"true" help:"Count a status of 300 or more as an error."`
	_          struct{}          `unknown:"warn" ignored:"backend,node,port,hide_fields,cookie_format,decode_body" unsupported:"opts,header_file,cookies,cookie_jar,persist_session,session_cookie_jar,data_render,data_renderer,header_render,header_renderer,template_dict,headers_out,decode_out,stream,handle,formdata,formdata_fieldname,formdata_filename"`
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

func (a requestArgs) body() (string, error) {
	if a.DataFile != "" {
		content, err := os.ReadFile(a.DataFile)
		return string(content), err
	}
	switch data := a.Data.(type) {
	case nil:
		return "", nil
	case *value.Dict:
		return form(data), nil
	case []byte:
		return string(data), nil
	}
	return value.Str(a.Data), nil
}

func (a requestArgs) request(ctx context.Context, address string) (*http.Request, error) {
	body, err := a.body()
	if err != nil {
		return nil, err
	}
	// The parser's own error would quote the URL, login and all.
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the URL is not a valid http or https one")
	}
	parsed.RawQuery = strings.Trim(parsed.RawQuery+"&"+form(a.Params), "&")
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(a.Method), parsed.String(), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	return request, a.addHeaders(request)
}

func (a requestArgs) addHeaders(request *http.Request) error {
	request.Header.Set("User-Agent", a.Agent)
	if request.ContentLength > 0 {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if len(a.Auth) == 2 {
		request.SetBasicAuth(a.Auth[0], a.Auth[1])
	} else if a.Username != "" {
		request.SetBasicAuth(a.Username, a.Password)
	}
	for i, line := range a.HeaderList {
		name, content, ok := strings.Cut(line, ":")
		if !ok {
			return fmt.Errorf("item %d of header_list has no colon", i+1)
		}
		request.Header.Set(name, strings.TrimSpace(content))
	}
	for name, content := range a.HeaderDict {
		request.Header.Set(name, content)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return nil
}

func (a requestArgs) client(call *module.Call) (*http.Client, error) {
	transport, err := fetch.Transport(call, !a.VerifySSL)
	if err != nil {
		return nil, err
	}
	transport.DisableCompression = false
	config := transport.TLSClientConfig
	if a.CABundle != "" {
		bundle, err := os.ReadFile(a.CABundle)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, errors.Join(fmt.Errorf("ca_bundle %s gives no certificates", a.CABundle), err)
		}
	}
	if len(a.Cert) > 0 {
		certificate, err := tls.LoadX509KeyPair(a.Cert[0], a.Cert[len(a.Cert)-1])
		if err != nil {
			return nil, fmt.Errorf("cert: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	seconds, _ := call.Opts().Get("http_request_timeout").(int)
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect, Timeout: cmp.Or(a.Timeout, time.Duration(seconds)*time.Second, time.Hour)}, nil
}

const maxRedirects = 10

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer")
	if len(earlier) > maxRedirects {
		return errors.New("too many redirects")
	}
	if earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("it redirects from HTTPS to plain HTTP")
	}
	return nil
}
