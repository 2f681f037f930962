package jinja

import (
	"errors"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// loadDocument reads the input as a document. One that is wholly marked is loaded on purpose, and gives marked values.
// Marked text inside the author's own document never becomes structure.
func (c *call) loadDocument(format string, read func(text string) (any, error)) any {
	text := c.document()
	c.spend(len(text.S) / 8)
	isOutside := isWhollyMarked(text)
	var loaded any
	var err error
	if isOutside || !text.IsMarked() {
		loaded, err = read(text.S)
	} else {
		// The YAML loader reads JSON too, and keeps spans from its parser.
		loaded, err = yaml.Load(c.file.name, text)
	}
	if mistake, ok := errors.AsType[*yaml.Error](err); ok {
		c.failIn(text, mistake.Line, format, mistake.Cause)
	}
	if mistake, ok := errors.AsType[*value.JSONError](err); ok {
		c.failIn(text, mistake.Line, format, mistake.Cause)
	}
	check(err)
	c.allocate(c.survey(loaded).bytes)
	if isOutside {
		return value.MarkLike(text, loaded)
	}
	return loaded
}

func loadYAML(c *call) any {
	return c.loadDocument("YAML", func(text string) (any, error) { return yaml.Load(c.file.name, plain(text)) })
}

func loadJSON(c *call) any {
	return c.loadDocument("JSON", func(text string) (any, error) { return value.FromJSON([]byte(text)) })
}

func (c *call) document() value.Text {
	switch v := c.self.(type) {
	case *module:
		return c.printed()
	case []byte:
		return plain(string(v))
	}
	return c.text()
}

// isWhollyMarked allows the author white space around it. An Encoded span already stands for its value.
func isWhollyMarked(t value.Text) bool {
	if !t.IsMarked() || slices.ContainsFunc(t.Spans, func(span value.Span) bool { return span.Mark == value.Encoded }) {
		return false
	}
	t = trimmed(t, true, true, syntax.IsSpace)
	covered := 0
	for _, span := range t.Spans {
		covered += span.End - span.Start
	}
	return covered == len(t.S)
}

// failIn reports a mistake in loaded text: where that line was written if this is known, and else at the filter.
func (c *call) failIn(text value.Text, line int, format, cause string) {
	if origins := c.originsOf(text); origins != nil {
		name, sourceLine := newOutput(text, origins).SourceOf(line)
		if written := c.files[name]; written != nil && written != c.file {
			c.enter("loaded")
			c.file = written
		}
		if c.file.name == name {
			c.line = sourceLine
			fail("cannot load %s: %s", format, cause)
		}
	}
	fail("cannot load %s: %s, at its line %d: %s", format, cause, line, shorten(lineOf(text.S, line)))
}
