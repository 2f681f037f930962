// Package iptables manages firewall rules, through iptables and ip6tables.
package iptables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// family is the program for ipv4 or ipv6.
type family string

// UnmarshalValue implements decl.Unmarshaler.
func (f *family) UnmarshalValue(v any) error {
	if *f = map[string]family{"ipv4": "iptables", "ipv6": "ip6tables"}[fmt.Sprint(v)]; *f == "" {
		return fmt.Errorf("must be ipv4 or ipv6, not %v", v)
	}
	return nil
}

type familyArg struct {
	Family family `arg:"family" default:"ipv4" help:"ipv4 or ipv6."`
}

type tableArg struct {
	Table string `arg:"table" default:"filter" help:"The table."`
}

// chain is one chain, or with no name a whole table.
type chain struct {
	call        *module.Call
	family      family
	table, name string
}

func (c chain) run(command string, operands ...string) (string, error) {
	argv := []string{string(c.family), "--wait", "-t", c.table, command}
	if strings.HasPrefix(c.name, "-") {
		return "", fmt.Errorf("%q is not the name of a chain", c.name)
	}
	if c.name != "" {
		argv = append(argv, c.name)
	}
	return shell.Output(c.call.Context, append(argv, operands...)...)
}

func (c chain) do(command string, operands ...string) error {
	_, err := c.run(command, operands...)
	return err
}

// listing returns the policy, which is "" for a user's chain, and the rules. It reads the whole table, because the
// exit status of iptables does not tell a missing chain from a failure.
func (c chain) listing() (exists bool, policy string, rules []string, err error) {
	out, err := chain{c.call, c.family, c.table, ""}.run("-S")
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) > 1 && (words[1] == c.name || c.name == "") {
			switch exists = true; words[0] {
			case "-P":
				policy = words[len(words)-1]
			case "-A":
				rules = append(rules, line)
			}
		}
	}
	return exists, policy, rules, err
}

func (c chain) has(rule []string) (bool, error) {
	if exists, _, _, err := c.listing(); !exists {
		return false, err
	}
	return c.check(rule)
}

// check is has for a chain that is known to exist.
func (c chain) check(rule []string) (bool, error) {
	err := c.do("-C", rule...)
	says := func(words string) bool { return strings.Contains(err.Error(), words) }
	// A rule that names a chain or set which is yet to be made cannot be there.
	if shell.Exited(err, 1) || shell.Exited(err, 2) &&
		slices.ContainsFunc([]string{"doesn't exist", "does not exist", "Couldn't load target"}, says) {
		return false, nil
	}
	return err == nil, err
}

func display(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word != "!" {
			quoted[i] = serialize.ShellQuote(word)
		}
	}
	return strings.Join(quoted, " ")
}
