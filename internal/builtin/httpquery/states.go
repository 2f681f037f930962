package httpquery

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type checkArgs struct {
	Name       string   `arg:"name,required" help:"The URL."`
	Match      *string  `arg:"match" help:"Text that the body must hold."`
	MatchType  string   `arg:"match_type" default:"string" help:"string, or pcre for a regular expression."`
	Status     []string `arg:"status" help:"The status code that is expected, or a list of them."`
	StatusType string   `arg:"status_type" default:"string" help:"string, list, or pcre for a regular expression."`
	requestArgs
	_ struct{} `ignored:"text"`
}

// States returns the http states.
func States() []*state.Function {
	const example = "{name: 'http://localhost:8080/health', status: 200}"
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "http.query", Summary: "Make an HTTP request, and check its status or body. With both match and " +
				"status, both must hold. A dry run asks only test_url, and is always pending.", Example: example,
		}, planQuery),
		state.Declare(decl.Doc{
			Name:    "http.wait_for_successful_query",
			Summary: "Repeat an HTTP request until its status or body is as expected.", Example: example,
		}, planWait),
	}
}

func planQuery(step *state.Step, args struct {
	checkArgs
	WaitFor  time.Duration `arg:"wait_for" help:"Seconds to keep trying while the request fails."`
	Interval time.Duration `arg:"request_interval" default:"0.25" help:"Seconds between tries."`
}) (state.Plan, error) {
	return args.plan(step, func(query queryArgs) (*value.Dict, error) {
		if args.WaitFor > 0 {
			return query.until(step.Call, waitArgs{args.WaitFor, args.Interval}, succeeded)
		}
		return query.query(step.Call)
	})
}

func planWait(step *state.Step, args struct {
	checkArgs
	waitArgs
}) (state.Plan, error) {
	return args.plan(step, func(query queryArgs) (*value.Dict, error) {
		return query.until(step.Call, args.waitArgs, func(data *value.Dict) bool {
			_, ok := args.judge(data)
			return ok
		})
	})
}

func (a checkArgs) validate() error {
	if a.Match == nil && len(a.Status) == 0 {
		return errors.New("either match text (match) or a status code (status) is required")
	}
	if !slices.Contains([]string{"string", "pcre"}, a.MatchType) ||
		!slices.Contains([]string{"string", "pcre", "list"}, a.StatusType) {
		return errors.New("match_type must be string or pcre, and status_type string, list or pcre")
	}
	var patterns []string
	if a.StatusType == "pcre" {
		patterns = slices.Clone(a.Status)
	}
	if a.MatchType == "pcre" && a.Match != nil {
		patterns = append(patterns, *a.Match)
	}
	for _, pattern := range patterns {
		if _, err := pyre.Compile(pattern, 0); err != nil {
			return err
		}
	}
	return nil
}

// rehearse asks test_url once, and writes no file. The state stays pending whatever it answers.
func (a checkArgs) rehearse(step *state.Step) (state.Plan, error) {
	a.TextOut, a.DecodeOut, a.HeadersOut, a.sendOnly = "", "", "", true
	data, err := queryArgs{requestArgs: a.requestArgs, Status: true, Text: true, Test: true}.query(step.Call)
	if err != nil {
		return state.Plan{}, err
	}
	comment, _ := a.judge(data)
	comment += " (TEST MODE, TEST URL WAS: " + secret.HideLogins(a.TestURL) + ")"
	return state.Plan{
		Result: &state.Result{Verdict: state.Pending, Comment: comment, Extra: value.DictOf("data", data)},
	}, nil
}

// plan sends nothing to the URL in a dry run: a request may itself be a change.
func (a checkArgs) plan(step *state.Step, ask func(queryArgs) (*value.Dict, error)) (state.Plan, error) {
	if err := a.validate(); err != nil {
		return state.Plan{}, err
	}
	if step.DryRun() && a.TestURL != "" {
		return a.rehearse(step)
	}
	return state.Plan{Comment: "The request would be made (TEST MODE)", Apply: func() (state.Outcome, error) {
		data, err := ask(queryArgs{URL: a.Name, requestArgs: a.requestArgs, Status: true, Text: true})
		if err != nil {
			return state.Outcome{}, err
		}
		outcome := state.Outcome{Extra: value.DictOf("data", data)}
		comment, ok := a.judge(data)
		if !ok {
			return outcome, errors.New(strings.TrimSpace(comment + " " + data.GetString("error")))
		}
		outcome.Comment = comment
		return outcome, nil
	}}, nil
}

func (a checkArgs) judge(data *value.Dict) (string, bool) {
	var findings []string
	passed := true
	note := func(what string, found bool) {
		passed = passed && found
		if found {
			findings = append(findings, what+" was found.")
		} else {
			findings = append(findings, what+" was not found.")
		}
	}
	text, status := data.GetString("text"), value.Str(data.Get("status"))
	switch {
	case a.Match != nil && a.MatchType == "pcre":
		note(fmt.Sprintf(`Match pattern "%s"`, *a.Match), data.Has("text") && search(*a.Match, text))
	case a.Match != nil:
		note(fmt.Sprintf(`Match text "%s"`, *a.Match), data.Has("text") && strings.Contains(text, *a.Match))
	}
	switch {
	case len(a.Status) == 0:
	case a.StatusType == "pcre":
		note(fmt.Sprintf(`Status pattern "%s"`, a.Status[0]), status != "0" && search(a.Status[0], status))
	case slices.Contains(a.Status, status):
		note("Status "+status, true)
	default:
		note("Status "+strings.Join(a.Status, " or "), false)
	}
	return strings.Join(findings, " "), passed
}

func search(pattern, text string) bool {
	compiled, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false
	}
	match, _ := compiled.Search(text)
	return match != nil
}
