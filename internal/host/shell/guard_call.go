package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// checkCall checks one simple command, given as its program receives it: event text must not choose the program,
// and whatever the program hands to another shell is checked as a line.
func checkCall(argv []value.Text, depth int) error {
	for rest := argv; len(rest) > 0; rest = wrapped(rest) {
		if err := CheckProgram(rest[0]); err != nil {
			return err
		}
		if err := checkLine(rejoined(rest), depth+1); err != nil {
			return err
		}
	}
	// A shell can be anywhere among the arguments, as with docker exec and find -exec.
	for i := range argv {
		if err := checkLine(unvouched(inlineScript(argv[i:])), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}, path.Base(program))
}

// wrapped returns the command that a program such as sudo goes on to run, or nil.
func wrapped(argv []value.Text) []value.Text {
	switch path.Base(argv[0].S) {
	case "sudo", "doas":
		return withoutAssignments(operands(argv, "ugCDhpRrtTU", "--user", "--group", "--chdir"))
	case "env":
		return withoutAssignments(operands(argv, "uC", "--unset", "--chdir"))
	case "exec", "nohup", "setsid", "builtin", "busybox", "source", ".":
		return operands(argv, "a")
	case "command":
		if len(argv) > 1 && strings.EqualFold(argv[1].S, "-v") {
			return nil
		}
		return operands(argv, "")
	case "nice", "ionice", "stdbuf", "time":
		return operands(argv, "ncioef")
	case "xargs":
		return operands(argv, "adEILnPs")
	case "timeout":
		return withoutFirst(operands(argv, "ks", "--signal", "--kill-after"))
	case "chroot", "flock":
		return withoutFirst(operands(argv, "wE"))
	case "runuser":
		if len(argv) > 1 && argv[1].S == "-u" {
			return operands(argv, "ugG")
		}
	}
	if isShell(argv[0].S) && inlineScript(argv).S == "" && !readsScript(argv) {
		return operands(argv, "oO")[:1]
	}
	return nil
}

// operands skips a program's name and options. Valued lists the letters, and long the long options, that take the
// next word as their value.
func operands(argv []value.Text, valued string, long ...string) []value.Text {
	rest := argv[1:]
	for len(rest) > 0 && strings.HasPrefix(rest[0].S, "-") {
		option := rest[0].S
		rest = rest[1:]
		if option == "--" {
			break
		}
		short := !strings.HasPrefix(option, "--") && strings.IndexAny(option, valued) == len(option)-1
		if short || slices.Contains(long, option) {
			rest = withoutFirst(rest)
		}
	}
	return rest
}

func withoutFirst(words []value.Text) []value.Text {
	return words[min(1, len(words)):]
}

func withoutAssignments(words []value.Text) []value.Text {
	for len(words) > 0 {
		equals := strings.IndexByte(words[0].S, '=')
		if equals < 0 || words[0].IsMarked() && words[0].Spans[0].Start <= equals {
			break
		}
		words = words[1:]
	}
	return words
}

// rejoined returns the line that a program such as ssh makes of its arguments, for a shell to read.
func rejoined(argv []value.Text) value.Text {
	switch path.Base(argv[0].S) {
	case "eval":
		return joinWords(argv[1:])
	case "watch":
		return joinWords(operands(argv, "n"))
	case "trap":
		return joinWords(argv[1:min(2, len(argv))])
	case "ssh":
		return joinWords(remoteCommand(argv))
	}
	return value.Text{}
}

func remoteCommand(ssh []value.Text) []value.Text {
	const valued = "BbcDEeFIiJLlmOopQRSWw"
	fromHost := operands(ssh, valued)
	if len(fromHost) == 0 {
		return nil
	}
	return operands(fromHost, valued)
}

// inlineScript returns the line that `sh -c` or `su -c` runs, if argv is such a command.
func inlineScript(argv []value.Text) value.Text {
	program := path.Base(argv[0].S)
	if !isShell(program) && !slices.Contains([]string{"su", "runuser", "flock", "script", "sg"}, program) {
		return value.Text{}
	}
	for i, word := range argv {
		const long = "--command="
		switch short := strings.HasPrefix(word.S, "-") && !strings.HasPrefix(word.S, "--"); {
		case strings.HasPrefix(word.S, long):
			return word.Slice(len(long), len(word.S))
		case word.S == "--command", short && strings.Contains(word.S, "c"):
			if rest := operands(argv[i:], "oO"); len(rest) > 0 {
				return rest[0]
			}
		}
	}
	return value.Text{}
}

// readsScriptFromInput tells whether a command is a shell that runs what it is given as input.
func readsScriptFromInput(argv []value.Text) bool {
	for rest := argv; len(rest) > 0; rest = wrapped(rest) {
		switch program := path.Base(rest[0].S); {
		case isShell(program):
			return readsScript(rest)
		case program == "su":
			return inlineScript(rest).S == ""
		case program == "ssh":
			remote := remoteCommand(rest)
			return len(remote) == 0 || readsScriptFromInput(remote)
		}
	}
	return false
}

func readsScript(shell []value.Text) bool {
	return len(operands(shell, "oO")) == 0 || shell[1].S == "-s"
}

func joinWords(words []value.Text) value.Text {
	var line value.Builder
	for _, word := range words {
		line.AddText(word)
		line.Add(" ")
	}
	return unvouched(line.Text())
}

// unvouched is a word as the next shell meets it: the quotes that made it one word are gone.
func unvouched(word value.Text) value.Text {
	word.Spans = slices.Clone(word.Spans)
	for i := range word.Spans {
		if word.Spans[i].Mark == value.Quoted {
			word.Spans[i].Mark = value.Raw
		}
	}
	return word
}
