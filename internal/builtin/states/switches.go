package states

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

func running(call *module.Call, args struct {
	Concurrent bool `arg:"concurrent" help:"Answer as for a concurrent run, which nothing holds up."`
}) (any, error) {
	lines := value.NewList()
	if args.Concurrent {
		return lines, nil
	}
	holders, err := turn.Running(call.Context, call.Host.DataDir)
	for _, holder := range holders {
		lines.Append(holder.String())
	}
	return lines, err
}

type switchArgs struct {
	States names `arg:"states,required" help:"SLS names, state functions such as cmd.run or cmd.*, or highstate."`
}

func disable(call *module.Call, args switchArgs) (any, error) {
	return setDisabled(call, args.States, true)
}

func enable(call *module.Call, args switchArgs) (any, error) {
	return setDisabled(call, args.States, false)
}

func setDisabled(call *module.Call, chosen names, off bool) (any, error) {
	editor, ok := call.Host.Grains.(module.GrainEditor)
	if !ok {
		return nil, errors.New("this host cannot keep a list of disabled states")
	}
	word := "enabled"
	if off {
		word = "disabled"
	}
	var disabled, messages []string
	err := editor.Edit(func(current *value.Dict) module.GrainEdit {
		disabled = value.Strings(current.Get(state.DisabledGrain))
		for _, name := range chosen {
			if slices.Contains(disabled, name) == off {
				messages = append(messages, fmt.Sprintf("Info: %s state already %s.", name, word))
				continue
			}
			messages = append(messages, fmt.Sprintf("Info: %s state %s.", name, word))
			disabled = slices.DeleteFunc(disabled, func(other string) bool { return other == name })
			if off {
				disabled = append(disabled, name)
			}
		}
		return module.GrainEdit{Set: value.DictOf(state.DisabledGrain, disabled)}
	})
	if err != nil {
		return nil, err
	}
	call.Grains().Set(state.DisabledGrain, value.From(disabled))
	return value.DictOf("res", true, "msg", strings.Join(messages, "\n")), nil
}

func listDisabled(call *module.Call, _ module.NoArgs) (any, error) {
	if disabled, ok := call.Grains().Lookup(state.DisabledGrain); ok {
		return disabled, nil
	}
	// Salt's answer before anything has been disabled.
	return "", nil
}

// refuseDisabled names each of the SLS files that state.disable has switched off.
func refuseDisabled(call *module.Call, mods names) error {
	var refusals sls.Errors
	for _, mod := range mods {
		for _, entry := range value.Strings(call.Grains().Get(state.DisabledGrain)) {
			if folder, _, isPattern := strings.Cut(entry, ".*"); isPattern && strings.HasPrefix(mod, folder+".") {
				refusals = append(refusals,
					fmt.Sprintf(
						`The state file "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`,
						mod, entry))
			} else if entry == mod {
				refusals = append(refusals,
					fmt.Sprintf(`The state file "%s" is currently disabled, to re-enable, run state.enable %[1]s.`, mod))
			}
		}
	}
	if len(refusals) == 0 {
		return nil
	}
	return refusals
}
