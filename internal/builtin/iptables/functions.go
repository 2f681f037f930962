package iptables

import (
	"strconv"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/shell"
	"github.com/brine-sh/brine/internal/value"
)

type chainArgs struct {
	tableArg
	Chain string `arg:"chain,required" help:"The chain."`
}

func onChain(name, summary string, run func(chain) (any, error)) *module.Function {
	return module.Declare(decl.Doc{Name: "iptables." + name, Summary: summary, Example: "{chain: INPUT}"}, func(call *module.Call, args struct {
		chainArgs
		familyArg
	}) (any, error) {
		return run(chain{call, args.Family, args.Table, args.Chain})
	})
}

func onRule(name, summary string, run func(chain, []string) (any, error)) *module.Function {
	return module.Declare(decl.Doc{Name: "iptables." + name, Summary: summary, Example: "{chain: INPUT, rule: '-s 192.0.2.1 -j DROP'}"}, func(call *module.Call, args struct {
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
	return module.Declare(decl.Doc{Name: "iptables." + name, Summary: summary, Example: "{chain: INPUT, rule: '-s 192.0.2.1 -j DROP'}"}, func(call *module.Call, args struct {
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
		onRule("check", "Tell whether a chain has a rule.", func(c chain, rule []string) (any, error) { return c.has(rule) }),
		onRule("append", "Add a rule at the end of a chain, unless it is there.", func(c chain, rule []string) (any, error) {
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
		onChain("flush", "Remove every rule of a chain.", func(c chain) (any, error) { return c.run("-F") }),
		module.Declare(decl.Doc{Name: "iptables.save", Summary: "Save the running rules for the next boot."}, func(call *module.Call, args struct {
			Path string `arg:"filename" help:"The file. The default is the one that the system reads at boot."`
			familyArg
		}) (_ any, err error) {
			c := chain{call: call, family: args.Family}
			if args.Path == "" {
				if args.Path, err = c.bootFile(); err != nil {
					return nil, err
				}
			}
			return "Saved the rules to " + args.Path, c.save(args.Path)
		}),
	}
}
