package reactor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	// user is who asks for a reaction's jobs, as in Salt.
	user = "Reactor"
	// A deploy should outlast an agent's restart.
	stateRunTTL = 300 * time.Second
)

// Call is one declaration of a reactor file.
type Call struct {
	Chunk   *sls.Chunk
	Request dispatch.Request
	// Unused holds the keys that are written and have no effect, here as in Salt.
	Unused []string
	// Slip is set if the loss of a key would do harm.
	Slip *Slip
}

func (c Call) explain(cause error) error {
	return fmt.Errorf("%s:%d: %s: %w", c.Chunk.File, c.Chunk.Line, c.Chunk.ID, cause)
}

// UnusedNote says in a clause which keys have no effect, and how to mend that.
func (c Call) UnusedNote() string {
	return fmt.Sprintf("'%s' is not passed to %s; a function's arguments go under 'args'",
		strings.Join(c.Unused, "', '"), c.Request.Function)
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
	Other      *value.Dict   `arg:"other,extra"`
	wire.Returners

	_ struct{} `ignored:"timeout"`
}

// Calls reads a rendered reactor file. It returns the calls that are well formed, and a fault for each other.
func Calls(high *sls.High, builtIns map[string]*module.Registry) (calls []Call, faults []error) {
	compiled, err := high.Compile(sls.Options{})
	if err != nil {
		return nil, []error{err}
	}
	declarations := high.Value()
	for _, chunk := range compiled.Chunks {
		made := Call{Chunk: chunk}
		if err := cmp.Or(checkAuthorship(declarations.GetDict(chunk.ID)), made.read(builtIns)); err != nil {
			faults = append(faults, made.explain(err))
		} else {
			calls = append(calls, made)
		}
	}
	return calls, faults
}

// checkAuthorship refuses a key that steers a reaction if the event gave it. Where an author expects a word, a sender
// can put a mapping.
func checkAuthorship(states *value.Dict) error {
	for _, items := range states.All() {
		var pairs []*value.Dict
		for _, item := range value.Listify(items) {
			pair, _ := item.(*value.Dict)
			for key := range pair.All() {
				name := value.Str(key)
				steers := decl.For[declaration]().Has(name) || decl.For[targeting]().Has(name) ||
					isCompilers(name) || name == "names"
				if steers && value.HasMarks(key) {
					return fmt.Errorf("the key '%s' comes from the event, and only the file may give it", name)
				}
			}
			pairs = append(pairs, pair)
		}
		if _, err := mergeKeywords(pairs); err != nil {
			return err
		}
	}
	return nil
}

func isCompilers(key string) bool {
	return strings.HasPrefix(key, "__") || slices.Contains([]string{"state", "fun", "order"}, key)
}

func (c *Call) read(builtIns map[string]*module.Registry) error {
	declared, _, err := decl.Bind[declaration](nil, written(c.Chunk))
	if err != nil {
		return err
	}
	c.Request = dispatch.Request{
		Function: c.Chunk.Fun, Caller: dispatch.Trusted(user), CheckArguments: true, Kind: wire.KindModule,
	}
	switch c.Chunk.State {
	case "local", "cmd":
		declared.Other, err = addTarget(&c.Request, declared.Other)
	case "caller":
		c.Request.OnServer = true
	case wire.KindRunner, wire.KindWheel:
		c.Request.Kind = c.Chunk.State
	default:
		err = fmt.Errorf("'%s' is not a kind of reaction: use local, runner, wheel or caller", c.Chunk.State)
	}
	if declared.TTL != nil {
		c.Request.TTL = *declared.TTL
	} else if strings.HasPrefix(c.Request.Function, "state.") {
		c.Request.TTL = stateRunTTL
	}
	if err != nil {
		return err
	}
	return c.addArguments(declared, builtIns[c.Request.Kind].Lookup(c.Request.Function))
}

// written leaves out of a chunk what the compiler added.
func written(chunk *sls.Chunk) *value.Dict {
	keys := value.NewDict()
	for key, item := range chunk.Low.All() {
		if name := value.Str(key); !isCompilers(name) && (name != "name" || !value.Equal(item, chunk.ID)) {
			keys.Set(key, item)
		}
	}
	return keys
}

