package iptables

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type chainArgs struct {
	tableArg
	Chain string `arg:"chain,required" help:"The chain."`
}

func onChain(name, summary string, run func(chain) (any, error)) *module.Function {
	return declareFunction(name, summary, "{chain: INPUT}", func(call *module.Call, args struct {
		chainArgs
		familyArg
	}) (any, error) {
		return run(chain{call, args.Family, args.Table, args.Chain})
	})
}

func onRule(name, summary string, run func(chain, []string) (any, error)) *module.Function {
	return declareFunction(name, summary, "{chain: INPUT, rule: '-s 192.0.2.1 -j DROP'}",
		func(call *module.Call, args struct {
			chainArgs
			Rule value.Text `arg:"rule,required" help:"The rule, as iptables takes it."`
			familyArg
		}) (any, error) {
			rule, err := shell.SplitOptions(call, "iptables", args.Rule)
			if err != nil {
				return nil, err
			}
			return run(chain{call, args.Family, args.Table, args.Chain}, rule)
		})
}

func atPosition(name, summary, command string) *module.Function {
	return declareFunction(name, summary, "{chain: INPUT, rule: '-s 192.0.2.1 -j DROP'}",
		func(call *module.Call, args struct {
			chainArgs
			Position int        `arg:"position" help:"The rule's number, from 1."`
			Rule     value.Text `arg:"rule" help:"The rule, as iptables takes it."`
			familyArg
		}) (any, error) {
			operands, err := shell.SplitOptions(call, "iptables", args.Rule)
			if err != nil {
				return nil, err
			}
			if args.Position != 0 {
				operands = append([]string{strconv.Itoa(args.Position)}, operands...)
			}
			return chain{call, args.Family, args.Table, args.Chain}.run(command, operands...)
		})
}

// Functions returns the iptables functions.
func Functions() []*module.Function {
	return []*module.Function{
		onRule("check", "Tell whether a chain has a rule.", func(c chain, rule []string) (any, error) {
			return c.has(rule)
		}),
		onRule("append", "Add a rule at the end of a chain, unless it is there.",
			func(c chain, rule []string) (any, error) {
				if present, err := c.has(rule); present || err != nil {
					return false, err
				}
				return true, c.do("-A", rule...)
			}),
		atPosition("insert", "Add a rule at a position.", "-I"),
		atPosition("delete", "Remove a rule, or the one at a position.", "-D"),
		onChain("check_chain", "Tell whether a chain exists.", func(c chain) (any, error) {
			exists, _, _, err := c.listing()
			return exists, err
		}),
		onChain("get_policy", "Return a built-in chain's policy.", func(c chain) (any, error) {
			_, policy, _, err := c.listing()
			return policy, err
		}),
		onChain("new_chain", "Create a chain.", func(c chain) (any, error) { return true, c.do("-N") }),
		onChain("delete_chain", "Delete an empty chain.", func(c chain) (any, error) { return true, c.do("-X") }),
		declareFunction("flush", "Remove every rule of a chain or table.", "{chain: INPUT}",
			func(call *module.Call, args struct {
				tableArg
				Chain string `arg:"chain" help:"The chain. The default is all of the table's."`
				familyArg
			}) (any, error) {
				return chain{call, args.Family, args.Table, args.Chain}.run("-F")
			}),
		declareFunction("set_policy", "Set a built-in chain's policy.", "{chain: FORWARD, policy: DROP}",
			func(call *module.Call, args struct {
				chainArgs
				Policy string `arg:"policy,required" help:"ACCEPT or DROP."`
				familyArg
			}) (any, error) {
				return chain{call, args.Family, args.Table, args.Chain}.run("-P", args.Policy)
			}),
		declareFunction("save", "Save the running rules for the next boot. A pattern in the setting "+
			"iptables.save_filters that does not compile fails the save.", "", save),
		declareFunction("version", "Return iptables' version, such as v1.8.9.", "", version),
		declareFunction("build_rule", "Return a rule as iptables takes it, from a state's keywords.",
			"{protocol: tcp, dport: 443, jump: ACCEPT}", spellRule),
		declareFunction("get_rules", "Describe the running rules, by table and chain.", "",
			func(call *module.Call, args familyArg) (any, error) {
				dump, err := chain{call: call, family: args.Family}.dump()
				if err != nil {
					return nil, err
				}
				return describe(dump)
			}),
		declareFunction("get_saved_rules", "Describe the saved rules, by table and chain.", "",
			func(call *module.Call, args savedArgs) (any, error) { return args.describe(call) }),
		declareFunction("get_saved_policy", "Return a chain's saved policy, or None.", "{chain: INPUT}",
			func(call *module.Call, args struct {
				chainArgs
				savedArgs
			}) (any, error) {
				tables, err := args.describe(call)
				return tables.GetDict(args.Table).GetDict(args.Chain).Get("policy"), err
			}),
	}
}

func declareFunction[A any](name, summary, example string, run func(*module.Call, A) (any, error)) *module.Function {
	return module.Declare(decl.Doc{Name: "iptables." + name, Summary: summary, Example: example}, run)
}

type savedArgs struct {
	Path string `arg:"conf_file" help:"The file. The default is the one that the system reads at boot."`
	familyArg
}

func (a savedArgs) describe(call *module.Call) (*value.Dict, error) {
	dump, err := chain{call: call, family: a.Family}.savedDump(a.Path)
	if err != nil {
		return nil, err
	}
	return describe(dump)
}

func save(call *module.Call, args struct {
	Path string `arg:"filename" help:"The file. The default is the one that the system reads at boot."`
	familyArg
}) (any, error) {
	c := chain{call: call, family: args.Family}
	path, err := c.fileOr(args.Path)
	if err != nil {
		return nil, err
	}
	return "Saved the rules to " + path, c.save(path)
}

func version(call *module.Call, args familyArg) (any, error) {
	out, err := shell.Output(call.Context, string(args.Family), "--version")
	if words := strings.Fields(out); len(words) > 1 {
		return words[1], err
	}
	return nil, cmp.Or(err, fmt.Errorf("%s printed no version", args.Family))
}

func spellRule(_ *module.Call, args struct {
	tableArg
	Chain    string `arg:"chain" help:"The chain, for full."`
	Command  string `arg:"command" help:"A letter such as A, or a word such as append, for full."`
	Position string `arg:"position" help:"The rule's number, for full."`
	Full     bool   `arg:"full" help:"Return the whole command line."`
	familyArg
	Options *value.Dict `arg:"kwargs,extra" help:"The rule: iptables' long options without their dashes. A value that starts with ! is negated."`
	_       struct{}    `ignored:"save"`
}) (any, error) {
	rule, err := buildRule(args.Options)
	if !args.Full || err != nil {
		return display(rule), err
	}
	if args.Chain == "" || args.Command == "" {
		return nil, errors.New("'full' needs a chain and a command")
	}
	start := []string{string(args.Family), "--wait", "-t", args.Table, flagFor(args.Command), args.Chain}
	return display(slices.Concat(start, strings.Fields(args.Position), rule)), nil
}
