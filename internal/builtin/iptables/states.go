package iptables

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

func declare[A any](name, summary, example string, plan func(*state.Step, A) (state.Plan, error)) *state.Function {
	return state.Declare(decl.Doc{Name: "iptables." + name, Summary: summary, Example: example}, state.Patient(plan))
}

// States returns the iptables states.
func States() []*state.Function {
	const rule = "chain: INPUT, protocol: tcp, dport: 443, jump: ACCEPT"
	return []*state.Function{
		declare("append", "Add a rule at the end of a chain that lacks it.", "{"+rule+", save: true}", planRules("-A")),
		declare("insert", "Add a rule at a position in a chain that lacks it.", "{"+rule+", position: 1}", planRules("-I")),
		declare("delete", "Remove a rule. Every copy of it goes. The position counts only if no rule is given.",
			"{"+rule+"}", planRules("-D")),
		declare("chain_present", "Create a chain.", "{name: web}", planChain(true)),
		declare("chain_absent", "Empty a chain, and delete it.", "{name: web}", planChain(false)),
		declare("set_policy", "Set a built-in chain's policy.", "{chain: FORWARD, policy: DROP}", planPolicy),
		declare("flush", "Remove every rule of a chain or table. An empty chain is no change.",
			"{chain: web}", planFlush),
	}
}

type placeArgs struct {
	Name string `arg:"name,required" help:"The chain for chain_present and chain_absent, and otherwise a label."`
	tableArg
	familyArg
	Save any `arg:"save" help:"True saves the running rules for the next boot; a path saves them there."`
}

func (a placeArgs) chain(step *state.Step, name string) chain {
	return chain{step.Call, a.Family, a.Table, name}
}

// plan runs act if it is due, and saves the rules if asked. The key of the changes is Salt's.
func (a placeArgs) plan(c chain, what string, due bool, act func() error) (_ state.Plan, err error) {
	path, _ := value.AsString(a.Save)
	if path == "" && value.Truth(a.Save) {
		if path, err = c.bootFile(); err != nil {
			return state.Plan{}, err
		}
	}
	if due {
		return state.Plan{Comment: "Needs to be done: " + what, Changes: value.DictOf("locale", a.Name),
			Apply: func() (state.Outcome, error) {
				if err := act(); err != nil {
					return state.Outcome{}, err
				}
				if path != "" {
					err = c.save(path)
				}
				return state.Outcome{Comment: "Done: " + what, Changes: value.DictOf("locale", a.Name)}, err
			}}, nil
	}
	if path != "" {
		_, due, err = c.unsaved(path)
		if due {
			return state.Will("The rules need to be saved to "+path, "Saved the rules to "+path, nil,
				func() error { return c.save(path) }), err
		}
	}
	return state.Plan{Comment: "Already in effect: " + what}, err
}

type ruleArgs struct {
	placeArgs
	Chain    string      `arg:"chain" help:"The chain. It is required, unless there are rules."`
	Position int         `arg:"position" help:"The rule's number, from 1. For insert, a negative one counts from the end."`
	Options  *value.Dict `arg:"kwargs,extra" help:"The rule: iptables' long options without their dashes. A value that starts with ! is negated."`
}

func planRule(step *state.Step, command string, args ruleArgs) (state.Plan, error) {
	if args.Chain == "" {
		return state.Plan{}, errors.New("'chain' is required")
	}
	c := args.chain(step, args.Chain)
	rule, badRule := buildRule(args.Options)
	exists, _, rules, err := c.listing()
	if err = cmp.Or(badRule, err); err != nil {
		return state.Plan{}, err
	}
	if len(rule) == 0 && (command != "-D" || args.Position == 0) {
		return state.Plan{}, errors.New("the rule is empty")
	}
	present := len(rule) == 0 && args.Position <= len(rules)
	if len(rule) > 0 && exists {
		if present, err = c.check(rule); err != nil {
			return state.Plan{}, err
		}
	}
	operands := rule
	if position := cmp.Or(args.Position, 1); command == "-I" || len(rule) == 0 {
		if position < 0 {
			position = max(len(rules)+position+2, 1)
		}
		operands = append([]string{strconv.Itoa(position)}, rule...)
	}
	what := display(append([]string{string(c.family), "-t", c.table, command, c.name}, operands...))
	return args.plan(c, what, present == (command == "-D"), func() error {
		err := c.do(command, operands...)
		// A rule may stand in its chain more than once.
		for again := command == "-D" && len(rule) > 0; again && err == nil; {
			again, err = c.has(rule)
			if again {
				err = c.do(command, operands...)
			}
		}
		return err
	})
}

func planChain(present bool) func(*state.Step, placeArgs) (state.Plan, error) {
	return func(step *state.Step, args placeArgs) (state.Plan, error) {
		c := args.chain(step, args.Name)
		exists, policy, _, err := c.listing()
		switch {
		case err != nil:
			return state.Plan{}, err
		case present:
			return args.plan(c, fmt.Sprintf("create the chain %s in the %s table", c.name, c.table), !exists,
				func() error { return c.do("-N") })
		case policy != "":
			return state.Plan{}, fmt.Errorf("the built-in chain %s cannot be deleted", c.name)
		}
		return args.plan(c, fmt.Sprintf("delete the chain %s from the %s table", c.name, c.table), exists,
			func() error { return cmp.Or(c.do("-F"), c.do("-X")) })
	}
}

func planPolicy(step *state.Step, args struct {
	placeArgs
	Chain  string   `arg:"chain,required" help:"The built-in chain."`
	Policy string   `arg:"policy,required" help:"ACCEPT or DROP."`
	_      struct{} `unknown:"warn"`
}) (state.Plan, error) {
	c := args.chain(step, args.Chain)
	_, policy, _, err := c.listing()
	if err != nil {
		return state.Plan{}, err
	}
	return args.plan(c, "set the policy of "+c.name+" to "+args.Policy, policy != args.Policy,
		func() error { return c.do("-P", args.Policy) })
}

func planFlush(step *state.Step, args struct {
	placeArgs
	Chain string   `arg:"chain" help:"The chain. The default is all of the table's."`
	_     struct{} `unknown:"warn"`
}) (state.Plan, error) {
	c := args.chain(step, args.Chain)
	_, _, rules, err := c.listing()
	if err != nil {
		return state.Plan{}, err
	}
	return args.plan(c, "flush "+cmp.Or(c.name, "every chain")+" in the "+c.table+" table", len(rules) > 0,
		func() error { return c.do("-F") })
}
