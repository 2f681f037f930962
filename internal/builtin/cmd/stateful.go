package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
)

// stateful is True, or a list whose test_name is a command that is safe to run in a dry run.
type stateful struct {
	enabled  bool
	testName value.Text
}

// UnmarshalValue implements decl.Unmarshaler.
func (s *stateful) UnmarshalValue(given any) error {
	items, _ := value.AsSlice(given)
	s.enabled = given == true || len(items) > 0
	for _, item := range items {
		if options, _ := item.(*value.Dict); options.Has("test_name") {
			s.testName = value.StrText(options.Get("test_name"))
		}
	}
	return nil
}

func (s stateful) probes(step *state.Step) bool { return s.testName.S != "" && step.DryRun() }

// reinterpret reads what a stateful command says of itself.
func reinterpret(end ending) (state.Outcome, error) {
	if end.Stdout == "" {
		return state.Outcome{Comment: end.Stderr}, nil
	}
	report, rest, err := parseReport(end.Stdout)
	if err != nil {
		return state.Outcome{Changes: end.dict()}, err
	}
	var outcome state.Outcome
	if comment, ok := report.Delete("comment"); ok {
		outcome.Comment = value.Str(comment)
	}
	changed, said := report.Lookup("changed")
	switch word := strings.ToLower(value.Str(changed)); {
	case !said, word == "false", word == "no", word == "0":
		return outcome, nil
	case word != "true" && word != "yes" && word != "1":
		return outcome, fmt.Errorf("the command's 'changed' must be yes or no, not %s", value.Repr(changed))
	}
	end.Stdout = rest
	outcome.Changes = end.dict()
	outcome.Changes.Update(report)
	return outcome, nil
}

// parseReport returns the report in a command's output, and the output before it.
func parseReport(stdout string) (report *value.Dict, rest string, err error) {
	if parsed, err := value.FromJSON([]byte(stdout)); err == nil {
		if report, ok := parsed.(*value.Dict); ok {
			return report, "", nil
		}
		return nil, "", errors.New("script JSON output must be a JSON object (e.g., {})")
	}
	lineStart := strings.LastIndexByte(strings.TrimRight(stdout, " \t\r\n"), '\n')
	words, err := shell.Split(stdout[lineStart+1:])
	report = value.NewDict()
	for _, word := range words {
		name, content, found := strings.Cut(word, "=")
		if !found {
			err = fmt.Errorf("'%s' has no '='", word)
			break
		}
		report.Set(name, content)
	}
	if err != nil {
		//nolint:staticcheck // Salt's wording.
		return nil, "", fmt.Errorf(
			"Failed parsing script output! Stdout must be JSON or a line of name=value pairs: %w", err)
	}
	return report, stdout[:max(lineStart, 0)], nil
}
