package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// command is a user's command: a line, or a list of words that no shell reads.
type command struct {
	line  value.Text
	words []value.Text
}

// UnmarshalValue implements decl.Unmarshaler.
func (c *command) UnmarshalValue(given any) error {
	if _, isMapping := given.(*value.Dict); isMapping {
		return errors.New("must be text or a list of words, not a mapping; put a command that has ': ' in quotes")
	}
	items, isList := value.AsSlice(given)
	switch {
	case isList && len(items) == 0:
		return errors.New("must not be an empty list")
	case isList:
		for _, item := range items {
			c.words = append(c.words, value.StrText(item))
		}
	case given == true || given == false:
		// YAML reads the programs true and false as booleans.
		c.line = value.Text{S: strings.ToLower(value.Str(given))}
	default:
		c.line = value.StrText(given)
	}
	return nil
}

func (c command) String() string {
	words := make([]string, len(c.words))
	for i, word := range c.words {
		words[i] = word.S
	}
	return c.line.S + strings.Join(words, " ")
}

// ending is how a command ended, once the success_ options have had their say.
type ending struct {
	shell.Result
	timedOut, inBackground bool
}

func (e ending) dict() *value.Dict {
	var code any = e.Code
	if e.inBackground {
		code = nil
	}
	return value.DictOf("pid", e.PID, "retcode", code, "stdout", e.Stdout, "stderr", e.Stderr)
}

// guard refuses a command in which event text would not stay text.
func (o *options) guard(call *module.Call, c command) error {
	verdict := cmp.Or(shell.CheckProgram(o.Shell), shell.CheckLine(c.line), shell.CheckArgv(c.words),
		shell.CheckInput(c.String(), o.input()))
	return shell.Enforce(call, verdict)
}

// render applies the template option to the command and its folder.
func (o *options) render(call *module.Call, c command) (command, error) {
	if o.Template == "" {
		return c, nil
	}
	c.words = slices.Clone(c.words)
	texts := []*value.Text{&c.line, &o.Cwd}
	for i := range c.words {
		texts = append(texts, &c.words[i])
	}
	for _, text := range texts {
		if text.S != "" {
			var err error
			if *text, err = o.renderText(call, *text); err != nil {
				return c, err
			}
		}
	}
	o.Template = ""
	return c, nil
}

// execute runs a command, and makes its exit status the call's retcode.
func (o options) execute(call *module.Call, c command, throughShell bool) (ending, error) {
	c, err := o.render(call, c)
	if err != nil {
		return ending{}, err
	}
	if err := o.guard(call, c); err != nil {
		return ending{}, err
	}
	successCodes, err := o.successCodes()
	if err != nil {
		return ending{}, err
	}
	prepared, err := o.prepare(call, c, throughShell)
	if err != nil {
		return ending{}, err
	}
	unwatch := o.watch(call.Context, &prepared)
	result, err := o.start(shell.JobContext(call), prepared)
	unwatch()
	end := ending{Result: result, timedOut: errors.Is(err, shell.ErrTimeout), inBackground: o.Background}
	end.Stdout, end.Stderr = o.decode(result.Stdout), o.decode(result.Stderr)
	if err != nil && !end.timedOut {
		if o.HideOutput {
			end.Stdout, end.Stderr = "", ""
		}
		return end, err
	}
	if end.timedOut {
		notice := fmt.Sprintf("%s : Timed out after %g seconds", c, o.Timeout.Seconds())
		end.Code, end.Stdout = 1, strings.TrimSuffix(notice+"\n"+end.Stdout, "\n")
	} else if slices.Contains(successCodes, end.Code) || containsAny(end.Stdout, o.SuccessStdout) ||
		containsAny(end.Stderr, o.SuccessStderr) {
		end.Code = 0
	}
	o.conclude(call, &end)
	return end, nil
}

