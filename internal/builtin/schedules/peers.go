package schedules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type sendArgs struct {
	nameArgs
	Target string `arg:"target,required" help:"A glob for the agents that get it. The server's peer setting must allow schedule.add on them."`
	testArgs
	Timeout float64  `arg:"timeout,keyword" default:"5" help:"Seconds to wait for them."`
	_       struct{} `unknown:"warn"`
}

// asAddition gives an entry as the keywords of schedule.add.
func asAddition(name string, item *value.Dict) *value.Dict {
	renamed := map[string]string{"func": "function", "fun": "function", "args": "job_args", "kwargs": "job_kwargs"}
	keywords := value.NewDict()
	for key, setting := range item.All() {
		if key == "args" {
			setting = value.NewList(value.Listify(setting)...)
		}
		keywords.Set(cmp.Or(renamed[value.Str(key)], value.Str(key)), setting)
	}
	keywords.Update(value.DictOf("name", name, "__kwarg__", true))
	return keywords
}

// send adds an entry on other agents. It names those that took it, or if any did not, those.
func (a sendArgs) send(call *module.Call, item *value.Dict) (*value.Dict, error) {
	returned, err := call.Invoke("publish.publish", []any{
		a.Target, "schedule.add", value.NewList(asAddition(a.Name, item)),
	}, value.DictOf("timeout", a.Timeout))
	if err != nil {
		return nil, err
	}
	answers, _ := returned.(*value.Dict)
	if answers.Len() == 0 {
		return verdict(false, "no servers answered the published schedule.add command"), nil
	}
	var refusers, reasons []string
	for id, answer := range answers.All() {
		if mapping, ok := answer.(*value.Dict); ok && mapping.Get("result") == true {
			continue
		} else if ok {
			answer = mapping.Get("comment")
		}
		refusers, reasons = append(refusers, value.Str(id)), append(reasons,
			fmt.Sprintf("%s: %s", value.Str(id), value.Str(answer)))
	}
	if len(refusers) > 0 {
		return value.DictOf("comment", "the following minions return False\n"+strings.Join(reasons, "\n"),
			"result", false, "minions", refusers), nil
	}
	return value.DictOf("comment", "Copied Job "+a.Name+" from schedule to minion(s).", "result", true,
		"minions", value.NewList(answers.Keys()...)), nil
}

func copyTo(call *module.Call, args sendArgs) (any, error) {
	_, item, missing, err := findJob(call, args.Name)
	switch {
	case err != nil || item == nil:
		return missing, err
	case args.Test:
		return verdict(true, "Job: %s would be copied from schedule.", args.Name), nil
	}
	return args.send(call, item)
}

func moveTo(call *module.Call, args sendArgs) (any, error) {
	view, item, missing, err := findJob(call, args.Name)
	if err != nil || item == nil {
		return missing, err
	}
	// A job that cannot be deleted here is not copied, or it would run twice.
	deletion, err := table.Plan(view, args.Name, nil, true)
	if err != nil {
		return verdict(false, "%v", err), nil
	} else if args.Test {
		return verdict(true, "Job: %s would be moved from schedule.", args.Name), nil
	}
	answer, err := args.send(call, item)
	if err != nil || answer.Get("result") != true {
		return answer, err
	}
	answer.Set("comment", "Moved Job "+args.Name+" from schedule.")
	return answer, deletion.Apply(call)
}
