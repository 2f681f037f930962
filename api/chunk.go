package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/wire"
)

// Salt's clients.
const (
	clientLocal       = "local"
	clientLocalAsync  = "local_async"
	clientLocalBatch  = "local_batch"
	clientLocalSubset = "local_subset"
	clientRunner      = "runner"
	clientRunnerAsync = "runner_async"
	clientWheel       = "wheel"
	clientWheelAsync  = "wheel_async"
)

var clients = []string{
	clientLocal, clientLocalAsync, clientLocalBatch, clientLocalSubset, clientRunner, clientRunnerAsync, clientWheel,
	clientWheelAsync,
}

// commonFields are those of a chunk for any client.
type commonFields struct {
	Client     string        `arg:"client,required"`
	Function   any           `arg:"fun,required"`
	Args       any           `arg:"arg"`
	Kwargs     *value.Dict   `arg:"kwarg"`
	Timeout    time.Duration `arg:"timeout"`
	FullReturn bool          `arg:"full_return"`
}

// targetFields are those of a chunk for the local clients. Runners may have arguments of the same names.
type targetFields struct {
	Target     any           `arg:"tgt,required,nullable"`
	TargetType string        `arg:"tgt_type"`
	ExprForm   string        `arg:"expr_form"`
	Delimiter  string        `arg:"delimiter"`
	TTL        time.Duration `arg:"ttl"`
	Batch      string        `arg:"batch" default:"10%"`
	BatchWait  time.Duration `arg:"batch_wait" alias:"batch_delay"`
	FailHard   bool          `arg:"failhard"`
	Subset     int           `arg:"subset" alias:"sub" default:"3"`
	Metadata   any           `arg:"metadata"`
	StartEvent bool          `arg:"start_event"`
	wire.Returners
}

// call is one chunk of lowstate, read.
type call struct {
	commonFields
	request dispatch.Request
}

func (c call) isAsync() bool { return strings.HasSuffix(c.Client, "_async") }

func (a *API) readCall(r *http.Request, chunk *value.Dict) (c call, err error) {
	if c.commonFields, err = decl.Pick[commonFields](chunk); err != nil {
		return c, err
	}
	if err := a.checkClient(r, c.Client); err != nil {
		return c, err
	}
	if c.Timeout < 0 {
		return c, badField("timeout", "'timeout' may not be negative")
	}
	if strings.HasPrefix(c.Client, clientLocal) {
		c.request, err = a.localRequest(c, chunk)
	} else if function, isText := value.AsString(c.Function); isText {
		c.request = a.serverRequest(c, function, chunk)
	} else {
		err = badField("fun", "'fun' must be one function: send a chunk for each")
	}
	return c, err
}

// checkClient applies netapi_enable_clients, which does not bind the server's own socket.
func (a *API) checkClient(r *http.Request, client string) error {
	if !slices.Contains(clients, client) {
		return badField("client", "Invalid client specified: '%.40s'%s", client,
			suggest.Hint(fmt.Sprintf("%.40s", client), clients))
	}
	if auth.SocketCaller(r) == nil && !slices.Contains(a.EnabledClients, client) {
		return badField("client", "Client disabled: '%s'. Add it to netapi_enable_clients in the server's config.", client)
	}
	return nil
}

func (a *API) localRequest(c call, chunk *value.Dict) (dispatch.Request, error) {
	fields, err := decl.Pick[targetFields](chunk)
	if err != nil {
		return dispatch.Request{}, err
	}
	if value.Truth(chunk.Get("jid")) {
		return dispatch.Request{}, badField("jid", "brine does not support Salt's 'jid' here")
	}
	request := dispatch.Request{
		Kind: wire.KindModule, Target: fields.Target,
		TargetType: cmp.Or(fields.TargetType, fields.ExprForm),
		Delimiter:  fields.Delimiter, TTL: fields.TTL, Metadata: fields.Metadata, StartEvent: fields.StartEvent,
		Returners: fields.Returners,
	}
	if err := request.ReadCalls(c.Function, value.Listify(c.Args), c.Kwargs, splitKeywords); err != nil {
		return request, err
	}
	if !c.isAsync() {
		request.TTL = cmp.Or(fields.TTL, c.Timeout, a.AgentWait)
	}
	if c.Client == clientLocalBatch || c.isAsync() && value.Truth(chunk.Get("batch")) {
		request.Batch, request.BatchWait, request.FailHard = cmp.Or(fields.Batch, "10%"), fields.BatchWait, fields.FailHard
	}
	if c.Client == clientLocalSubset {
		if request.Subset = fields.Subset; request.Subset < 1 {
			return request, badField("subset", "'subset' must be at least 1")
		}
	}
	return request, nil
}

// splitKeywords reads arguments as a minion does: "name=value" is a keyword, and any other stays as it was sent.
func splitKeywords(words []any) (args []any, kwargs *value.Dict) {
	kwargs = value.NewDict()
	for _, word := range words {
		if text, isText := value.AsString(word); isText && !strings.Contains(text, "=") {
			args = append(args, word)
		} else if positional, keywords := yaml.ParseArgs([]any{word}); len(positional) > 0 {
			args = append(args, word)
		} else {
			kwargs.Update(keywords)
		}
	}
	return args, kwargs
}

var (
	// envelopeFields never reach a runner or a wheel function as arguments.
	envelopeFields = []string{
		"client", "fun", "arg", "kwarg", "timeout", "full_return", "token", "eauth", "username", "password", "user",
		"key", "__kwarg__",
	}
	// habitualFields are what clients send with every chunk. They reach only a function that declares them.
	habitualFields = []string{
		"tgt", "tgt_type", "expr_form", "match", "ret", "batch", "metadata", "http_response", "print_event", "ttl",
		"start_event",
	}
)

// serverRequest makes the request of a runner or a wheel function, whose keywords may stand in the chunk itself.
func (a *API) serverRequest(c call, fun string, chunk *value.Dict) dispatch.Request {
	request := dispatch.Request{Kind: strings.TrimSuffix(c.Client, "_async"), Function: fun}
	request.Args, request.Kwargs = yaml.ParseArgs(value.Listify(c.Args))
	request.Kwargs.Update(c.Kwargs)
	request.Kwargs.Delete("__kwarg__")
	function := a.dispatcher.BuiltIns[request.Kind].Lookup(fun)
	for key, item := range chunk.All() {
		name := value.Str(key)
		undeclared := function != nil && function.Signature != nil && !function.Signature().Has(name) &&
			function.Signature().Extra == nil
		if !slices.Contains(envelopeFields, name) && (!undeclared || !slices.Contains(habitualFields, name)) {
			request.Kwargs.Set(key, item)
		}
	}
	return request
}
