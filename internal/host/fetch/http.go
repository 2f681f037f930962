package fetch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// settings are the agent's settings for downloads.
type settings struct {
	_ struct{} `topic:"downloads" by:"both"`

	ConnectTimeout time.Duration `arg:"http_connect_timeout" default:"20" help:"Seconds to wait for a connection."`
	RequestTimeout time.Duration `arg:"http_request_timeout" default:"3600" help:"Seconds that one download may take."`
	MaxBody        int           `arg:"http_max_body" default:"107374182400" help:"The largest download, in bytes (100 GiB)."`
	CABundle       string        `arg:"ca_bundle" unset:"the system's" help:"A file of certificates to trust."`
	ProxyHost      string        `arg:"proxy_host" unset:"from HTTPS_PROXY and its kin" help:"A proxy for HTTP and HTTPS downloads, and for pip."`
	ProxyPort      int           `arg:"proxy_port" help:"The proxy's port, without which proxy_host has no effect."`
	ProxyUser      string        `arg:"proxy_username" help:"The login for the proxy."`
	ProxyPassword  string        `arg:"proxy_password" help:"The password for the proxy."`
	NoProxy        []string      `arg:"no_proxy" help:"The exact names of the hosts to reach without a proxy."`
}

func (s settings) proxy(request *http.Request) (*url.URL, error) {
	if slices.Contains(s.NoProxy, request.URL.Hostname()) {
		return nil, nil
	}
	if s.ProxyHost == "" || s.ProxyPort == 0 {
		return http.ProxyFromEnvironment(request)
	}
	proxy := &url.URL{Scheme: "http", Host: net.JoinHostPort(s.ProxyHost, strconv.Itoa(s.ProxyPort))}
	if s.ProxyUser != "" {
		proxy.User = url.UserPassword(s.ProxyUser, s.ProxyPassword)
	}
	return proxy, nil
}

// request returns a response of status 200, or 304 if an etag was given.
func (s Source) request(call *module.Call, method, etag string, options Options) (*http.Response, error) {
	settings, err := decl.Pick[settings](call.Opts())
	if err != nil {
		return nil, err
	}
	request := (&http.Request{
		Method: method, URL: s.url, Header: http.Header{"User-Agent": {"brine"}},
	}).WithContext(call.Context)
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	response, err := s.send(call, settings, request, options)
	if err != nil {
		return nil, fmt.Errorf("cannot fetch %s: %w", s, err)
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusNotModified && etag != "" {
		response.Body = http.MaxBytesReader(nil, response.Body, int64(settings.MaxBody))
		return response, nil
	}
	_ = response.Body.Close()
	return nil, fmt.Errorf("cannot fetch %s: HTTP %s", s, response.Status)
}

func (s Source) send(
	call *module.Call, settings settings, request *http.Request, options Options,
) (*http.Response, error) {
	switch s.url.Scheme {
	case "ftp":
		return s.retrieve(call.Context, settings)
	case "s3":
		return askS3(call, settings, request, options)
	}
	client, err := settings.client(options)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	// The outer error quotes the URL.
	return response, errors.Unwrap(err)
}

func (s Source) head(call *module.Call, options Options) error {
	options.probing = true
	response, err := s.request(call, http.MethodHead, "", options)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// download brings the source into the cache, which only ever holds whole files that passed their check.
func (s Source) download(call *module.Call, options Options) (File, error) {
	file := File{Path: s.CachePath(call), Sum: options.Sum}
	etagPath := file.Path + ".etag"
	var etag []byte
	switch {
	case !hostfs.IsFile(file.Path):
	case !options.Sum.IsZero():
		if options.Sum.Describes(file.Path) {
			return file, nil
		}
	case options.UseETag:
		etag, _ = os.ReadFile(etagPath)
	case options.ReuseCached:
		return file, nil
	}
	response, err := s.request(call, http.MethodGet, string(etag), options)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotModified {
		return file, nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(file.Path), 0o700), os.RemoveAll(etagPath)); err != nil {
		return File{}, err
	}
	if file.Sum, err = s.store(response.Body, file.Path, options.Sum); err != nil {
		return File{}, err
	}
	if latest := response.Header.Get("ETag"); options.UseETag && latest != "" {
		err = atomicfile.Write(etagPath, []byte(latest), 0o600)
	}
	return file, err
}

func (s Source) store(body io.Reader, path string, wanted Sum) (Sum, error) {
	file, err := atomicfile.Create(path)
	if err != nil {
		return Sum{}, err
	}
	defer file.Discard()
	actual, err := Hash(io.TeeReader(body, file), wanted.Type)
	if limit, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Sum{}, fmt.Errorf("cannot fetch %s: it is larger than http_max_body (%d bytes)", s, limit.Limit)
	} else if err != nil {
		return Sum{}, fmt.Errorf("the download of %s broke off: %w", s, err)
	}
	if err := wanted.check(s, actual); err != nil {
		return Sum{}, err
	}
	return actual, file.Commit()
}
