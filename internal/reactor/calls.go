package reactor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/cliargs"
	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/dispatch"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/sls"
	"github.com/brine-sh/brine/internal/value"
	"github.com/brine-sh/brine/internal/wire"
)

// A deploy should outlast an agent's restart.
const stateRunTTL = 300 * time.Second

// call is one declaration of a reactor file.
type call struct {
	chunk   *sls.Chunk
	request dispatch.Request
}

func (c call) explain(cause error) error {
	return fmt.Errorf("%s:%d: %s: %w", c.chunk.File, c.chunk.Line, c.chunk.ID, cause)
}

// declaration holds the keys that the reactor itself reads. Others are the function's own, in the oldest style.
type declaration struct {
	Args  any            `arg:"args"`
	Arg   []any          `arg:"arg"`
	Kwarg *value.Dict    `arg:"kwarg"`
	TTL   *time.Duration `arg:"ttl"`
	Other *value.Dict    `arg:"other,extra"`
}

type targeting struct {
	Target     any           `arg:"tgt,required"`
	TargetType string        `arg:"tgt_type" alias:"expr_form"`
	Delimiter  string        `arg:"delimiter"`
	Batch      string        `arg:"batch"`
	BatchWait  time.Duration `arg:"batch_wait"`
	FailHard   bool          `arg:"failhard"`
	Subset     int           `arg:"subset"`
	Metadata   any           `arg:"metadata"`

	_ struct{} `unknown:"warn" unsupported:"ret"`
}

func newCall(chunk *sls.Chunk, builtIns map[string]*module.Registry) (call, error) {
	made := call{chunk: chunk, request: dispatch.Request{Function: chunk.Fun, Caller: dispatch.Trusted("Reactor"), CheckArguments: true}}
	declared, _, err := decl.Bind[declaration](nil, written(chunk))
	if err != nil {
		return made, made.explain(err)
	}
	request := &made.request
	switch chunk.State {
	case "local", "cmd":
		request.Kind = wire.KindModule
		err = addTarget(request, declared.Other)
	case "caller":
		request.Kind, request.OnServer = wire.KindModule, true
	case wire.KindRunner, wire.KindWheel:
		request.Kind = chunk.State
	default:
		err = fmt.Errorf("'%s' is not a kind of reaction: use local, runner, wheel or caller", chunk.State)
	}
	if err = cmp.Or(err, addArguments(request, declared)); err != nil {
		return made, made.explain(err)
	}
	function := builtIns[request.Kind].Lookup(request.Function)
	if request.Kind != wire.KindModule && declared.Args == nil && declared.Arg == nil && declared.Kwarg == nil {
		request.Kwargs = oldStyleKeywords(declared.Other, function)
	}
	if declared.TTL != nil {
		request.TTL = *declared.TTL
	} else if strings.HasPrefix(request.Function, "state.") {
		request.TTL = stateRunTTL
	}
	return made, nil
}

// written leaves out of a chunk what the compiler added.
func written(chunk *sls.Chunk) *value.Dict {
	keys := value.NewDict()
	for key, item := range chunk.Low.All() {
		name := value.Str(key)
		added := strings.HasPrefix(name, "__") || slices.Contains([]string{"state", "fun", "order"}, name) ||
			name == "name" && value.Equal(item, chunk.ID)
		if !added {
			keys.Set(key, item)
		}
	}
	return keys
}

func addTarget(request *dispatch.Request, keys *value.Dict) error {
	targets, _, err := decl.Bind[targeting](nil, keys)
	request.Target, request.TargetType, request.Delimiter = targets.Target, targets.TargetType, targets.Delimiter
	request.Batch, request.BatchWait, request.FailHard = targets.Batch, targets.BatchWait, targets.FailHard
	request.Subset, request.Metadata = targets.Subset, targets.Metadata
	return err
}

func addArguments(request *dispatch.Request, declared declaration) error {
	request.Args, request.Kwargs = cliargs.Parse(declared.Arg)
	request.Kwargs.Update(declared.Kwarg)
	for _, item := range value.Listify(declared.Args) {
		if keywords, ok := item.(*value.Dict); ok {
			request.Kwargs.Update(keywords)
		} else if request.OnServer {
			request.Args = append(request.Args, item)
		} else {
			return errors.New("each item of 'args' must be 'name: value'; positional arguments go under 'arg'")
		}
	}
	return nil
}

// oldStyleKeywords passes a runner the keys that it takes, as Salt does.
func oldStyleKeywords(keys *value.Dict, function *module.Function) *value.Dict {
	if function != nil && function.Signature != nil && !function.Signature().Has("name") {
		keys.Delete("name")
	}
	return keys
}
