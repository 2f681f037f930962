package file

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/file/textedit"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

// additionArgs are what file.append and file.prepend share.
type additionArgs struct {
	nameArg
	Text     any  `arg:"text" help:"The text, or a list of texts, each of which is added if the file lacks it."`
	MakeDirs bool `arg:"makedirs" help:"Create missing parent directories."`
	fragmentArgs
	IgnoreWhitespace bool `arg:"ignore_whitespace" default:"true" help:"False looks for the exact text, or for it as a regular expression."`
	showChangesArg
	encodingArgs
}

type prependArgs struct {
	additionArgs
	Header bool `arg:"header" help:"The text counts as present only at the very start."`
}

// addition is the lines that a file lacks.
type addition struct {
	edit
	lines    string
	count    int
	creating bool
}

func appendState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.append", Summary: "Add text at the end of a file, unless the file has it. It writes in place, so " +
			"a program that has the file open keeps it. The diff is a unified one.",
		Example: "{name: /etc/motd, text: [Managed by brine]}",
	}, func(step *state.Step, args additionArgs) (state.Plan, error) {
		added, err := args.missing(step, args.isPresent)
		if err != nil {
			return state.Plan{}, err
		}
		text := added.lines
		if added.old != "" && !strings.HasSuffix(added.old, "\n") {
			// The diff shows only the new lines, not the newline that precedes them.
			added.old, text = added.old+"\n", "\n"+text
		}
		added.updated = added.old + added.lines
		if !added.encoding.Encoding.IsZero() {
			return args.plan(added, "Appended", added.rewrite)
		}
		return args.plan(added, "Appended", func() error { return appendText(added.path, text, os.O_CREATE) })
	})
}

func (a additionArgs) isPresent(text, chunk string) (bool, error) {
	if a.IgnoreWhitespace {
		return textedit.HasLines(text, chunk)
	}
	// Salt takes the text for a pattern, though most is not meant as one.
	matches, _ := textedit.Search(chunk, pyre.Multiline, text)
	return matches || strings.Contains(text, chunk), nil
}

func prependState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.prepend", Summary: "Add text at the start of a file, unless the file has it.",
		Example: "{name: /etc/motd, text: Managed by brine, header: true}",
	}, func(step *state.Step, args prependArgs) (state.Plan, error) {
		added, err := args.missing(step, func(text, chunk string) (bool, error) {
			if args.Header {
				return false, nil
			}
			return args.isPresent(text, chunk)
		})
		if err == nil {
			err = added.apply(func(text string) (string, error) {
				if start, _ := textedit.AsLines([]string{text}); args.Header && strings.HasPrefix(start, added.lines) {
					return text, nil
				}
				return added.lines + text, nil
			})
		}
		if err != nil {
			return state.Plan{}, err
		}
		return args.plan(added, "Prepended", added.rewrite)
	})
}

func (a additionArgs) missing(step *state.Step, isPresent func(text, chunk string) (bool, error)) (addition, error) {
	chunks, err := a.texts(step)
	if err != nil {
		return addition{}, err
	} else if len(chunks) == 0 && a.Text == nil {
		return addition{}, errors.New("there is no text to add: give text, source or sources")
	} else if len(chunks) == 0 {
		chunks = value.Strings(a.Text)
	}
	opened, err := a.openManagedText(a.Name)
	added := addition{edit: opened, creating: errors.Is(err, errNoFile)}
	if err != nil && !added.creating {
		return addition{}, err
	}
	var lacking []string
	for _, chunk := range chunks {
		if present, err := isPresent(opened.old, chunk); err != nil {
			return addition{}, err
		} else if !present {
			lacking = append(lacking, chunk)
		}
	}
	added.lines, added.count = textedit.AsLines(lacking)
	return added, nil
}

func (a additionArgs) plan(added addition, verb string, write func() error) (state.Plan, error) {
	if !added.changed() && !added.creating {
		return nothingToDo("File %s is in correct state", a.Name)
	}
	diff := hiddenDiff
	if a.ShowChanges {
		diff = added.diff()
	}
	outcome := done(fmt.Sprintf("%s %d lines", verb, added.count), "diff", diff)
	comment, predicted := "File "+a.Name+" is set to be updated", outcome.Changes
	if added.creating {
		comment, predicted = "File "+a.Name+" is set to be created", value.DictOf("new", a.Name)
	}
	return pending(comment, predicted, outcome, func() error {
		if err := hostfs.EnsureParent(added.path, a.MakeDirs, hostfs.Perms{}); err != nil {
			return err
		}
		return write()
	})
}
