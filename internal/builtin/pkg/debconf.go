package pkg

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

type answer struct{ owner, question, kind, text string }

func (a answer) shown() string {
	if a.kind == "password" {
		return "(password hidden)"
	}
	return a.text
}

func debconfFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(
			doc("debconf.show",
				"Return a package's questions, each with its type and answer, or None. Passwords are hidden.",
				"{name: postfix}"), function(showAnswers)),
		module.Declare(
			doc("debconf.set", "Answer one of a package's questions.",
				"{package: postfix, question: postfix/mailname, type: string, value: example.com}"),
			function(func(sys *system, args struct {
				Package  string `arg:"package,required" help:"The package that asks."`
				Question string `arg:"question,required" help:"The question."`
				typedAnswer
				More []any `arg:"extra,rest" help:"Further words of the answer."`
			}) (any, error) {
				given := args.answer(args.Package, args.Question)
				given.text = strings.Join(append([]string{given.text}, value.Strings(value.Tuple(args.More))...), " ")
				return true, setAnswers(sys, []answer{given})
			})),
		module.Declare(doc("debconf.get_selections", "Return every package's questions, as debconf.show does.", ""),
			function(func(sys *system, args struct {
				Empty bool `arg:"fetchempty" default:"true" help:"Include the questions that have no answer."`
			}) (any, error) {
				return allAnswers(sys, args.Empty)
			})),
		module.Declare(doc("debconf.set_file", "Load answers from a file in the format of debconf-set-selections.",
			"{path: 'salt://postfix/answers'}"), function(func(sys *system, args struct {
			Path    string   `arg:"path,required" help:"The file of answers."`
			Saltenv string   `arg:"saltenv" help:"The environment of a salt:// source."`
			_       struct{} `unknown:"warn"`
		}) (any, error) {
			return true, loadAnswers(sys, answerFile{Source: args.Path, saltenv: args.Saltenv})
		})),
		module.Declare(doc("debconf.set_template", "Render a file of answers, and load it.",
			"{path: 'salt://postfix/answers', template: jinja}"), function(func(sys *system, args struct {
			answerFile
			Saltenv string `arg:"saltenv" help:"The environment of a salt:// source."`
		}) (any, error) {
			args.saltenv = args.Saltenv
			return true, loadAnswers(sys, args.answerFile)
		})),
	}
}

func debconfStates() []*state.Function {
	return []*state.Function{
		state.Declare(
			doc("debconf.set", "Answer a package's questions before it asks them.",
				"{name: postfix, data: {postfix/mailname: {type: string, value: example.com}}}"),
			planner(func(sys *system, args struct {
				Name string                 `arg:"name,required" help:"The package that asks."`
				Data map[string]typedAnswer `arg:"data,required" help:"The type and value of each question's answer."`
				_    struct{}               `unknown:"warn"`
			}) (state.Plan, error) {
				var answers []answer
				for _, question := range sortedKeys(args.Data) {
					answers = append(answers, args.Data[question].answer(args.Name, question))
				}
				return planAnswers(sys, answers)
			})),
		state.Declare(doc("debconf.set_file", "Load answers from a file in the format of debconf-set-selections. "+
			"Only the answers that differ are set and reported. Salt's runs every time, and reports nothing.",
			"{source: 'salt://postfix/answers'}"), planner(answersFromFile)),
	}
}

type typedAnswer struct {
	Type  string `arg:"type,required" help:"The answer's type, such as string, boolean, select or password."`
	Value any    `arg:"value" help:"The answer."`
}

func (t typedAnswer) answer(owner, question string) answer {
	text := strings.Join(value.Strings(t.Value), ", ")
	if t.Type == "boolean" {
		text = fmt.Sprint(value.Truth(t.Value) && !strings.EqualFold(text, "false"))
	}
	return answer{owner, question, t.Type, text}
}

func parseAnswers(text string) (answers []answer) {
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\\\n", "")) {
		if fields, rest := cutFields(line, 3); len(fields) == 3 && !strings.HasPrefix(fields[0], "#") {
			answers = append(answers, answer{fields[0], fields[1], fields[2], rest})
		}
	}
	return answers
}

func cutFields(line string, count int) (fields []string, rest string) {
	fields = strings.Fields(line)
	fields = fields[:min(count, len(fields))]
	for _, field := range fields {
		_, line, _ = strings.Cut(line, field)
	}
	return fields, strings.TrimSpace(line)
}

func debconf(sys *system, input string, argv ...string) (string, error) {
	manager, isApt := sys.manager.(apt)
	if !isApt {
		return "", errors.New("debconf is part of Debian and its relatives")
	}
	return manager.run(sys.call.Context, shell.Command{Argv: argv, Stdin: input})
}

func showAnswers(sys *system, args struct {
	Name string `arg:"name,required" help:"The package."`
}) (any, error) {
	byOwner, err := allAnswers(sys, true)
	return byOwner.Get(args.Name), err
}

