package iptables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
)

// describe reads the output of iptables-save into Salt's shape: by table, and then by chain.
func describe(dump string) (*value.Dict, error) {
	tables, table := value.NewDict(), value.NewDict()
	for line := range strings.Lines(dump) {
		switch fields := strings.Fields(line); {
		case strings.HasPrefix(line, "*"):
			table = value.NewDict()
			tables.Set(fields[0][1:], table)
		case strings.HasPrefix(line, ":") && len(fields) > 1:
			packets, bytes, _ := strings.Cut(strings.Trim(append(fields, "[0:0]")[2], "[]"), ":")
			table.Set(fields[0][1:], value.DictOf("policy", fields[1], "packet count", packets, "byte count", bytes,
				"rules", value.NewList(), "rules_comment", value.NewDict()))
		case strings.HasPrefix(line, "-A"):
			words, err := shell.Split(strings.TrimSpace(line))
			if err != nil || len(words) < 2 || !table.Has(words[1]) {
				return nil, fmt.Errorf("cannot read the rule %q, or its chain is not declared", strings.TrimSpace(line))
			}
			chain, rule := table.GetDict(words[1]), describeRule(words[2:])
			chain.Get("rules").(*value.List).Append(rule)
			if comments := value.Strings(rule.Get("comment")); len(comments) > 0 {
				chain.GetDict("rules_comment").Set(comments[0], rule)
			}
		}
	}
	return tables, nil
}

// describeRule lists, for each option, the values that it was given.
func describeRule(words []string) *value.Dict {
	rule, negation := value.NewDict(), []string{}
	for len(words) > 0 {
		option, count := words[0], 1
		if option == "!" {
			negation, words = words[:1], words[1:]
			continue
		}
		// Free text may look like an option.
		if (option == "--comment" || strings.HasSuffix(option, "-prefix")) && len(words) > 1 {
			count++
		}
		for count < len(words) && words[count] != "!" && !strings.HasPrefix(words[count], "-") {
			count++
		}
		operands := strings.Join(slices.Concat(negation, words[1:count]), " ")
		rule.Set(optionKey(option), value.From(append(value.Strings(rule.Get(optionKey(option))), operands)))
		negation, words = nil, words[count:]
	}
	return rule
}

func optionKey(option string) string {
	return cmp.Or(map[string]string{
		"-p": "protocol", "-s": "source", "-d": "destination", "-j": "jump", "-g": "goto", "-i": "in-interface",
		"-o": "out-interface", "-f": "fragment", "-c": "set-counters", "-m": "match",
		"--sport": "source_port", "--source-port": "source_port", "--dport": "destination_port",
		"--destination-port": "destination_port", "--sports": "source-ports", "--dports": "destination-ports",
	}[option], strings.TrimLeft(option, "-"))
}
