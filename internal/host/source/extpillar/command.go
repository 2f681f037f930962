package extpillar

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

const commandTimeout = time.Minute

type commandArgs struct {
	_ struct{} `under:"ext_pillar" prefix:"cmd_json:,cmd_yaml:"`

	Command string `arg:"command,required" help:"A command that prints the pillar, which can also stand directly after the source's name. It runs in /bin/sh for up to a minute, with '%s' as the agent's id."`
}

func fromJSONCommand(call *module.Call, _ *value.Dict, args commandArgs) (*value.Dict, error) {
	return args.run(call, func(output string) (any, error) { return value.FromJSON([]byte(output)) })
}

func fromYAMLCommand(call *module.Call, _ *value.Dict, args commandArgs) (*value.Dict, error) {
	return args.run(call, func(output string) (any, error) { return yaml.Load("output", value.Text{S: output}) })
}

// run names only the program in its errors, since an argument may be a credential.
func (a commandArgs) run(call *module.Call, parse func(string) (any, error)) (*value.Dict, error) {
	id := call.Host.ID
	if strings.Contains(a.Command, "%s") && (serialize.ShellQuote(id) != id || strings.HasPrefix(id, "-")) {
		return nil, fmt.Errorf("the id %q is not safe to put in a command", id)
	}
	program, _, _ := strings.Cut(strings.TrimSpace(a.Command), " ")
	program, _, _ = strings.Cut(program, "=")
	result, err := shell.Run(call.Context, shell.Command{
		Line: strings.ReplaceAll(a.Command, "%s", id), Shell: "/bin/sh", Timeout: commandTimeout,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	} else if result.Code != 0 {
		return nil, fmt.Errorf("%s ended with %d: %.500s", program, result.Code, strings.TrimSpace(result.Stderr))
	}
	parsed, err := parse(result.Stdout)
	data, isMapping := parsed.(*value.Dict)
	if err == nil && !isMapping && parsed != nil {
		err = errors.New("it is a " + value.TypeName(parsed) + ", not a mapping")
	}
	if err != nil {
		return nil, fmt.Errorf("the output of %s cannot be used: %w", program, err)
	}
	return data.Clone(), nil
}