func (o *options) start(ctx context.Context, prepared shell.Command) (shell.Result, error) {
	if o.root != "" {
		return runInRoot(ctx, prepared, o.binds)
	}
	return shell.Run(ctx, prepared)
}

func containsAny(output string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(output, text) })
}

func (o *options) conclude(call *module.Call, end *ending) {
	call.SetRetcode(end.Code)
	if o.IgnoreRetcode {
		call.SetRetcode(0)
	}
	if o.HideOutput {
		end.Stdout, end.Stderr = "", ""
	}
	// Neither the command nor its output is logged: both often hold secrets.
	level, logged := map[string]slog.Level{
		"all": slog.LevelDebug, "trace": slog.LevelDebug, "debug": slog.LevelDebug, "info": slog.LevelInfo,
		"warning": slog.LevelWarn, "error": slog.LevelError, "critical": slog.LevelError,
	}[strings.ToLower(o.OutputLogLevel)]
	if logged && !end.inBackground {
		call.Host.Log.Log(call.Context, level, "a command ended", "pid", end.PID, "retcode", end.Code, "jid", call.Job.JID)
	}
}

func (o *options) prepare(call *module.Call, c command, throughShell bool) (shell.Command, error) {
	prepared := shell.Command{
		Shell: cmp.Or(o.Shell.S, call.Grains().GetString("shell"), shell.DefaultShell),
		Root:  o.root, Env: o.Env, CleanEnv: o.CleanEnv, PrependPath: o.PrependPath, KeepLocale: !o.ResetLocale,
		RunAs: cmp.Or(o.RunAs, shell.DefaultUser(call.Context)), Group: o.Group,
		Stdin: o.input().S, Timeout: o.Timeout, MergeStderr: o.RedirectStderr, Background: o.Background,
	}
	if o.root != "" {
		prepared.Shell = cmp.Or(o.Shell.S, shell.DefaultShell)
	}
	var err error
	if prepared.Umask, err = shell.ParseUmask(o.Umask); err != nil {
		return prepared, err
	}
	if prepared.Cwd, err = o.folder(call, prepared.RunAs); err != nil {
		return prepared, err
	}
	for _, word := range c.words {
		prepared.Argv = append(prepared.Argv, word.S)
	}
	switch {
	case c.words != nil:
	case o.Encoded && slices.Contains([]string{"pwsh", "powershell"}, filepath.Base(prepared.Shell)):
		prepared.Argv = []string{prepared.Shell, "-NonInteractive", "-NoProfile", "-EncodedCommand", c.line.S}
	case throughShell:
		prepared.Line = c.line.S
	default:
		if prepared.Argv, err = shell.Split(c.line.S); err != nil {
			return prepared, fmt.Errorf("cannot split the command into words: %w", err)
		} else if len(prepared.Argv) == 0 {
			return prepared, errors.New("the command is empty")
		}
	}
	return prepared, nil
}

func (o *options) folder(call *module.Call, runAs string) (string, error) {
	if o.Cwd.S != "" {
		if !filepath.IsAbs(o.Cwd.S) || !isFolder(filepath.Join(o.root, o.Cwd.S)) {
			//nolint:staticcheck // Clients look for Salt's words.
			return "", fmt.Errorf("Specified cwd '%s' either not absolute or does not exist", o.Cwd)
		}
		return o.Cwd.S, nil
	}
	home, _ := os.UserHomeDir()
	if runAs != "" {
		account, err := shell.LookupUser(call.Context, runAs)
		if err != nil {
			return "", err
		}
		home = account.Home
	} else if current, err := user.LookupId(strconv.Itoa(os.Geteuid())); home == "" && err == nil {
		// Systemd gives a service no HOME.
		home = current.HomeDir
	}
	if o.root != "" || !isFolder(home) {
		return "/", nil
	}
	return home, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (o *options) decode(output string) string {
	text := cmp.Or(o.OutputEncoding, charset.UTF8).Decode(output)
	if o.Rstrip {
		return strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}
