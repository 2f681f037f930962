package httpquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/sys/retry"
)

// maxBody bounds a response, which is held in memory.
const maxBody = 64 << 20

type queryArgs struct {
	URL string `arg:"url,required" help:"The URL."`
	requestArgs
	Status bool `arg:"status,keyword" help:"Return the status code."`
	Text   bool `arg:"text,keyword" help:"Return the body as text too."`
	Test   bool `arg:"test,keyword" help:"Ask test_url instead, or nothing."`
}

type waitArgs struct {
	WaitFor  time.Duration `arg:"wait_for" default:"300" help:"Seconds to keep trying."`
	Interval time.Duration `arg:"request_interval,keyword" default:"0.25" help:"Seconds between tries."`
}

// Functions returns the http functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "http.query", Summary: "Make an HTTP request. A failure comes back under the key error. A response " +
				"may have 64 MiB, and a redirect from HTTPS to HTTP is refused. Every argument works with any " +
				"backend.",
			Example: "{url: 'https://example.com/api', decode: true}",
		}, func(call *module.Call, args queryArgs) (any, error) { return args.query(call) }),
		module.Declare(decl.Doc{
			Name: "http.wait_for_successful_query", Summary: "Repeat an HTTP request until it succeeds.",
			Example: "{url: 'http://localhost:8080/health', wait_for: 60}",
		}, func(call *module.Call, args struct {
			queryArgs
			waitArgs
		}) (any, error) {
			return args.until(call, args.waitArgs, succeeded)
		}),
	}
}

// Runners returns the runner http.query.
func Runners() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "http.query", Summary: "Make an HTTP request from the server. A failure comes back under the key error.",
			Example: `{url: 'https://chat.example.com/hook', method: POST, data: '{"text": "deployed"}'}`,
		}, func(call *module.Call, args struct {
			queryArgs
			_ struct{} `ignored:"output"`
		}) (any, error) {
			return args.query(call)
		}).Order("url,output"),
	}
}

func succeeded(data *value.Dict) bool { return !data.Has("error") }

// until repeats the query until one is accepted or the time is up, and returns the last answer.
func (a queryArgs) until(
	call *module.Call, wait waitArgs, accept func(*value.Dict) bool,
) (data *value.Dict, err error) {
	// A server that accepts and never answers must not hold the state for the hour that a request may take.
	a.Timeout = cmp.Or(a.Timeout, max(wait.WaitFor, time.Second))
	_, err = retry.Until(call.Context, wait.WaitFor, wait.Interval, func() (bool, error) {
		data, err = a.query(call)
		return err == nil && accept(data), err
	})
	return data, err
}

// query fails only for a request that cannot be made. What goes wrong on the way is part of its answer.
func (a queryArgs) query(call *module.Call) (*value.Dict, error) {
	data := value.NewDict()
	if a.Test {
		if a.URL = a.TestURL; a.URL == "" {
			return data, nil
		}
		data.Set("test", true)
	}
	if a.Opts != nil {
		opts := call.Opts().Clone()
		opts.Update(a.Opts)
		call = call.WithOpts(opts)
	}
	request, badRequest := a.request(call, a.URL)
	client, badClient := a.client(call)
	cookies, badJar := a.open(call)
	if err := cmp.Or(badRequest, badClient, badJar); err != nil {
		return nil, err
	}
	if cookies != nil {
		client.Jar = cookies
	}
	response, body, err := exchange(client, request)
	if cookies != nil && !a.sendOnly {
		if err := cookies.save(); err != nil {
			return nil, fmt.Errorf("the request was made, but its cookies cannot be kept: %w", err)
		}
	}
	if err != nil {
		if a.Status {
			data.Set("status", 0)
		}
		data.Set("error", err.Error())
		return data, context.Cause(call.Context)
	}
	return data, a.describe(data, response, body)
}

func exchange(client *http.Client, request *http.Request) (*http.Response, string, error) {
	response, err := client.Do(request)
	if err != nil {
		// The outer error quotes the URL, whose query may hold a token.
		return nil, "", errors.Unwrap(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if len(body) > maxBody {
		err = fmt.Errorf("the response is larger than %d MiB", maxBody>>20)
	}
	return response, string(body), err
}

func (a queryArgs) describe(data *value.Dict, response *http.Response, raw string) error {
	failed := a.RaiseError && response.StatusCode >= http.StatusMultipleChoices
	content, unreadable := contentOf(response, raw)
	var body any = []byte(raw)
	if a.DecodeBody && unreadable == nil {
		body = content.text()
	}
	data.Set("body", body)
	if a.Status || failed {
		data.Set("status", response.StatusCode)
	}
	if a.Headers {
		data.Set("headers", headersOf(response))
	}
	if failed {
		data.Set("error", fmt.Sprintf("HTTP %d: %s", response.StatusCode, http.StatusText(response.StatusCode)))
		return nil
	}
	if unreadable != nil && (a.DecodeBody || a.Text || a.Decode) {
		data.Set("error", fmt.Sprintf("the response's charset %v; decode_body=False returns its bytes", unreadable))
		return nil
	}
	if a.Handle || a.Stream {
		data.Set("handle", value.DictOf("code", response.StatusCode, "reason", http.StatusText(response.StatusCode),
			"headers", headersOf(response), "body", body))
	}
	if a.Text {
		data.Set("text", content.text())
	}
	if a.Decode {
		if err := content.decode(data, a.DecodeType); err != nil {
			data.Set("error", "the response cannot be decoded: "+err.Error())
			a.DecodeOut = ""
		}
	}
	return a.writeFiles(response, raw)
}

func headersOf(response *http.Response) any {
	headers := map[string]string{}
	for name, values := range response.Header {
		headers[name] = strings.Join(values, ",")
	}
	return value.From(headers)
}

// writeFiles keeps the bytes as they came, since servers name a character set for downloads that have none.
func (a queryArgs) writeFiles(response *http.Response, raw string) (err error) {
	if a.TextOut != "" {
		err = hostfs.Rewrite(a.TextOut, raw)
	}
	if a.Decode && a.DecodeOut != "" {
		err = errors.Join(err, hostfs.Rewrite(a.DecodeOut, raw))
	}
	if a.HeadersOut != "" {
		var lines strings.Builder
		// A new file is private, since cookies are among the headers.
		err = errors.Join(err, response.Header.Write(&lines),
			atomicfile.Rewrite(a.HeadersOut, []byte(strings.ReplaceAll(lines.String(), "\r\n", "\n")), 0o600))
	}
	return err
}
