package shell

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// UnsafeTextError refuses a command in which marked text could do more than fill in a word.
type UnsafeTextError struct {
	Text   string
	Reason string
}

func (e *UnsafeTextError) Error() string {
	return fmt.Sprintf("refused to run a command with the outside text %.80q, which %s. It comes from an event, "+
		"another machine or a limited caller. Pass it through `| quote` to make it one argument (outside your own "+
		"quotes and here-documents), or through `| safe` if it is meant as shell code",
		e.Text, e.Reason)
}

// Guard checks a user's command line before it runs.
func Guard(call *module.Call, line value.Text) error {
	return Enforce(call, CheckLine(line))
}

// Enforce applies the unsafe_event_text setting to the verdict of a check. It reads the host's own settings, which
// no template or job argument can change.
func Enforce(call *module.Call, verdict error) error {
	unsafe, ok := errors.AsType[*UnsafeTextError](verdict)
	if !ok || call.Host.Opts.GetString("unsafe_event_text") != "warn" {
		return verdict
	}
	call.Host.Log.Warn("running a command with unsafe event text, because unsafe_event_text is warn",
		"reason", "the text "+unsafe.Reason, "jid", call.Job.JID)
	return nil
}

// CheckLine returns an *UnsafeTextError unless every piece of event text in a shell line stays text.
func CheckLine(line value.Text) error {
	return checkLine(line, 0)
}

// CheckArgv is CheckLine for a command that is a list of words already, and that no shell reads.
func CheckArgv(argv []value.Text) error {
	if err := checkCall(argv, 0); err != nil {
		return err
	}
	return checkNoOptions(argv)
}

// CheckInput checks a command's input as a line, if the command is a shell that runs its input.
func CheckInput(line string, input value.Text) error {
	words, _ := Split(line)
	argv := make([]value.Text, len(words))
	for i, word := range words {
		argv[i].S = word
	}
	if !readsScriptFromInput(argv) {
		return nil
	}
	return CheckLine(input)
}

// CheckProgram refuses event text in the name of something to run: a script's source, a shell or an interpreter.
func CheckProgram(name value.Text) error {
	if text, found := firstUnsafe(name); found {
		return &UnsafeTextError{Text: text, Reason: "chooses the program to run"}
	}
	return nil
}

// CheckCode checks the text of a script. Shell is checked as a line is. Brine knows the quoting of no other
// language, so there event text must be plain.
func CheckCode(interpreter string, code value.Text) error {
	if isShell(interpreter) {
		return CheckLine(code)
	}
	for _, span := range code.WithoutPlainWords().Spans {
		if span.Mark != value.Safe {
			if err := checkCharacters(code.S[span.Start:span.End], false); err != nil {
				return err
			}
		}
	}
	return nil
}

func firstUnsafe(text value.Text) (string, bool) {
	for _, span := range text.WithoutPlainWords().Spans {
		if span.Mark != value.Safe {
			return text.S[span.Start:span.End], true
		}
	}
	return "", false
}

func isPlain(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_@%+=:,./-", r)
}

func checkCharacters(text string, spacesAllowed bool) error {
	for _, r := range text {
		if !isPlain(r) && (r != ' ' || !spacesAllowed) {
			return &UnsafeTextError{Text: text, Reason: fmt.Sprintf("holds the character %q", r)}
		}
	}
	return nil
}

// checkNoOptions takes words whose quotes have been removed.
func checkNoOptions(words []value.Text) error {
	for _, word := range words {
		for _, span := range word.Spans {
			vouched := span.Mark == value.Safe || span.Mark == value.Quoted
			if text := word.S[span.Start:span.End]; span.Start == 0 && !vouched && strings.HasPrefix(text, "-") {
				return &UnsafeTextError{Text: text, Reason: "begins a word with '-', and so reads as an option"}
			}
		}
	}
	return nil
}
