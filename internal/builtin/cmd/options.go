// Package cmd runs users' commands and scripts, as functions and as states.
package cmd

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// options are what every way of running a command shares. The first few are in Salt's positional order.
type options struct {
	Cwd             value.Text       `arg:"cwd" help:"The folder to run in; by default the user's home."`
	Stdin           value.Text       `arg:"stdin" help:"Text for the command's input. A written \\n becomes a line break."`
	RunAs           string           `arg:"runas" help:"The user to run as, with that user's groups and login environment."`
	Group           string           `arg:"group" help:"The primary group to run with."`
	Shell           value.Text       `arg:"shell" help:"The shell to use; by default the shell grain."`
	PythonShell     *bool            `arg:"python_shell" help:"Whether a shell reads the command. It does for a job and a state; in a template or module.run the command is only split into words."`
	Env             variables        `arg:"env" help:"Environment variables to add: a mapping, or a list of mappings."`
	CleanEnv        bool             `arg:"clean_env" help:"Start from an empty environment."`
	Template        string           `arg:"template" help:"An engine, such as jinja, to render the command or script with."`
	Rstrip          bool             `arg:"rstrip" default:"true" help:"Trim white space from the end of the output."`
	Umask           any              `arg:"umask" help:"The command's umask, in octal."`
	OutputEncoding  charset.Encoding `arg:"output_encoding" help:"The output's encoding, if it is not UTF-8."`
	OutputLogLevel  string           `arg:"output_loglevel" default:"debug" help:"The level at which the command's end is logged, or quiet, which also keeps its output from being shown live."`
	HideOutput      bool             `arg:"hide_output,keyword" help:"Leave the output out of the result, and do not show it live."`
	Timeout         time.Duration    `arg:"timeout,keyword" help:"Seconds after which the command and its children are killed. Its stdout then has a notice, and what it had printed."`
	ResetLocale     bool             `arg:"reset_system_locale,keyword" default:"true" help:"Run in the C locale."`
	IgnoreRetcode   bool             `arg:"ignore_retcode,keyword" help:"Do not let the exit status become the job's retcode."`
	Background      bool             `arg:"bg,keyword" help:"Start the command and do not wait for it."`
	PrependPath     string           `arg:"prepend_path,keyword" help:"Folders to put in front of PATH."`
	RedirectStderr  bool             `arg:"redirect_stderr,keyword" help:"Send errors to stdout."`
	RawNewlines     bool             `arg:"stdin_raw_newlines,keyword" help:"Leave a written \\n in stdin as it is."`
	SuccessRetcodes decl.CommaList   `arg:"success_retcodes,keyword" help:"Exit statuses that count as 0."`
	SuccessStdout   decl.CommaList   `arg:"success_stdout,keyword" help:"Texts that, found in stdout, make the exit status count as 0."`
	SuccessStderr   decl.CommaList   `arg:"success_stderr,keyword" help:"Texts that, found in stderr, make the exit status count as 0."`
	SaltEnv         string           `arg:"saltenv,keyword" help:"The environment of a script's source and of a template's imports."`
	PillarEnv       string           `arg:"pillarenv,keyword" help:"The pillar environment for template."`
	Pillar          *value.Dict      `arg:"pillar,keyword" alias:"pillar_override" help:"Pillar data to add for template."`
	Encoded         bool             `arg:"encoded_cmd,keyword" help:"The command is encoded for -EncodedCommand, if the shell is PowerShell."`
	_               struct{}         `unknown:"warn" ignored:"use_vt,password,windows_codepage,log_callback"`

	// root is a folder to change the root to, and binds are the host's folders to show in it.
	root  string
	binds []string
	// shown has the outputs that the job's result will show, and which may therefore be shown live.
	shown outputs
}

// variables are environment variables.
type variables map[string]string

// UnmarshalValue implements decl.Unmarshaler.
func (v *variables) UnmarshalValue(given any) error {
	*v = variables{}
	if !value.Truth(given) {
		return nil
	}
	for _, item := range value.Listify(given) {
		mapping, ok := item.(*value.Dict)
		if !ok {
			return errors.New("must be a mapping or a list of mappings, such as [{NAME: value}]")
		}
		for key, content := range mapping.All() {
			name := value.Str(key)
			if name == "" || strings.Contains(name, "=") {
				return fmt.Errorf("has %q, which cannot be the name of a variable", name)
			}
			(*v)[name] = ""
			if content != nil {
				(*v)[name] = value.Str(content)
			}
		}
	}
	return nil
}

func (o *options) successCodes() ([]int, error) {
	codes := make([]int, len(o.SuccessRetcodes))
	for i, text := range o.SuccessRetcodes {
		var err error
		if codes[i], err = strconv.Atoi(text); err != nil {
			return nil, fmt.Errorf("'success_retcodes' must be whole numbers, not '%s'", text)
		}
	}
	return codes, nil
}

// input leaves event text as it came: a written \n in it must not add a line.
func (o *options) input() value.Text {
	if o.RawNewlines {
		return o.Stdin
	}
	var input value.Builder
	copied := 0
	for _, span := range o.Stdin.Spans {
		input.Add(strings.ReplaceAll(o.Stdin.S[copied:span.Start], `\n`, "\n"))
		input.AddText(span.Cover(o.Stdin.S[span.Start:span.End]))
		copied = span.End
	}
	input.Add(strings.ReplaceAll(o.Stdin.S[copied:], `\n`, "\n"))
	return input.Text()
}
