// Package syntax reads Jinja's text into a tree. It knows Jinja2 3.1's tags and Salt's.
package syntax

import (
	"cmp"
	"errors"
	"slices"
)

// Settings are Jinja's options for reading a template. An empty delimiter is Jinja's usual one.
type Settings struct {
	TrimBlocks, LstripBlocks, KeepTrailingNewline bool

	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string

	LineStatementPrefix, LineCommentPrefix string
	NewlineSequence                        string

	// HeaderLine, if it is 1 or 2, is a line that gives settings, and is no part of the template.
	HeaderLine int
}

func (s Settings) withDefaults() Settings {
	s.BlockStart, s.BlockEnd = cmp.Or(s.BlockStart, "{%"), cmp.Or(s.BlockEnd, "%}")
	s.VariableStart, s.VariableEnd = cmp.Or(s.VariableStart, "{{"), cmp.Or(s.VariableEnd, "}}")
	s.CommentStart, s.CommentEnd = cmp.Or(s.CommentStart, "{#"), cmp.Or(s.CommentEnd, "#}")
	s.NewlineSequence = cmp.Or(s.NewlineSequence, "\n")
	return s
}

// Validate refuses the settings that Jinja refuses.
func (s Settings) Validate() error {
	s = s.withDefaults()
	if s.BlockStart == s.VariableStart || s.VariableStart == s.CommentStart || s.BlockStart == s.CommentStart {
		return errors.New("the block, variable and comment start strings of Jinja must differ")
	}
	if !slices.Contains([]string{"\n", "\r\n", "\r"}, s.NewlineSequence) {
		return errors.New(`the newline_sequence of Jinja must be "\n", "\r\n" or "\r"`)
	}
	return nil
}
