// Package test has functions and states that do nothing to the host, for trying out agents, trees and requisites.
package test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"runtime"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/sys/version"
)

// Functions returns the test.* functions.
func Functions() []*module.Function {
	const anyExample = "{colour: blue}"
	return []*module.Function{
		constant("test.ping", "Return True, to show that the agent answers.", true),
		constant("test.true", "Return True.", true),
		constant("test.false", "Return False.", false),
		module.Declare(decl.Doc{Name: "test.echo", Summary: "Return the text given.", Example: "{text: hello}"}, echo),
		module.Declare(decl.Doc{
			Name: "test.outputter", Summary: "Return the data given, to try an outputter on.", Example: "{data: [1, 2]}",
		}, outputter),
		module.Declare(decl.Doc{Name: "test.sleep", Summary: "Wait, then return True.", Example: "{length: 2}"}, sleep),
		module.Declare(decl.Doc{
			Name: "test.rand_sleep", Summary: "Wait for a random time, then return True.", Example: "{max: 10}",
		}, randomSleep),
		module.Declare(decl.Doc{
			Name: "test.arg", Summary: "Return the arguments as they arrived.", Example: anyExample,
		}, arg).Alias("test.arg_clean"),
		module.Declare(decl.Doc{
			Name: "test.arg_type", Summary: "Return the type of each argument.", Example: anyExample,
		}, argType),
		module.Declare(decl.Doc{
			Name: "test.arg_repr", Summary: "Return the arguments as Python prints them.", Example: anyExample,
		}, argRepr),
		module.Declare(decl.Doc{Name: "test.kwarg", Summary: "Return the keyword arguments.", Example: anyExample}, kwarg),
		module.Declare(decl.Doc{
			Name: "test.retcode", Summary: "Return True, with a retcode for the job.", Example: "{code: 3}",
		}, retcode),
		module.Declare(decl.Doc{
			Name: "test.exception", Summary: "Fail with a message.", Example: "{message: on purpose}",
		}, exception),
		module.Declare(decl.Doc{
			Name: "test.raise_exception", Summary: "Fail with a named error.", Example: "{name: ValueError}",
		}, raiseException),
		module.Declare(decl.Doc{
			Name: "test.assertion", Summary: "Fail unless a value is true.", Example: "{assertion: true}",
		}, assertion),
		module.Declare(decl.Doc{
			Name: "test.cross_test", Summary: "Call another function.", Example: "{func: test.echo, args: [hello]}",
		}, crossTest),
		module.Declare(decl.Doc{
			Name: "test.try", Summary: "Call another function, and return None if it fails.",
			Example: "{module: test.exception}",
		}, try),
		module.Declare(decl.Doc{
			Name: "test.fib", Summary: "Return a Fibonacci number, and the seconds that it took.", Example: "{num: 10}",
		}, fibonacci),
		module.Declare(decl.Doc{
			Name: "test.random_hash", Summary: "Return the hash of a random number.", Example: "{hash_type: sha256}",
		}, randomHash).Alias("test.rand_str"),
		module.Declare(decl.Doc{Name: "test.get_opts", Summary: "Return the agent's settings."}, getOpts),
		module.Declare(decl.Doc{
			Name: "test.version", Summary: "Return the version of Salt that the agent stands for: its saltversion grain.",
		}, saltVersion),
		module.Declare(decl.Doc{
			Name:    "test.providers",
			Summary: "Return each module's name with what provides it, which in brine is the same name.",
		}, providers),
		module.Declare(decl.Doc{
			Name: "test.versions_information", Summary: "Return the versions of brine and of the system.",
		}, versionsInformation),
		module.Declare(decl.Doc{
			Name: "test.versions_report", Summary: "Return the versions of brine and of the system, as text.",
		}, versionsReport).Alias("test.versions"),
	}
}

func constant(name, summary string, answer bool) *module.Function {
	return module.Declare(decl.Doc{Name: name, Summary: summary}, func(*module.Call, module.NoArgs) (any, error) {
		return answer, nil
	})
}

func echo(_ *module.Call, args struct {
	Text any `arg:"text,required" help:"What to return."`
}) (any, error) {
	return args.Text, nil
}

func outputter(_ *module.Call, args struct {
	Data any `arg:"data,required" help:"What to return."`
}) (any, error) {
	return args.Data, nil
}

func sleep(call *module.Call, args struct {
	Length time.Duration `arg:"length,required" help:"Seconds to wait."`
}) (any, error) {
	return pause(call.Context, args.Length)
}

func randomSleep(call *module.Call, args struct {
	Max time.Duration `arg:"max" default:"60" help:"The most seconds to wait."`
}) (any, error) {
	return pause(call.Context, rand.N(max(args.Max, 0)+1))
}

func pause(ctx context.Context, length time.Duration) (any, error) {
	if err := retry.Pause(ctx, length); err != nil {
		return nil, err
	}
	return true, nil
}

type anyArgs struct {
	Args   []any       `arg:"args,rest" help:"Any values."`
	Kwargs *value.Dict `arg:"kwargs,extra" help:"Any keywords."`
}

func arg(_ *module.Call, args anyArgs) (any, error) {
	return value.DictOf("args", value.NewList(args.Args...), "kwargs", args.Kwargs), nil
}

