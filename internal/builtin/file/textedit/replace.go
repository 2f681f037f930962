package textedit

import (
	"cmp"
	"errors"
	"strings"

	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
)

// Flags is an argument that holds regular expression flags.
type Flags pyre.Flags

// UnmarshalValue implements decl.Unmarshaler.
func (f *Flags) UnmarshalValue(v any) error {
	flags, err := pyre.ParseFlags(v)
	*f = Flags(flags)
	return err
}

// Replacement is file.replace's edit.
type Replacement struct {
	Pattern          string     `arg:"pattern,required" help:"A Python regular expression."`
	Repl             value.Text `arg:"repl,required" help:"What replaces each match. It can refer to groups."`
	Count            int        `arg:"count" help:"How many matches to replace; 0 means all."`
	Flags            Flags      `arg:"flags" default:"8" help:"Flags by name or number. The default is MULTILINE."`
	BufSize          any        `arg:"bufsize" help:"Has no effect: the whole file is searched."`
	Append           bool       `arg:"append_if_not_found" help:"If nothing matches, add a last line."`
	Prepend          bool       `arg:"prepend_if_not_found" help:"If nothing matches, add a first line."`
	NotFoundContent  string     `arg:"not_found_content" help:"The line to add. It defaults to repl."`
	BackslashLiteral bool       `arg:"backslash_literal,keyword" help:"Treat backslashes in repl as ordinary text."`
}

// Apply returns the edited text.
func (r Replacement) Apply(text string) (string, error) {
	if r.Append && r.Prepend {
		return "", errors.New("only one of append_if_not_found and prepend_if_not_found is permitted")
	}
	re, err := pyre.Compile(r.Pattern, pyre.Flags(r.Flags))
	if err != nil {
		return "", err
	}
	template := r.Repl
	if r.BackslashLiteral {
		template = value.Text{S: strings.ReplaceAll(template.S, `\`, `\\`)}
	}
	edited, replaced, err := re.SubText(template, value.Text{S: text}, r.Count)
	if err != nil || replaced > 0 || !r.Append && !r.Prepend {
		return edited.S, err
	}
	line := cmp.Or(r.NotFoundContent, r.Repl.S)
	present, err := Search("^"+pyre.Escape(line)+`\r?$`, pyre.Flags(r.Flags)&^pyre.Verbose|pyre.Multiline, text)
	switch {
	case present || err != nil:
		return text, err
	case r.Prepend:
		return line + "\n" + text, nil
	}
	return terminated(text, "\n") + line + "\n", nil
}