func allAnswers(sys *system, withEmpty bool) (*value.Dict, error) {
	listing, err := debconf(sys, "", "debconf-get-selections")
	rows := map[string][]any{}
	for _, a := range parseAnswers(listing) {
		if withEmpty || a.text != "" {
			rows[a.owner] = append(rows[a.owner], value.NewList(a.question, a.kind, a.shown()))
		}
	}
	byOwner := value.NewDict()
	for _, owner := range sortedKeys(rows) {
		byOwner.Set(owner, value.NewList(rows[owner]...))
	}
	return byOwner, err
}

// unanswered asks debconf-communicate, which unlike debconf-get-selections is on every host.
func unanswered(sys *system, answers []answer) (missing []answer, _ error) {
	var requests strings.Builder
	for _, a := range answers {
		if err := a.check(); err != nil {
			return nil, err
		}
		if a.kind == "seen" {
			fmt.Fprintf(&requests, "FGET %s seen\n", a.question)
		} else {
			fmt.Fprintf(&requests, "GET %s\n", a.question)
		}
	}
	// The exit status is that of the last request, and so this one cannot fail.
	replies, err := debconf(sys, requests.String()+"VERSION 2.0\n", "debconf-communicate")
	lines := strings.Split(replies, "\n")
	if err != nil || len(lines) <= len(answers) {
		return nil, errors.New("debconf-communicate gave no answers" + firstLine(err))
	}
	for i, a := range answers {
		if strings.TrimSpace(lines[i]) != strings.TrimSpace("0 "+a.text) {
			missing = append(missing, a)
		}
	}
	return missing, nil
}

// firstLine leaves out what a tool printed after its complaint, which here may hold passwords.
func firstLine(err error) string {
	if err == nil {
		return ""
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return ": " + line
}

func (a answer) check() error {
	if len(strings.Fields(a.owner+" "+a.question+" "+a.kind)) != 3 ||
		strings.ContainsAny(a.owner+a.question+a.kind+a.text, "\r\n") {
		return fmt.Errorf("the answer to %s must be one line, and its package, question and type one word each",
			value.Repr(a.question))
	}
	return nil
}

func setAnswers(sys *system, answers []answer) error {
	var lines strings.Builder
	for _, a := range answers {
		if err := a.check(); err != nil {
			return err
		}
		fmt.Fprintln(&lines, a.owner, a.question, a.kind, a.text)
	}
	if _, err := debconf(sys, lines.String(), "debconf-set-selections"); err != nil {
		return err
	}
	missing, err := unanswered(sys, answers)
	if len(missing) > 0 {
		return fmt.Errorf("debconf did not take the answer to %s: check its type, '%s'", missing[0].question,
			missing[0].kind)
	}
	return err
}

func planAnswers(sys *system, answers []answer) (state.Plan, error) {
	missing, err := unanswered(sys, answers)
	if err != nil || len(missing) == 0 {
		return state.Plan{Comment: "All specified answers are already set"}, err
	}
	predicted, changes := value.NewDict(), value.NewDict()
	for _, a := range missing {
		predicted.Set(a.question, "New value: "+a.shown())
		changes.Set(a.question, a.shown())
	}
	return state.Plan{Comment: "Debconf selections would have been set.", Changes: predicted,
		Apply: func() (state.Outcome, error) {
			if err := setAnswers(sys, missing); err != nil {
				return state.Outcome{}, err
			}
			return state.Outcome{Comment: "Debconf selections were set.", Changes: changes}, nil
		}}, nil
}

// An answerFile is in the format of debconf-set-selections.
type answerFile struct {
	Source   string      `arg:"source,required" alias:"path" help:"The file of answers."`
	Template string      `arg:"template" help:"The engine that renders it."`
	Context  *value.Dict `arg:"context" help:"Variables for the template."`
	Defaults *value.Dict `arg:"defaults" help:"Variables that context may replace."`
	_        struct{}    `unknown:"warn"`

	saltenv string
}

func (f answerFile) read(call *module.Call) ([]answer, error) {
	env := fetch.Env(call, f.saltenv)
	text, err := readSource(call, f.Source, env)
	if err == nil && f.Template != "" {
		variables := f.Defaults.DeepCopy()
		variables.Update(f.Context)
		var rendered value.Text
		source := render.Source{Name: strings.TrimPrefix(f.Source, "salt://"), Text: value.Text{S: text}, Env: env}
		rendered, err = render.Template(call, source, f.Template, variables)
		text = rendered.S
	}
	return parseAnswers(text), err
}

func loadAnswers(sys *system, file answerFile) error {
	answers, err := file.read(sys.call)
	if err != nil {
		return err
	}
	return setAnswers(sys, answers)
}

func answersFromFile(sys *system, args struct {
	Name string `arg:"name" help:"Unused."`
	answerFile
}) (state.Plan, error) {
	answers, err := args.read(sys.call)
	if err != nil {
		return state.Plan{}, err
	}
	return planAnswers(sys, answers)
}

func readSource(call *module.Call, source, env string) (string, error) {
	path, err := fetch.Path(call, source, fetch.Env(call, env))
	if err != nil {
		return "", err
	}
	return charset.ReadFile(path)
}