func argType(_ *module.Call, args anyArgs) (any, error) {
	class := func(v any) string { return "<class '" + value.TypeName(v) + "'>" }
	positional, keywords := value.NewList(), value.NewDict()
	for _, item := range args.Args {
		positional.Append(class(item))
	}
	for key, item := range args.Kwargs.All() {
		keywords.Set(key, class(item))
	}
	return value.DictOf("args", positional, "kwargs", keywords), nil
}

func argRepr(_ *module.Call, args anyArgs) (any, error) {
	printed := func(v any) any {
		if value.HasMarks(v) {
			return value.Marked(value.Repr(v), value.Raw)
		}
		return value.Repr(v)
	}
	return value.DictOf("args", printed(value.Tuple(args.Args)), "kwargs", printed(args.Kwargs)), nil
}

func kwarg(_ *module.Call, args struct {
	Kwargs *value.Dict `arg:"kwargs,extra" help:"Any keywords."`
}) (any, error) {
	return args.Kwargs, nil
}

func retcode(call *module.Call, args struct {
	Code int `arg:"code" default:"42" help:"The job's retcode."`
}) (any, error) {
	call.SetRetcode(args.Code)
	return true, nil
}

func exception(_ *module.Call, args struct {
	Message string `arg:"message" default:"Test Exception" help:"The error's text."`
}) (any, error) {
	return nil, &module.ExceptionError{Cause: errors.New(args.Message)}
}

func raiseException(_ *module.Call, args struct {
	Name string `arg:"name,required" help:"The error's name."`
	anyArgs
}) (any, error) {
	cause := fmt.Errorf("%s: %s", args.Name, strings.Join(value.Strings(value.Tuple(args.Args)), ", "))
	if strings.HasSuffix(args.Name, "CommandExecutionError") {
		return nil, cause
	}
	return nil, &module.ExceptionError{Cause: cause}
}

func assertion(_ *module.Call, args struct {
	Assertion any `arg:"assertion" help:"What must be true."`
}) (any, error) {
	if !value.Truth(args.Assertion) {
		return nil, &module.ExceptionError{Cause: errors.New("the assertion is false")}
	}
	return nil, nil
}

func crossTest(call *module.Call, args struct {
	Function string `arg:"func,required" help:"The function to call."`
	Args     []any  `arg:"args" help:"Its arguments."`
}) (any, error) {
	return call.Invoke(args.Function, args.Args, nil)
}

func try(call *module.Call, args struct {
	Function    string      `arg:"module,required" help:"The function to call."`
	ReturnError bool        `arg:"return_try_exception" help:"Return the error's text in place of None."`
	Kwargs      *value.Dict `arg:"kwargs,extra" help:"The function's arguments."`
}) (any, error) {
	returned, err := call.Invoke(args.Function, nil, args.Kwargs)
	if err != nil && args.ReturnError {
		return err.Error(), nil
	}
	return returned, nil
}

func fibonacci(call *module.Call, args struct {
	Number int `arg:"num,required" help:"Which number of the series."`
}) (any, error) {
	if args.Number < 0 {
		return nil, errors.New("'num' must not be negative")
	}
	started, current, next := time.Now(), big.NewInt(0), big.NewInt(1)
	for i := 0; i < args.Number && call.Context.Err() == nil; i++ {
		current, next = next, current.Add(current, next)
	}
	return value.NewList(value.Integer(current), time.Since(started).Seconds()), context.Cause(call.Context)
}

func randomHash(_ *module.Call, args struct {
	Size     int    `arg:"size" default:"9999999999" help:"The largest number to pick."`
	HashType string `arg:"hash_type" default:"sha256" help:"The hash to use."`
}) (any, error) {
	sum, err := fetch.Hash(strings.NewReader(fmt.Sprint(rand.N(max(args.Size, 1)))), args.HashType)
	return sum.Hex, err
}

func getOpts(call *module.Call, _ module.NoArgs) (any, error) { return call.Opts(), nil }

func saltVersion(call *module.Call, _ module.NoArgs) (any, error) {
	return call.Grains().Get("saltversion"), nil
}

func versions(call *module.Call) *value.Dict {
	grains := call.Grains()
	return value.DictOf(
		"Salt Version", value.DictOf("Salt", grains.Get("saltversion")),
		"Brine Version", value.DictOf("Brine", version.String(), "Go", runtime.Version()),
		"System Versions", value.DictOf("dist", grains.Get("osfinger"), "machine", grains.Get("cpuarch"),
			"release", grains.Get("kernelrelease"), "system", grains.Get("kernel")),
	)
}

func versionsInformation(call *module.Call, _ module.NoArgs) (any, error) { return versions(call), nil }

func versionsReport(call *module.Call, _ module.NoArgs) (any, error) {
	var report strings.Builder
	all := versions(call)
	for _, heading := range all.Keys() {
		fmt.Fprintf(&report, "%s:\n", heading)
		for name, number := range all.GetDict(heading).All() {
			fmt.Fprintf(&report, "%14s: %s\n", name, value.Str(number))
		}
	}
	return strings.TrimSpace(report.String()), nil
}

func providers(call *module.Call, _ module.NoArgs) (any, error) {
	names, err := call.Host.Functions.Names(call)
	provided := value.NewDict()
	for _, name := range names {
		subject, _, _ := strings.Cut(name, ".")
		provided.Set(subject, subject)
	}
	return provided, err
}
