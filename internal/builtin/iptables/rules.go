package iptables

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type rulesArgs struct {
	ruleArgs
	Rules []*value.Dict `arg:"rules,keyword" help:"Several rules in place of one: each is a mapping of this state's arguments, with its own chain, table and family. The first that fails stops the rest and fails the state, where Salt goes on."`
}

func planRules(command string) func(*state.Step, rulesArgs) (state.Plan, error) {
	return func(step *state.Step, args rulesArgs) (state.Plan, error) {
		if args.Rules == nil {
			return planRule(step, command, args.ruleArgs)
		}
		own, _ := buildRule(args.Options)
		if len(own) > 0 || args.Chain != "" || args.Position != 0 || args.Table != "filter" || args.Family != "iptables" {
			step.Warn("With 'rules', each rule has its own chain, table, family, position and options; the state's are ignored")
		}
		set := ruleSet{step: step, command: command}
		for i, given := range args.Rules {
			if err := set.add(args.placeArgs, given); err != nil {
				return state.Plan{}, fmt.Errorf("rule %d: %w", i+1, err)
			}
		}
		return set.plan()
	}
}

// A ruleSet is the rules of one state, which are saved only once all of them are in effect.
type ruleSet struct {
	step    *state.Step
	command string
	rules   []ruleArgs
	saves   []placeArgs
}

func (s *ruleSet) add(outer placeArgs, given *value.Dict) error {
	if given.Has("rules") {
		return errors.New("'rules' cannot be nested")
	}
	arguments := value.DictOf("name", outer.Name, "save", outer.Save)
	arguments.Update(given)
	rule, _, err := decl.Bind[ruleArgs](nil, arguments)
	if value.Truth(rule.Save) {
		s.saves = append(s.saves, rule.placeArgs)
	}
	rule.Save = nil
	s.rules = append(s.rules, rule)
	return err
}

func (s ruleSet) plan() (state.Plan, error) {
	predicted, due, err := s.walk(false)
	if err != nil || !due {
		return state.Plan{Comment: predicted.Comment}, err
	}
	return state.Plan{Comment: predicted.Comment, Changes: predicted.Changes, Apply: func() (state.Outcome, error) {
		outcome, _, err := s.walk(true)
		return outcome, err
	}}, nil
}

// walk plans each rule only when its turn comes, since the ones before it may have changed its chain. It stops at the
// first failure: a rule that drops must not go in without the one that accepts before it.
func (s ruleSet) walk(apply bool) (total state.Outcome, due bool, err error) {
	var comments, changed []string
	settle := func(plan state.Plan, err error) error {
		outcome := state.Outcome{Comment: plan.Comment, Changes: plan.Changes}
		due = due || plan.Apply != nil
		if err == nil && apply && plan.Apply != nil {
			outcome, err = plan.Apply()
		}
		if outcome.Changes.Has("locale") {
			changed = append(changed, outcome.Changes.GetString("locale"))
			total.Changes = value.DictOf("locale", changed)
		}
		if err == nil {
			comments = append(comments, outcome.Comment)
			total.Comment = strings.Join(comments, "\n")
		}
		return err
	}
	for i, rule := range s.rules {
		if err := settle(planRule(s.step, s.command, rule)); err != nil {
			return total, due, fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	for _, place := range s.saves {
		if plan, err := place.plan(place.chain(s.step, ""), "", false, nil); err != nil || plan.Apply != nil {
			if err := settle(plan, err); err != nil {
				return total, due, err
			}
		}
	}
	return total, due, nil
}
