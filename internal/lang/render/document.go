package render

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/jinja"
)

// Document is rendered data that knows where in the source its parts were written.
type Document struct {
	Value any

	name  string
	lines *yaml.Lines
	// output maps rendered lines to the source's, if a template came first.
	output *jinja.Output
	// texts holds the source and all that it imported, by name.
	texts map[string]string
}

// Position is a place in a source file. Line is 0 if it is unknown.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Say returns "file:line: message", or the message alone for data that came from no file.
func (p Position) Say(format string, args ...any) string {
	if p.File == "" {
		return fmt.Sprintf(format, args...)
	}
	return p.String() + ": " + fmt.Sprintf(format, args...)
}

// KeyAt returns where a key of one of the document's dicts was written.
func (d Document) KeyAt(dict *value.Dict, key any) Position {
	return d.position(d.lines.Key(dict, key))
}

// RequireOwnKey refuses a key that directs the reading of the document, if outside text wrote it.
func (d Document) RequireOwnKey(dict *value.Dict, name string) error {
	for key := range dict.All() {
		if text, marked := key.(value.Text); marked && text.S == name {
			return errors.New(d.KeyAt(dict,
				key).Say("the key '%s' must be the file's own, but outside text wrote it", name))
		}
	}
	return nil
}

// ItemAt returns where an item of one of the document's lists was written.
func (d Document) ItemAt(list *value.List, index int) Position {
	return d.position(d.lines.Item(list, index))
}

func (d Document) position(renderedLine int) Position {
	if d.output != nil && renderedLine > 0 {
		if file, line := d.output.SourceOf(renderedLine); file != "" {
			return Position{file, line}
		}
	}
	return Position{d.name, renderedLine}
}

// faultAt reports a fault in rendered text at the source line that wrote it.
func (d Document) faultAt(renderedLine int, rendered, cause string) error {
	at := d.position(renderedLine)
	message := at.Say("%s", cause)
	written, became := lineOf(d.texts[at.File], at.Line), lineOf(rendered, renderedLine)
	if written != "" {
		message += "\n    " + written
	}
	if became != written && became != "" {
		message += "\n  rendered as\n    " + became
	}
	if at.File != d.name {
		message += "\n  while rendering " + d.name
	}
	return errors.New(message)
}

func lineOf(text string, number int) string {
	const longest = 200
	for line := range strings.Lines(text) {
		number--
		if number == 0 {
			return value.Shorten(strings.TrimSpace(line), longest)
		}
	}
	return ""
}
