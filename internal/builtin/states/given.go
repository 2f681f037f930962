package states

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/sls"
)

func (s subject) single(call *module.Call, args struct {
	Function string `arg:"fun,required" help:"The state function, such as pkg.installed."`
	Name     any    `arg:"name,required" help:"The state's name."`
	options
	Arguments *value.Dict `arg:"kwargs,extra" help:"The state's other arguments."`
}) (any, error) {
	subject, function, found := strings.Cut(args.Function, ".")
	if !found {
		return nil, fmt.Errorf("'fun' must be a module and a function, such as pkg.installed, not '%s'", args.Function)
	}
	low := args.Arguments.Clone()
	low.Update(value.DictOf("state", subject, "fun", function, "__id__", args.Name, "name", args.Name))
	return s.inTurn(call, args.options, "", func(run *session) (any, error) { return run.applyLow(low) })
}

type dataArgs struct {
	Data *value.Dict `arg:"data,required" help:"What to apply."`
	treeOptions
}

func (s subject) low(call *module.Call, args dataArgs) (any, error) {
	args.Terse = false
	return s.inTurn(call, args.options, "", func(run *session) (any, error) {
		results, err := run.applyLow(args.Data)
		if err != nil || results.Len() == 0 {
			return results, err
		}
		return results.Values()[0], nil
	})
}

func (s *session) applyLow(low *value.Dict) (*value.Dict, error) {
	var faults sls.Errors
	for _, key := range []string{"state", "fun", "name"} {
		if !low.Has(key) {
			faults = append(faults, fmt.Sprintf(`Missing "%s" data`, key))
		}
	}
	if len(faults) > 0 {
		return nil, faults
	}
	chunk := &sls.Chunk{
		State: low.GetString("state"), Fun: low.GetString("fun"),
		ID:  cmp.Or(low.GetString("__id__"), value.Str(low.Get("name"))),
		Env: cmp.Or(low.GetString("__env__"), s.Opts().GetString("saltenv")), Low: low,
	}
	if err := (state.Executor{Call: s.Call, Functions: s.functions}).Verify(chunk); err != nil {
		return nil, sls.Errors{err.Error()}
	}
	return s.apply(&sls.Compiled{Chunks: []*sls.Chunk{chunk}}, state.Options{Single: true}), nil
}

func (s subject) high(call *module.Call, args dataArgs) (any, error) {
	return s.inTurn(call, args.options, "", func(run *session) (any, error) {
		high, err := sls.FromData(args.Data)
		if err != nil {
			return nil, err
		}
		return run.applyHigh(high)
	})
}

func (s subject) template(call *module.Call, args struct {
	Path string `arg:"tem,required" help:"The file's path; .sls may be left off."`
	treeOptions
}) (any, error) {
	return s.inTurn(call, args.options, "", func(run *session) (any, error) {
		source, err := render.ReadFile(strings.TrimSuffix(args.Path, ".sls") + ".sls")
		if err != nil {
			return nil, sls.Errors{err.Error()}
		}
		return run.applySource(source)
	})
}

func (s subject) templateText(call *module.Call, args struct {
	Text any `arg:"tem,required" help:"The text of the SLS."`
	treeOptions
}) (any, error) {
	return s.inTurn(call, args.options, "", func(run *session) (any, error) {
		return run.applySource(render.Source{Name: "<template-str>", Text: value.StrText(args.Text)})
	})
}

func (s *session) applySource(source render.Source) (any, error) {
	source.Env = s.Opts().GetString("saltenv")
	high, err := sls.RenderSource(s.Call, source, nil)
	if err != nil {
		return nil, err
	}
	return s.applyHigh(high)
}