func addTarget(request *dispatch.Request, keys *value.Dict) (other *value.Dict, err error) {
	targets, _, err := decl.Bind[targeting](nil, keys)
	request.Target, request.TargetType, request.Delimiter = targets.Target, targets.TargetType, targets.Delimiter
	request.Batch, request.BatchWait, request.FailHard = targets.Batch, targets.BatchWait, targets.FailHard
	request.Subset, request.Metadata, request.Returners = targets.Subset, targets.Metadata, targets.Returners
	return targets.Other, err
}

// addArguments follows Salt: args rules out arg and kwarg, and only a runner or a wheel function takes loose keys.
func (c *Call) addArguments(declared declaration, function *module.Function) error {
	request, loose := &c.Request, declared.Other
	var keywords []*value.Dict
	switch {
	case declared.Args != nil:
		if declared.Arg != nil {
			loose.Set("arg", nil)
		}
		if declared.Kwarg != nil {
			loose.Set("kwarg", nil)
		}
		var err error
		if request.Args, keywords, err = splitArgs(declared.Args, request.OnServer); err != nil {
			return err
		}
	case request.Kind != wire.KindModule && (declared.Arg == nil || declared.Kwarg == nil):
		request.Args, keywords = declared.Arg, []*value.Dict{c.oldStyleKeywords(declared, function), declared.Kwarg}
		loose = nil
	case request.Kind != wire.KindModule || request.OnServer:
		request.Args, keywords = declared.Arg, []*value.Dict{declared.Kwarg}
	default:
		var parsed *value.Dict
		request.Args, parsed = yaml.ParseArgs(declared.Arg)
		keywords = []*value.Dict{parsed, declared.Kwarg}
	}
	c.Unused = value.Strings(value.Tuple(loose.Keys()))
	var err error
	request.Kwargs, err = mergeKeywords(keywords)
	c.Slip = c.findSlip(loose, function)
	return err
}

// splitArgs reads args as keywords. A caller's may instead be positional, and the event has no say in which they are.
func splitArgs(args any, isCaller bool) (positional []any, keywords []*value.Dict, err error) {
	if mapping, ok := args.(*value.Dict); ok {
		return nil, []*value.Dict{mapping}, nil
	}
	items := value.Listify(args)
	for _, item := range items {
		pair, ok := item.(*value.Dict)
		switch {
		case isCaller && (!ok || value.HasMarks(value.Tuple(pair.Keys()))):
			return items, nil, nil
		case !ok:
			return nil, nil, errors.New("each item of 'args' must be 'name: value'; positional arguments go under 'arg'")
		}
		keywords = append(keywords, pair)
	}
	return nil, keywords, nil
}

// mergeKeywords lets an event add arguments where the author put its mapping, but never replace one of the author's.
func mergeKeywords(parts []*value.Dict) (*value.Dict, error) {
	merged, fromEvent := value.NewDict(), map[string]bool{}
	for _, part := range parts {
		for key, item := range part.All() {
			name, marked := value.Str(key), value.HasMarks(key)
			if merged.Has(key) && (marked || fromEvent[name]) {
				return nil, fmt.Errorf("the event gives the argument '%s', which is already set", name)
			} else if marked && strings.HasPrefix(name, "__") {
				return nil, fmt.Errorf("the event may not give the argument '%s'", name)
			}
			merged.Set(key, item)
			fromEvent[name] = marked
		}
	}
	return merged, nil
}

// oldStyleKeywords gives a function that takes a name the declaration's, which is its ID by default, as Salt does.
func (c *Call) oldStyleKeywords(declared declaration, function *module.Function) *value.Dict {
	keys := declared.Other
	switch {
	case function == nil || function.Signature == nil:
	case !function.Signature().Has("name"):
		keys.Delete("name")
	case declared.Arg == nil:
		if !declared.Kwarg.Has("name") {
			keys.Set("name", c.Chunk.Name())
		}
	}
	return keys
}
