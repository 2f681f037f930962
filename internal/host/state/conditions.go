package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/restrict"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// conditions evaluates onlyif, unless and creates. If any of them holds the state back, it returns its result.
func conditions(step *Step) (result Result, held bool, err error) {
	if err := restrict.Arguments(step.Call, step.Low); err != nil {
		return Result{}, false, err
	}
	var comments []string
	for _, keyword := range []string{"onlyif", "unless"} {
		entries := value.Listify(step.Low.Get(keyword))
		if len(entries) == 0 {
			continue
		}
		isTrue, err := allTrue(step, keyword, entries)
		if err != nil {
			return Result{}, false, fmt.Errorf("%s: %w", keyword, err)
		}
		held = held || isTrue == (keyword == "unless")
		comments = append(comments, fmt.Sprintf("%s condition is %t", keyword, isTrue))
	}
	if paths, ok := step.Low.Lookup("creates"); ok {
		comment, exist := created(paths)
		held, comments = held || exist, append(comments, comment)
	}
	return Result{Verdict: Succeeded, Comment: strings.Join(comments, "\n"), SkipWatch: true}, held, nil
}

func created(paths any) (comment string, exist bool) {
	isMissing := func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	}
	if paths == nil || slices.ContainsFunc(value.Strings(paths), isMissing) {
		return "Creates files not found", false
	}
	if path, single := value.AsString(paths); single {
		return path + " exists", true
	}
	return "All files in creates exist", true
}

func allTrue(step *Step, keyword string, entries []any) (bool, error) {
	for _, entry := range entries {
		if isTrue, err := evaluate(step, keyword, entry); err != nil || !isTrue {
			return false, err
		}
	}
	return true, nil
}

func evaluate(step *Step, keyword string, entry any) (bool, error) {
	function, isMapping := entry.(*value.Dict)
	if function.Len() > 0 {
		return functionIsTrue(step, function)
	}
	if verdict, isBool := entry.(bool); isBool {
		return verdict, nil
	}
	if entry == nil || isMapping {
		step.Warn(keyword + " has an empty item, which is ignored")
		return keyword == "onlyif", nil
	}
	if _, isCommand := value.AsString(entry); !isCommand {
		return false, fmt.Errorf("%s is neither a command nor a function", value.Repr(entry))
	}
	succeeded, err := commandSucceeds(step, entry, commandOptions(step.Low))
	_, forbidden := errors.AsType[*module.NotAvailableError](err)
	if err == nil || forbidden || isUnsafe(err) || step.Context.Err() != nil {
		return succeeded, err
	}
	// Trees count on the skip in a dry run, where the folder or user of the command is yet to be made, and on an
	// onlyif that is false without them. But an unless that did not run cannot say that the work is done.
	if keyword == "unless" && !isDryRun(step.Call) {
		return false, err
	}
	step.Warn(fmt.Sprintf("%s could not run, so the state is skipped: %v", keyword, err))
	return keyword == "unless", nil
}

// commandOptions are the arguments of a state that its onlyif and unless commands share.
func commandOptions(low *value.Dict) *value.Dict {
	options, excluded := value.NewDict(), value.Strings(low.Get("cmd_opts_exclude"))
	for _, name := range []string{"cwd", "runas", "env", "prepend_path", "timeout", "success_retcodes", "shell"} {
		given := low.Get(name)
		_, isText := value.AsString(given)
		// Other states mean other things by these: an environment's name, an account's shell.
		unusable := name == "env" && isText || name == "shell" && strings.HasSuffix(value.Str(given), "/nologin")
		if given != nil && !unusable && !slices.Contains(excluded, name) {
			options.Set(name, given)
		}
	}
	return options
}

func commandSucceeds(step *Step, command any, options *value.Dict) (bool, error) {
	options.Set("python_shell", true)
	options.Set("ignore_retcode", true)
	if !options.Has("shell") {
		options.Set("shell", step.Grains().Get("shell"))
	}
	code, err := step.Invoke("cmd.retcode", []any{command}, options)
	if step.Context.Err() != nil {
		return false, context.Cause(step.Context)
	}
	return code == 0, err
}

func functionIsTrue(step *Step, entry *value.Dict) (bool, error) {
	kwargs := entry.DeepCopy()
	name, ok := kwargs.Delete("fun")
	if !ok {
		return false, errors.New("a mapping needs 'fun', the function to call")
	}
	// Where the author expected a command, an event could send a mapping.
	if err := shell.Enforce(step.Call, shell.CheckProgram(value.StrText(name))); err != nil {
		return false, err
	}
	path, _ := kwargs.Delete("get_return")
	kwargs, err := fillSlots(step, kwargs)
	if err != nil {
		return false, err
	}
	args, _ := kwargs.Delete("args")
	call := step.WithOwnRetcode()
	returned, err := call.Invoke(value.Str(name), value.Listify(args), kwargs)
	if value.Truth(path) {
		returned, _ = value.Traverse(returned, value.Str(path), ":")
	}
	if err := yaml.CheckTruth(returned); err != nil {
		return false, err
	}
	return call.Retcode() == 0 && value.Truth(returned), err
}

// checked lets a state's check_cmd have the last word on its result.
func checked(step *Step, result Result) Result {
	for _, command := range value.Listify(step.Low.Get("check_cmd")) {
		succeeded, err := commandSucceeds(step, command, value.NewDict())
		switch {
		case err != nil:
			result.Verdict, result.Comment = Failed, fmt.Sprintf("%scheck_cmd: %v", position(step.Chunk), err)
			return result
		case !succeeded:
			result.Verdict, result.Comment = Failed, "check_cmd determined the state failed"
			return result
		}
		result.Verdict, result.Comment = Succeeded, "check_cmd determined the state succeeded"
	}
	return result
}

// meetsGlobalConditions applies the global_state_conditions setting: of the compound targets that it lists for this
// state, one must match the agent.
func meetsGlobalConditions(step *Step) (bool, error) {
	allowed := true
	for pattern, targets := range step.Opts().GetDict("global_state_conditions").All() {
		if !slices.Contains([]string{"*", step.Chunk.State, step.Chunk.Function()}, value.Str(pattern)) {
			continue
		}
		for _, expression := range value.Listify(targets) {
			matches, err := step.Invoke("match.compound", []any{expression}, nil)
			if allowed = value.Truth(matches); allowed || err != nil {
				return allowed, err
			}
		}
	}
	return allowed, nil
}
