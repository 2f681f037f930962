package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/live"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/wire"
)

// scriptOptions are those of a script, after its source.
type scriptOptions struct {
	Args any `arg:"args" help:"The script's arguments: a line, or a list of words."`
	options
	Defaults *value.Dict `arg:"defaults,keyword" help:"Variables for template."`
	Context  *value.Dict `arg:"context,keyword" help:"Variables for template, over the defaults."`
	Others   *value.Dict `arg:"kwargs,extra" help:"Further variables for template."`
}

type scriptArgs struct {
	Source value.Text `arg:"source,required" help:"The script: a salt:// or HTTP URL, or a path."`
	scriptOptions
}

func scriptFunction(name, template string, answer func(ending) any) func(*module.Call, scriptArgs) (any, error) {
	return func(call *module.Call, args scriptArgs) (any, error) {
		args.Template, args.shown = cmp.Or(args.Template, template), shownBy(call, name)
		isJob := call.Job.Function == name
		if isJob {
			if err := checkPermitted(call, args.command(args.Source).String()); err != nil {
				return nil, err
			}
		}
		end, err := args.runScript(call, args.Source, args.usesShell(call, isJob))
		return answer(end), err
	}
}

// command is a script with its arguments.
func (s *scriptOptions) command(script value.Text) command {
	if words, isList := value.AsSlice(s.Args); isList {
		c := command{words: []value.Text{script}}
		for _, word := range words {
			c.words = append(c.words, value.StrText(word))
		}
		return c
	}
	var line value.Builder
	line.AddText(script.Derive(serialize.ShellQuote(script.S)))
	if s.Args != nil {
		line.Add(" ")
		line.AddText(value.StrText(s.Args))
	}
	return command{line: line.Text()}
}

func (s *scriptOptions) guardScript(call *module.Call, source value.Text) error {
	if err := shell.Enforce(call, shell.CheckProgram(source)); err != nil {
		return err
	}
	return s.guard(call, s.command(value.Text{S: "script"}))
}

// uncachedError reports a script that could not be fetched.
type uncachedError struct {
	source, env string
	cause       error
}

func (e *uncachedError) Error() string {
	return fmt.Sprintf("Unable to cache script %s from saltenv '%s': %v", e.source, e.env, e.cause)
}

func (s *scriptOptions) runScript(call *module.Call, source value.Text, throughShell bool) (ending, error) {
	if err := s.guardScript(call, source); err != nil {
		return ending{}, err
	}
	code, err := s.load(call, source.S)
	if err != nil {
		return ending{}, err
	}
	if err := shell.Enforce(call, shell.CheckCode(interpreterOf(code.S), code)); err != nil {
		return ending{}, err
	}
	name, _, _ := strings.Cut(source.S, "?")
	script, remove, err := s.writeScript(call, path.Ext(name), code.S)
	if err != nil {
		return ending{}, err
	}
	defer remove()
	options := s.options
	options.Template = ""
	return options.execute(call, s.command(value.Text{S: script}), throughShell)
}

func (s *scriptOptions) load(call *module.Call, source string) (value.Text, error) {
	env := fetch.Env(call, s.SaltEnv)
	local, err := fetch.Path(call, source, env)
	if err != nil {
		return value.Text{}, &uncachedError{source: source, env: env, cause: err}
	}
	content, err := charset.ReadFile(local)
	if err != nil {
		return value.Text{}, &uncachedError{source: source, env: env, cause: err}
	}
	code := value.Text{S: content}
	if s.Template == "" {
		return code, nil
	}
	vars := s.Others.Clone()
	vars.Update(s.Defaults)
	vars.Update(s.Context)
	name, _, _ := strings.Cut(strings.TrimPrefix(source, "salt://"), "?")
	return s.renderSource(call, render.Source{Name: name, Text: code, Path: local, Env: env}, vars)
}

// interpreterOf reads a script's #! line. A shell runs a script that has none.
func interpreterOf(code string) string {
	first, _, _ := strings.Cut(code, "\n")
	if line, ok := strings.CutPrefix(first, "#!"); ok {
		for word := range strings.FieldsSeq(line) {
			if path.Base(word) != "env" && !strings.HasPrefix(word, "-") {
				return word
			}
		}
	}
	return shell.DefaultShell
}

// writeScript saves code where only the command's user can read it: in cwd if there is one, which is the way round
// a temporary folder that is mounted noexec.
func (o *options) writeScript(call *module.Call, extension, code string) (script string, remove func(), err error) {
	file, err := os.CreateTemp(o.Cwd.S, "brine-script-*"+extension)
	if err != nil {
		return "", nil, fmt.Errorf("cannot save the script: %w", err)
	}
	_, err = file.WriteString(code)
	if runAs := cmp.Or(o.RunAs, shell.DefaultUser(call.Context)); runAs != "" && err == nil {
		var account shell.Account
		if account, err = shell.LookupUser(call.Context, runAs); err == nil {
			err = file.Chown(account.UID, -1)
		}
	}
	discard := func() { _ = os.Remove(file.Name()) }
	if err = errors.Join(err, file.Chmod(0o500), file.Close()); err != nil {
		discard()
		return "", nil, fmt.Errorf("cannot save the script: %w", err)
	}
	if o.Background {
		// Its interpreter has yet to open it.
		return file.Name(), func() {}, nil
	}
	return file.Name(), discard, nil
}

type codeArgs struct {
	Language value.Text `arg:"lang,required" help:"The interpreter."`
	Code     value.Text `arg:"code,required" help:"The code to run."`
	options
	Args []value.Text `arg:"args" help:"Arguments for the code."`
}

func codeFunction(answer func(ending) any) func(*module.Call, codeArgs) (any, error) {
	return func(call *module.Call, args codeArgs) (any, error) {
		if call.Job.Function == "cmd.exec_code" || call.Job.Function == "cmd.exec_code_all" {
			if err := checkPermitted(call, args.Language.S+" "+args.Code.S); err != nil {
				return nil, err
			}
		}
		if err := shell.Enforce(call, shell.CheckCode(args.Language.S, args.Code)); err != nil {
			return nil, err
		}
		script, remove, err := args.writeScript(call, "", args.Code.S)
		if err != nil {
			return nil, err
		}
		defer remove()
		args.shown = shownBy(call, "cmd.exec_code", "cmd.exec_code_all")
		end, err := args.execute(call, command{
			words: append([]value.Text{args.Language, {S: script}}, args.Args...),
		}, false)
		return answer(end), err
	}
}

func (o *options) renderText(call *module.Call, text value.Text) (value.Text, error) {
	return o.renderSource(call, render.Source{Name: "<command>", Text: text, Env: fetch.Env(call, o.SaltEnv)}, nil)
}

func (o *options) renderSource(call *module.Call, source render.Source, vars *value.Dict) (value.Text, error) {
	if o.Pillar != nil || o.PillarEnv != "" {
		request := wire.PillarRequest{
			PillarEnv: cmp.Or(o.PillarEnv, call.Opts().GetString("pillarenv")), Override: o.Pillar,
		}
		pillar, err := call.Host.Pillar.Compile(call.Context, request)
		if err != nil {
			return value.Text{}, err
		}
		call = call.WithPillar(pillar)
	}
	// What a template's commands print is its data, and no part of the result.
	return render.Template(call.WithContext(live.Hidden(call.Context)), source, o.Template, vars)
}
